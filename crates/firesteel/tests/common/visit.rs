//! A run of `firesteel open`.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use firesteel_testbed::{Process, Scenario, kubeconfig, poll};
use serde_json::json;

use super::binary;

pub struct Visit<'a> {
    scenario: &'a Scenario<'a>,
    /// Its log is the standard error alone.
    pub process: Process,
    stdout: PathBuf,
}

impl<'a> Visit<'a> {
    /// It talks to the API server itself, over TLS, since the fault proxy passes no WebSockets on.
    pub fn start(scenario: &'a Scenario<'a>, user: &str, arguments: &str) -> Self {
        Self::start_through(None, scenario, user, arguments)
    }

    pub fn start_through(proxy_url: Option<&str>, scenario: &'a Scenario<'a>, user: &str, arguments: &str) -> Self {
        static STARTED: AtomicUsize = AtomicUsize::new(0);
        let (plane, name) = (scenario.control_plane, format!("open-{}", STARTED.fetch_add(1, Ordering::Relaxed)));
        let config = kubeconfig(
            json!({"server": plane.url, "certificate-authority": plane.file("ca.crt"), "proxy-url": proxy_url}),
            json!({"client-certificate": plane.file("admin.crt"), "client-key": plane.file("admin.key"), "as": user}),
        );
        let stdout = scenario.scratch.write(&format!("{name}.out"), "");
        let mut command = Command::new("/bin/sh");
        command.env_clear().env("KUBECONFIG", scenario.scratch.write(&format!("{name}.yaml"), config));
        command.env("OUT", &stdout).args(["-c", r#"exec "$@" >"$OUT""#, "sh"]).arg(binary());
        command.args(["open", "-n", &scenario.namespace]).args(arguments.split(' '));
        let process = Process::start(&mut command, &scenario.scratch.path().join(format!("{name}.log"))).unwrap();
        Self { scenario, process, stdout }
    }

    pub fn stdout(&self) -> String {
        std::fs::read_to_string(&self.stdout).unwrap()
    }

    /// Waits for the address.
    #[track_caller]
    pub fn address(&self) -> String {
        let address = poll(self.scenario.patience, || Some(self.stdout().strip_suffix('\n')?.to_owned()));
        assert!(address.is_some(), "it printed no address:\n{}", self.process.log_tail());
        address.unwrap()
    }

    /// The address of a Connect server's UI.
    pub fn ui_address(&self) -> String {
        self.process.await_log("Its UI is at");
        self.process.log().rsplit("Its UI is at ").next().unwrap().lines().next().unwrap().to_owned()
    }

    #[track_caller]
    pub fn exits(&mut self, code: i32, words: &str) {
        let (status, log) = (super::user::exit_code(&mut self.process), self.process.log());
        assert!(status == code && log.contains(words), "wanted {code} and {words:?}, but it gave {status}:\n{log}");
    }
}

pub fn dial(address: &str) -> TcpStream {
    let connection = TcpStream::connect(address.split_once("://").unwrap().1).unwrap();
    connection.set_read_timeout(Some(std::time::Duration::from_secs(120))).unwrap();
    connection
}

/// The whole response, with its head.
pub fn fetch(address: &str, path: &str) -> String {
    fetch_as(address, address.split_once("://").unwrap().1, path)
}

pub fn fetch_as(address: &str, host: &str, path: &str) -> String {
    let (mut connection, mut response) = (dial(address), Vec::new());
    write!(connection, "GET {path} HTTP/1.0\r\nHost: {host}\r\n\r\n").unwrap();
    connection.read_to_end(&mut response).unwrap();
    String::from_utf8_lossy(&response).into_owned()
}
