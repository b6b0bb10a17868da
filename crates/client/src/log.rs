//! Reads one container's log, and delivers each line once, however often the connection breaks.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use firesteel_objects::Pod;
use firesteel_objects::resource::POD;
use firesteel_objects::text::without_colors;
use futures::{StreamExt, TryStreamExt};
use jiff::Timestamp;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::backoff::Backoff;
use crate::client::Client;
use crate::error::{ApiError, Class};
use crate::path::Path;

/// A longer line is passed on in pieces.
pub(crate) const LONGEST_LINE: usize = 1 << 20;
/// How long a log may be silent once its job has ended.
const LAST_SILENCE: Duration = Duration::from_secs(2);
/// How long a log may go on once its job has ended.
const LAST_WORDS: Duration = Duration::from_secs(60);
const LAST_TRIES: usize = 3;

/// A log that says nothing for this long may be on a dead connection.
const SILENCE: Duration = Duration::from_secs(20);
pub(crate) const LOG_LINES: usize = 2000;
const LOG_LINE_BYTES: usize = 2000;

/// Where the lines of a log go.
pub trait LogSink {
    /// Returns whether more lines are wanted.
    fn take(&mut self, lines: &[String]) -> bool;

    /// Is called for a problem that does not end the reading.
    fn warn(&mut self, _problem: &str) {}

    /// Is called when the lines that follow come from another driver.
    fn begin_driver(&mut self) {}
}

/// The last lines of a log, without colour codes.
#[derive(Default)]
pub struct Tail(pub VecDeque<String>);

impl Tail {
    fn push(&mut self, line: &str) {
        if self.0.len() == LOG_LINES {
            self.0.pop_front();
        }
        let line = &*without_colors(line);
        let start = &line[..line.floor_char_boundary(LOG_LINE_BYTES)];
        // A long line is cut between words, since half a secret would not be recognized.
        let whole_words = start.trim_end_matches(|character: char| !character.is_whitespace());
        self.0.push_back(if start == line { line.to_owned() } else { format!("{whole_words}…") });
    }
}

impl From<&[u8]> for Tail {
    fn from(log: &[u8]) -> Self {
        let mut tail = Self::default();
        String::from_utf8_lossy(log).lines().for_each(|line| tail.push(line));
        tail
    }
}

impl LogSink for Tail {
    fn take(&mut self, lines: &[String]) -> bool {
        lines.iter().for_each(|line| self.push(line));
        true
    }

    fn begin_driver(&mut self) {
        self.0.clear();
    }
}

pub struct Log<'a, Sink> {
    client: &'a Client,
    pod: Path,
    uid: String,
    container: String,
    tail: Option<usize>,
    position: Position,
    sink: &'a mut Sink,
    is_muted: bool,
    /// Whether the latest request for the log was read until the server ended it.
    is_caught_up: bool,
    /// The container had stopped before the reading began.
    has_stopped: bool,
    /// The last line that was read, as it came.
    last_line: Vec<u8>,
    pub is_unwanted: bool,
    pub(crate) has_delivered: bool,
}

/// How far a log has been read. It can be resumed only at a whole second, so the lines of the last two seconds are
/// remembered, to drop their repeats.
#[derive(Default)]
struct Position {
    recent: VecDeque<(i64, u64)>,
    newest: i64,
    /// The lines of `recent` that the current request has yet to repeat, as a count for each hash.
    expected: HashMap<u64, usize>,
    floor: i64,
    /// The time of the first line that was read. Earlier lines were left out on purpose, by `tail`.
    first: Option<Timestamp>,
    hasher: RandomState,
}

impl Position {
    /// The time to read from.
    fn resume(&mut self) -> Option<Timestamp> {
        let oldest = self.recent.iter().map(|(second, _)| *second).min()?;
        self.floor = oldest.max(self.newest - 1);
        self.expected.clear();
        self.recent.iter().for_each(|(_, hash)| *self.expected.entry(*hash).or_default() += 1);
        Timestamp::from_second(self.floor).ok()
    }

