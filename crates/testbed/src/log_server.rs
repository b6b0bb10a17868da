//! Plays the part of a kubelet that the API server asks for logs.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::sync::{Arc, Condvar, Mutex};

use jiff::Timestamp;
use serde_json::json;

use crate::{ControlPlane, Pod, tls};

const LINES_IN_A_CHUNK: usize = 1000;

#[derive(Default)]
struct Log {
    /// So many numbered lines come before the others. They are made up as they are asked for.
    filler: usize,
    lines: Vec<(Timestamp, String)>,
    is_closed: bool,
    is_removed: bool,
    hangs: bool,
    /// An answer breaks off rather than send more lines than this.
    longest_answer: Option<usize>,
    /// How many requests have been answered so far, in part or in whole.
    readers: usize,
}

impl Log {
    fn length(&self) -> usize {
        self.filler + self.lines.len()
    }

    fn line(&self, index: usize) -> (Timestamp, String) {
        let filler = || {
            // Some of the line differs, so that it compresses about as well as a real one.
            let task = (index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let line = format!(
                "26/01/02 03:04:05 INFO Filler: line {index:09} of task {task:016x} has nothing to say at all, really"
            );
            (self.lines.first().map_or(Timestamp::now(), |(at, _)| *at), line)
        };
        index.checked_sub(self.filler).map_or_else(filler, |index| self.lines[index].clone())
    }
}

/// Each pod's log, by the pod's name.
type Logs = Arc<(Mutex<HashMap<String, Log>>, Condvar)>;

pub struct LogServer {
    node: String,
    logs: Logs,
}

impl LogServer {
    /// Starts the server, and registers a Node that points to it.
    pub fn start(plane: &ControlPlane) -> Self {
        let logs = Logs::default();
        let served = logs.clone();
        let port = tls::listen(plane, move |stream| serve(stream, &served));
        let status = json!({
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": port}},
        });
        let node = format!("node-{port}");
        plane.kube.create("/api/v1/nodes", &json!({"metadata": {"name": node}, "status": status}));
        Self { node, logs }
    }

    /// Binds the pod to this node, with an empty log.
    pub fn host<'p>(&self, pod: &'p Pod) -> &'p Pod {
        self.change(pod, |log| *log = Log::default());
        pod.bind_to(&self.node)
    }

    pub fn write(&self, pod: &Pod, text: &str) {
        self.change(pod, |log| log.lines.extend(text.lines().map(|line| (Timestamp::now(), line.to_owned()))));
    }

    /// Puts about so many bytes in front of the log.
    pub fn fill(&self, pod: &Pod, bytes: usize) {
        self.change(pod, |log| log.filler = bytes / 100);
    }

    /// Leaves every request for the log unanswered, until this is called with `false`.
    pub fn hang(&self, pod: &Pod, hangs: bool) {
        self.change(pod, |log| log.hangs = hangs);
    }

    /// Cuts the connection of every answer that would be longer than so many lines.
    pub fn break_off_after(&self, pod: &Pod, lines: usize) {
        self.change(pod, |log| log.longest_answer = Some(lines));
    }

    /// Ends the log and removes it, as a kubelet does once the container of a deleted or evicted pod has stopped.
    /// Whoever has it open can still read it to its end.
    pub fn remove(&self, pod: &Pod) {
        self.change(pod, |log| (log.is_closed, log.is_removed) = (true, true));
    }

    pub fn readers(&self, pod: &Pod) -> usize {
        self.logs.0.lock().unwrap()[pod.name()].readers
    }

    /// Ends the log, and then Spark's container.
    pub fn exit(&self, pod: &Pod, code: i32) {
        self.change(pod, |log| log.is_closed = true);
        pod.exit(code);
    }

    fn change(&self, pod: &Pod, change: impl FnOnce(&mut Log)) {
        change(self.logs.0.lock().unwrap().entry(pod.name().to_owned()).or_default());
        self.logs.1.notify_all();
    }
}

fn serve(stream: tls::Stream, logs: &Logs) -> std::io::Result<()> {
    let mut reader = BufReader::new(stream);
    let head = Vec::from_iter((&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()));
    let Some(target) = head.first().and_then(|line| line.split(' ').nth(1)) else { return Ok(()) };
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let parameter = |name: &str| query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
    let since = parameter("sinceTime").map_or(Timestamp::MIN, |time| time.replace("%3A", ":").parse().unwrap());
    let (pod, mut stream) = (path.split('/').nth(3).unwrap(), reader.into_inner());
    let tail = parameter("tailLines").map_or(usize::MAX, |lines| lines.parse().unwrap());
    let mut all = logs.1.wait_while(logs.0.lock().unwrap(), |all| all[pod].hangs).unwrap();
    let log = all.get_mut(pod).unwrap();
    let (mut next, is_removed) = (log.length().saturating_sub(tail), log.is_removed);
    let first = next;
    log.readers += 1;
    drop(all);
    stream.write_all(b"HTTP/1.1 200 OK\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n")?;
    loop {
        stream.flush()?;
        let goes_on = |log: &Log| parameter("follow") == Some("true") && !log.is_closed;
        let all =
            logs.1.wait_while(logs.0.lock().unwrap(), |all| goes_on(&all[pod]) && all[pod].length() == next).unwrap();
        let (log, end) = (&all[pod], all[pod].length().min(next + LINES_IN_A_CHUNK));
        if log.longest_answer.is_some_and(|longest| end - first > longest) {
            return Ok(());
        }
        let new = (next..end).map(|index| log.line(index)).filter(|(at, _)| *at >= since);
        let has_times = parameter("timestamps") == Some("true");
        let mut chunk =
            String::from_iter(new.map(|(at, line)| if has_times { format!("{at:.9} {line}\n") } else { line + "\n" }));
        let mut is_last = !goes_on(log) && end == log.length();
        if let Some(limit) = parameter("limitBytes") {
            (chunk, is_last) = (chunk.chars().take(limit.parse().unwrap()).collect(), true);
        }
        if is_removed {
            (chunk, is_last) = ("unable to retrieve container logs for containerd://0123".to_owned(), true);
        }
        next = end;
        drop(all);
        if !chunk.is_empty() {
            write!(stream, "{:x}\r\n{chunk}\r\n", chunk.len())?;
        }
        if is_last {
            return stream.write_all(b"0\r\n\r\n").and_then(|()| stream.flush());
        }
    }
}
