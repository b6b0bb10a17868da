//! The attempts whose tallies are kept for the archive, and which change of a pod goes to which.

use std::collections::HashMap;
use std::sync::Arc;

use firesteel_insight::attempt::Warning;
use firesteel_lifecycle::{AttemptId, Driver};
use firesteel_objects::Event;
use tokio::sync::watch;

use super::cached::{CachedPod, Role};
use crate::cache::{Cached, Change, Key, Scope};
use crate::history::{Filing, PodFacts, Recorder, Tally};

/// With no archive, this has no recorder and stays empty.
#[derive(Default)]
pub struct Attempts {
    pub recorder: Option<Recorder>,
    by_job: HashMap<Key, Vec<Tracked>>,
    /// The watch of pods' Warnings does not work just now.
    pub misses_warnings: bool,
}

pub struct Tracked {
    pub attempt: AttemptId,
    pub driver_uid: Option<String>,
    /// The recorder waits on this for the driver's end, and then takes what it holds.
    pub tally: watch::Sender<Tally>,
    pub is_closed: bool,
    /// This is unset for a closed attempt while the queue has no room for it.
    pub filing: Option<Arc<Filing>>,
    /// The user has been told that the record is late.
    pub has_warned: bool,
}

impl Attempts {
    pub fn recorded_by(recorder: Recorder) -> Self {
        Self { recorder: Some(recorder), ..Self::default() }
    }

    pub fn get(&mut self, job: &Key, attempt: &AttemptId) -> Option<&mut Tracked> {
        self.by_job.get_mut(job)?.iter_mut().find(|tracked| tracked.attempt == *attempt)
    }

    pub fn begin(&mut self, job: &Key, attempt: AttemptId, mut tally: Tally) {
        tally.lacks_warnings = self.misses_warnings;
        let tally = watch::Sender::new(tally);
        let tracked = Tracked { attempt, driver_uid: None, tally, is_closed: false, filing: None, has_warned: false };
        let all = self.by_job.entry(job.clone()).or_default();
        all.reserve_exact(1);
        all.push(tracked);
    }

    pub fn retain(&mut self, job: &Key, is_kept: impl Fn(&Tracked) -> bool) {
        let Some(all) = self.by_job.get_mut(job) else { return };
        for lost in all.extract_if(.., |tracked| !is_kept(tracked)).filter(|it| it.is_closed && it.filing.is_none()) {
            let (namespace, name, attempt) = (&*job.namespace, &*job.name, lost.attempt.id.saturating_add(1));
            tracing::warn!(namespace, name, attempt, "the archive's queue is full, so this attempt has no record");
            self.recorder.iter().for_each(|recorder| recorder.queue.metrics().dropped.inc());
        }
        if all.is_empty() {
            self.by_job.remove(job);
        }
    }