    /// The line without its timestamp, or `None` if it has been seen before.
    fn admit<'l>(&mut self, line: &'l str) -> Option<&'l str> {
        let stamped = line.split_once(' ').and_then(|(time, text)| Some((time.parse::<Timestamp>().ok()?, text)));
        let Some((time, text)) = stamped else { return Some(line) };
        let (second, hash, first) = (time.as_second(), self.hasher.hash_one(line), *self.first.get_or_insert(time));
        if let Some(count) = self.expected.get_mut(&hash).filter(|count| **count > 0) {
            *count -= 1;
            return None;
        }
        if self.floor > 0 && (second < self.floor || time < first) {
            return None;
        }
        self.newest = self.newest.max(second);
        self.recent.push_back((second, hash));
        while self.recent.pop_front_if(|(second, _)| *second < self.newest - 1).is_some() {}
        Some(text)
    }
}

impl<'a, Sink: LogSink> Log<'a, Sink> {
    pub fn new(client: &'a Client, pod: &Pod, container: &str, tail: Option<usize>, sink: &'a mut Sink) -> Self {
        let path = Path::object(POD, &pod.metadata.namespace, pod.name());
        let (uid, container) = (pod.metadata.uid.clone(), container.to_owned());
        Self {
            client,
            pod: path,
            uid,
            has_stopped: pod.state_of(&container).terminated.is_some(),
            last_line: Vec::new(),
            container,
            tail,
            position: Position::default(),
            sink,
            is_muted: false,
            is_caught_up: false,
            is_unwanted: false,
            has_delivered: false,
        }
    }

    pub async fn read_once(&mut self) -> Result<(), ApiError> {
        self.read(None).await?;
        if !self.has_stopped || self.is_unwanted || self.tail == Some(0) {
            return Ok(());
        }
        // When the API server loses the kubelet, it ends its answer as usual.
        match timeout(SILENCE, self.ends_with_last_line()).await {
            Ok(Ok(true)) => Ok(()),
            Ok(Err(error)) if error.class == Class::NotFound => Ok(()),
            Ok(Err(error)) => Err(error),
            _ => Err(ApiError::new(Class::Transient, "the answer stopped before the log's end; try again")),
        }
    }

    async fn ends_with_last_line(&self) -> Result<bool, ApiError> {
        let path = self.pod.clone().join("log").with("container", &self.container).with("tailLines", "1");
        let chunks: Vec<_> = self.client.stream(&path).await?.try_collect().await?;
        let end = chunks.concat();
        // A kubelet that no longer has the log says so with no line break. A very long line comes in pieces.
        let is_same = self.last_line.ends_with(&end) || (!self.last_line.is_empty() && end.ends_with(&self.last_line));
        Ok(is_same || !end.ends_with(b"\n"))
    }

    /// Follows the log until the container has stopped, or until soon after the job has `ended`.
    pub async fn follow(&mut self, ended: &CancellationToken) -> Result<(), ApiError> {
        if self.tail == Some(0) {
            // The last line is read but not delivered, to learn where to resume.
            (self.tail, self.is_muted) = (Some(1), true);
            self.read(None).await?;
            (self.tail, self.is_muted) = (None, false);
        }
        let (mut backoff, mut failures, mut is_last) = (Backoff::default(), 0, false);
        loop {
            match self.read(Some(ended).filter(|_| !is_last)).await {
                Ok(()) if is_last || self.is_unwanted => return Ok(()),
                Ok(()) => (backoff, failures) = (Backoff::default(), 0),
                Err(error) if error.class == Class::NotFound => return self.outcome_once_gone(),
                Err(error) if error.class == Class::Persistent || (is_last && failures >= LAST_TRIES) => {
                    return Err(error);
                }
                Err(error) => {
                    failures += 1;
                    if failures == LAST_TRIES {
                        self.sink.warn(&format!("cannot read the log, and keeps trying: {error}"));
                    }
                }
            }
            sleep(backoff.next(Duration::from_millis(100), Duration::from_secs(5))).await;
            is_last = match self.client.find::<Pod>(&self.pod).await {
                Ok(Some(pod)) if pod.metadata.uid == self.uid => {
                    ended.is_cancelled() || pod.state_of(&self.container).terminated.is_some()
                }
                Ok(_) => return self.outcome_once_gone(),
                Err(_) => ended.is_cancelled(),
            };
        }
    }

