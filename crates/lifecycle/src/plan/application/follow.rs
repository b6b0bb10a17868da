//! Follows a driver from its creation to the attempt's outcome.

use std::sync::Arc;

use jiff::SignedDuration;

use crate::application::Application;
use crate::cause::{Cause, Symptom};
use crate::diagnosis::LostExecutor;
use crate::driver::{Driver, Progress};
use crate::effect::{Effect, Notice};
use crate::ending::{End, Ending, Evidence, FINAL_PHASE_WAIT, Judgement, Stop};
use crate::note::Note;
use crate::plan::{Planner, ROUTINE_WAIT};
use crate::policy::Thresholds;
use crate::record::Record;
use crate::state::{Phase, State};
use crate::words;

const DRIVER_WAITING: Option<Notice> = Some(Notice::Warning("DriverWaiting"));
const LIMIT_NOT_RAISED: Option<Notice> = Some(Notice::Warning("MemoryLimitNotRaised"));
const LONGEST_WARNING_INTERVAL: SignedDuration = SignedDuration::from_secs(60);

impl Planner<'_> {
    pub(super) fn follow(&mut self, job: &Application, mut record: Record, driver: Option<&Arc<Driver>>) {
        let Some(driver) = driver else { return self.end_without_driver(job, record) };
        if driver.has_ended() {
            if let Some(ending) = self.ending_or_look_up(driver, record.interruption.as_ref()) {
                self.catch_up_and_end(job, record, driver, ending);
            }
            return;
        }
        if driver.is_unlabelled && self.is_unclaimable(driver) {
            // The driver's Service selects it by those labels too, so its executors could not reach it.
            record.end(State::Failed, Cause::Unlabelled, self.now, &words::unlabelled(driver));
            return self.store(record);
        }
        let stored = (record.current.number, record.interruption.clone(), record.executors.clone());
        let executors = &self.view.pods.executors;
        let progress =
            if job.policy.ignores_readiness && driver.is_running { Progress::Ready } else { driver.progress };
        self.advance(&mut record, progress, job.policy.executors, executors.ready);
        record.executors.update(&executors.states, job.policy.tracked_executors);
        record.interruption = driver.interruption.clone();
        if let (Some(stop), Some(before)) = (&mut record.interruption, &stored.1) {
            stop.recall(before);
        }
        // Before a suspension the driver is read live, so that a driver that has just finished keeps its result.
        match self.stop_reason_or_look_up(&job.meta) {
            Some(reason) if self.view.drivers_are_confirmed => return self.suspend(&job.meta, record, reason),
            Some(_) => self.look_up_drivers(),
            None => {}
        }
        let has_moved = (stored.0, &stored.1) != (record.current.number, &record.interruption);
        let has_only_executor_news = !has_moved && stored.2 != record.executors;
        let is_worth_storing = if has_only_executor_news { self.executor_news_due_or_set_timer() } else { has_moved };
        if is_worth_storing {
            self.store(record);
        } else {
            let obstacle = self.obstacle_or_look_up(job, &record, driver);
            self.time_out_when_due(job, record, driver, obstacle);
        }
        self.force_when_overdue(job, driver);
        self.report_readiness(&job.meta, progress == Progress::Ready);
        self.resize_executors(job, driver);
    }

    fn end_without_driver(&mut self, job: &Application, record: Record) {
        if !self.view.drivers_are_confirmed {
            return self.look_up_drivers();
        }
        if let Some(ending) = Evidence::of_missing_pod(record.interruption.as_ref()).judge_at_once() {
            self.end(job, record, None, ending);
        }
    }

    /// Records every step that `progress` implies, however few updates we saw.
    fn advance(&self, record: &mut Record, progress: Progress, thresholds: Thresholds, ready: u32) {
        if record.state() == State::DriverRequested && progress >= Progress::Started {
            record.enter(State::DriverStarted, self.now, words::SPARK_STARTED);
        }
        if record.state() == State::DriverStarted && progress == Progress::Ready {
            record.enter(State::DriverReady, self.now, words::DRIVER_READY);
        }
        if let Some((state, message)) =
            health(record.state(), thresholds, ready).filter(|(new, _)| *new != record.state())
        {
            record.enter(state, self.now, &message);
        }
    }

    /// How a driver ended. If that cannot be told yet, plans the wait or the read that will tell.
    pub(super) fn ending_or_look_up(&mut self, driver: &Arc<Driver>, stored: Option<&Stop>) -> Option<Ending> {
        let seen = Vec::from_iter(driver.interruption.iter().chain(stored));
        let since = self.view.memory.ends_seen.get(&driver.uid).copied().unwrap_or(self.now);
        let events = self.view.stop_events.as_ref().filter(|(uid, _)| *uid == driver.uid).map(|(_, events)| *events);
        let evidence = driver.evidence.as_ref()?;
        let was_read_after_wait = self.view.pods_read.is_some_and(|at| at.duration_since(since) >= FINAL_PHASE_WAIT);
        match evidence.judge(&seen, self.now.duration_since(since), events) {
            // The final phase may have come, with the watch lagging behind it.
            Judgement::Ended(_) if evidence.awaits_phase && !was_read_after_wait => self.look_up_drivers(),
            Judgement::Ended(ending) => return Some(ending),
            Judgement::Wait(wait) => _ = self.elapsed_or_set_timer(since, wait),
            Judgement::ReadEvents => self.add(Effect::LookUpStopEvents(driver.clone())),
        }
        self.plan.note = None;
        None
    }

    pub(super) fn catch_up_and_end(
        &mut self,
        job: &Application,
        mut record: Record,
        driver: &Arc<Driver>,
        ending: Ending,
    ) {
        // Record the steps of the start that we missed. Ready executors no longer count once the driver has ended.
        if record.state().phase() == Phase::Starting {
            if ending.is_success() {
                self.advance(&mut record, Progress::Ready, Thresholds::default(), 0);
            } else {
                self.advance(&mut record, driver.progress, job.policy.executors, 0);
            }
        }
        self.end(job, record, Some(driver), ending);
    }

    fn end(&mut self, job: &Application, mut record: Record, driver: Option<&Arc<Driver>>, ending: Ending) {
        let state = match ending.cause {
            Cause::Completed => State::Succeeded,
            _ if ending.is_eviction => State::DriverEvicted,
            _ => State::Failed,
        };
        record.executors.update(&self.view.pods.executors.states, job.policy.tracked_executors);
        let entry = record.end(state, ending.cause, self.now, &words::ending(&ending));
        let is_whole_story = |driver: &&Arc<Driver>| ending.is_success() && driver.has_succeeded;
        entry.driver_status = driver.filter(|driver| !is_whole_story(driver)).and_then(|driver| driver.status.clone());
        if let (End::Exit(exit), Cause::Exited | Cause::OutOfMemory) = (&ending.end, ending.cause) {
            (entry.exit_code, entry.symptom) = (Some(exit.code), Symptom::of_exit(exit.code, &exit.reason));
        }
        entry.executor = self.lost_executor().filter(|_| ending.cause == Cause::Exited);
        entry.ending = Some(Box::new(ending));
        self.store(record);
    }

    fn lost_executor(&self) -> Option<Box<LostExecutor>> {
        let executor = &self.view.pods.executors.last_failure.as_ref()?.executor;
        executor.symptom.map(|_| Box::new(executor.clone()))
    }

    /// Returns what the attempt is waiting for or suffering from, and plans to show that as its note.
    fn obstacle_or_look_up(&mut self, job: &Application, record: &Record, driver: &Arc<Driver>) -> Option<Note> {
        let (note, notice) = match record.state() {
            _ if driver.deletion.is_some() => (words::driver_terminating(&job.meta, driver), None),
            State::DriverRequested if driver.is_mounting => {
                (self.pod_warning_or_look_up(record, driver)?, DRIVER_WAITING)
            }
            State::DriverRequested | State::DriverStarted => (driver.obstacle.clone()?, DRIVER_WAITING),
            _ => return self.note_executors(job, record, driver),
        };
        self.note(note.clone(), notice);
        Some(note)
    }

    /// Plans the note on a running driver's executors, and returns what it says of their failures.
    fn note_executors(&mut self, job: &Application, record: &Record, driver: &Driver) -> Option<Note> {
        let executors = &self.view.pods.executors;
        let failures = executors.last_failure.as_ref().map(|last| words::failed_executors(executors.failed, last));
        let (note, notice) = match (failures.clone(), self.memory_limit_note(job, record, driver)) {
            (Some(failures), Some(limit)) => (words::failures_without_limit(failures, &limit), LIMIT_NOT_RAISED),
            (None, Some(limit)) => (limit, LIMIT_NOT_RAISED),
            (failures, None) => (failures?, None),
        };
        let is_news = record.note.as_ref() != Some(&note);
        if is_news && !self.executor_news_due_or_set_timer() {
            self.plan.note = None;
        } else {
            self.note(note, notice);
        }
        failures
    }

    /// Why the driver does not start, according to its events. They are read less and less often, since a slow start is
    /// usually just an image being pulled.
    fn pod_warning_or_look_up(&mut self, record: &Record, driver: &Arc<Driver>) -> Option<Note> {
        let known = self.view.memory.pod_warning.as_ref().filter(|warning| warning.driver_uid == driver.uid);
        let asked = known.map_or(record.current.at, |warning| warning.asked);
        let interval = asked.duration_since(record.current.at).clamp(2 * ROUTINE_WAIT, LONGEST_WARNING_INTERVAL);
        if self.elapsed_or_set_timer(asked, interval) {
            self.add(Effect::LookUpPodWarning(driver.clone()));
        }
        Some(words::driver_cannot_start(known?.text.as_ref()?))
    }

    fn time_out_when_due(
        &mut self,
        job: &Application,
        mut record: Record,
        driver: &Arc<Driver>,
        obstacle: Option<Note>,
    ) {
        let timeouts = job.policy.timeouts;
        let of_state = match record.state() {
            State::DriverRequested => (timeouts.driver_start, State::DriverStartTimedOut, Cause::StartDeadline),
            State::DriverStarted => (timeouts.driver_ready, State::DriverReadyTimedOut, Cause::ReadyDeadline),
            State::DriverReady | State::InitializedBelowThresholdExecutors => {
                (timeouts.executor_start, State::ExecutorsStartTimedOut, Cause::ExecutorsDeadline)
            }
            _ => (None, State::Failed, Cause::Unknown),
        };
        let began = record.since_launch().last().map_or(record.current.at, |entry| entry.at);
        let limits = [(record.current.at, of_state), (began, (timeouts.run, State::Failed, Cause::RunDeadline))];
        let mut passed = None;
        for (start, (timeout, outcome, cause)) in limits {
            let Some(timeout) = timeout else { continue };
            if self.elapsed_or_set_timer(start, timeout) {
                passed = Some((timeout, outcome, cause));
                break;
            }
        }
        let Some((timeout, outcome, missed)) = passed else { return };
        // A lagging watch must not make a healthy start look late.
        if !self.view.all_pods_are_confirmed() {
            return self.look_up_all_pods();
        }
        let is_disrupted = record.interruption.as_ref().is_some_and(|stop| stop.cause == Cause::Disrupted);
        let cause = if is_disrupted { Cause::Disrupted } else { missed };
        let entry = record.end(outcome, cause, self.now, &words::missed_deadline(missed, timeout, obstacle.as_ref()));
        (entry.symptom, entry.executor) = (obstacle.and_then(|note| note.symptom), self.lost_executor());
        entry.driver_status = driver.status.clone();
        self.store(record);
    }
}

/// The state that the count of ready executors calls for, once the driver is ready.
fn health(current: State, thresholds: Thresholds, ready: u32) -> Option<(State, String)> {
    let is_running = current.phase() == Phase::Running;
    if !is_running && !matches!(current, State::DriverReady | State::InitializedBelowThresholdExecutors) {
        return None;
    }
    let needed = if is_running { thresholds.minimum } else { thresholds.initial };
    let counted = |state, wanted| Some((state, words::ready_executors(ready, wanted)));
    match ready {
        _ if thresholds.initial == 0 || needed == 0 => Some((State::RunningHealthy, words::RUNNING.to_owned())),
        _ if ready >= needed && ready < thresholds.full => counted(State::RunningWithPartialCapacity, thresholds.full),
        _ if ready >= needed => counted(State::RunningHealthy, needed),
        _ if is_running => counted(State::RunningWithBelowThresholdExecutors, needed),
        0 => None,
        _ => counted(State::InitializedBelowThresholdExecutors, needed),
    }
}
