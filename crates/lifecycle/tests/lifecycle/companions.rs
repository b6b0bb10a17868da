//! A model of a driver's companions. The lifecycle's own rules decide what a launch does about each.

use firesteel_lifecycle::{Clash, JobIdentity, LaunchMarks, Need, Obstacle, Refusal};
use firesteel_objects::keys::{ATTEMPT_ANNOTATION, SPEC_HASH_ANNOTATION};
use firesteel_objects::resource::resource;
use firesteel_objects::{Metadata, OwnerReference, Resource};

use crate::cluster::{Cluster, Reply};
use crate::guarantees;
use crate::job::ModelJob;

const KIND: Resource = resource("example.com/v1", "Job", "jobs");
const LABEL: &str = "job";
/// This companion is named after the job alone, so it clashes across attempts and with earlier jobs.
pub const UI: &str = "ui";

/// A companion in the model. The default value is an object that has nothing to do with the job.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ModelCompanion {
    /// The UID of the job that owns the companion.
    pub owner: Option<String>,
    pub made_for: Option<LaunchId>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LaunchId {
    pub job: String,
    pub attempt: i64,
    pub generation: i64,
    pub driver: String,
}

impl LaunchId {
    pub fn of(job: &ModelJob, attempt: i64) -> Self {
        Self { job: job.uid.clone(), attempt, generation: job.generation, driver: Cluster::driver_name(job, attempt) }
    }
}

impl ModelCompanion {
    fn metadata(&self) -> Metadata {
        let Some(launch) = &self.made_for else { return Metadata::default() };
        let reference = |uid: &String| OwnerReference {
            api_version: KIND.api_version.to_owned(),
            kind: KIND.kind.to_owned(),
            name: "job".to_owned(),
            uid: uid.clone(),
        };
        let marks = [(ATTEMPT_ANNOTATION, launch.attempt), (SPEC_HASH_ANNOTATION, launch.generation)];
        Metadata {
            labels: [(LABEL.to_owned(), "job".to_owned())].into(),
            annotations: marks.map(|(key, mark)| (key.to_owned(), mark.to_string())).into(),
            owner_references: self.owner.iter().map(reference).collect(),
            ..Metadata::default()
        }
    }
}

fn identity(job: &ModelJob) -> JobIdentity<'_> {
    JobIdentity { kind: KIND, name: "job", uid: &job.uid, label: (LABEL, "job".to_owned()), is_restored: false }
}

impl Cluster {
    /// The name and the need of each companion of a launch.
    pub fn wanted_companions(&self, launch: &LaunchId) -> Vec<(String, Need)> {
        let ui = self.ui_need.map(|need| (UI.to_owned(), need));
        [(launch.driver.clone(), Need::Required)].into_iter().chain(ui).collect()
    }

    /// Creates a launch's companions. An error is the reply to a launch that cannot go on.
    pub(crate) fn create_companions(&mut self, job: &ModelJob, launch: &LaunchId) -> Result<(), Reply> {
        for (name, need) in self.wanted_companions(launch) {
            match self.create_companion(job, launch, name) {
                Err(obstacle) if need.gives_up(obstacle) => {}
                Err(Obstacle::Rejected) => return Err(Reply::Refused(Refusal::Denied("Refused.".into(), None))),
                Err(_) => return Err(Reply::Blocked),
                Ok(()) => {}
            }
        }
        Ok(())
    }

    fn create_companion(&mut self, job: &ModelJob, launch: &LaunchId, name: String) -> Result<(), Obstacle> {
        if let Some(existing) = self.companions.get(&name) {
            let (attempt, spec_hash) = (&launch.attempt.to_string(), &launch.generation.to_string());
            match identity(job).resolve_clash(&existing.metadata(), LaunchMarks { attempt, spec_hash }) {
                Clash::Adopt => return Ok(()),
                Clash::Replace => guarantees::before_removing_companion(job, existing),
                Clash::AwaitPredecessor => return Err(Obstacle::Transient { has_lasted: false }),
                Clash::AwaitStranger => return Err(Obstacle::NameTaken),
            }
            self.companions.remove(&name);
        }
        if let Some(obstacle) = self.ui_obstacle.filter(|_| name == UI) {
            return Err(obstacle);
        }
        self.companions.insert(name, ModelCompanion { owner: Some(job.uid.clone()), made_for: Some(launch.clone()) });
        Ok(())
    }

    /// Deletes the companions on the list of the driver named `listed` or, with no driver, all of the job's.
    pub(crate) fn sweep(&mut self, job: &ModelJob, listed: Option<&String>) {
        self.companions.retain(|_, companion| {
            let is_listed = listed.is_none_or(|name| companion.made_for.as_ref().is_some_and(|it| it.driver == *name));
            let goes = is_listed && identity(job).is_companion(&companion.metadata());
            if goes {
                guarantees::before_removing_companion(job, companion);
            }
            !goes
        });
    }

    /// Someone else takes the name of the UI's companion if it is free, or gives it back.
    pub fn toggle_stranger(&mut self) {
        match self.companions.get(UI) {
            None => drop(self.companions.insert(UI.to_owned(), ModelCompanion::default())),
            Some(_) => self.remove_stranger(),
        }
    }

    pub fn remove_stranger(&mut self) {
        self.companions.retain(|_, companion| companion.made_for.is_some());
    }
}
