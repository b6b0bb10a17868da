//! Plays the part of a kubelet that the API server asks for logs.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::sync::{Arc, Condvar, Mutex};

use jiff::Timestamp;
use serde_json::json;

use crate::{ControlPlane, Pod, tls};

#[derive(Default)]
struct Log {
    lines: Vec<(Timestamp, String)>,
    is_closed: bool,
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
    let mut next = logs.0.lock().unwrap()[pod].lines.len().saturating_sub(tail);
    stream.write_all(b"HTTP/1.1 200 OK\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n")?;
    loop {
        stream.flush()?;
        let goes_on = |log: &Log| parameter("follow") == Some("true") && !log.is_closed;
        let all = logs
            .1
            .wait_while(logs.0.lock().unwrap(), |all| goes_on(&all[pod]) && all[pod].lines.len() == next)
            .unwrap();
        let new = all[pod].lines.iter().skip(next).filter(|(at, _)| *at >= since);
        let (chunk, is_last) =
            (String::from_iter(new.map(|(at, line)| format!("{at:.9} {line}\n"))), !goes_on(&all[pod]));
        next = all[pod].lines.len();
        drop(all);
        if !chunk.is_empty() {
            write!(stream, "{:x}\r\n{chunk}\r\n", chunk.len())?;
        }
        if is_last {
            return stream.write_all(b"0\r\n\r\n").and_then(|()| stream.flush());
        }
    }
}
