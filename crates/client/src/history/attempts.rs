//! Finds one job's attempts in the archive, reading as few days as will do.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use firesteel_insight::attempt::{AttemptRecord, AttemptSummary};
use firesteel_insight::{JobView, Kind, Overview};
use firesteel_storage::archive::Query;
use futures::TryStreamExt;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::{History, Subject, Wanted, within};
use crate::jobs::FoundJob;

/// Records' times may come from a node's clock.
pub(super) const TIME_MARGIN: SignedDuration = SignedDuration::from_hours(1);
/// A job may have had thousands of attempts, and the search ends once it has this many of the latest.
const ATTEMPTS_LISTED: usize = 20;
/// Earlier jobs of a deleted job's name are sought this many days back, until there are this many.
const NAMESAKE_DAYS: SignedDuration = SignedDuration::from_hours(7 * 24);
const NAMESAKES_SOUGHT: usize = 5;

/// The error of an attempt that neither the job's status nor the archive has.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct NoSuchAttempt(String);

/// The records of jobs of one name that have been read so far.
#[derive(Default)]
struct Found {
    /// Each job's attempts, by its UID and then by number.
    jobs: BTreeMap<String, BTreeMap<i64, AttemptSummary>>,
    /// The UID of the job that is meant, once that is known.
    chosen: Option<String>,
    record: Option<AttemptRecord>,
    seeks_namesakes: bool,
}

impl History {
    pub(super) async fn of_live(&mut self, live: FoundJob, wanted: &Wanted) -> Result<Subject> {
        let job = &live.view;
        ensure!(
            wanted.attempt.is_none() || job.kind.is_application(),
            "--attempt: the {} has no attempts; name an application, such as a run of a schedule",
            job.title()
        );
        let (number, latest) = (wanted.attempt.or(job.latest_attempt()), job.latest_attempt());
        let is_past = wanted.attempt.is_some_and(|number| Some(number) != job.attempt().or(Some(1)));
        let overview = Overview::new(job, None);
        let mut found = Found { chosen: Some(job.meta().uid.clone()), ..Found::default() };
        if latest > Some(1) || job.attempt() > Some(1) || overview.ended.is_some() {
            // No attempt has ended since the present one began, however long that has run.
            let until = overview.ended.or(overview.driver_created).and_then(|time| time.checked_add(TIME_MARGIN).ok());
            let since = job.meta().created.checked_sub(TIME_MARGIN).ok().max(wanted.since);
            let query = Query { since, until, ..self.query(job.name()) };
            let searched = within(self.patience, self.search(query, &[job.kind], None, number, &mut found)).await;
            self.gaps.extend(searched.err().map(|error| format!("Its attempts could not be read: {error:#}")));
        }
        let mut subject = Subject { is_past, ..found.into_subject() };
        subject.record.take_if(|record| Some(record.summary.attempt) != number);
        if let Some(number) = number.filter(|_| is_past && subject.record.is_none()) {
            subject.earlier = job.at_attempt(number);
            ensure!(subject.earlier.is_some(), self.no_such_attempt(number, Some(job), &subject.attempts));
        }
        Ok(Subject { live: Some(live), ..subject })
    }

    /// Of several jobs of the name, the one whose attempt ended last is meant.
    pub(super) async fn of_gone(&mut self, name: &str, kinds: &[Kind], wanted: &Wanted) -> Result<Option<Subject>> {
        let query = Query { since: wanted.since, ..self.query(name) };
        let mut found = Found { seeks_namesakes: true, ..Found::default() };
        within(self.patience, self.search(query, kinds, wanted.uid.as_deref(), wanted.attempt, &mut found)).await?;
        let subject = Subject { is_past: true, ..found.into_subject() };
        match (&subject.record, wanted.attempt) {
            (Some(_), _) => Ok(Some(subject)),
            (None, Some(number)) if !subject.attempts.is_empty() => {
                bail!(self.no_such_attempt(number, None, &subject.attempts))
            }
            (None, _) => Ok(None),
        }
    }

    fn query(&self, name: &str) -> Query {
        Query { names: [name.to_owned()].into(), ..Query::in_namespace(&self.namespace) }
    }

    /// Reads days from the newest, until it has the attempt of this number, or else the latest, and enough others.
    async fn search(
        &mut self,
        query: Query,
        kinds: &[Kind],
        uid: Option<&str>,
        number: Option<i64>,
        found: &mut Found,
    ) -> Result<()> {
        let Some(archive) = self.archive.as_ref().filter(|_| kinds.iter().any(|kind| kind.is_application())) else {
            return Ok(());
        };
        let mut days = archive.records(query, move |it| number.is_none_or(|number| number == it.attempt)).await?;
        while let Some(mut day) = days.try_next().await? {
            self.gaps.extend(day.damaged.iter().map(|damage| format!("{damage}.")));
            day.items.retain(|record| kinds.contains(&record.summary.kind()));
            day.items.sort_by_key(|record| {
                std::cmp::Reverse((record.summary.ended, record.summary.created, record.summary.attempt))
            });
            day.items.into_iter().for_each(|record| found.add(record, uid, number));
            if found.is_enough(day.date) {
                break;
            }
        }
        Ok(())
    }

