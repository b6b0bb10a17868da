//! Follows a driver from its creation to the attempt's outcome.

use jiff::SignedDuration;

use super::{Planner, ROUTINE_WAIT};
use crate::cause::{Cause, Symptom};
use crate::driver::Progress;
use crate::effect::{Effect, Notice, Target};
use crate::ending::{End, Ending, Evidence, FINAL_PHASE_WAIT, Judgement, Stop};
use crate::job::{Job, Thresholds};
use crate::note::Note;
use crate::record::Record;
use crate::state::{Phase, State};
use crate::words;

const DRIVER_WAITING: Option<Notice> = Some(Notice::Warning("DriverWaiting"));
const LONGEST_COMPLAINT_INTERVAL: SignedDuration = SignedDuration::from_secs(60);

impl Planner<'_> {
    pub(super) fn follow(&mut self, job: &Job, mut record: Record, driver: Option<&Target>) {
        let Some(driver) = driver else {
            let ending = Evidence::of_missing_pod(record.interruption.as_ref()).judge_at_once();
            if let (Some(ending), true) = (ending, self.confirm_drivers()) {
                self.end(job, record, None, ending);
            }
            return;
        };
        if driver.has_ended() {
            if let Some(ending) = self.pursue_ending(driver, record.interruption.as_ref()) {
                self.catch_up_and_end(job, record, driver, ending);
            }
            return;
        }
        if driver.is_unlabelled && self.is_unclaimable(driver) {
            // The driver's Service selects it by those labels too, so its executors could not reach it.
            record.end(State::Failed, Cause::Unlabelled, self.now, &words::unlabelled(driver));
            return self.store(record);
        }
        let stored = (record.current.number, record.interruption.clone(), record.roster.clone());
        let executors = &self.pass.pods.executors;
        let progress =
            if job.policy.ignores_readiness && driver.is_running { Progress::Ready } else { driver.progress };
        self.advance(&mut record, progress, job.policy.executors, executors.ready);
        record.roster.update(&executors.states, job.policy.roster_length);
        record.interruption = driver.interruption.clone();
        if let (Some(stop), Some(before)) = (&mut record.interruption, &stored.1) {
            stop.recall(before);
        }
        // The driver is read once more, so that one that has just finished ends as it should.
        if let Some(reason) = self.cause_to_stop(job).filter(|_| self.confirm_drivers()) {
            return self.suspend(job, record, reason);
        }
        let has_moved = (stored.0, &stored.1) != (record.current.number, &record.interruption);
        if has_moved || (stored.2 != record.roster && self.may_report_executors()) {
            self.store(record);
        } else {
            let obstacle = self.obstacle(&record, driver);
            self.time_out(job, record, driver, obstacle);
        }
        self.force_if_overdue(job, driver);
        self.tend_workload(job, progress == Progress::Ready);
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
    pub(super) fn pursue_ending(&mut self, driver: &Target, stored: Option<&Stop>) -> Option<Ending> {
        let seen = Vec::from_iter(driver.interruption.iter().chain(stored));
        let since = self.pass.memory.ends_seen.get(&driver.uid).copied().unwrap_or(self.now);
        let events = self.pass.stop_events.as_ref().filter(|(uid, _)| *uid == driver.uid).map(|(_, events)| *events);
        let evidence = driver.evidence.as_ref()?;
        let was_read_after_wait = self.pass.pods_read.is_some_and(|at| at.duration_since(since) >= FINAL_PHASE_WAIT);
        match evidence.judge(&seen, self.now.duration_since(since), events) {
            // The final phase may have come, with the watch lagging behind it.
            Judgement::Ended(_) if evidence.awaits_phase && !was_read_after_wait => {
                self.add(Effect::LookUpPods { with_executors: false });
            }
            Judgement::Ended(ending) => return Some(ending),
            Judgement::Wait(wait) => _ = self.has_elapsed(since, wait),
            Judgement::ReadEvents => self.add(Effect::LookUpStopEvents(driver.clone())),
        }
        self.plan.note = None;
        None
    }

    pub(super) fn catch_up_and_end(&mut self, job: &Job, mut record: Record, driver: &Target, ending: Ending) {
        // Executors are no news once the driver has ended.
        if record.state().phase() == Phase::Starting {
            if ending.is_success() {
                self.advance(&mut record, Progress::Ready, Thresholds::default(), 0);
            } else {
                self.advance(&mut record, driver.progress, job.policy.executors, 0);
            }
        }
        self.end(job, record, Some(driver), ending);
    }

    fn end(&mut self, job: &Job, mut record: Record, driver: Option<&Target>, ending: Ending) {
        let state = match ending.cause {
            Cause::Completed => State::Succeeded,
            _ if ending.is_eviction => State::DriverEvicted,
            _ => State::Failed,
        };
        record.roster.update(&self.pass.pods.executors.states, job.policy.roster_length);
        let entry = record.end(state, ending.cause, self.now, &words::ending(&ending));
        let is_whole_story = |driver: &&Target| ending.is_success() && driver.has_succeeded;
        entry.driver_status = driver.filter(|driver| !is_whole_story(driver)).and_then(|driver| driver.status.clone());
        if let (End::Exit(exit), Cause::Exited | Cause::OutOfMemory) = (&ending.end, ending.cause) {
            (entry.exit_code, entry.symptom) = (Some(exit.code), Symptom::of_exit(exit.code, &exit.reason));
        }
        entry.ending = Some(Box::new(ending));
        self.store(record);
    }

    /// What the attempt is waiting for or suffering from, which is also shown as its note.
    fn obstacle(&mut self, record: &Record, driver: &Target) -> Option<Note> {
        let executors = &self.pass.pods.executors;
        let (note, notice) = match record.state() {
            _ if driver.deletion.is_some() => (words::driver_terminating(driver), None),
            State::DriverRequested if driver.is_mounting => (self.complaint(record, driver)?, DRIVER_WAITING),
            State::DriverRequested | State::DriverStarted => (driver.obstacle.clone()?, DRIVER_WAITING),
            _ => {
                let note = words::failed_executors(executors.failed, executors.last_failure.as_ref()?);
                if record.note.as_ref() != Some(&note) && !self.may_report_executors() {
                    self.plan.note = None;
                    return Some(note);
                }
                (note, None)
            }
        };
        self.note(note.clone(), notice);
        Some(note)
    }

    /// Asks ever less often, since a slow start is usually just an image being pulled.
    fn complaint(&mut self, record: &Record, driver: &Target) -> Option<Note> {
        let known = self.pass.memory.complaint.as_ref().filter(|complaint| complaint.driver_uid == driver.uid);
        let asked = known.map_or(record.current.at, |complaint| complaint.asked);
        let interval = asked.duration_since(record.current.at).clamp(2 * ROUTINE_WAIT, LONGEST_COMPLAINT_INTERVAL);
        if self.has_elapsed(asked, interval) {
            self.add(Effect::LookUpComplaint(driver.clone()));
        }
        Some(words::driver_cannot_start(known?.text.as_ref()?))
    }

    fn time_out(&mut self, job: &Job, mut record: Record, driver: &Target, obstacle: Option<Note>) {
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
        let passed = limits.into_iter().find_map(|(start, (timeout, outcome, cause))| {
            Some((timeout.filter(|timeout| self.has_elapsed(start, *timeout))?, outcome, cause))
        });
        let Some((timeout, outcome, missed)) = passed else { return };
        // A lagging watch must not make a healthy start look late.
        if !self.confirm_all_pods() {
            return;
        }
        let is_disrupted = record.interruption.as_ref().is_some_and(|stop| stop.cause == Cause::Disrupted);
        let cause = if is_disrupted { Cause::Disrupted } else { missed };
        let entry = record.end(outcome, cause, self.now, &words::missed_deadline(missed, timeout, obstacle.as_ref()));
        entry.symptom = obstacle.and_then(|note| note.symptom);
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
