//! Follows one job through lost connections.

use std::time::Duration;

use anyhow::{Result, bail};
use firesteel_insight::JobView;

use super::{FoundJob, JobClient, WATCH_TIMEOUT, collection_of};
use crate::error::{ApiError, Class};
use crate::watch::{Watch, WatchEvent};

/// A running operator writes a new job's status well within this time.
const UNSERVED_AFTER: Duration = Duration::from_secs(5);

/// What happens while a job is followed.
pub enum Progress<'a> {
    /// A version of the job. The first one is reported, and so is each later one.
    Seen(&'a FoundJob),
    /// No operator has written the job's status for a while.
    Unserved,
    /// The connection is lost, and is being opened again.
    Disconnected(&'a ApiError),
}

impl JobClient {
    /// Follows the job until `is_reached` holds. It sees every version after `first`, so the outcome is known even if
    /// the job ends and is deleted at once.
    pub async fn follow(
        &self,
        first: &FoundJob,
        is_reached: impl Fn(&JobView) -> bool,
        mut report: impl FnMut(Progress),
    ) -> Result<FoundJob> {
        let start = &first.view;
        report(Progress::Seen(first));
        if is_reached(start) {
            return Ok(first.clone());
        }
        let (kind, path) = (start.kind, collection_of(start).named(start.name()));
        let read = move |object| FoundJob::new(kind, object);
        let mut watch = Watch::new(self.client.clone(), path, WATCH_TIMEOUT, read).starting_after(start.meta().version);
        let (mut is_connected, mut is_unserved) = (true, start.record().is_none() || start.is_superseded());
        let mut patience = std::pin::pin!(tokio::time::sleep(UNSERVED_AFTER));

        loop {
            let event = tokio::select! {
                event = watch.next() => event,
                () = &mut patience, if is_unserved && is_connected => {
                    is_unserved = false;
                    report(Progress::Unserved);
                    continue;
                }
            };
            let (found, is_gone) = match event {
                WatchEvent::Interrupted(error) if matches!(error.class, Class::Persistent | Class::Refused) => {
                    bail!("cannot follow the {}: {error}", start.title())
                }
                WatchEvent::Interrupted(error) => {
                    if error.class == Class::Transient && is_connected {
                        is_connected = false;
                        report(Progress::Disconnected(&error));
                    }
                    (None, error.class == Class::NotFound)
                }
                WatchEvent::Current { .. } => (None, false),
                WatchEvent::Listed { mut objects, .. } => {
                    objects.pop().map_or((None, true), |found| (Some(found), false))
                }
                WatchEvent::Changed(found) => (Some(found), false),
                WatchEvent::Deleted(found) => (Some(found), true),
            };
            let is_replaced = found.as_ref().is_some_and(|found| found.view.meta().uid != start.meta().uid);
            if let Some(found) = found.filter(|_| !is_replaced) {
                (is_connected, is_unserved) = (true, is_unserved && found.json["status"] == first.json["status"]);
                report(Progress::Seen(&found));
                if is_reached(&found.view) {
                    return Ok(found);
                }
            }
            if is_gone || is_replaced {
                bail!("the {} was deleted before its end was seen", start.title());
            }
        }
    }
}
