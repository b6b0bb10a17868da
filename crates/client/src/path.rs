//! Addresses in the Kubernetes API.

use firesteel_objects::Resource;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

/// The address of a collection or an object, with its query.
#[derive(Clone, Debug)]
pub struct Path {
    pub(crate) text: String,
    pub(crate) plural: &'static str,
}

impl Path {
    /// The root of an API group and version. A GET of it lists the kinds that are served there.
    pub fn group(api_version: &str) -> Self {
        let root = if api_version.contains('/') { "/apis" } else { "/api" };
        api_version.split('/').fold(Self { text: root.to_owned(), plural: "" }, Self::join)
    }

    /// The collection in one namespace, or with `None` in all of them.
    pub fn collection(resource: Resource, namespace: Option<&str>) -> Self {
        let version = Self { plural: resource.plural, ..Self::group(resource.api_version) };
        namespace
            .into_iter()
            .fold(version, |path, namespace| path.join("namespaces").join(namespace))
            .join(resource.plural)
    }

    pub fn object(resource: Resource, namespace: &str, name: &str) -> Self {
        Self::collection(resource, Some(namespace)).join(name)
    }

    pub fn join(self, segment: &str) -> Self {
        Self { text: format!("{self}/{}", utf8_percent_encode(segment, ESCAPED)), ..self }
    }

    pub fn with(self, parameter: &str, value: &str) -> Self {
        let separator = if self.text.contains('?') { '&' } else { '?' };
        Self { text: format!("{self}{separator}{parameter}={}", utf8_percent_encode(value, ESCAPED)), ..self }
    }

    /// Narrows a collection to one name. Unlike a GET, such a list has a resource version even if the object is absent.
    pub fn named(self, name: &str) -> Self {
        self.with("fieldSelector", &format!("metadata.name={name}"))
    }
}

impl std::fmt::Display for Path {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}
