//! Keeps track of a schedule's runs, and creates, replaces and holds them.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use firesteel_api::annotations::{self, BACKFILL};
use firesteel_api::kubeflow::{APPLICATION, read_run};
use firesteel_insight::JobView;
use firesteel_lifecycle::{Backfill, ConcurrencyPolicy, Hold, Part, Run};
use firesteel_objects::RawObject;
use firesteel_objects::json::text;
use futures::StreamExt;
use futures::stream::{self, LocalBoxStream};
use jiff::Timestamp;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::error::{ApiError, Class};
use crate::jobs::{JobClient, WATCH_TIMEOUT};
use crate::path::Path;
use crate::verbs::Patch;
use crate::watch::{Watch, WatchEvent};

/// A run, and the resource version at which it was so.
type Seen = (u64, Part);

pub struct Runs<'a> {
    jobs: &'a JobClient,
    selector: String,
    by_uid: BTreeMap<String, Seen>,
    /// The changes since the last list. The watch opens only once this is read.
    changes: LocalBoxStream<'static, WatchEvent<Seen>>,
}

fn seen(run: RawObject) -> Seen {
    (run.metadata.version(), read_run(&run))
}

impl<'a> Runs<'a> {
    pub fn new(jobs: &'a JobClient, schedule: &JobView) -> Self {
        Self { jobs, selector: schedule.selector(), by_uid: BTreeMap::new(), changes: stream::pending().boxed_local() }
    }

    pub fn collection(&self) -> Path {
        Path::collection(APPLICATION.resource, Some(&self.jobs.namespace))
    }

    pub fn all(&self) -> impl Iterator<Item = &Part> + Clone {
        self.by_uid.values().map(|(_, part)| part)
    }

    pub async fn listed(mut self) -> Result<Self> {
        self.list().await?;
        Ok(self)
    }

    pub async fn list(&mut self) -> Result<()> {
        let (client, path) = (&self.jobs.client, self.collection().with("labelSelector", &self.selector));
        let (version, runs) = client.list_all(&path, seen).await.context("cannot list the schedule's runs")?;
        self.take_list(version, runs);
        self.changes =
            Watch::new(client.clone(), path, WATCH_TIMEOUT, seen).starting_after(version).into_stream().boxed_local();
        Ok(())
    }

    /// Waits for the watch's next event, and takes it in. Dropping the future loses nothing.
    pub async fn change(&mut self) -> Result<(), ApiError> {
        match self.changes.next().await {
            Some(WatchEvent::Listed { version, objects }) => self.take_list(version, objects),
            Some(WatchEvent::Changed(run)) => self.take(run),
            Some(WatchEvent::Deleted((_, run))) => drop(self.by_uid.remove(&run.uid)),
            Some(WatchEvent::Interrupted(error)) if error.class != Class::Expired => return Err(error),
            _ => {}
        }
        Ok(())
    }

    fn take_list(&mut self, version: u64, runs: Vec<Seen>) {
        // A run that we have just created may be newer than the list.
        self.by_uid.retain(|_, (known, _)| *known > version);
        runs.into_iter().for_each(|run| self.take(run));
    }

    fn take(&mut self, (version, run): Seen) {
        if self.by_uid.get(&run.uid).is_none_or(|(known, _)| *known <= version) {
            self.by_uid.insert(run.uid.clone(), (version, run));
        }
    }

    pub fn ensure_none_is_live(&self, policy: ConcurrencyPolicy) -> Result<()> {
        let Some(Part { name, .. }) = self.all().find(|part| part.run.is_some_and(Run::is_live)) else { return Ok(()) };
        let kill = self.jobs.hints.line(&format!("kill {name} -n {} --api kubeflow", self.jobs.namespace));
        bail!("its run {name} has not ended, and concurrencyPolicy is {policy:?}; wait, pass --force, or run `{kill}`")
    }

    /// Creates a tick's run, in place of an outdated one of that name. Returns false if someone else was first, which
    /// the name alone decides. It is safe to repeat after a lost reply.
    pub async fn start(&mut self, run: &Value, tick: Timestamp, plan: &Backfill) -> Result<bool> {
        let (client, name) = (&self.jobs.client, text(&run["metadata"]["name"]));
        let (path, refused) = (self.collection().join(name), || format!("cannot create the run {name}"));
        if let Some(old) = self.all().find(|old| old.name == name && plan.may_replace(old)) {
            // The old run has a result and a log, which must not go for a run that is then refused.
            let tried = client.create::<IgnoredAny>(&self.collection().with("dryRun", "All"), run).await;
            unless(Class::AlreadyExists, tried).with_context(refused)?;
            let removed = client.remove(&path, &old.uid).await;
            unless(Class::Conflict, removed).with_context(|| format!("cannot delete the earlier run {name}"))?;
        }
        let created = client.create::<RawObject>(&self.collection(), run).await;
        if let Some(created) = unless(Class::AlreadyExists, created).with_context(refused)? {
            self.take(seen(created));
            return Ok(true);
        }
        if let Some(found) = client.find::<RawObject>(&path).await.with_context(refused)? {
            let is_labelled =
                found.metadata.labels.iter().any(|(key, value)| format!("{key}={value}") == self.selector);
            let found = seen(found);
            ensure!(
                is_labelled && found.1.run.is_some_and(|run| run.tick == Some(tick)),
                "{}: an application that is not this tick's run has that name; delete it, and try again",
                refused()
            );
            self.take(found);
        }
        Ok(false)
    }

    /// Holds the runs that a back-fill relies on and did not start.
    pub async fn hold_for(&self, plan: &Backfill) -> Result<()> {
        let runs = self.all().filter(|run| plan.is_to_hold(run));
        self.mark(runs, Some(annotations::hold_text(plan.hold))).await.map(drop)
    }

    /// Ends the holds that are picked, and returns how many runs had one.
    pub async fn let_go(&self, is_picked: impl Fn(Hold) -> bool) -> Result<usize> {
        self.mark(self.all().filter(|part| part.run.and_then(|run| run.hold).is_some_and(&is_picked)), None).await
    }

    async fn mark(&self, runs: impl Iterator<Item = &Part>, hold: Option<String>) -> Result<usize> {
        let mut count = 0;
        for Part { name, uid, .. } in runs {
            let patch = json!({"metadata": {"uid": uid, "annotations": {BACKFILL: hold}}});
            match self.jobs.client.patch::<IgnoredAny>(&self.collection().join(name), Patch::Merge, &patch).await {
                Ok(_) => count += 1,
                // The run has gone meanwhile.
                Err(error) if matches!(error.class, Class::NotFound | Class::Conflict) => {}
                Err(error) => return Err(error).context(format!("cannot change {BACKFILL} on the run {name}")),
            }
        }
        Ok(count)
    }
}

/// Turns an error of the expected class into `None`.
fn unless<T>(expected: Class, answer: Result<T, ApiError>) -> Result<Option<T>, ApiError> {
    answer.map(Some).or_else(|error| if error.class == expected { Ok(None) } else { Err(error) })
}
