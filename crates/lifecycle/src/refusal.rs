//! Why a job's objects were not created, where trying again would not help.

use std::sync::Arc;

use crate::cause::{Cause, Symptom};
use crate::profile::AppliedProfile;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    InvalidSpec(String),
    /// The driver's objects could not be built from the spec.
    Unlaunchable(String),
    /// The job asks for more than this profile allows.
    OverMaximum(String, Arc<AppliedProfile>),
    /// The cluster refused to create one of the objects.
    Denied(String, Option<Symptom>),
    NamespaceTerminating,
}

impl Refusal {
    pub fn problem(&self) -> &str {
        match self {
            Self::InvalidSpec(problem) | Self::Unlaunchable(problem) | Self::Denied(problem, _) => problem,
            Self::OverMaximum(problem, _) => problem,
            Self::NamespaceTerminating => "The namespace is being deleted.",
        }
    }

    pub(crate) fn cause(&self) -> Cause {
        match self {
            Self::InvalidSpec(_) | Self::Unlaunchable(_) => Cause::InvalidSpec,
            Self::OverMaximum(..) => Cause::OverMaximum,
            Self::Denied(..) | Self::NamespaceTerminating => Cause::Refused,
        }
    }

    pub(crate) fn profile(&self) -> Option<Arc<AppliedProfile>> {
        match self {
            Self::OverMaximum(_, profile) => Some(profile.clone()),
            _ => None,
        }
    }

    pub(crate) fn symptom(&self) -> Option<Symptom> {
        match self {
            Self::Denied(_, symptom) => *symptom,
            _ => None,
        }
    }
}
