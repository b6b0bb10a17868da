//! Whether a job that is under way needs a person. Unlike `why`, it is cheap enough to ask of every job in a list.

mod obstacle;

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

/// All that may hold a job up, the most telling first, each with the time from which it is worth a person's while.
#[derive(Default)]
pub struct Concerns {
    all: Vec<(Timestamp, Attention)>,
    /// From this time on, only the namespace's Warnings can say why a pod is missing or does not start.
    pub needs_warnings_from: Option<Timestamp>,
}

fn after(time: Timestamp, patience: SignedDuration) -> Timestamp {
    time.checked_add(patience).unwrap_or(time)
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
        if let Some(note) = job.note().filter(|_| !job.has_ended() && !job.is_superseded()) {
            concerns.add_note(job, note, observed.pods.map(|_| workers.iter().any(|pod| pod.is_running)));
        }
        if is_up {
            concerns.add_shortage(job, &workers, observed);
        }
        concerns.add_slowness(job);
        concerns
    }

    pub fn at(&self, now: Timestamp) -> Option<Attention> {
        self.all.iter().find(|(from, _)| *from <= now).map(|(_, attention)| attention.clone())
    }

    /// When the answer may next change with nothing but the time.
    pub fn next_change(&self, now: Timestamp) -> Option<Timestamp> {
        self.all.iter().map(|(from, _)| *from).chain(self.needs_warnings_from).filter(|from| *from > now).min()
    }

    fn add(&mut self, from: Timestamp, cause: WhyCause, message: String) {
        self.all.push((from, Attention { cause, message }));
    }

    fn need_warnings(&mut self, from: Timestamp) {
        self.needs_warnings_from = Some(self.needs_warnings_from.map_or(from, |earlier| earlier.min(from)));
    }

    /// Pods that wait usually share one cause, so the one that has waited longest speaks for them.
    fn add_waits(&mut self, pods: &[&BriefPod], observed: Observed, who: impl Fn(usize) -> String) {
        let mut blocked = Vec::new();
        for wait in pods.iter().filter_map(|pod| pod.wait.as_deref()) {
            match wait {
                Wait::Container(obstacle) => blocked.push((Timestamp::MIN, obstacle)),
                Wait::Node(since, obstacle) => blocked.push((after(*since, ROUTINE), obstacle)),
                Wait::Volumes(since, uid) => {
                    self.need_warnings(after(*since, ROUTINE));
                    blocked.extend(observed.obstacle_of(uid).map(|obstacle| (after(*since, ROUTINE), obstacle)));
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

    /// `has_workers` says whether any executor or worker runs, or is `None` if the pods are not known.
    fn add_note(&mut self, job: &JobView, note: &Note, has_workers: Option<bool>) {
        let since = job.record().map_or(job.meta().created, |record| record.current.at);
        let is_of_memory = matches!(note.symptom, Some(Symptom::OutOfMemory | Symptom::OutOfHeap));
        let (patience, cause) = match note.reason {
            Reason::Held | Reason::Queued | Reason::EarlierRun | Reason::SkippedTick | Reason::Unknown => return,
            // The pod says since when it has waited for a node, and whether a gate holds it on purpose.
            _ if note.symptom == Some(Symptom::Unschedulable) && has_workers.is_some() => return,
            // Spark replaces an executor that it loses now and then.
            Reason::ExecutorTrouble if note.executor.is_some() && !is_of_memory && has_workers != Some(false) => return,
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
        let changed = workers.iter().map(|pod| pod.created).fold(record.current.at.max(job.edited), Ord::max);
        if let Some(wanted) = observed.wanted_workers().filter(|wanted| running < *wanted) {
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
