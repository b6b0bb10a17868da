//! Whether a job that is under way needs a person. Unlike `why`, it is cheap enough to ask of every job in a list.

mod obstacle;

use std::ops::Range;

use firesteel_lifecycle::{Note, Reason, Stall, State, Symptom};
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use crate::lag::{self, OVERDUE};
use crate::pods::Wait;
use crate::{BriefPod, BriefSet, JobStatus, JobView, Kind, WhyCause};
pub use obstacle::Obstacles;
pub(crate) use obstacle::{Obstacle, missing};

/// For this long, a pod may routinely wait for a claim, for its ConfigMap or for the scheduler.
const ROUTINE: SignedDuration = SignedDuration::from_secs(10);
/// A pod that has run this long is not crashing.
const STEADY: SignedDuration = SignedDuration::from_secs(30);
/// A first pull of a large image, or a driver's grace period, takes less than this.
const SLOW: SignedDuration = SignedDuration::from_mins(5);

/// What holds a job up. The message has no age in it, so it stays the same for as long as it is true.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Attention {
    pub cause: WhyCause,
    pub message: String,
}

/// What has been seen of a job besides its own object.
#[derive(Clone, Copy, Default)]
pub struct Observed<'a> {
    /// The pods with the job's label, or `None` if they may not be read.
    pub pods: Option<&'a [&'a BriefPod]>,
    pub sets: &'a [BriefSet],
    pub obstacles: Option<&'a Obstacles>,
}

/// All that may hold a job up, the most telling first, each with the time in which it is worth a person's while.
#[derive(Default)]
pub struct Concerns {
    all: Vec<(Range<Timestamp>, Attention)>,
    /// From this time on, only the namespace's Warnings can say why a pod is missing or does not start.
    pub needs_warnings_from: Option<Timestamp>,
}

fn after(time: Timestamp, patience: SignedDuration) -> Timestamp {
    time.checked_add(patience).unwrap_or(time)
}

/// The operator gives a gate the same symptom as a lack of nodes, and quotes the scheduler's reason.
fn is_of_gate(note: &Note) -> bool {
    note.symptom == Some(Symptom::Unschedulable) && note.text.contains("SchedulingGated")
}

impl Concerns {
    pub fn of(job: &JobView, observed: Observed) -> Self {
        let mut concerns = Self::default();
        let pods = observed.pods.unwrap_or_default();
        let lead = pods.iter().copied().find(|pod| pod.leads(job));
        if let Some((lag, since)) = lag::of(job, lead) {
            let message = format!("No operator is serving it: {}.", lag.in_words());
            concerns.add(after(since, OVERDUE), WhyCause::NoOperator, message);
        }
        let workers = Vec::from_iter(pods.iter().copied().filter(|pod| pod.is_worker && pod.is_live));
        let is_up = matches!(job.status(), JobStatus::Starting | JobStatus::Running);
        if is_up {
            concerns.add_waits(lead.as_slice(), observed, |_| format!("The {}", job.kind.lead_noun()));
            let (total, noun) = (workers.len(), job.kind.worker_noun());
            concerns.add_waits(&workers, observed, |count| match (count, total) {
                (1, 1) => format!("Its only {noun}"),
                _ => format!("{count} of its {total} {noun}s"),
            });
            concerns.add_refusals(observed);
        }
        let is_resting =
            job.has_ended() || job.is_superseded() || (job.schedule().is_some() && job.meta().is_suspended);
        let wait = lead.and_then(|lead| lead.wait.as_deref());
        match job.note().filter(|_| !is_resting) {
            Some(note) if note.reason == Reason::ExecutorTrouble && note.executor.is_some() => {
                concerns.add_losses(job, note, pods);
            }
            // The pod and its events are more current than a note on them.
            Some(note) if note.symptom == Some(Symptom::Unschedulable) && observed.pods.is_some() => {}
            Some(note)
                if note.reason == Reason::DriverBlocked
                    && matches!(wait, Some(Wait::Volumes(..)))
                    && observed.obstacles.is_some() => {}
            Some(note) => concerns.add_note(job, note),
            None => {}
        }
        if is_up {
            concerns.add_shortage(job, &workers, observed);
        }
        if wait != Some(&Wait::Gate) && !job.note().is_some_and(is_of_gate) {
            concerns.add_slowness(job);
        }
        concerns
    }

