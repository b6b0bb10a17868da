//! A model of the archive and of the operator's work in the background, and what must hold of both.

use std::collections::{BTreeMap, BTreeSet};

use firesteel_lifecycle::{
    ARCHIVE_WAIT, AttemptId, Cause, ClosedAttempt, Diagnosis, History, HistoryEffect, HistoryReply, JobDeletion,
    LOG_WAIT, Phase, Record,
};
use jiff::{SignedDuration, Timestamp};

use crate::cluster::Cluster;
use crate::shortages;

/// The shortest wait for a store or a log, which is that of a state that clients take for the result.
const RESULT_WAIT: SignedDuration = SignedDuration::from_millis(500);

#[derive(Default)]
pub struct ModelArchive {
    pub history: History,
    pub store_is_down: bool,
    pub kubelet_is_slow: bool,
    pub records: BTreeSet<AttemptId>,
    /// The attempts that must get a record.
    owed: BTreeSet<AttemptId>,
    /// The attempts without a driver that no operator has looked at since a crash. Only their job shows them.
    unseen: BTreeSet<AttemptId>,
    /// When each attempt was first asked for, by any operator.
    asked: BTreeMap<AttemptId, Timestamp>,
    /// When the log of each driver was first asked for, by the driver's UID.
    logs_asked: BTreeMap<String, Timestamp>,
    logs_read: BTreeSet<String>,
}

/// The work that an operator has under way, which a crash loses.
#[derive(Default)]
pub struct Background {
    /// Whether each driver's log has been read, by the driver's UID.
    readings: BTreeMap<String, bool>,
    /// Each record, with whether it is written.
    records: BTreeMap<AttemptId, (ClosedAttempt, bool)>,
}

pub fn diagnosis() -> Box<Diagnosis> {
    let (exception, file) = (Some("KeyError".to_owned()), Some("job.py".to_owned()));
    Box::new(Diagnosis { exception, file, line: Some(3), ..Diagnosis::default() })
}

impl Background {
    pub fn ask(&mut self, cluster: &mut Cluster, effect: &HistoryEffect) -> HistoryReply {
        match effect {
            HistoryEffect::Diagnose { driver, exit_code, .. } => {
                let diagnosis = || shortages::diagnosis(*exit_code).map_or_else(diagnosis, Box::new);
                cluster.archive.logs_asked.entry(driver.uid.clone()).or_insert(cluster.now);
                match *self.readings.entry(driver.uid.clone()).or_default() {
                    true => HistoryReply::Diagnosed(cluster.archive.logs_read.contains(&driver.uid).then(diagnosis)),
                    false => HistoryReply::Pending,
                }
            }
            HistoryEffect::Archive(closed) => {
                assert!(!is_under_way(cluster, &closed.attempt), "an attempt is archived before it has ended");
                cluster.archive.unseen.remove(&closed.attempt);
                cluster.archive.asked.entry(closed.attempt.clone()).or_insert(cluster.now);
                let (_, is_written) = self.records.entry(closed.attempt.clone()).or_insert((closed.clone(), false));
                if *is_written { HistoryReply::Archived } else { HistoryReply::Pending }
            }
        }
    }

    /// Finishes one piece of work, and returns whether any could be.
    pub fn finish_one(&mut self, cluster: &mut Cluster) -> bool {
        let unread = self.readings.iter_mut().find(|(_, is_read)| !**is_read && !cluster.archive.kubelet_is_slow);
        if let Some((uid, is_read)) = unread {
            *is_read = true;
            let has_log = cluster.pod(uid).is_some_and(|pod| !pod.has_no_grace_left);
            cluster.archive.logs_read.extend(has_log.then(|| uid.clone()));
            return true;
        }
        let unwritten = self.records.iter_mut().find(|(_, (_, is_written))| !is_written);
        let Some((attempt, (_, is_written))) = unwritten.filter(|_| !cluster.archive.store_is_down) else {
            return false;
        };
        *is_written = true;
        cluster.archive.records.insert(attempt.clone());
        true
    }

    /// A crash loses a record only if the lifecycle had given up waiting for it, or its job leaves it no driver.
    pub fn crash(self, cluster: &mut Cluster) {
        let (now, archive) = (cluster.now, &cluster.archive);
        let is_lost = |attempt: &&AttemptId| {
            let is_late = archive.asked.get(attempt).is_some_and(|asked| now >= *asked + RESULT_WAIT);
            let is_orphaning = cluster.job.as_ref().is_some_and(|job| job.deletion == Some(JobDeletion::Orphaning));
            is_late || (is_abandoned(cluster, attempt) && (is_orphaning || !has_held_driver(cluster, attempt)))
        };
        let lost = Vec::from_iter(archive.owed.iter().filter(is_lost).cloned());
        lost.iter().for_each(|attempt| _ = cluster.archive.owed.remove(attempt));
        let unseen = cluster.archive.owed.iter().filter(|attempt| !has_held_driver(cluster, attempt));
        cluster.archive.unseen = unseen.cloned().collect();
    }
}

