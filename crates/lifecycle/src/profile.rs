//! What is remembered of the profile that a job was started under.

use std::collections::BTreeMap;
use std::sync::Arc;

use firesteel_objects::keys::PROFILE_ANNOTATION;
use firesteel_objects::{Metadata, names};
use serde::{Deserialize, Serialize};

/// A longer annotation is not ours, and would crowd the message that stores it.
const MOST_BYTES: usize = 320;

/// All of a profile that matters after a launch. It is stored, so that a later change of the profile cannot reach an
/// attempt that is under way.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default)]
pub struct AppliedProfile {
    pub name: String,
    /// The profile's default annotations, without their prefix. The job's own override them.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
    /// Whether the attempt has dynamic allocation, if the profile had a say in that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dynamic: Option<bool>,
}

impl AppliedProfile {
    pub fn named(name: &str) -> Arc<Self> {
        Arc::new(Self { name: name.to_owned(), ..Self::default() })
    }

    /// The profile that a driver or a part was made under.
    pub fn of(metadata: &Metadata) -> Option<Arc<Self>> {
        let text = metadata.annotations.get(PROFILE_ANNOTATION).filter(|text| text.len() <= MOST_BYTES)?;
        let profile: Self = serde_json::from_str(text).ok()?;
        (!profile.name.is_empty() && names::is_label_value(&profile.name)).then(|| Arc::new(profile))
    }
}
