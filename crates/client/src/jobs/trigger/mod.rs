//! Starts a schedule's runs by hand: now, for one tick, or for a range of ticks.

mod backfill;
mod runs;

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use firesteel_api::job_label_value;
use firesteel_api::kubeflow::{Trigger, UnknownZone};
use firesteel_insight::attempt::{AttemptSummary, Outcome};
use firesteel_insight::{JobView, Kind};
use firesteel_lifecycle::{Backfill, ConcurrencyPolicy, Cron, Hold, Moment, Pace, Run, TickProgress, time_in};
use firesteel_storage::archive::{Archive, Query};
use futures::TryStreamExt;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::{FoundJob, JobClient, path_of};
pub use backfill::BackfillNews;
use runs::Runs;

/// A running operator writes a new schedule's status well within this time.
const STATUS_WAIT: Duration = Duration::from_secs(3);
const STATUS_POLL: Duration = Duration::from_millis(200);
/// The end of an archived attempt is by a node's clock.
const CLOCK_MARGIN: SignedDuration = SignedDuration::from_hours(1);

/// A valid schedule whose zone is known, and its runs.
pub struct Ticks<'a> {
    jobs: &'a JobClient,
    view: JobView,
    trigger: Trigger,
    runs: Runs<'a>,
    pub cron: Cron,
    pub zone: TimeZone,
}

/// The run that a tick has.
pub struct TickRun {
    pub tick: Timestamp,
    pub name: String,
    /// This command has created the run.
    pub is_new: bool,
}

impl JobClient {
    /// Creates a run of a schedule now. Unless it is forced, it respects the schedule's `concurrencyPolicy`.
    pub async fn trigger(&self, schedule: &FoundJob, is_forced: bool) -> Result<FoundJob> {
        let trigger = self.served_schedule(schedule).await?;
        let runs = Runs::new(self, &schedule.view);
        let path = runs.collection();
        if trigger.schedule.concurrency != ConcurrencyPolicy::Allow && !is_forced {
            runs.listed().await?.ensure_none_is_live(trigger.schedule.concurrency)?;
        }
        let run =
            trigger.run_now(self.client.clock().now()).map_err(|unknown| self.no_zone(&schedule.view, unknown))?;
        let created = self.client.create(&path, &run).await.context("cannot create the run")?;
        Ok(FoundJob::new(Kind::OF_RUNS, created))
    }

    pub async fn ticks_of(&self, schedule: &FoundJob) -> Result<Ticks<'_>> {
        let (trigger, view) = (self.served_schedule(schedule).await?, schedule.view.clone());
        let cron = trigger.schedule.cron.clone();
        let cron = cron.map_err(|problem| anyhow!("the {} is invalid, so it has no ticks: {problem}", view.title()))?;
        let zone = trigger.zone.clone().map_err(|unknown| self.no_zone(&view, unknown))?;
        Ok(Ticks { jobs: self, runs: Runs::new(self, &view), view, trigger, cron, zone })
    }

    /// Lets go of the runs of every back-fill that is not complete, and returns how many there were.
    pub async fn abandon_backfills(&self, schedule: &JobView) -> Result<usize> {
        Runs::new(self, schedule).listed().await?.let_go(|_| true).await
    }

    /// Gives the operator a moment to store its conventions, as it has yet to just after the schedule was applied.
    async fn served_schedule(&self, schedule: &FoundJob) -> Result<Trigger> {
        let (mut trigger, began) = (read(schedule)?, tokio::time::Instant::now());
        let is_unserved =
            |it: &Trigger| it.schedule.status.is_valid.is_none() || it.zone == Err(UnknownZone::NotStored);
        while is_unserved(&trigger) && began.elapsed() < STATUS_WAIT {
            tokio::time::sleep(STATUS_POLL).await;
            trigger = self.read_again(&schedule.view).await?;
        }
        Ok(trigger)
    }

    async fn read_again(&self, schedule: &JobView) -> Result<Trigger> {
        let found = self.client.find(&path_of(schedule)).await.context("cannot read the schedule")?;
        let is_it =
            |found: &FoundJob| found.view.meta().uid == schedule.meta().uid && found.view.meta().deletion.is_none();
        let found = found.map(|object| FoundJob::new(schedule.kind, object)).filter(is_it);
        read(&found.with_context(|| format!("the {} has been deleted", schedule.title()))?)
    }

    fn no_zone(&self, schedule: &JobView, unknown: UnknownZone) -> anyhow::Error {
        let (title, why) = (schedule.title(), self.hint("why", schedule));
        match unknown {
            UnknownZone::Invalid => anyhow!("the {title} names a time zone that does not exist; see `{why}`"),
            UnknownZone::NotStored => anyhow!(
                "the {title} runs in the operator's time zone, and no operator has stored that in its status; \
                 set spec.timeZone, or see `{why}`"
            ),
            UnknownZone::Nameless => {
                anyhow!("the {title} runs in the operator's time zone, which has no known name; set spec.timeZone")
            }
        }
    }
}