    /// Gives an attempt its driver, and the pods that the cache has of that.
    pub fn assign<'a>(
        &mut self,
        job: &Key,
        attempt: &AttemptId,
        driver: &Arc<Driver>,
        pods: impl Iterator<Item = &'a CachedPod>,
    ) {
        let Some(tracked) = self.get(job, attempt).filter(|tracked| tracked.driver_uid.is_none()) else { return };
        tracked.driver_uid = Some(driver.uid.clone());
        self.note_driver(job, driver, None);
        pods.for_each(|pod| self.note_one(job, None, Some(pod)));
    }

    pub fn note_pod(&mut self, Change { before, after }: &Change<CachedPod>) {
        let uid = |pod: &CachedPod| pod.facts.as_ref().map(|facts| facts.uid.clone());
        let Some(pod) = after.as_ref().or(before.as_ref()).filter(|_| self.recorder.is_some()) else { return };
        match before.as_ref().filter(|before| uid(before) != uid(pod) || before.job() != pod.job()) {
            Some(replaced) => {
                self.note_one(replaced.job(), Some(replaced), None);
                self.note_one(pod.job(), None, Some(pod));
            }
            None => self.note_one(pod.job(), before.as_ref(), after.as_ref()),
        }
    }

    fn note_one(&mut self, job: &Key, before: Option<&CachedPod>, after: Option<&CachedPod>) {
        let Some(pod) = after.or(before) else { return };
        if let Some(driver) = after.and_then(CachedPod::driver) {
            return self.note_driver(job, driver, pod.facts.clone());
        }
        let Some((recorder, tracked)) = self.tracked_of(job, pod) else { return };
        let now = recorder.client.clock().now();
        tracked.tally.send_if_modified(|tally| {
            if pod.driver().is_some() {
                tally.driver_gone.get_or_insert(now);
                return true;
            }
            let [before, after] = [before, after].map(|pod| pod?.facts.as_ref());
            let failing = tally.note_executor(before, after, now).filter(|_| !tracked.is_closed);
            tally
                .executor_logs
                .extend(failing.and_then(|pod| Some((pod.uid.clone(), recorder.capture(job, &pod, false, false)?))));
            false
        });
    }

    /// Takes in a version of a driver, and starts to copy its log as soon as it begins to end. With no `facts`, those
    /// of an earlier version stand.
    pub fn note_driver(&mut self, job: &Key, driver: &Arc<Driver>, facts: Option<Arc<PodFacts>>) {
        let Some((recorder, tracked)) = self.of_driver(job, Some(&driver.uid)) else { return };
        tracked.tally.send_if_modified(|tally| {
            let (known, is_watched) = (tally.driver.as_ref(), facts.is_some());
            if known.is_some_and(|(known, _)| known.version > driver.version) {
                return false;
            }
            let facts = facts.unwrap_or_else(|| Arc::new(PodFacts::of_unwatched(driver, known.map(|(_, pod)| &**pod))));
            (tally.driver, tally.driver_gone) = (Some((driver.clone(), facts.clone())), None);
            match driver.is_ending() || tally.is_evicted {
                _ if tracked.is_closed || !(is_watched || driver.is_unlabelled) => {}
                true if tally.driver_log.is_none() => tally.driver_log = recorder.capture(job, &facts, true, false),
                true => {}
                // A disruption may be called off.
                false => tally.driver_log = None,
            }
            true
        });
    }

    /// Takes in a Warning about a pod. The kubelet announces an eviction only in this way, and removes the log as soon
    /// as the container has stopped.
    pub fn note_event(&mut self, pod: &CachedPod, event: &Event) {
        let Some(facts) = pod.facts.as_ref().filter(|facts| facts.uid == event.involved_object.uid) else { return };
        let Some((recorder, tracked)) = self.tracked_of(pod.job(), pod) else { return };
        let (is_driver, is_evicted) = (pod.driver().is_some(), event.reason == "Evicted" && !tracked.is_closed);
        let object = if is_driver { format!("pod/{}", pod.name) } else { "executors".to_owned() };
        let (reason, message) = (event.reason.chars().take(128).collect(), event.message.clone());
        tracked.tally.send_if_modified(|tally| {
            tally.note_warning(Warning { at: event.last_seen(), object, reason, message, count: event.count() }, false);
            if is_evicted && is_driver && tally.driver_log.is_none() {
                (tally.is_evicted, tally.driver_log) = (true, recorder.capture(pod.job(), facts, true, false));
            } else if let Some(executor) = tally.executor_to_copy(&facts.uid).filter(|_| is_evicted) {
                let capture = recorder.capture(pod.job(), &executor, false, false);
                tally.executor_logs.extend(capture.map(|capture| (facts.uid.clone(), capture)));
            }
            false
        });
    }

    /// Notes in every tally of a scope that a watch may have missed something.
    pub fn note_gap(&mut self, scope: &Scope, note: impl Fn(&mut Tally)) {
        let covered = self.by_job.iter().filter(|(job, _)| scope.as_ref().is_none_or(|it| *it == job.namespace));
        covered.flat_map(|(_, all)| all).for_each(|tracked| tracked.tally.send_modify(&note));
    }

    fn tracked_of(&self, job: &Key, pod: &CachedPod) -> Option<(&Recorder, &Tracked)> {
        match &pod.role {
            Role::Driver(driver) => self.of_driver(job, Some(&driver.uid)),
            Role::Executor { driver_uid, .. } => self.of_driver(job, driver_uid.as_deref()),
            Role::Master(_) | Role::Worker(_) => None,
        }
    }

    /// An executor with no owner counts for the latest attempt that has a driver.
    fn of_driver(&self, job: &Key, uid: Option<&str>) -> Option<(&Recorder, &Tracked)> {
        let is_it =
            |tracked: &&Tracked| tracked.driver_uid.as_deref().is_some_and(|own| uid.is_none_or(|uid| uid == own));
        self.recorder.as_ref().zip(self.by_job.get(job)?.iter().rfind(is_it))
    }
}
