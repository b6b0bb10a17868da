//! How an effect can fail, and what an error of the API server means for each kind of write.

use firesteel_client::{ApiError, Class};
use firesteel_lifecycle::{Failure, Refusal};

pub type Answer<T> = Result<T, EffectError>;

pub enum EffectError {
    /// A failure that the lifecycle knows how to handle.
    Expected(Failure),
    /// An error that is logged, shown and retried according to its class.
    Api(ApiError),
}

impl From<ApiError> for EffectError {
    fn from(error: ApiError) -> Self {
        Self::Api(error)
    }
}

impl From<Failure> for EffectError {
    fn from(failure: Failure) -> Self {
        Self::Expected(failure)
    }
}

impl From<Refusal> for EffectError {
    fn from(refusal: Refusal) -> Self {
        Self::Expected(Failure::Refused(refusal))
    }
}

/// For a write with a precondition, a conflict and a missing object both mean that our view was behind.
pub fn stale_or(error: ApiError, action: &str) -> EffectError {
    match error.class {
        Class::Conflict | Class::NotFound => Failure::Stale.into(),
        _ => error.during(action).into(),
    }
}

/// Turns the API server's rejection of one of the job's objects into a refusal for the lifecycle.
pub fn refused_or(error: ApiError) -> EffectError {
    match error.class {
        Class::Refused | Class::NotFound => Refusal::Denied(error.message, error.symptom).into(),
        Class::NamespaceTerminating => Refusal::NamespaceTerminating.into(),
        // Two writes raced, for example on one ResourceQuota, so a retry may succeed.
        Class::Conflict => ApiError { class: Class::Transient, ..error }.into(),
        _ => error.into(),
    }
}