    pub fn at(&self, now: Timestamp) -> Option<Attention> {
        self.all.iter().find(|(during, _)| during.contains(&now)).map(|(_, attention)| attention.clone())
    }

    /// When the answer may next change with nothing but the time.
    pub fn next_change(&self, now: Timestamp) -> Option<Timestamp> {
        let edges = self.all.iter().flat_map(|(during, _)| [during.start, during.end]).chain(self.needs_warnings_from);
        edges.filter(|edge| *edge > now && *edge != Timestamp::MAX).min()
    }

    fn add(&mut self, from: Timestamp, cause: WhyCause, message: String) {
        self.all.push((from..Timestamp::MAX, Attention { cause, message }));
    }

    fn need_warnings(&mut self, from: Timestamp) {
        self.needs_warnings_from = Some(self.needs_warnings_from.map_or(from, |earlier| earlier.min(from)));
    }

    /// Pods that wait usually share one cause, so the one that has waited longest speaks for them.
    fn add_waits(&mut self, pods: &[&BriefPod], observed: Observed, who: impl Fn(usize) -> String) {
        let (mut blocked, from) = (Vec::new(), |since| after(since, ROUTINE));
        for wait in pods.iter().filter_map(|pod| pod.wait.as_deref()) {
            match wait {
                Wait::Container(obstacle) => blocked.push((Timestamp::MIN, obstacle)),
                Wait::Node(since, obstacle) => blocked.push((from(*since), obstacle)),
                Wait::Volumes(since, uid) => {
                    self.need_warnings(after(*since, ROUTINE));
                    blocked.extend(observed.obstacle_of(uid).map(|obstacle| (from(*since), obstacle)));
                }
                Wait::Restart(since, Obstacle { cause, words }) => {
                    let message = format!("{} cannot start: {words}.", who(1));
                    self.all.push((Timestamp::MIN..after(*since, STEADY), Attention { cause: *cause, message }));
                }
                Wait::Gate => {}
            }
        }
        if let Some((from, first)) = blocked.iter().min_by_key(|(from, obstacle)| (*from, &obstacle.words)) {
            let count = blocked.iter().filter(|(_, obstacle)| obstacle.cause == first.cause).count();
            self.add(*from, first.cause, format!("{} cannot start: {}.", who(count), first.words));
        }
    }

    fn add_refusals(&mut self, observed: Observed) {
        for set in observed.sets.iter().filter(|set| set.lacks_pods()) {
            let from = after(set.created, ROUTINE);
            self.need_warnings(from);
            let Some(obstacle) = observed.obstacle_of(&set.uid) else { continue };
            let who = match set.is_of_workers {
                true => format!("{} of its {} workers", set.wanted - set.made, set.wanted),
                false => "The master".to_owned(),
            };
            self.add(from, obstacle.cause, format!("{who} cannot be created: {}.", obstacle.words));
        }
    }

    /// The note on failed executors stays for the whole attempt, and Spark replaces one that it loses now and then. So a
    /// loss counts only for a while, and only if it was for memory or has left no executor that works.
    fn add_losses(&mut self, job: &JobView, note: &Note, pods: &[&BriefPod]) {
        let executors = Vec::from_iter(pods.iter().filter(|pod| pod.is_worker));
        let Some(newest) = executors.iter().max_by_key(|pod| (pod.number, pod.created)) else { return };
        // Ids rise, so many more executors than there are now can have come only long after the loss.
        let since_loss = newest.number.zip(note.executor.as_ref().and_then(|lost| lost.id));
        if since_loss.is_some_and(|(newest, lost)| newest.saturating_sub(lost) as usize > executors.len()) {
            return;
        }
        let oldest_running = executors.iter().filter(|pod| pod.is_running).map(|pod| pod.created).min();
        let until = match note.symptom {
            Some(Symptom::OutOfMemory | Symptom::OutOfHeap) => after(newest.created, SLOW),
            _ => oldest_running.map_or(Timestamp::MAX, |created| after(created, STEADY)),
        };
        let cause = note.symptom.and_then(obstacle::cause_of).unwrap_or(WhyCause::Noted);
        self.all.push((Timestamp::MIN..until, Attention { cause, message: job.redacted(&note.text) }));
    }