    fn no_such_attempt(&self, number: i64, live: Option<&JobView>, archived: &[AttemptSummary]) -> NoSuchAttempt {
        let of_status = live.into_iter().flat_map(|job| {
            let previous = job.attempt().map(|number| number - 1).filter(|number| job.at_attempt(*number).is_some());
            previous.into_iter().chain(job.attempt())
        });
        let known = std::collections::BTreeSet::from_iter(archived.iter().map(|it| it.attempt).chain(of_status));
        let known = Vec::from_iter(known.iter().map(i64::to_string)).join(", ");
        let way_out =
            if self.archive.is_none() { " For earlier ones, give --archive the operator's archive." } else { "" };
        let troubles = String::from_iter(self.gaps.iter().map(|gap| format!(" {gap}")));
        NoSuchAttempt(format!("--attempt: attempt {number} is not known; choose among: {known}.{way_out}{troubles}"))
    }

    /// The last run of a schedule that is not in the cluster.
    pub(super) async fn of_gone_schedule(&mut self, name: &str, wanted: &Wanted) -> Result<Option<Subject>> {
        let runs = self.runs_of(name, wanted.since).await?;
        let Some(last) = runs.first() else { return Ok(None) };
        let wanted = Wanted { uid: Some(last.uid.clone()), ..wanted.clone() };
        self.gaps
            .push(format!("The archive has only the runs of the schedule {name}. This is its last, {}.", last.name));
        self.of_gone(&last.name, &[Kind::OF_RUNS], &wanted).await
    }

    /// The latest attempt of each of a schedule's latest runs, newest first.
    pub(super) async fn archived_runs(
        &mut self,
        schedule: &JobView,
        since: Option<Timestamp>,
    ) -> Result<Vec<AttemptSummary>> {
        self.runs_of(schedule.name(), schedule.meta().created.checked_sub(TIME_MARGIN).ok().max(since)).await
    }

    async fn runs_of(&mut self, schedule: &str, since: Option<Timestamp>) -> Result<Vec<AttemptSummary>> {
        let Some(archive) = &self.archive else { return Ok(Vec::new()) };
        let schedule = Some(firesteel_api::job_label_value(schedule));
        let query = Query { schedule, since, ..Query::in_namespace(&self.namespace) };
        let (mut days, mut found) = (archive.summaries(query, Some).await?, Found::default());
        while found.jobs.len() < ATTEMPTS_LISTED
            && let Some(day) = days.try_next().await?
        {
            self.gaps.extend(day.damaged.iter().map(|damage| format!("{damage}.")));
            day.items.into_iter().for_each(|attempt| found.add_summary(attempt));
        }
        Ok(found.into_subject().namesakes)
    }
}

impl Found {
    /// Records must come newest first.
    fn add(&mut self, record: AttemptRecord, uid: Option<&str>, number: Option<i64>) {
        let summary = &record.summary;
        if self.chosen.is_none() && uid.is_none_or(|uid| summary.uid.starts_with(uid)) {
            self.chosen = Some(summary.uid.clone());
        }
        self.add_summary(summary.clone());
        let is_later = self.record.as_ref().is_none_or(|known| summary.attempt > known.summary.attempt);
        if self.chosen.as_ref() == Some(&summary.uid) && number.map_or(is_later, |number| number == summary.attempt) {
            self.record = Some(record);
        }
    }

    fn add_summary(&mut self, attempt: AttemptSummary) {
        self.jobs.entry(attempt.uid.clone()).or_default().insert(attempt.attempt, attempt);
    }

    /// Whether the days before this one can hold nothing more that is needed.
    fn is_enough(&self, date: Date) -> bool {
        let Some(attempts) = self.chosen.as_ref().and_then(|uid| self.jobs.get(uid)) else { return false };
        let created = attempts.values().find_map(|attempt| attempt.created?.checked_sub(TIME_MARGIN).ok());
        let is_before = |time: Timestamp| date <= TimeZone::UTC.to_datetime(time).date();
        let horizon = attempts.values().find_map(|attempt| attempt.ended.checked_sub(NAMESAKE_DAYS).ok());
        if self.seeks_namesakes && self.jobs.len() <= NAMESAKES_SOUGHT && !horizon.is_none_or(is_before) {
            return false;
        }
        attempts.contains_key(&1)
            || (self.record.is_some() && attempts.len() >= ATTEMPTS_LISTED)
            || created.is_some_and(is_before)
    }

    fn into_subject(mut self) -> Subject {
        let own = self.chosen.and_then(|uid| self.jobs.remove(&uid)).unwrap_or_default();
        let attempts = Vec::from_iter(own.into_values().rev().take(ATTEMPTS_LISTED).rev());
        let mut namesakes =
            Vec::from_iter(self.jobs.into_values().filter_map(|attempts| attempts.into_values().next_back()));
        namesakes.sort_by_key(|attempt| std::cmp::Reverse(attempt.ended));
        namesakes.truncate(ATTEMPTS_LISTED);
        Subject { record: self.record, attempts, namesakes, ..Subject::default() }
    }
}
