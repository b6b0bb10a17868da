//! Copies one container's log for the archive.

use std::sync::Arc;
use std::time::Duration;

use firesteel_client::{ApiError, Class};
use firesteel_insight::attempt::LogGap;
use firesteel_storage::archive::{LogBudget, LogCopy, LogLimits};
use futures::TryStreamExt;
use jiff::{SignedDuration, Timestamp};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::logs::{LogTurns, Source};

/// Together they are above the 10 MiB at which a kubelet rotates a log by default.
const OF_DRIVER: LogLimits = LogLimits { start: 4 << 20, end: 12 << 20 };
const OF_EXECUTOR: LogLimits = LogLimits { start: 0, end: 512 << 10 };
/// The end of a long log is asked for by lines, so that its middle need not be read at all.
const LAST_LINES_OF_DRIVER: usize = 100_000;
const LAST_LINES_OF_EXECUTOR: usize = 2000;
const TRIES: usize = 3;
const PAUSE: Duration = Duration::from_millis(250);
/// Spark logs its first line well within this time, so a log that starts later has probably been rotated.
const FIRST_LINE: SignedDuration = SignedDuration::from_secs(20);

/// A copy that is being made. Dropping it ends the copying.
pub struct Capture {
    task: AbortOnDropHandle<Option<Captured>>,
    stop: CancellationToken,
}

pub struct Captured {
    pub copy: LogCopy,
    pub gap: Option<LogGap>,
}

pub struct Request {
    pub source: Source,
    pub is_of_driver: bool,
    /// The container still runs and is about to stop, so its log is read to its end.
    pub follows: bool,
    /// The container still runs, and nothing is going to stop it.
    pub is_left_running: bool,
    /// When the container started.
    pub started: Option<Timestamp>,
}

impl Capture {
    pub fn start(request: Request, turns: Arc<LogTurns>, budget: LogBudget) -> Self {
        let stop = CancellationToken::new();
        let task = tokio::spawn(request.copy(turns, budget, stop.clone()));
        Self { task: AbortOnDropHandle::new(task), stop }
    }

    /// Waits for the log's end, and at `deadline` takes what there is.
    pub async fn finish(mut self, deadline: tokio::time::Instant) -> Option<Captured> {
        if let Ok(captured) = tokio::time::timeout_at(deadline, &mut self.task).await {
            return captured.ok()?;
        }
        self.stop.cancel();
        self.task.await.ok()?
    }
}

impl Request {
    async fn copy(self, turns: Arc<LogTurns>, budget: LogBudget, stop: CancellationToken) -> Option<Captured> {
        let turns = if self.follows { &turns.following } else { &turns.reading };
        let _turn = stop.run_until_cancelled(turns.take(&self.source.namespace)).await?;
        let limits = if self.is_of_driver { OF_DRIVER } else { OF_EXECUTOR };
        let copying = async {
            let mut best = None::<LogCopy>;
            for _ in 0..TRIES {
                let mut copy = LogCopy::new(limits, budget.clone());
                let error = match stop.run_until_cancelled(self.read(&mut copy)).await {
                    Some(Ok(())) => return Some((copy, true)),
                    broken => broken.and_then(Result::err),
                };
                if copy.bytes() > best.as_ref().map_or(0, LogCopy::bytes) {
                    best = Some(copy);
                }
                let (namespace, pod) = (&*self.source.namespace, &self.source.pod);
                error.iter().for_each(|error| tracing::debug!(namespace, pod, %error, "a log cannot be copied"));
                if error.is_none_or(|error| error.class != Class::Transient) {
                    break;
                }
                tokio::time::sleep(PAUSE).await;
            }
            best.map(|copy| (copy, false))
        };
        let (copied, is_rotated) = tokio::join!(copying, stop.run_until_cancelled(self.starts_late()));
        let (copy, reached_end) = copied?;
        let gap = match (reached_end && !self.is_left_running, is_rotated) {
            (false, _) => Some(LogGap::Interrupted),
            _ if !self.is_of_driver
                && copy.tail(usize::MAX).split(|byte| *byte == b'\n').count() > LAST_LINES_OF_EXECUTOR =>
            {
                Some(LogGap::Cap)
            }
            (_, Some(true)) => Some(LogGap::Rotated),
            _ => None,
        };
        Some(Captured { copy, gap })
    }

    async fn read(&self, copy: &mut LogCopy) -> Result<(), ApiError> {
        let follow = ("follow", if self.follows { "true" } else { "false" });
        if self.is_of_driver {
            let mut chunks = self.source.open(&[follow]).await?;
            while !copy.is_cut() {
                let Some(chunk) = chunks.try_next().await? else { return Ok(()) };
                copy.push(&chunk).await;
            }
        }
        let lines = if self.is_of_driver { LAST_LINES_OF_DRIVER } else { LAST_LINES_OF_EXECUTOR };
        let mut chunks = self.source.open(&[follow, ("tailLines", &lines.to_string())]).await?;
        // What has been read of the end stays until there is something to take its place.
        let mut has_old_end = self.is_of_driver;
        while let Some(chunk) = chunks.try_next().await? {
            if std::mem::take(&mut has_old_end) {
                copy.skip_to_end();
            }
            copy.push(&chunk).await;
        }
        Ok(())
    }

    /// The kubelet serves only the newest file of a rotated log, and does not say so.
    async fn starts_late(&self) -> bool {
        let is_late = |time: Timestamp| self.started.is_some_and(|started| time.duration_since(started) > FIRST_LINE);
        let first = async {
            let mut chunks = self.source.open(&[("timestamps", "true"), ("limitBytes", "64")]).await.ok()?;
            let chunk = chunks.try_next().await.ok()??;
            str::from_utf8(chunk.split(|byte| *byte == b' ').next()?).ok()?.parse().ok()
        };
        is_late(self.source.client.clock().now()) && first.await.is_some_and(is_late)
    }
}
