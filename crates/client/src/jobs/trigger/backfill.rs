//! Carries a back-fill out, through lost connections and beside other commands that do the same.

use std::time::Duration;

use anyhow::{Context, Result};
use firesteel_lifecycle::{Backfill, BackfillStep};

use super::Ticks;
use crate::backoff::Backoff;
use crate::error::{ApiError, Class};

/// While a regular tick goes first, the schedule is read this often.
const TICK_POLL: Duration = Duration::from_secs(1);
const QUIET_SPELL: Duration = Duration::from_secs(60);

/// What happens during a back-fill.
pub enum BackfillNews<'a> {
    /// How far each tick has come, and what happens next. The same may be reported many times.
    Step(&'a Backfill, &'a BackfillStep),
    /// No run has changed for a while.
    Quiet(&'a Backfill),
    /// Something has gone wrong that does not end the back-fill.
    Trouble(&'a anyhow::Error),
}

impl Ticks<'_> {
    /// Returns once each tick has succeeded or has had its try. If all have succeeded, their runs are let go.
    pub async fn carry_out(&mut self, plan: &mut Backfill, mut report: impl FnMut(BackfillNews)) -> Result<()> {
        if !plan.is_complete()
            && let Err(error) = self.runs.hold_for(plan).await
        {
            report(BackfillNews::Trouble(&error));
        }
        let (mut backoff, mut is_connected) = (Backoff::default(), true);
        loop {
            match self.take_step(plan, &mut report).await {
                Ok(BackfillStep::Finish) => return Ok(()),
                Ok(_) => (backoff, is_connected) = (Backoff::default(), true),
                Err(error) if error.downcast_ref::<ApiError>().is_some_and(|error| error.class == Class::Transient) => {
                    if std::mem::take(&mut is_connected) {
                        report(BackfillNews::Trouble(&error.context("this keeps trying")));
                    }
                    tokio::time::sleep(backoff.next(Duration::from_millis(100), Duration::from_secs(5))).await;
                }
                // What has succeeded stays so, and the holds lapse by themselves.
                Err(error) if plan.is_complete() => {
                    report(BackfillNews::Trouble(&error));
                    return Ok(());
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// How many runs other back-fills hold.
    pub fn held_by_others(&self, plan: &Backfill) -> usize {
        self.runs.all().filter_map(|part| part.run?.hold).filter(|hold| !plan.hold.covers(*hold)).count()
    }

    async fn take_step(&mut self, plan: &mut Backfill, report: &mut impl FnMut(BackfillNews)) -> Result<BackfillStep> {
        let mut step = self.decide(plan);
        if !matches!(step, BackfillStep::Follow | BackfillStep::AwaitRun(_)) {
            self.refresh().await?;
            // The watch may not have delivered the run that the status already counts, or the latest hold.
            if plan.is_exclusive(&self.trigger.schedule) || step == BackfillStep::Finish {
                self.runs.list().await?;
            }
            step = self.decide(plan);
        }
        report(BackfillNews::Step(plan, &step));
        match step {
            BackfillStep::Start(tick) => {
                let run = self.trigger.run_at(tick, &self.zone, Some(plan.hold));
                self.runs.start(&run, tick, plan).await?;
            }
            BackfillStep::AwaitTick(_) => tokio::time::sleep(TICK_POLL).await,
            BackfillStep::Follow | BackfillStep::AwaitRun(_) => self.await_change(plan, report).await?,
            BackfillStep::Finish if plan.is_complete() => drop(self.runs.let_go(|hold| plan.hold.covers(hold)).await?),
            BackfillStep::Finish => {}
        }
        Ok(step)
    }

    fn decide(&self, plan: &mut Backfill) -> BackfillStep {
        plan.observe(self.runs.all());
        plan.observe_status(&self.trigger.schedule);
        plan.next(&self.trigger.schedule, self.runs.all(), self.now())
    }

    /// Waits until a run has begun, ended or gone. Most events say nothing of that.
    async fn await_change(&mut self, plan: &Backfill, report: &mut impl FnMut(BackfillNews)) -> Result<()> {
        let before = Vec::from_iter(self.runs.all().cloned());
        let (mut spell, mut is_quiet) = (std::pin::pin!(tokio::time::sleep(QUIET_SPELL)), false);
        while self.runs.all().eq(&before) {
            tokio::select! {
                changed = self.runs.change() => changed.context("cannot follow the schedule's runs")?,
                () = &mut spell, if !is_quiet => {
                    is_quiet = true;
                    report(BackfillNews::Quiet(plan));
                }
            }
        }
        Ok(())
    }
}
