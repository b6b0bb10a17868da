//! The fields of an Event that we read.

use jiff::Timestamp;
use serde::Deserialize;

use crate::time;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Event {
    pub(crate) metadata: EventMetadata,
    pub r#type: String,
    pub reason: String,
    pub message: String,
    pub involved_object: InvolvedObject,
    pub source: Source,
    #[serde(deserialize_with = "time::if_in_range")]
    pub first_timestamp: Option<Timestamp>,
    #[serde(deserialize_with = "time::if_in_range")]
    last_timestamp: Option<Timestamp>,
    #[serde(deserialize_with = "time::if_in_range")]
    event_time: Option<Timestamp>,
    count: Option<i64>,
    /// Writers of the newer Events API, such as the scheduler, count repeats here.
    series: Option<Series>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct EventMetadata {
    pub resource_version: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct InvolvedObject {
    pub kind: String,
    pub namespace: String,
    pub name: String,
    pub uid: String,
    pub field_path: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Source {
    pub component: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Series {
    count: Option<i64>,
    #[serde(deserialize_with = "time::if_in_range")]
    last_observed_time: Option<Timestamp>,
}

impl Event {
    pub fn is_warning(&self) -> bool {
        self.r#type == "Warning"
    }

    pub fn last_seen(&self) -> Option<Timestamp> {
        self.series.as_ref().and_then(|series| series.last_observed_time).or(self.last_timestamp).or(self.event_time)
    }

    pub fn count(&self) -> i64 {
        self.series.as_ref().and_then(|series| series.count).or(self.count).unwrap_or(1)
    }
}
