//! What is known of a failure beyond its cause. The fields' names are a stored format.
//!
//! More people may read a job than may read its log, so nothing here can hold an exception's text.

use serde::{Deserialize, Serialize};

use crate::cause::Symptom;

/// The most bytes in a class's name. With [`FILE_LIMIT`], it leaves room in a status message for a note.
pub const CLASS_LIMIT: usize = 96;
pub const FILE_LIMIT: usize = 64;

/// What the end of a failed driver's log shows.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Diagnosis {
    /// The class of the root cause of the exception that ended the driver.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exception: Option<String>,
    /// `file` and `line` are the innermost place in the user's own code that the exception passed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// The code at that place ran on an executor.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub on_executor: bool,
    /// The driver's trouble, of which any exception is only a consequence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub driver: Option<Symptom>,
    /// The executors' trouble, of which any exception is only a consequence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executors: Option<Symptom>,
}

/// An executor that has failed. It may or may not be why its job did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LostExecutor {
    /// Spark's id for the executor.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_limit_mib: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symptom: Option<Symptom>,
}

impl Diagnosis {
    /// Whether the exception is the cause of the failure, and not a consequence of other trouble.
    pub fn blames_exception(&self) -> bool {
        self.exception.is_some() && self.driver.is_none() && self.executors.is_none()
    }
}
