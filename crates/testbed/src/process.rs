//! Processes and folders that do not outlive us, even if we are killed.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process};

use crate::wait::until;

/// Starts a shell that runs `script` once its input closes, which happens however this process ends.
fn on_our_end(script: &str, arguments: &[&str]) -> Result<Child> {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("read -r _; {script}"), "sh"]).args(arguments).process_group(0);
    Ok(shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?)
}

pub struct Scratch {
    path: PathBuf,
    cleaner: Child,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let path = tempfile::Builder::new().prefix("firesteel-").tempdir()?.keep();
        let clean = concat!(env!("CARGO_MANIFEST_DIR"), "/node/clean.sh");
        Ok(Self { cleaner: on_our_end("exec sh \"$@\"", &[clean, &path.to_string_lossy()])?, path })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The folder's own name, which a node also gives to its cgroup.
    pub(crate) fn name(&self) -> &str {
        self.path.file_name().unwrap().to_str().unwrap()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // Waiting closes the cleaner's input, which makes it run.
        let _ = self.cleaner.wait();
    }
}

pub struct Process {
    child: Child,
    watchdog: Child,
    log: PathBuf,
}

impl Process {
    /// Starts the command with both output streams in `log`. It gets its own process group, so Ctrl-C does not reach
    /// it.
    pub fn start(command: &mut Command, log: &Path) -> Result<Self> {
        let file = std::fs::File::options().create(true).append(true).open(log)?;
        command.stdin(Stdio::piped()).stdout(file.try_clone()?).stderr(file).process_group(0);
        let child = command.spawn().with_context(|| format!("cannot start {:?}", command.get_program()))?;
        Ok(Self { watchdog: on_our_end("kill -9 \"$1\"", &[&child.id().to_string()])?, child, log: log.to_owned() })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(&self.log).unwrap_or_default()).into_owned()
    }

    pub fn log_tail(&self) -> String {
        let log = self.log();
        let lines: Vec<_> = log.lines().collect();
        lines[lines.len().saturating_sub(30)..].join("\n")
    }

    #[track_caller]
    pub fn await_log(&self, text: &str) {
        let found = crate::poll(crate::wait::PATIENCE, || self.log().contains(text).then_some(()));
        assert!(found.is_some(), "the log never said {text:?}; it ends:\n{}", self.log_tail());
    }

    pub fn terminate(&self) {
        kill_process(Pid::from_child(&self.child), Signal::TERM).unwrap();
    }

    pub fn interrupt(&self) {
        kill_process(Pid::from_child(&self.child), Signal::INT).unwrap();
    }

    /// Kills the process and everything in its process group.
    pub fn kill_group(&self) {
        let _ = rustix::process::kill_process_group(Pid::from_child(&self.child), Signal::KILL);
    }

    pub fn resident_mebibytes(&self) -> f64 {
        self.mebibytes("VmRSS:")
    }

    /// The most memory that the process has had resident.
    pub fn peak_mebibytes(&self) -> f64 {
        self.mebibytes("VmHWM:")
    }

    /// Resident memory without the binary's own pages, which the kernel may drop at any time and so hide growth.
    pub fn anonymous_mebibytes(&self) -> f64 {
        self.mebibytes("RssAnon:")
    }

    fn mebibytes(&self, field: &str) -> f64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.id())).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
        line.trim().trim_end_matches(" kB").parse::<f64>().unwrap() / 1024.0
    }

    /// The CPU time of the process and of its children that have ended, in steps of 10 ms.
    pub fn cpu_time(&self) -> Duration {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", self.id())).unwrap();
        let times = stat.rsplit_once(") ").unwrap().1.split(' ').skip(11).take(4);
        Duration::from_millis(10 * times.map(|ticks| ticks.parse::<u64>().unwrap()).sum::<u64>())
    }

    pub fn freeze(&self) {
        kill_process(Pid::from_child(&self.child), Signal::STOP).unwrap();
    }

    pub fn thaw(&self) {
        kill_process(Pid::from_child(&self.child), Signal::CONT).unwrap();
    }

    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        let status = self.child.try_wait().unwrap()?;
        // The process id may now be reused, so the watchdog must not kill it later.
        let _ = self.watchdog.kill();
        Some(status)
    }

    #[track_caller]
    pub fn await_exit(&mut self) -> ExitStatus {
        until("the process exits", || self.exit_status())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        for process in [&mut self.watchdog, &mut self.child] {
            let _ = process.kill();
            let _ = process.wait();
        }
    }
}

/// Runs a command that must succeed, with `input` on its standard input.
pub fn stdout_of(command: &mut Command, input: &str) -> Result<String> {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .with_context(|| format!("cannot start {command:?}"))?;
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input.as_bytes()));
        child.wait_with_output()
    })?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

/// A free port below the range that the kernel gives to outgoing connections, so that none of those takes it before its
/// server starts, or while that restarts.
pub fn free_port() -> u16 {
    let candidates = std::iter::repeat_with(|| fastrand::u16(10_000..32_000));
    candidates.take(1000).find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).expect("a free port")
}

/// The status code and the whole response, if a server on loopback gives one.
pub fn http_get(port: u16, path: &str) -> Option<(u16, String)> {
    http_exchange(port, &format!("GET {path} HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n"))
}

pub(crate) fn http_exchange(port: u16, request: &str) -> Option<(u16, String)> {
    let mut connection = TcpStream::connect(("127.0.0.1", port)).ok()?;
    connection.write_all(request.as_bytes()).ok()?;
    let (mut reader, mut response) = (BufReader::new(connection), String::new());
    while !response.ends_with("\r\n\r\n") && reader.read_line(&mut response).ok()? > 0 {}
    // The S3 server may answer at once, and close the connection only two minutes later.
    let length = response.to_lowercase().lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    reader.take(length.unwrap_or(u64::MAX)).read_to_string(&mut response).ok()?;
    Some((response.split(' ').nth(1)?.parse().ok()?, response))
}
