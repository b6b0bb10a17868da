//! A model of a job's stored object. It has the fields of every form, so that a test can change any of them.

use firesteel_lifecycle::{Application, Job, JobDeletion, Meta, Policy, Record, Schedule, Service, ServicePolicy};
use jiff::Timestamp;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    #[default]
    Application,
    Service,
    Schedule,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ModelJob {
    pub form: Form,
    pub uid: String,
    pub version: u64,
    pub generation: i64,
    pub created: Timestamp,
    pub deletion: Option<JobDeletion>,
    pub inherited_finalizer: bool,
    pub is_sentinel: bool,
    pub outside_scope_of: Option<String>,
    pub is_restored: bool,
    pub is_suspended: bool,
    pub is_killed: bool,
    pub request: Option<String>,
    pub revision: Option<u32>,
    pub policy: Policy,
    pub service_policy: ServicePolicy,
    pub schedule: Option<Box<Schedule>>,
    pub record: Option<Record>,
    pub record_was_trimmed: bool,
    pub status_is_unreadable: bool,
}

impl ModelJob {
    /// The job as the operator reads it.
    pub fn observe(&self) -> Job {
        let (meta, record, record_was_trimmed) = (self.meta(), self.record.clone(), self.record_was_trimmed);
        match self.form {
            Form::Application => {
                let (is_killed, revision, policy) = (self.is_killed, self.revision, self.policy.clone());
                Job::Application(Application { meta, is_killed, revision, policy, record, record_was_trimmed })
            }
            Form::Service => Job::Service(Service { meta, policy: self.service_policy, record, record_was_trimmed }),
            Form::Schedule => Job::Schedule(Schedule { meta, ..*self.schedule.clone().unwrap() }),
        }
    }

    pub fn meta(&self) -> Meta {
        Meta {
            namespace: "default".to_owned(),
            name: "job".to_owned(),
            uid: self.uid.clone(),
            version: self.version,
            generation: self.generation,
            created: self.created,
            deletion: self.deletion,
            inherited_finalizer: self.inherited_finalizer,
            is_sentinel: self.is_sentinel,
            outside_scope_of: self.outside_scope_of.clone(),
            is_restored: self.is_restored,
            is_suspended: self.is_suspended,
            suspends_by_annotation: false,
            request: self.request.clone(),
            status_is_unreadable: self.status_is_unreadable,
        }
    }

    pub fn awaits_status(&self) -> bool {
        self.observe().application().is_some_and(Application::awaits_status)
    }

    pub fn restart_due(&self) -> Option<Timestamp> {
        self.observe().application()?.restart_due()
    }
}
