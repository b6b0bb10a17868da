//! `--timeout` and the signals, for the commands that wait for a job.

use std::cell::RefCell;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use firesteel_client::jobs::JobClient;
use firesteel_insight::JobView;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::terminal::output::tell;
use crate::terminal::signals::{INTERRUPTED, Signals, TIMED_OUT};

/// However short the timeout, the API server gets this long to answer the first requests about the job.
const TIME_TO_ASK: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct Timeout {
    /// Stop waiting after this long, such as 30m; the job keeps running [default: never]
    #[arg(long, value_name = "DURATION", value_parser = timeout)]
    timeout: Option<Duration>,
}

fn timeout(text: &str) -> Result<Duration, &'static str> {
    firesteel_api::annotations::duration(text).map(|it| it.unsigned_abs()).ok_or("give a duration, such as 90s or 2h")
}

/// What to tell the user if the command stops early, at its timeout or on a signal.
pub struct DetachNotice {
    text: RefCell<String>,
    job_is_known: CancellationToken,
}

impl DetachNotice {
    pub fn set(&self, text: String) {
        self.text.replace(text);
    }

    pub fn name_job(&self, jobs: &JobClient, job: &JobView) {
        let ways = [("Its log:    ", "logs -f"), ("Its outcome:", "wait"), ("To stop it: ", "kill")];
        let ways = ways.into_iter().take(if job.kind.is_application() { ways.len() } else { 1 });
        let hints = ways.map(|(purpose, command)| format!("\n  {purpose} {}", jobs.hint(command, job)));
        self.set(format!("The {} goes on.{}", job.title(), hints.collect::<String>()));
        self.job_is_known.cancel();
    }
}

impl Timeout {
    /// Gives up on `work` at the timeout or a signal, and says how to go on.
    pub async fn limit(&self, work: impl AsyncFnOnce(&DetachNotice) -> Result<ExitCode>) -> Result<ExitCode> {
        let mut signals = Signals::listen(self.timeout)?;
        let text = RefCell::new("The cluster has not answered yet.".to_owned());
        let notice = DetachNotice { text, job_is_known: CancellationToken::new() };
        // As with kubectl, a timeout of 0 means to look once.
        let time_to_ask = if self.timeout == Some(Duration::ZERO) { Duration::MAX } else { TIME_TO_ASK };
        let asked = notice.job_is_known.run_until_cancelled(sleep(time_to_ask));
        let timed_out = futures::future::join(asked, sleep(self.timeout.unwrap_or(Duration::MAX)));
        let (status, what) = tokio::select! {
            biased;
            result = work(&notice) => return result,
            () = signals.next() => (INTERRUPTED, "Detached"),
            _ = timed_out => (TIMED_OUT, "Timed out"),
        };
        tell(format_args!("\n{what}. {}", notice.text.borrow()));
        Ok(ExitCode::from(status))
    }
}
