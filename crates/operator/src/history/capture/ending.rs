//! Reads the last lines of a driver's log by themselves. They explain a failure, and a copy from the start gets them
//! last. They also show whether that copy is whole: when the API server loses the kubelet, it ends its answer as usual.

use std::time::Duration;

use firesteel_client::{ApiError, Class};
use firesteel_storage::archive::{LogBudget, LogCopy, LogLimits};
use futures::TryStreamExt;
use tokio::sync::watch;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::Request;
use crate::history::logs::{TAIL_BYTES, Turns};

/// Even these lines come oldest first, so a few are secured before more are asked for.
const FIRST_LINES: usize = 10;
const MORE_LINES: [usize; 2] = [200, 2000];
/// A followed log can be asked only once, and adds what Spark logs while it stops.
const FOLLOWED_LINES: usize = 200;
/// A copy that takes longer than this may not reach the log's end in time.
const SLOW: Duration = Duration::from_secs(2);
/// How long a copy that seems whole waits for the lines to compare it with.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Ending<'a> {
    request: &'a Request,
    /// The most lines so far that reach the log's end.
    best: watch::Sender<Option<LogCopy>>,
    is_wanted: CancellationToken,
    first_try_is_over: CancellationToken,
}

impl<'a> Ending<'a> {
    pub fn of(request: &'a Request) -> Self {
        let (is_wanted, first_try_is_over) = Default::default();
        Self { request, best: watch::Sender::new(None), is_wanted, first_try_is_over }
    }

    /// Asks for more lines now, or for those of a followed log at all.
    pub fn want(&self) {
        self.is_wanted.cancel();
    }

    /// This may be dropped at any time, and keeps what it has.
    pub async fn read(&self, turns: &Turns, budget: &LogBudget) {
        let (request, first_try) = (self.request, self.first_try_is_over.drop_guard_ref());
        // A log that still grows has no end, and the copy could pass any that was read.
        if !request.is_of_driver || request.is_left_running {
            return;
        }
        if request.follows {
            // It shares the turn of the copy from the start.
            self.is_wanted.cancelled().await;
            let _ = self.try_lines(FOLLOWED_LINES, budget).await;
            return;
        }
        let in_turn = async |lines| {
            let _turn = turns.take(&request.source.namespace).await;
            self.try_lines(lines, budget).await.is_err_and(|error| error.class != Class::Transient)
        };
        let mut is_hopeless = in_turn(FIRST_LINES).await;
        drop(first_try);
        self.is_wanted.run_until_cancelled(sleep(SLOW)).await;
        for lines in MORE_LINES {
            is_hopeless = is_hopeless || in_turn(lines).await;
        }
    }

    async fn try_lines(&self, lines: usize, budget: &LogBudget) -> Result<(), ApiError> {
        let (follows, lines) = (self.request.follows.to_string(), lines.to_string());
        let mut chunks = self.request.source.open(&[("follow", &follows), ("tailLines", &lines)]).await?;
        let mut copy = LogCopy::new(LogLimits { start: 0, end: TAIL_BYTES }, budget.clone());
        while let Some(chunk) = chunks.try_next().await? {
            copy.push(&chunk).await;
        }
        // A kubelet that fails after its answer has begun adds its complaint to the log, with no line break.
        let has_whole_lines = copy.tail(1).ends_with(b"\n");
        if has_whole_lines && self.best.borrow().as_ref().is_none_or(|fewer| copy.reaches(fewer)) {
            self.best.send_replace(Some(copy));
        }
        Ok(())
    }

    /// Whether a copy whose answer has ended lacks the log's end.
    pub async fn is_missing_from(&self, copy: &LogCopy) -> bool {
        let patience = if self.request.follows { Duration::MAX } else { PATIENCE };
        self.first_try_is_over.run_until_cancelled(sleep(patience)).await;
        self.best.borrow().as_ref().is_some_and(|ending| !copy.reaches(ending))
    }

    pub fn take(&self) -> Option<LogCopy> {
        self.best.send_replace(None)
    }
}
