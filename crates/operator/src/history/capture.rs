//! Copies one container's log for the archive.

mod ending;
#[cfg(test)]
mod tests;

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
use ending::Ending;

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
        let (ending, needs_no_more) = (Ending::of(&self), stop.child_token());
        let from_start = async {
            let turns = if self.follows { &turns.following } else { &turns.reading };
            let turn = stop.run_until_cancelled(turns.take(&self.source.namespace)).await?;
            let copying = async {
                let copied = self.copy_from_start(&budget, &stop, &ending).await;
                if matches!(copied, Some((_, true))) {
                    needs_no_more.cancel()
                } else {
                    ending.want()
                }
                copied
            };
            let (copied, is_rotated) = tokio::join!(copying, stop.run_until_cancelled(self.starts_late()));
            // The ending of a followed log has no turn of its own, and so keeps this one.
            Some((copied, is_rotated == Some(true), self.follows.then_some(turn)))
        };
        let from_end = needs_no_more.run_until_cancelled(ending.read(&turns.endings, &budget));
        let (started, _) = tokio::join!(from_start, from_end);
        let (copied, is_rotated) = started.map_or((None, false), |(copied, is_rotated, _)| (copied, is_rotated));
        let (copy, has_all) = match (copied, ending.take()) {
            (Some((copy, true)), _) => (copy, true),
            (start, Some(ending)) => {
                let start = start.map_or_else(|| LogCopy::new(OF_DRIVER, budget), |(copy, _)| copy);
                (tokio::task::spawn_blocking(|| start.end_with(ending)).await.ok()?, false)
            }
            (copied, None) => copied?,
        };
        let lines = || copy.tail(usize::MAX).split(|byte| *byte == b'\n').count();
        let gap = match has_all && !self.is_left_running {
            false => Some(LogGap::Interrupted),
            true if !self.is_of_driver && lines() > LAST_LINES_OF_EXECUTOR => Some(LogGap::Cap),
            true => is_rotated.then_some(LogGap::Rotated),
        };
        Some(Captured { copy, gap })
    }

    /// The longest copy of a few tries, and whether it reaches the log's end.
    async fn copy_from_start(
        &self,
        budget: &LogBudget,
        stop: &CancellationToken,
        ending: &Ending<'_>,
    ) -> Option<(LogCopy, bool)> {
        let (limits, mut best) = (if self.is_of_driver { OF_DRIVER } else { OF_EXECUTOR }, None::<LogCopy>);
        for _ in 0..TRIES {
            let mut copy = LogCopy::new(limits, budget.clone());
            let error = match stop.run_until_cancelled(self.read(&mut copy, ending)).await {
                Some(Ok(())) => match stop.run_until_cancelled(ending.is_missing_from(&copy)).await {
                    Some(true) => Some(ApiError::new(Class::Transient, "the answer stopped before the log's end")),
                    _ => return Some((copy, true)),
                },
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
    }

    async fn read(&self, copy: &mut LogCopy, ending: &Ending<'_>) -> Result<(), ApiError> {
        let follow = ("follow", if self.follows { "true" } else { "false" });
        if self.is_of_driver {
            let mut chunks = self.source.open(&[follow]).await?;
            if self.follows {
                // The log goes with its container, so its end cannot be asked for later.
                ending.want();
            }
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
