//! The fields of a StatefulSet that the commands and the page read.

use serde::Deserialize;

use crate::metadata::Metadata;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct StatefulSet {
    pub metadata: Metadata,
    pub spec: Replicas,
    pub status: Replicas,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Replicas {
    pub replicas: usize,
}
