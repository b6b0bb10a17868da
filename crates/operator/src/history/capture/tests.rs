//! A copy that meets its deadline, which the tests of the whole operator would have to wait 35 s for.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use firesteel_client::Client;
use tokio::sync::mpsc;

use super::*;

const LINES: usize = 500;

fn lines(numbers: std::ops::Range<usize>) -> String {
    numbers.map(|number| format!("line {number}\n")).collect()
}

/// Serves a log whose answers stall after 400 lines, and reports each one that does.
fn stalling_server(stalls: mpsc::UnboundedSender<()>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let mut stalled = Vec::new();
        for mut stream in listener.incoming().flatten() {
            let head = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
            let head = Vec::from_iter(head).join(" ");
            let tail = head.split([' ', '&']).find_map(|pair| pair.strip_prefix("tailLines=")?.parse().ok());
            let first = LINES.saturating_sub(tail.unwrap_or(LINES));
            let (length, sent) = (lines(first..LINES).len(), lines(first..LINES.min(first + 400)));
            write!(stream, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{sent}").unwrap();
            if sent.len() < length {
                stalled.push(stream);
                let _ = stalls.send(());
            }
        }
    });
    url
}

#[tokio::test]
async fn a_log_that_is_too_slow_for_the_deadline_keeps_its_end_and_has_no_line_twice() {
    let (sender, mut stalls) = mpsc::unbounded_channel();
    let config = kube::Config::new(stalling_server(sender).parse().unwrap());
    let client = Client::connect(config, Duration::from_secs(60)).await.unwrap();
    let source = Source { client, namespace: "team".into(), pod: "driver".into(), container: "spark".into() };
    let request = Request { source, is_of_driver: true, follows: false, is_left_running: false, started: None };
    let capture = Capture::start(request, Arc::default(), LogBudget::new(usize::MAX));
    // The copy from the start stalls, and then the longest ending.
    let both = async { (stalls.recv().await, stalls.recv().await) };
    tokio::time::timeout(Duration::from_secs(60), both).await.expect("a request for the log's end");

    let Captured { copy, gap } = capture.finish(tokio::time::Instant::now()).await.unwrap();
    assert_eq!(String::from_utf8(copy.tail(usize::MAX)).unwrap(), lines(300..LINES));
    assert_eq!((copy.bytes(), gap), (lines(0..LINES).len(), Some(LogGap::Interrupted)));
}
