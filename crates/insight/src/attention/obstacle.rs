//! Says in a few words what keeps a pod from being created or from starting.
//!
//! The kubelet and the API server may quote a pod's variables, so only names are taken from their messages.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use firesteel_lifecycle::Symptom;
use firesteel_objects::Event;
use firesteel_objects::pod::Report;
use firesteel_objects::text::one_line;
use regex_lite::Regex;

use crate::WhyCause;

const WORDS_LIMIT: usize = 300;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Obstacle {
    pub cause: WhyCause,
    pub words: String,
}

/// What Warnings say of pods and StatefulSets, by their UIDs.
#[derive(Default)]
pub struct Obstacles(pub(super) HashMap<String, Obstacle>);

impl Obstacles {
    /// Whether the event says why a pod is missing or does not start, which the pod's own status does not.
    pub fn are_shown_by(event: &Event) -> bool {
        event.is_warning() && matches!(&*event.reason, "FailedMount" | "FailedAttachVolume" | "FailedCreate")
    }

    /// The kubelet pulls an image only once the pod's volumes are mounted, whatever it said of them before.
    pub(crate) fn is_pull(event: &Event) -> bool {
        event.reason == "Pulling"
    }

    pub fn of<'a>(events: impl IntoIterator<Item = &'a Event>) -> Self {
        let (pulls, mut events): (Vec<_>, Vec<_>) = events.into_iter().partition(|event| Self::is_pull(event));
        let mounted = HashSet::<&str>::from_iter(pulls.iter().map(|event| &*event.involved_object.uid));
        events.retain(|event| Self::are_shown_by(event) && !mounted.contains(&*event.involved_object.uid));
        // The kubelet follows a mount's failure with a timeout that says less.
        events.sort_by_key(|event| (Symptom::in_words(&event.message).is_some(), event.last_seen()));
        let obstacle = |event: &Event| Obstacle::new(&event.reason, &event.message, None);
        Self(events.into_iter().map(|event| (event.involved_object.uid.clone(), obstacle(event))).collect())
    }
}

impl Obstacle {
    pub fn new(reason: &str, message: &str, image: Option<&str>) -> Self {
        let symptom = Symptom::in_words(&format!("{reason}: {message}"));
        let words = match (symptom, missing(message)) {
            (_, Some((kind, name, None))) => format!("the {kind} {name} does not exist"),
            (_, Some((kind, name, Some(key)))) => format!("the {kind} {name} has no key {key}"),
            (Some(Symptom::ImagePull), _) => {
                format!("the image {} cannot be pulled ({reason})", image.unwrap_or("that it names"))
            }
            (Some(Symptom::NamedUser), _) => "runAsNonRoot is set, and the image gives its user only by name".into(),
            (Some(Symptom::Quota), _) => "the namespace's quota does not allow it".into(),
            (Some(Symptom::Policy), _) => "a policy of the cluster does not allow it".into(),
            _ => format!("Kubernetes reports {reason}"),
        };
        Self { cause: symptom.and_then(cause_of).unwrap_or(WhyCause::Unknown), words: one_line(&words, WORDS_LIMIT) }
    }

    /// The scheduler speaks only of nodes and claims.
    pub fn of_scheduler(Report { reason, message }: &Report) -> Self {
        if missing(message).is_some() {
            return Self::new(reason, message, None);
        }
        let first = message.split(". ").next().unwrap_or_default().trim_end_matches('.');
        let words = format!("no node fits ({})", if first.is_empty() { reason } else { first });
        Self { cause: WhyCause::Unschedulable, words: one_line(&words, WORDS_LIMIT) }
    }
}

pub(super) fn cause_of(symptom: Symptom) -> Option<WhyCause> {
    Some(match symptom {
        Symptom::ImagePull => WhyCause::ImagePull,
        Symptom::NamedUser => WhyCause::ImageUser,
        Symptom::MissingObject => WhyCause::MissingObject,
        Symptom::Sidecar => WhyCause::Sidecar,
        Symptom::Quota => WhyCause::Quota,
        Symptom::Policy => WhyCause::Policy,
        Symptom::Forbidden => WhyCause::OperatorForbidden,
        Symptom::Invalid => WhyCause::InvalidSpec,
        Symptom::OutOfMemory | Symptom::OutOfHeap => WhyCause::OutOfMemory,
        Symptom::Evicted => WhyCause::Evicted,
        _ => return None,
    })
}

/// The kind and the name of the object that a message says is missing, and the key if only that is missing.
pub(crate) fn missing(line: &str) -> Option<(&'static str, &str, Option<&str>)> {
    static PATTERN: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let object = r#"(?<kind>secret|configmap|persistentvolumeclaim|serviceaccount) "(?<name>[^"]+)" not found"#;
        Regex::new(&format!(r"{object}|find key (?<key>\S+) in (?<holder>Secret|ConfigMap) [^/\s]+/(?<of>[\w.-]*\w)"))
            .ok()
    });
    let found = PATTERN.as_ref()?.captures(line)?;
    let group = |name: &str| found.name(name).map(|group| group.as_str());
    let kinds = ["Secret", "ConfigMap", "PersistentVolumeClaim", "ServiceAccount"];
    let kind = kinds
        .into_iter()
        .find(|kind| group("kind").or(group("holder")).is_some_and(|it| it.eq_ignore_ascii_case(kind)))?;
    Some((kind, group("name").or(group("of"))?, group("key")))
}