fn read(schedule: &FoundJob) -> Result<Trigger> {
    schedule.ensure_within_limits()?;
    Trigger::read(&schedule.json).context("spec.template is required; give the spec of a run")
}

impl Ticks<'_> {
    /// The time by the API server's clock.
    pub fn now(&self) -> Timestamp {
        self.jobs.client.clock().now()
    }

    pub fn concurrency(&self) -> ConcurrencyPolicy {
        self.trigger.schedule.concurrency
    }

    /// Gives one tick a run, unless it has one that has not ended.
    pub async fn run_one(&mut self, at: Moment, is_forced: bool, archive: Option<&Archive>) -> Result<TickRun> {
        let tick = at.tick(&self.cron, &self.zone, self.now()).map_err(|problem| anyhow!("--at: {problem}"))?;
        let pace = Pace { parallel: 1, heeds_policy: !is_forced, stops_on_failure: true };
        let mut plan = self.plan(Hold { from: tick, to: tick, is_forced }, pace, &[tick], archive).await?;
        let shown = time_in(&self.zone, tick);
        let mut is_new = false;
        if plan.ticks().get(&tick) == Some(&TickProgress::Waiting) {
            if plan.is_exclusive(&self.trigger.schedule) {
                self.runs.ensure_none_is_live(self.concurrency())?;
            }
            // A run that takes the place of a back-fill's stays part of that back-fill.
            let holds = self.runs.all().filter_map(|part| part.run).filter(|run| run.tick == Some(tick));
            let run = self.trigger.run_at(tick, &self.zone, holds.filter_map(|run| run.hold).max());
            is_new = self.runs.start(&run, tick, &plan).await?;
            plan.observe(self.runs.all());
        }
        match plan.ticks().get(&tick) {
            Some(TickProgress::Skipped) => {
                bail!("the tick {shown} has succeeded already; to run it again, pass --force")
            }
            Some(TickProgress::Running(name) | TickProgress::Succeeded(name) | TickProgress::Failed(name)) => {
                Ok(TickRun { tick, name: name.clone(), is_new })
            }
            _ => bail!("the earlier run of the tick {shown} is being deleted; try again once it has gone"),
        }
    }

    /// Finds out which of the ticks need a run. It changes nothing.
    pub async fn plan(
        &mut self,
        hold: Hold,
        pace: Pace,
        ticks: &[Timestamp],
        archive: Option<&Archive>,
    ) -> Result<Backfill> {
        // A success is in the status before its run is deleted, so in this order one of the two reads shows it.
        self.runs.list().await?;
        self.refresh().await?;
        let mut archived = BTreeSet::new();
        if let Some(archive) = archive.filter(|_| !hold.is_forced) {
            archived = self.archived_successes(archive, hold.from).await.context(
                "cannot tell which ticks have succeeded, so none is started; repair the archive, or pass --archive '' \
                 to go by the cluster alone",
            )?;
        }
        let has_succeeded = |tick| archived.contains(&tick) || self.trigger.schedule.has_succeeded_at(tick);
        let plan = Backfill::new(hold, pace, ticks, self.runs.all(), has_succeeded);
        let is_in_doubt = |run: Run| {
            run.awaits_status && run.tick.and_then(|tick| plan.ticks().get(&tick)) == Some(&TickProgress::Waiting)
        };
        if let Some(run) = self.runs.all().find(|part| part.run.is_some_and(is_in_doubt) && !hold.is_forced) {
            bail!(
                "the run {} was restored without its status, so its tick may have succeeded; delete that run, or pass --force",
                run.name
            );
        }
        Ok(plan)
    }

    /// Reads the schedule again, so that the next run gets the template as it is now.
    async fn refresh(&mut self) -> Result<()> {
        let trigger = self.jobs.read_again(&self.view).await?;
        ensure!(
            trigger.schedule.cron.as_ref().is_ok_and(|cron| cron.fingerprint() == self.cron.fingerprint()),
            "the {} has been edited, and now is invalid or has other ticks; check the range, and repeat the command",
            self.view.title()
        );
        self.trigger = trigger;
        Ok(())
    }

    async fn archived_successes(&self, archive: &Archive, from: Timestamp) -> Result<BTreeSet<Timestamp>> {
        let query = Query {
            schedule: Some(job_label_value(self.view.name())),
            since: from.checked_sub(CLOCK_MARGIN).ok(),
            ..Query::in_namespace(self.view.namespace())
        };
        let pick = |attempt: AttemptSummary| attempt.tick.filter(|_| attempt.outcome == Outcome::Succeeded);
        let (mut days, mut ticks) = (archive.summaries(query, pick).await?, BTreeSet::new());
        while let Some(day) = days.try_next().await? {
            if let Some(damage) = day.damaged.first() {
                bail!("{damage}");
            }
            ticks.extend(day.items);
        }
        Ok(ticks)
    }
}
