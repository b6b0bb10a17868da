//! Which jobs are this installation's to serve.

use firesteel_objects::Selector;
use tokio::sync::watch;

use crate::cache::Scope;

/// The listed namespaces, or `None` until they are known. With no selector, an empty list means all.
pub type NamespaceList = watch::Receiver<Option<Vec<String>>>;

pub struct Selection {
    pub namespaces: NamespaceList,
    /// The namespaces that match this are served along with the listed ones.
    pub namespace_selector: Selector,
    pub job_selector: Selector,
    /// This installation's name. It is put on objects with our finalizer, so that installations which share a namespace
    /// leave each other's objects alone.
    pub instance: String,
    /// Whether each term starts by releasing our objects in unlisted namespaces. This is set if the list may have
    /// shrunk while nobody led, and no other installation has our instance name.
    pub sweeps_at_start: bool,
}

impl Selection {
    /// The scopes to watch. A label selector may match many namespaces, so one watch then covers the whole cluster.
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

/// Waits for the value to change. If its sender is gone, this never returns.
pub(crate) async fn changed<T>(value: &mut watch::Receiver<T>) {
    if value.changed().await.is_err() {
        std::future::pending().await
    }
}