    fn outcome_once_gone(&self) -> Result<(), ApiError> {
        let lost = || ApiError::new(Class::NotFound, "the pod was deleted before all of its log was read");
        self.is_caught_up.then_some(()).ok_or_else(lost)
    }

    /// Makes one request for the log. When following, it also returns after a long silence, since the connection may be
    /// dead.
    async fn read(&mut self, following: Option<&CancellationToken>) -> Result<(), ApiError> {
        let path = self.pod.clone().join("log").with("container", &self.container).with("timestamps", "true");
        let path = match (self.position.resume(), self.tail) {
            (Some(since), _) => path.with("sinceTime", &since.to_string()),
            (None, Some(lines)) => path.with("tailLines", &lines.to_string()),
            (None, None) => path,
        };
        let mut chunks = self.client.stream(&path.with("follow", &following.is_some().to_string())).await?;
        // The final request, which does not follow, only confirms that the log had ended. It leaves the flag as it is.
        self.is_caught_up &= following.is_none();
        let (never, mut unfinished, mut ended_at) = (CancellationToken::new(), Vec::new(), None);
        let ended = following.unwrap_or(&never);
        while !self.is_unwanted && ended_at.is_none_or(|at: Instant| at.elapsed() < LAST_WORDS) {
            let chunk = tokio::select! {
                biased;
                chunk = chunks.next() => chunk,
                () = async { ended.cancelled().await; sleep(LAST_SILENCE).await } => return Ok(()),
                () = sleep(SILENCE) => {
                    return following.map(drop).ok_or(ApiError::new(Class::Transient, "the log went silent"));
                }
            };
            let Some(chunk) = chunk else {
                // Only the end of a finished log can be half a line.
                unfinished.truncate(if following.is_some() { 0 } else { usize::MAX });
                self.pass_on(&unfinished);
                self.is_caught_up = true;
                break;
            };
            unfinished.extend_from_slice(&chunk?);
            let whole = unfinished.iter().rposition(|byte| *byte == b'\n').map(|index| index + 1);
            let whole = whole.or((unfinished.len() > LONGEST_LINE).then_some(unfinished.len())).unwrap_or(0);
            self.pass_on(unfinished.drain(..whole).as_slice());
            ended_at = ended_at.or_else(|| ended.is_cancelled().then(Instant::now));
        }
        Ok(())
    }

    fn pass_on(&mut self, bytes: &[u8]) {
        if let Some(line) = bytes.split_inclusive(|byte| *byte == b'\n').next_back() {
            line.clone_into(&mut self.last_line);
        }
        let text = String::from_utf8_lossy(bytes);
        let lines = Vec::from_iter(text.lines().filter_map(|line| self.position.admit(line)).map(str::to_owned));
        let wants_more = if lines.is_empty() || self.is_muted { true } else { self.sink.take(&lines) };
        self.has_delivered |= !lines.is_empty() && !self.is_muted;
        self.is_unwanted = !wants_more;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_that_is_cut_and_resumed_anywhere_gives_each_line_once() {
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut millis = 1_700_000_000_000;
            let lines = Vec::from_iter((0..random.usize(1..60)).map(|_| {
                millis += [0, 0, 1, 400, 2500][random.usize(..5)];
                (Timestamp::from_millisecond(millis).unwrap(), ["same", "", "a b"][random.usize(..3)])
            }));
            let (mut position, mut seen) = (Position::default(), Vec::new());
            for length in [random.usize(..30), random.usize(..30), random.usize(..30), usize::MAX] {
                let since = position.resume().unwrap_or_default();
                for (time, text) in lines.iter().filter(|(time, _)| *time >= since).take(length) {
                    seen.extend(position.admit(&format!("{time} {text}")).map(str::to_owned));
                }
            }
            assert_eq!(seen, Vec::from_iter(lines.iter().map(|(_, text)| *text)), "seed {seed}");
        }
    }
}
