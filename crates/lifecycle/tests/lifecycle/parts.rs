//! A model of the objects that a long-running service consists of.

use firesteel_lifecycle::{Part, Refusal, Workload};
use firesteel_objects::Owner;

use crate::cluster::{Cluster, Reply};
use crate::guarantees;
use crate::job::ModelJob;

pub const KINDS: [&str; 3] = ["Service", "StatefulSet", "Autoscaler"];

/// Each edit adds the autoscaler or takes it away.
pub fn kinds_of(job: &ModelJob) -> &'static [&'static str] {
    &KINDS[..if job.generation % 2 == 0 { 3 } else { 2 }]
}

#[derive(Clone, Debug, PartialEq)]
pub struct ModelPart {
    pub part: Part,
    /// The UID of the Workload that admitted the part.
    pub admission: Option<String>,
    pub landed_late: bool,
}

impl Cluster {
    pub fn set_part(&mut self, kind: &'static str, part: Option<ModelPart>) {
        if self.parts.get(kind) != part.as_ref() {
            let version = self.next_version();
            self.part_log.push((version, kind, part.as_ref().map(|model| model.part.clone())));
            self.parts.remove(kind);
            self.parts.extend(part.map(|part| (kind, part)));
        }
    }

    pub fn pod_maker(&self) -> Option<&ModelPart> {
        self.parts.get("StatefulSet")
    }

    pub(crate) fn delete_part(&mut self, seen: &Part) -> Reply {
        if self.parts.get(seen.kind).is_none_or(|stored| stored.part.uid != seen.uid) {
            return Reply::Stale;
        }
        self.set_part(seen.kind, None);
        Reply::Done
    }

    /// Applies the parts, with one call for each. If only one call got through, `only` is its index.
    pub(crate) fn apply(
        &mut self,
        job: &ModelJob,
        admission: Option<&Workload>,
        only: Option<usize>,
        is_late: bool,
    ) -> Reply {
        if self.namespace_is_terminating {
            return Reply::Refused(Refusal::NamespaceTerminating);
        }
        let kinds = kinds_of(job);
        // The operator deletes what is unwanted first, and goes on only once that is done.
        let wanted = Vec::from_iter(kinds.iter().map(|kind| (*kind, "part")));
        for (kind, old) in self.parts.clone() {
            if !is_late && old.part.is_unwanted(&job.uid, &wanted) {
                guarantees::before_dropping_part(job, &old.part);
                self.set_part(kind, None);
            }
        }
        for (_, &kind) in kinds.iter().enumerate().filter(|(index, _)| only.is_none_or(|only| only == *index)) {
            let (existing, makes_pods) = (self.parts.get(kind).cloned(), kind == "StatefulSet");
            match (&self.refusal, &existing) {
                (Some(refusal), _) if makes_pods || matches!(refusal, Refusal::InvalidSpec(_)) => {
                    return Reply::Refused(refusal.clone());
                }
                (_, Some(old)) if old.part.owner.is_some() && !old.part.is_owned_by(&job.uid) => return Reply::Blocked,
                // An update carries the version that it was made for.
                (_, Some(_)) if is_late => return Reply::Stale,
                (_, None) if makes_pods && !is_late => guarantees::before_pods(self, job, admission),
                _ => {}
            }
            let part = Part {
                kind,
                name: "part".to_owned(),
                uid: existing.as_ref().map_or_else(|| format!("part-{}", self.version), |old| old.part.uid.clone()),
                owner: Some(Owner { name: "job".to_owned(), uid: job.uid.clone() }),
                makes_pods,
                outlasts_pods: kind == "Service",
                generation: Some(job.generation),
                total: kinds.len(),
                was_admitted: admission.is_some(),
                ..Part::default()
            };
            let landed_late = is_late || existing.is_some_and(|old| old.landed_late);
            self.set_part(kind, Some(ModelPart { part, admission: admission.map(|one| one.uid.clone()), landed_late }));
        }
        Reply::Done
    }
}
