//! Follows a driver from its creation to the attempt's outcome.

use jiff::SignedDuration;

use super::teardown::waiting_for_termination;
use super::{Planner, ROUTINE_WAIT};
use crate::census::ExecutorState;
use crate::driver::{Ending, Interruption, Progress, Verdict};
use crate::effect::{Effect, Notice, Target};
use crate::job::{Job, Thresholds};
use crate::record::{Record, WAS_DELETED};
use crate::state::{Phase, State};

const DRIVER_WAITING: Option<Notice> = Some(Notice::Warning("DriverWaiting"));
const LONGEST_COMPLAINT_INTERVAL: SignedDuration = SignedDuration::from_secs(60);

impl Planner<'_> {
    pub(super) fn follow(&mut self, job: &Job, mut record: Record, driver: Option<&Target>) {
        let Some(driver) = driver else {
            if self.confirm_drivers() {
                let description = "the pod is gone, and left no result".to_owned();
                self.end(
                    job,
                    record,
                    None,
                    &Ending { verdict: Verdict::Vanished, description, disruption: None, exit: None },
                );
            }
            return;
        };
        let stored = (record.current.number, record.interruption.clone(), record.roster.clone());
        if let Some(ending) = &driver.ending {
            return self.catch_up_and_end(job, record, driver, ending);
        }
        let executors = &self.pass.pods.executors;
        let progress =
            if job.policy.ignores_readiness && driver.is_running { Progress::Ready } else { driver.progress };
        self.advance(&mut record, progress, job.policy.executors, executors.ready);
        record.roster.update(&executors.states, job.policy.roster_length);
        record.interruption = driver.interruption.clone();
        // The driver is read once more, so that one that has just finished ends as it should.
        if let Some(cause) = self.cause_to_stop(job).filter(|_| self.confirm_drivers()) {
            return self.suspend(record, cause);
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
            record.enter(State::DriverStarted, self.now, "Spark's container has started.");
        }
        if record.state() == State::DriverStarted && progress == Progress::Ready {
            record.enter(State::DriverReady, self.now, "The driver pod is ready.");
        }
        if let Some((state, message)) =
            health(record.state(), thresholds, ready).filter(|(new, _)| *new != record.state())
        {
            record.enter(state, self.now, &message);
        }
    }

    pub(super) fn catch_up_and_end(&mut self, job: &Job, mut record: Record, driver: &Target, ending: &Ending) {
        record.interruption = driver.interruption.clone().or(record.interruption);
        // Executors are no news once the driver has ended.
        if record.state().phase() == Phase::Starting {
            if ending.verdict.is_success() && record.interruption.is_none() {
                self.advance(&mut record, Progress::Ready, Thresholds::default(), 0);
            } else {
                self.advance(&mut record, driver.progress, job.policy.executors, 0);
            }
        }
        self.end(job, record, Some(driver), ending);
    }

    fn end(&mut self, job: &Job, mut record: Record, driver: Option<&Target>, ending: &Ending) {
        let interruption = ending.disruption.clone().map(Interruption::Disrupted).or(record.interruption.take());
        let state = match ending.verdict {
            Verdict::Evicted => State::DriverEvicted,
            verdict if verdict.is_success() && interruption.is_none() => State::Succeeded,
            _ => State::Failed,
        };
        let what_happened = match &interruption {
            Some(Interruption::Disrupted(reason)) => format!("was disrupted ({reason})"),
            Some(Interruption::Deleted) => WAS_DELETED.to_owned(),
            None if state == State::Succeeded => "finished".to_owned(),
            None => "failed".to_owned(),
        };
        let entry = record.enter(state, self.now, &format!("The driver {what_happened}: {}.", ending.description));
        entry.disrupted = matches!(interruption, Some(Interruption::Disrupted(_)));
        let status_says_nothing = ending.verdict == Verdict::PodSucceeded && state == State::Succeeded;
        entry.driver_status = driver.and_then(|driver| driver.status.clone()).filter(|_| !status_says_nothing);
        entry.ending = Some(Box::new(ending.clone()));
        record.roster.update(&self.pass.pods.executors.states, job.policy.roster_length);
        record.roster.close(if state == State::Succeeded { ExecutorState::Completed } else { ExecutorState::Failed });
        self.store(record);
    }

    /// What the attempt is waiting for or suffering from, which is also shown as its note.
    fn obstacle(&mut self, record: &Record, driver: &Target) -> Option<String> {
        let executors = &self.pass.pods.executors;
        let (text, notice) = match record.state() {
            _ if driver.deletion.is_some() => (waiting_for_termination(driver), None),
            State::DriverRequested if driver.is_mounting => (self.complaint(record, driver)?, DRIVER_WAITING),
            State::DriverRequested | State::DriverStarted => (driver.obstacle.clone()?, DRIVER_WAITING),
            _ => {
                let last = executors.last_failure.as_ref()?;
                let text = format!("Failed executors: {}. In the last, {last}.", executors.failed);
                if record.note.as_ref() != Some(&text) && !self.may_report_executors() {
                    self.plan.note = None;
                    return Some(text);
                }
                (text, None)
            }
        };
        self.note(text.clone(), notice);
        Some(text)
    }

    /// Asks ever less often, since a slow start is usually just an image being pulled.
    fn complaint(&mut self, record: &Record, driver: &Target) -> Option<String> {
        let known = self.pass.memory.complaint.as_ref().filter(|complaint| complaint.driver_uid == driver.uid);
        let asked = known.map_or(record.current.at, |complaint| complaint.asked);
        let interval = asked.duration_since(record.current.at).clamp(2 * ROUTINE_WAIT, LONGEST_COMPLAINT_INTERVAL);
        if self.has_elapsed(asked, interval) {
            self.add(Effect::LookUpComplaint(driver.clone()));
        }
        Some(format!("The driver pod cannot start ({}).", known?.text.as_ref()?))
    }

    fn time_out(&mut self, job: &Job, mut record: Record, driver: &Target, obstacle: Option<String>) {
        let timeouts = job.policy.timeouts;
        let of_state = match record.state() {
            State::DriverRequested => (timeouts.driver_start, State::DriverStartTimedOut, "The driver did not start"),
            State::DriverStarted => (timeouts.driver_ready, State::DriverReadyTimedOut, "The driver pod was not ready"),
            State::DriverReady | State::InitializedBelowThresholdExecutors => {
                (timeouts.executor_start, State::ExecutorsStartTimedOut, "Too few executors were ready")
            }
            _ => (None, State::Failed, ""),
        };
        let began = record.since_launch().last().map_or(record.current.at, |entry| entry.at);
        let limits = [
            (record.current.at, of_state),
            (began, (timeouts.run, State::Failed, "The run deadline passed: Spark did not end")),
        ];
        let passed = limits.into_iter().find_map(|(start, (timeout, outcome, missed))| {
            Some((timeout.filter(|timeout| self.has_elapsed(start, *timeout))?, outcome, missed))
        });
        let Some((timeout, outcome, missed)) = passed else { return };
        // A lagging watch must not make a healthy start look late.
        if !self.confirm_all_pods() {
            return;
        }
        let disrupted = matches!(record.interruption.take(), Some(Interruption::Disrupted(_)));
        let entry =
            record.enter(outcome, self.now, &format!("{missed} within {timeout:#}. {}", obstacle.unwrap_or_default()));
        entry.disrupted = disrupted;
        entry.driver_status = driver.status.clone();
        record.roster.close(ExecutorState::Failed);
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
    let counted = |state, wanted| Some((state, format!("Ready executors: {ready} of {wanted}.")));
    match ready {
        _ if thresholds.initial == 0 || needed == 0 => Some((State::RunningHealthy, "Spark is running.".to_owned())),
        _ if ready >= needed && ready < thresholds.full => counted(State::RunningWithPartialCapacity, thresholds.full),
        _ if ready >= needed => counted(State::RunningHealthy, needed),
        _ if is_running => counted(State::RunningWithBelowThresholdExecutors, needed),
        0 => None,
        _ => counted(State::InitializedBelowThresholdExecutors, needed),
    }
}
