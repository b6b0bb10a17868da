//! Gathers the details of a job from the cluster, and fills in from the archive what has gone from there.

use std::cmp::Reverse;

use anyhow::{Context, Result};
use firesteel_insight::{Archived, Gap, JobDetails, Kind, Overview, Section, failed_in_a_row};
use jiff::Timestamp;

use super::{History, PastLog, Subject, Wanted, within};
use crate::log::{LOG_LINES, Tail};

impl History {
    pub async fn details(&mut self, subject: Subject, since: Option<Timestamp>) -> Result<JobDetails> {
        let mut details = self.own_details(subject).await?;
        if details.job.kind == Kind::Schedule {
            let added = within(self.patience, self.add_archived_runs(&mut details, since)).await;
            self.gaps.extend(added.err().map(|error| format!("Its runs in the archive could not be read: {error:#}")));
        }
        details.gaps.extend(self.gaps.drain(..).map(|text| Gap { section: Section::Archive, text }));
        Ok(details)
    }

    async fn own_details(&mut self, subject: Subject) -> Result<JobDetails> {
        let Subject { live, record, earlier, is_past, attempts, namesakes } = subject;
        let (job_is_gone, now) = (live.is_none(), Timestamp::now());
        let mut details = match (live.zip(self.cluster.as_ref()), record, earlier) {
            (Some((live, cluster)), record, _) if !is_past => {
                let mut details = cluster.details(live).await;
                details.archived.record = record.map(Box::new);
                details
            }
            (_, Some(record), _) => JobDetails::of_record(record, now),
            (live, None, earlier) => {
                let ((live, _), earlier) = live.zip(earlier).context("the attempt is not known")?;
                JobDetails::of_past(earlier, live.json, now)
            }
        };
        let (is_known, record) = (self.archive.is_some(), details.archived.record.take());
        if let Some((archive, record)) = self.archive.as_ref().zip(record.as_ref()).filter(|_| details.log.is_none())
            && let Some(log) = &record.log
            && self.cluster.as_ref().is_none_or(|cluster| cluster.effort.log_patience.is_some())
        {
            let mut tail = Tail::default();
            match within(self.patience, PastLog::new(archive, &record.summary, log).read(Some(LOG_LINES), &mut tail))
                .await
            {
                Ok(()) => details.log = Some(tail.0.into()),
                Err(error) => details.gaps.push(Gap::unread(Section::Log, "log in the archive", error)),
            }
        }
        details.archived = Archived { is_known, record, attempts, namesakes, job_is_gone };
        Ok(JobDetails { hints: self.hints.clone(), ..details })
    }

    /// A schedule keeps only a few runs, and a time to live may take those too.
    async fn add_archived_runs(&mut self, schedule: &mut JobDetails, since: Option<Timestamp>) -> Result<()> {
        if self.archive.is_none() {
            return Ok(());
        }
        let mut archived = self.archived_runs(&schedule.job, since).await?;
        let runs = &mut schedule.runs;
        archived.retain(|run| runs.all.iter().all(|live| live.uid != run.uid));
        runs.all.extend(archived.iter().map(Overview::of_attempt));
        runs.all.sort_by_key(|run| Reverse(run.created));
        let Some(run) = failed_in_a_row(&runs.all).first().copied() else { return Ok(()) };
        let subject = self.find(&Wanted::run(run)).await?;
        runs.last_failure = Some(Box::new(JobDetails { is_run: true, ..self.own_details(subject).await? }));
        Ok(())
    }
}

impl Wanted {
    pub(super) fn run(run: &Overview) -> Self {
        let name = format!("{}/{}", Kind::OF_RUNS.full_name(), run.name);
        Self { name, uid: Some(run.uid.clone()), ..Self::default() }
    }
}
