//! Says what happens to a job while a command waits for it.

use std::collections::HashSet;

use anyhow::Result;
use firesteel_client::jobs::{FoundJob, JobClient, Progress};
use firesteel_insight::{JobView, Overview, timeline};
use firesteel_spark::redact::Redactor;
use jiff::Timestamp;

use super::output::tell;
use super::table::local_time;

/// Follows a job, and prints only what keeps it from being followed.
pub async fn wait_quietly(jobs: &JobClient, job: &FoundJob, is_reached: impl Fn(&JobView) -> bool) -> Result<FoundJob> {
    jobs.follow(job, is_reached, |progress| warn(jobs, job, &progress)).await
}

/// Follows a job to its end, and prints each state as it comes.
pub async fn show_states(jobs: &JobClient, job: &FoundJob) -> Result<FoundJob> {
    let mut shown = Shown::default();
    let report = |progress: Progress| match progress {
        Progress::Seen(found) => shown.show_news(found),
        trouble => warn(jobs, job, &trouble),
    };
    jobs.follow(job, JobView::has_ended, report).await
}

fn warn(jobs: &JobClient, job: &FoundJob, progress: &Progress) {
    match progress {
        Progress::Seen(_) => {}
        Progress::Unserved => {
            tell(format_args!("No operator has served it yet; see `{}`.", jobs.hint("why", &job.view)))
        }
        Progress::Disconnected(error) => tell(format_args!("warning: {error}; the job goes on, and this keeps trying")),
    }
}

#[derive(Default)]
struct Shown {
    steps: HashSet<(i64, u64, &'static str)>,
    note: Option<String>,
}

impl Shown {
    fn show_news(&mut self, FoundJob { view: job, json }: &FoundJob) {
        let secrets = Redactor::of(&json["spec"]);
        let line = |at: Option<Timestamp>, text: String| {
            tell(format_args!(
                "{} {}",
                local_time(at.unwrap_or_else(Timestamp::now), "%T"),
                secrets.clean(text.trim_end())
            ))
        };
        for step in timeline(job, &Overview::new(job, None)) {
            if self.steps.insert((step.attempt, step.number, step.state)) {
                // Kubeflow's status has no time for this one.
                line(step.at.filter(|_| step.state != "RUNNING"), format!("{}  {}", step.state, step.message));
            }
        }
        let note = job.record().and_then(|record| Some(record.note.as_ref()?.text.clone()));
        if let Some(note) = note.as_ref().filter(|_| note != self.note) {
            line(None, format!("Note: {note}"));
        }
        self.note = note;
    }
}