fn is_abandoned(cluster: &Cluster, attempt: &AttemptId) -> bool {
    cluster.job.as_ref().is_none_or(|job| job.uid != attempt.job_uid || job.deletion.is_some())
}

fn has_held_driver(cluster: &Cluster, attempt: &AttemptId) -> bool {
    let mut held = cluster.pods.iter().filter(|pod| pod.has_finalizer);
    held.any(|pod| pod.owner.as_ref() == Some(&attempt.job_uid) && pod.attempt == Some(attempt.id))
}

fn is_under_way(cluster: &Cluster, attempt: &AttemptId) -> bool {
    let job = cluster.job.as_ref().filter(|job| job.uid == attempt.job_uid && job.deletion.is_none());
    let record = job.and_then(|job| job.record.as_ref()).filter(|record| record.attempt.id == attempt.id);
    record.is_some_and(|record| matches!(record.state().phase(), Phase::Initial | Phase::Starting | Phase::Running))
}

impl ModelArchive {
    /// An attempt is owed a record once its driver or its outcome is on record.
    pub fn note_store(&mut self, job_uid: &str, record: &Record) {
        let has_tried = matches!(record.state().phase(), Phase::Starting | Phase::Running | Phase::Stopping);
        self.owed.extend(
            (self.history.archives && has_tried)
                .then(|| AttemptId { job_uid: job_uid.to_owned(), id: record.attempt.id }),
        );
    }

    pub fn has_waited_for_log(&self, uid: &str, wait: SignedDuration, now: Timestamp) -> bool {
        self.logs_asked.get(uid).is_some_and(|asked| now >= *asked + wait)
    }

    /// Forgets an attempt that the operator cannot know of any more, as when its job is deleted unseen with its driver.
    pub fn excuse_all(&mut self) {
        self.owed.clear();
    }
}

/// Checks that the attempt's own driver, once it has ended, is deleted only after its log was taken or waited for.
pub fn before_deleting(cluster: &Cluster, uid: &str) {
    let (archive, pod) = (&cluster.archive, cluster.pod(uid).unwrap());
    let job = cluster.job.as_ref().filter(|job| job.deletion.is_none() && pod.owner.as_ref() == Some(&job.uid));
    let Some((job, record)) = job.and_then(|job| Some((job, job.record.as_ref()?))) else { return };
    let is_its_own_end = |cause| matches!(cause, Cause::Completed | Cause::Exited);
    let Some(outcome) = record.outcome().filter(|outcome| outcome.cause.is_some_and(is_its_own_end)) else { return };
    if cluster.recorded_driver.as_deref() != Some(uid)
        || record.state().phase() != Phase::Stopping
        || pod.deletion_requested.is_some()
    {
        return;
    }
    let attempt = AttemptId { job_uid: job.uid.clone(), id: record.attempt.id };
    let has_waited = |asked: Option<&Timestamp>, wait| asked.is_some_and(|asked| cluster.now >= *asked + wait);
    assert!(
        !archive.history.archives
            || archive.records.contains(&attempt)
            || has_waited(archive.asked.get(&attempt), ARCHIVE_WAIT),
        "G11: a driver is deleted before its attempt is archived"
    );
    let needs_diagnosis = archive.history.reads_logs && outcome.cause == Some(Cause::Exited);
    assert!(
        !needs_diagnosis || outcome.diagnosis.is_some() || has_waited(archive.logs_asked.get(uid), LOG_WAIT),
        "G11: a failed driver is deleted before its log is read"
    );
}

pub fn before_expiry(cluster: &Cluster) {
    let job = cluster.job.as_ref().unwrap();
    let Some(record) = job.record.as_ref().filter(|record| record.has_tried() && cluster.archive.history.archives)
    else {
        return;
    };
    let attempt = AttemptId { job_uid: job.uid.clone(), id: record.attempt.id };
    assert!(cluster.archive.records.contains(&attempt), "G11: a job expires before its attempt is archived");
}

pub fn once_settled(cluster: &Cluster) {
    let ModelArchive { owed, unseen, records, store_is_down, .. } = &cluster.archive;
    let was_deleted_unseen = |attempt| unseen.contains(attempt) && is_abandoned(cluster, attempt);
    let missing = Vec::from_iter(owed.difference(records).filter(|it| !store_is_down && !was_deleted_unseen(*it)));
    assert!(missing.is_empty(), "G11: these attempts have no record: {missing:?}");
}
