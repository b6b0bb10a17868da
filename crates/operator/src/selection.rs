//! Which jobs are this installation's to serve.

use firesteel_objects::Selector;
use tokio::sync::watch;

use crate::cache::Scope;

/// Unset until it is known. With no selector, an empty list means all.
pub type NamespaceList = watch::Receiver<Option<Vec<String>>>;

pub struct Selection {
    pub namespaces: NamespaceList,
    /// Adds the namespaces that it matches.
    pub namespace_selector: Selector,
    pub job_selector: Selector,
    /// Marks our finalizers, so that installations which share a namespace leave each other's alone.
    pub instance: String,
    /// The list may have shrunk while nobody led, and no other installation has our name.
    pub sweeps_at_start: bool,
}

impl Selection {
    /// Namespaces that are picked by label may be many, so one watch covers them all.
    pub(crate) fn scopes(&self, listed: &[String]) -> Vec<Scope> {
        if listed.is_empty() || !self.namespace_selector.is_empty() {
            return vec![None];
        }
        listed.iter().map(|name| Some(name.as_str().into())).collect()
    }

    pub(crate) fn lists(&self, namespace: &str) -> bool {
        let listed = self.namespaces.borrow();
        listed.as_ref().is_none_or(|listed| listed.is_empty() || listed.iter().any(|name| name == namespace))
    }
}

pub(crate) async fn current(lists: &mut NamespaceList) -> Vec<String> {
    loop {
        let known = lists.borrow_and_update().clone();
        match known {
            Some(listed) => return listed,
            None => changed(lists).await,
        }
    }
}

/// Never returns once nothing can change the value.
pub(crate) async fn changed<T>(value: &mut watch::Receiver<T>) {
    if value.changed().await.is_err() {
        std::future::pending().await
    }
}
