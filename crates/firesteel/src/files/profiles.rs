//! Finds the profile of a manifest's namespace, with what a command can learn of its labels.

use std::collections::BTreeMap;
use std::sync::Arc;

use firesteel_api::profile::{Labels, NeedsLabels, Profile, Profiles};
use firesteel_client::DryRun;
use firesteel_objects::finding::quoted;
use firesteel_objects::names;

/// The API server gives every namespace this label.
const NAME_LABEL: &str = "kubernetes.io/metadata.name";

pub struct ProfileFinder {
    profiles: Arc<Profiles>,
    /// The labels that the user has given for every namespace.
    assumed: Option<Labels>,
    /// What the cluster has answered, by namespace.
    read: BTreeMap<String, Result<Labels, String>>,
}

impl ProfileFinder {
    pub fn new(profiles: Arc<Profiles>, assumed: Option<Labels>) -> Self {
        Self { profiles, assumed, read: BTreeMap::new() }
    }

    /// Reads a namespace's labels from the cluster, if its profile depends on them.
    pub async fn learn(&mut self, namespace: &str, server: &DryRun) {
        if !self.read.contains_key(namespace) && self.find(namespace).is_err() && names::is_subdomain(namespace) {
            let labels = server.namespace_labels(namespace).await.map_err(|error| error.message);
            self.read.insert(namespace.to_owned(), labels);
        }
    }

    /// It is an error if the labels matter and are not known, since the job may then be judged by the wrong profile.
    pub fn find(&self, namespace: &str) -> Result<Option<Profile>, String> {
        let mut assumed = self.assumed.clone();
        assumed.iter_mut().for_each(|labels| _ = labels.insert(NAME_LABEL.to_owned(), namespace.to_owned()));
        let read = self.read.get(namespace);
        let labels = assumed.as_ref().or(read.and_then(|answer| answer.as_ref().ok()));
        self.profiles.select(namespace, labels).map_err(|NeedsLabels { profile }| {
            let problem =
                format!("the profile {} selects by label, and those of {}", quoted(&profile), quoted(namespace));
            let way_out = "pass --namespace-labels, with '' for none";
            match read {
                Some(Err(cause)) => format!("{problem} cannot be read ({cause}); {way_out}"),
                _ => format!("{problem} are not known; {way_out}, or use `validate --server`"),
            }
        })
    }
}
