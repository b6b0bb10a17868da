//! Why a job's objects were not created, where trying again would not help.

use crate::cause::{Cause, Symptom};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    InvalidSpec(String),
    /// The driver's objects could not be built from the spec.
    Unlaunchable(String),
    /// The cluster refused to create one of the objects.
    Denied(String, Option<Symptom>),
    NamespaceTerminating,
}

impl Refusal {
    pub fn problem(&self) -> &str {
        match self {
            Self::InvalidSpec(problem) | Self::Unlaunchable(problem) | Self::Denied(problem, _) => problem,
            Self::NamespaceTerminating => "The namespace is being deleted.",
        }
    }

    pub(crate) fn cause(&self) -> Cause {
        match self {
            Self::InvalidSpec(_) | Self::Unlaunchable(_) => Cause::InvalidSpec,
            Self::Denied(..) | Self::NamespaceTerminating => Cause::Refused,
        }
    }

    pub(crate) fn symptom(&self) -> Option<Symptom> {
        match self {
            Self::Denied(_, symptom) => *symptom,
            _ => None,
        }
    }
}
