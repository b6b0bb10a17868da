//! The one place where API errors are classified.

use std::time::Duration;

use firesteel_lifecycle::Symptom;
use serde::Deserialize;

/// `Retry-After` is capped at this, so that a gateway's wrong value does not look like a hang.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(300);
/// An error message may quote a whole object, so it is cut to this length. That is more than is ever shown, so a secret
/// in the part that is shown is still whole, and can be recognized and redacted.
const LONGEST_MESSAGE: usize = 8 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// The error is likely to go away by itself. A write may have been applied all the same.
    Transient,
    /// The error stays until someone acts, as with a missing RBAC rule.
    Persistent,
    /// The object itself was rejected: it is invalid, over quota or against a policy.
    Refused,
    NotFound,
    AlreadyExists,
    Conflict,
    /// The resourceVersion asked for is out of the server's range.
    Expired,
    NamespaceTerminating,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct ApiError {
    pub class: Class,
    pub message: String,
    /// The symptom that the API server's message shows, if any.
    pub symptom: Option<Symptom>,
    /// The HTTP status code, if a response came.
    pub code: Option<u16>,
    pub retry_after: Option<Duration>,
    /// The reason for the Event that reports this error. If this is unset, the effect that failed decides it.
    pub reason: Option<&'static str>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Status {
    code: u16,
    reason: String,
    message: String,
}

impl ApiError {
    pub fn new(class: Class, message: impl Into<String>) -> Self {
        Self { class, message: message.into(), symptom: None, code: None, retry_after: None, reason: None }
    }

    /// Puts what was being attempted in front of the message.
    pub fn during(self, action: &str) -> Self {
        Self { message: format!("Cannot {action}: {}", self.message), ..self }
    }

    /// Whether the API server has no such kind or subresource, as against no such object.
    pub fn is_of_unserved_path(&self) -> bool {
        self.class == Class::NotFound && !self.message.ends_with("\" not found")
    }

    pub(crate) fn transport(error: &dyn std::error::Error) -> Self {
        let root_cause = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
        Self::new(Class::Transient, format!("the connection to the API server failed ({root_cause})"))
    }

    pub(crate) fn broken_stream(error: &dyn std::error::Error) -> Self {
        Self::new(Class::Transient, error.to_string())
    }

    /// Leaves out the parser's message, which may quote the object.
    pub fn unreadable(error: &serde_json::Error) -> Self {
        Self::new(Class::Transient, format!("the API server's answer is unreadable at byte {}", error.column()))
    }

    pub(crate) fn from_response(head: &http::response::Parts, body: &[u8]) -> Self {
        let status = serde_json::from_slice::<Status>(body).unwrap_or_default();
        let message = Some(status.message).filter(|message| !message.is_empty()).unwrap_or(head.status.to_string());
        let seconds =
            head.headers.get(http::header::RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse::<u64>().ok());
        let error = Self::from(Status { code: head.status.as_u16(), message, ..status });
        Self { retry_after: seconds.map(|seconds| Duration::from_secs(seconds).min(LONGEST_RETRY_AFTER)), ..error }
    }
}

impl From<Status> for ApiError {
    fn from(status: Status) -> Self {
        let says = |words: &str| status.message.contains(words);
        let class = match status.code {
            403 if says("because it is being terminated") => Class::NamespaceTerminating,
            403 if says("status unknown for quota") || says("not yet ready to handle request") => Class::Transient,
            403 if (says("User \"") && says("\" cannot ")) || says("cannot set blockOwnerDeletion") => {
                Class::Persistent
            }
            403 if says("is forbidden") || says("denied") || says("quota") => Class::Refused,
            401 | 403 => Class::Persistent,
            404 => Class::NotFound,
            409 if status.reason == "AlreadyExists" => Class::AlreadyExists,
            409 => Class::Conflict,
            // The server rejects a patch that names another UID in this way.
            422 if says("metadata.uid") => Class::Conflict,
            410 => Class::Expired,
            504 if says("Too large resource version") => Class::Expired,
            500 if says("request is too large") || says("larger than max") => Class::Refused,
            408 | 429 => Class::Transient,
            400..=499 => Class::Refused,
            _ => Class::Transient,
        };
        let message = &status.message[..status.message.floor_char_boundary(LONGEST_MESSAGE)];
        Self { symptom: Symptom::in_words(message), code: Some(status.code), ..Self::new(class, message) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_subresource_is_told_from_a_missing_object() {
        let messages = ["the server could not find the requested resource", r#"pods "a" not found"#];
        let errors = messages.map(|it| ApiError::from(Status { code: 404, message: it.into(), ..Status::default() }));
        assert_eq!(errors.map(|error| error.is_of_unserved_path()), [true, false]);
    }

    #[test]
    fn a_403_is_classed_by_who_said_no() {
        let cases = [
            (r#"pods is forbidden: User "x" cannot create resource "pods" in API group """#, Class::Persistent),
            ("403 Forbidden", Class::Persistent),
            (r#"pods "a" is forbidden: exceeded quota: small, requested: cpu=1"#, Class::Refused),
            (r#"pods "a" is forbidden: violates PodSecurity "restricted:latest""#, Class::Refused),
            (r#"admission webhook "policy.example" denied the request: no"#, Class::Refused),
            (r#"pods "a" is forbidden: status unknown for quota: small"#, Class::Transient),
            (
                r#"pods "a" is forbidden: unable to create new content in namespace n because it is being terminated"#,
                Class::NamespaceTerminating,
            ),
        ];
        for (message, class) in cases {
            let status = Status { code: 403, reason: "Forbidden".into(), message: message.into() };
            assert_eq!(ApiError::from(status).class, class, "{message}");
        }
    }
}