    fn add_note(&mut self, job: &JobView, note: &Note) {
        let since = job.record().map_or(job.meta().created, |record| record.current.at);
        let (patience, cause) = match note.reason {
            Reason::Held | Reason::Queued | Reason::EarlierRun | Reason::SkippedTick | Reason::Unknown => return,
            _ if is_of_gate(note) => return,
            _ if note.symptom == Some(Symptom::Unschedulable) => (ROUTINE, WhyCause::Unschedulable),
            Reason::PodsStopping => (SLOW, WhyCause::DriverTerminating),
            Reason::NameClash | Reason::ApiError if note.symptom.is_none() => (OVERDUE, WhyCause::Noted),
            Reason::Restored => (SignedDuration::ZERO, WhyCause::Restored),
            Reason::Deactivated => (SignedDuration::ZERO, WhyCause::Queued),
            Reason::MemoryLimit => (SignedDuration::ZERO, WhyCause::MemoryLimit),
            Reason::InvalidSpec => (SignedDuration::ZERO, WhyCause::InvalidSpec),
            _ => (SignedDuration::ZERO, note.symptom.and_then(obstacle::cause_of).unwrap_or(WhyCause::Noted)),
        };
        let from = if patience.is_zero() { Timestamp::MIN } else { after(since, patience) };
        self.add(from, cause, job.redacted(&note.text));
    }

    fn add_shortage(&mut self, job: &JobView, workers: &[&BriefPod], observed: Observed) {
        let Some(record) = job.record() else { return };
        let running = workers.iter().filter(|pod| pod.is_running).count();
        let gated = workers.iter().filter(|pod| pod.wait.as_deref() == Some(&Wait::Gate)).count();
        let of_pods = observed.pods.into_iter().flatten().map(|pod| pod.leaves.unwrap_or(pod.created));
        let changes = of_pods.chain(observed.sets.iter().filter_map(|set| set.changed));
        let changed = changes.fold(record.current.at, Ord::max);
        if let Some(wanted) = observed.wanted_workers().filter(|wanted| running + gated < *wanted) {
            let message = format!("It has {running} of its {wanted} workers.");
            self.add(after(changed, OVERDUE), WhyCause::BelowCapacity, message);
        }
        if record.state() == State::RunningWithBelowThresholdExecutors {
            let message = "Fewer executors are ready than its minExecutors.".to_owned();
            self.add(after(record.current.at, OVERDUE), WhyCause::BelowCapacity, message);
        }
        let waiting = workers.iter().filter(|pod| !pod.is_running && pod.wait.as_deref() != Some(&Wait::Gate));
        if let Some(since) = waiting.map(|pod| pod.created).min().filter(|_| job.kind != Kind::Cluster) {
            let message = format!("Executors have been starting for over {SLOW:#}, and the cause is not known.");
            self.add(after(since, SLOW), WhyCause::BelowCapacity, message);
        }
    }

    fn add_slowness(&mut self, job: &JobView) {
        let Some(record) = job.record() else { return };
        let what = match (job.status(), job.object.job.stall()) {
            (_, Some((Stall::Stop, _))) => "stopping",
            (JobStatus::Starting, _) => "starting",
            (JobStatus::Pending, _) => "pending",
            _ => return,
        };
        let since = record.pod_summary.as_ref().map_or(record.current.at, |summary| summary.since).max(job.edited);
        self.add(after(since, SLOW), WhyCause::Unknown, format!("It has been {what} for over {SLOW:#}."));
    }
}

impl<'a> Observed<'a> {
    fn obstacle_of(self, uid: &str) -> Option<&'a Obstacle> {
        self.obstacles?.0.get(uid)
    }

    /// How many workers a cluster should have, which its autoscaler may have changed.
    pub(crate) fn wanted_workers(self) -> Option<usize> {
        self.pods.and(self.sets.iter().find(|set| set.is_of_workers)).map(|set| set.wanted)
    }
}
