//! A reader that has stopped, a disk that is full, and a server that says nothing.

use std::fs::File;
use std::io::{PipeReader, Write};
use std::net::TcpListener;
use std::process::{Child, Command};

use firesteel_testbed::{LogServer, Scenario, Scratch, kubeconfig, until};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::common::user::User;
use crate::common::{firesteel, scenario, scenario_without_operator};

/// Linux's default.
const PIPE_BYTES: usize = 64 << 10;

/// A process whose output nobody reads.
struct Unread {
    child: Child,
    pipe: PipeReader,
}

impl Unread {
    fn start(mut command: Command, is_full: bool) -> Self {
        let (pipe, mut writer) = std::io::pipe().unwrap();
        writer.write_all(&vec![b'a'; if is_full { PIPE_BYTES } else { 0 }]).unwrap();
        Self { child: command.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap(), pipe }
    }

    fn await_stuck(&self) {
        let is_full = || rustix::io::ioctl_fionread(&self.pipe).unwrap() > PIPE_BYTES as u64 / 2;
        until("the pipe is full", || is_full().then_some(()));
    }

    fn end(&mut self, signal: Option<Signal>) -> Option<i32> {
        signal.into_iter().for_each(|signal| kill_process(Pid::from_child(&self.child), signal).unwrap());
        until("the process exits", || self.child.try_wait().unwrap()).code()
    }
}

impl Drop for Unread {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn run_heeds_its_timeout_and_both_signals_while_nobody_reads() {
    let scenario = scenario();
    let (user, node) = (User::of(&scenario), LogServer::start(scenario.control_plane));
    let driver = scenario.apply("job", json!({})).driver(0);
    node.write(node.host(&driver).run(), &format!("{}\n", "a".repeat(10 * PIPE_BYTES)));
    scenario.scratch.write("job.json", Scenario::manifest("job").to_string());
    for signal in [Signal::INT, Signal::TERM] {
        let mut run = Unread::start(user.command("run -f job.json"), false);
        run.await_stuck();
        assert_eq!(run.end(Some(signal)), Some(130));
    }
    for line in ["run -f job.json --timeout 3s", "wait job --timeout 1s"] {
        assert_eq!(Unread::start(user.command(line), true).end(None), Some(124), "{line}");
    }
}

#[test]
fn the_operator_serves_and_stops_while_nobody_reads_its_log() {
    let scenario = scenario_without_operator();
    let mut command = scenario.command(&scenario.proxy, &scenario.operator_user());
    command.args(["operator", "--http-address=0", "--namespaces", &scenario.namespace]);
    let mut operator = Unread::start(command, true);
    scenario.settle();
    assert_eq!(operator.end(Some(Signal::TERM)), Some(0));
}

#[test]
fn a_log_that_cannot_be_written_is_an_error() {
    let scenario = scenario();
    let (user, node) = (User::of(&scenario), LogServer::start(scenario.control_plane));
    let driver = scenario.apply("job", json!({})).driver(0);
    node.write(node.host(&driver).run(), "a line");
    for line in ["logs job", "logs -f job", "status job"] {
        let output = user.command(line).stdout(File::create("/dev/full").unwrap()).output().unwrap();
        let complaint = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(1) && complaint.contains("No space left"), "{line}: {complaint}");
    }
}

#[test]
fn a_timeout_also_holds_against_a_server_that_never_answers() {
    let (silent, scratch) = (TcpListener::bind("127.0.0.1:0").unwrap(), Scratch::new().unwrap());
    let server = json!({"server": format!("http://{}", silent.local_addr().unwrap())});
    let hanging =
        json!({"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "/bin/sleep", "args": ["600"]}});
    let manifest = scratch.write("job.json", Scenario::manifest("job").to_string());
    for (words, user) in [
        (["wait", "--", "job"], json!({})),
        (["run", "-f", manifest.to_str().unwrap()], json!({})),
        (["wait", "--", "job"], hanging),
    ] {
        let mut command = firesteel();
        command.env("KUBECONFIG", scratch.write("kubeconfig", kubeconfig(server.clone(), user)));
        let output = command.args([words[0], "--timeout=2s"]).args(&words[1..]).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(124) && said.contains("has not answered"), "{words:?}: {said}");
    }
}
