//! Feeds the caches from watches, and gives advice when a watch fails.

use std::sync::Arc;
use std::time::Instant;

use firesteel_api::kueue::WORKLOAD;
use firesteel_api::{Form, annotations};
use firesteel_client::{ApiError, Class, Path, Watch, WatchEvent};
use firesteel_lifecycle::Policy;
use firesteel_objects::resource::POD;
use firesteel_objects::{Findings, Pod, RawObject, Resource, Versioned};
use futures::FutureExt;
use futures::future::BoxFuture;
use serde::de::DeserializeOwned;

use super::Controller;
use super::cached::{CachedJob, CachedPart, CachedPod, CachedWorkload};
use super::state::{ControllerState, WatchState};
use crate::cache::{Cache, Cached, Change, Observation, Scope};
use crate::health::WatchStatus;

/// The most warnings to publish for one edit, since each costs a request.
const WARNINGS_OF_AN_EDIT: usize = 8;

type CacheOf<T> = Box<dyn Fn(&mut ControllerState) -> &mut Cache<T> + Send + Sync>;

struct Informer<R, T> {
    controller: Arc<Controller>,
    resource: Resource,
    scope: Scope,
    watch: Watch<R, Observation<T>>,
    cache: CacheOf<T>,
    on_change: fn(&Controller, &mut ControllerState, &Change<T>),
}

impl Controller {
    /// Registers every informer of a scope, and returns them unstarted. If one ran before all were registered, a job
    /// could be woken while some of its caches were still empty.
    pub(super) fn informers(self: &Arc<Self>, scope: &Scope) -> Vec<BoxFuture<'static, ()>> {
        let mut informers = Vec::new();
        let (api, label) = (self.api, self.api.job_label);
        let (shared, clock) = (self.shared.clone(), self.client.clock().clone());
        let observe = move |object: RawObject| CachedJob::observe(api, &shared.settings, object, clock.now());
        let mut jobs = self.informer(
            api.resource,
            scope,
            None,
            observe,
            Box::new(|state| &mut state.jobs),
            |controller, state, change| {
                if change.after.as_ref().is_some_and(|cached| state.serves(cached)) {
                    controller.warn_of_edit(change);
                }
                state.wake_owner(change);
            },
        );
        if api.application().is_some_and(|api| api.reruns_on_edit()) {
            jobs.watch = jobs.watch.noticing_new_schemas();
        }
        informers.push(jobs.register().boxed());

        if !matches!(api.form, Form::Schedule(_)) {
            let shared = self.shared.clone();
            let observe = move |pod: Pod| CachedPod::observe(api, &shared.settings, &pod);
            let cache: CacheOf<_> = Box::new(|state| &mut state.pods);
            let pods = self.informer(POD, scope, Some(label), observe, cache, |_, state, change| {
                state.wake_for_pod_change(change)
            });
            informers.push(pods.register().boxed());
        }
        if self.queues_jobs() {
            let observe = move |object: RawObject| CachedWorkload::observe(api, object);
            let cache: CacheOf<_> = Box::new(|state| &mut state.workloads);
            let workloads = self
                .informer(WORKLOAD, scope, Some(label), observe, cache, |_, state, change| state.wake_owner(change));
            informers.push(workloads.register().boxed());
        }
        for &kind in self.part_kinds() {
            let observe = move |object: RawObject| CachedPart::observe(api, kind, &object);
            let selector = self.part_selector(label);
            let cache: CacheOf<_> = Box::new(move |state| state.parts_of_kind(kind));
            let parts = self
                .informer(kind, scope, Some(&selector), observe, cache, |_, state, change| state.part_changed(change));
            informers.push(parts.register().boxed());
        }
        informers
    }

    fn informer<R: DeserializeOwned + Versioned, T>(
        self: &Arc<Self>,
        resource: Resource,
        scope: &Scope,
        selector: Option<&str>,
        observe: impl Fn(R) -> Observation<T> + Send + Sync + 'static,
        cache: CacheOf<T>,
        on_change: fn(&Controller, &mut ControllerState, &Change<T>),
    ) -> Informer<R, T> {
        let all = Path::collection(resource, scope.as_deref());
        let path = selector.into_iter().fold(all, |path, selector| path.with("labelSelector", selector));
        let watch = Watch::new(self.client.clone(), path, self.settings().watch_timeout, observe).doubting_outages();
        Informer { controller: self.clone(), resource, scope: scope.clone(), watch, cache, on_change }
    }

    /// Warns of mistakes in edited annotations. They take effect at once, so no launch would report them.
    fn warn_of_edit(&self, change: &Change<CachedJob>) {
        let Some((before, after)) = change.before.as_ref().zip(change.after.as_ref()) else { return };
        if before.object.annotations != after.object.annotations {
            let mut findings = Findings::default();
            annotations::apply(&after.object.annotations, &mut Policy::default(), &mut findings);
            for finding in findings.iter().take(WARNINGS_OF_AN_EDIT) {
                self.events.publish(self.api, &after.object, "SpecWarning", true, &finding.to_string());
            }
        }
    }
}

impl<R: DeserializeOwned + Versioned, T: Cached> Informer<R, T> {
    fn register(self) -> impl Future<Output = ()> + use<R, T> {
        let place = self.scope.as_deref().unwrap_or("all namespaces");
        let jobs = self.controller.api.resource;
        let what = if self.is_of_jobs() { String::new() } else { format!("{} of ", self.resource.plural) };
        let name = format!("{what}{}.{} in {place}", jobs.plural, jobs.group());
        self.controller.state().note_watch_and_wake(&self.scope, self.resource, WatchState::Unsynced);
        if !self.waits_for_use() {
            self.join_probes(&name);
        }
        self.run(name)
    }

    fn join_probes(&self, name: &str) {
        if !self.is_dispensable() {
            self.controller.shared.health.register(name);
        }
    }

    fn is_of_jobs(&self) -> bool {
        self.resource == self.controller.api.resource
    }

    /// Whether live reads can replace this watch. It then fails no probe: a job that is blocked reports that itself.
    fn is_dispensable(&self) -> bool {
        !self.is_of_jobs() && self.resource != POD
    }

    /// Whether this watch starts only once its controller has seen an object. Many installations never have a service
    /// or a schedule, and need not pay for their watches.
    fn waits_for_use(&self) -> bool {
        self.controller.api.application().is_none() && !self.is_of_jobs() && self.resource != WORKLOAD
    }

    async fn run(mut self, name: String) {
        let health = self.controller.shared.health.clone();
        if self.waits_for_use() {
            self.controller.is_in_use.cancelled().await;
            self.join_probes(&name);
        }
        let (mut last_problem, mut has_listed, mut heard) = (None, false, Instant::now());
        loop {
            match self.watch.next().await {
                WatchEvent::Interrupted(error) if error.class == Class::Expired => {
                    tracing::debug!(watch = name, "the watch has expired; listing again");
                }
                WatchEvent::Interrupted(error) => {
                    let advice = self.advice(&error);
                    let is_persistent = error.class != Class::Transient;
                    // Deleting a listed namespace deletes our rights there, and no restart would bring them back.
                    let is_denied = is_persistent && (!has_listed || self.scope.is_some());
                    // Even a quiet watch answers once in each timeout.
                    let has_stalled = heard.elapsed() / 2 > self.controller.settings().watch_timeout;
                    if self.is_dispensable() && (is_persistent || has_stalled || !has_listed) {
                        self.note_watch_and_wake(WatchState::Broken);
                    } else if !self.is_of_jobs() && is_denied {
                        health.report(&name, WatchStatus::PodsForbidden(self.scope.clone(), advice.clone()));
                    } else if self.is_of_jobs() && (error.class == Class::NotFound || is_denied) {
                        if error.class == Class::NotFound && !self.is_synced() {
                            // With no CRD there are no jobs, but their drivers must still be released.
                            self.apply(WatchEvent::Listed { version: 0, objects: Vec::new() });
                        }
                        health.report(&name, WatchStatus::Unserved(advice.clone()));
                    }
                    let is_news = last_problem.replace(advice.clone()).as_ref() != Some(&advice);
                    if is_news && self.is_of_jobs() && error.class == Class::NotFound {
                        // Most installations want only one of the APIs.
                        tracing::info!(watch = name, "{advice}");
                    } else if is_news {
                        tracing::warn!(watch = name, "{advice}");
                    }
                }
                event => {
                    if last_problem.take().is_some() {
                        tracing::info!(watch = name, "the watch is working");
                    }
                    (has_listed, heard) = (true, Instant::now());
                    self.apply(event);
                    health.report(
                        &name,
                        if self.is_of_jobs() { WatchStatus::Serving(self.scope.clone()) } else { WatchStatus::Working },
                    );
                }
            }
        }
    }

    fn is_synced(&self) -> bool {
        (self.cache)(&mut self.controller.state()).is_synced(&self.scope.clone().unwrap_or_default())
    }

    fn note_watch_and_wake(&self, state: WatchState) {
        self.controller.state().note_watch_and_wake(&self.scope, self.resource, state);
        self.controller.has_work.notify_one();
    }

    fn apply(&self, event: WatchEvent<Observation<T>>) {
        let (mut state, scope) = (self.controller.state(), &self.scope);
        if self.resource == POD && matches!(event, WatchEvent::Listed { .. }) {
            state.attempts.note_gap(scope, |tally| tally.is_complete &= tally.driver.is_none());
        }
        let cache = (self.cache)(&mut state);
        let changes = match event {
            WatchEvent::Listed { version, .. } if cache.is_ahead_of(scope, version) => {
                tracing::warn!(
                    "the cluster has gone back in time, as after a restore of etcd; reading everything anew"
                );
                return self.controller.round.cancel();
            }
            WatchEvent::Listed { version, objects } => cache.relist(scope, version, objects),
            WatchEvent::Changed(observation) => Vec::from_iter(cache.observe(scope, observation)),
            WatchEvent::Deleted(last) => Vec::from_iter(cache.observe(scope, Observation { value: None, ..last })),
            WatchEvent::Current { version } => {
                cache.advance(scope, version);
                Vec::new()
            }
            WatchEvent::Interrupted(_) => return,
        };
        if !changes.is_empty() {
            self.controller.is_in_use.cancel();
        }
        changes.iter().for_each(|change| (self.on_change)(&self.controller, &mut state, change));
        drop(state);
        self.note_watch_and_wake(WatchState::Synced);
    }

    fn advice(&self, error: &ApiError) -> String {
        let (plural, group) = (self.resource.plural, self.resource.group());
        match error.class {
            Class::NotFound if self.resource == WORKLOAD => super::quota::KUEUE_IS_MISSING.to_owned(),
            Class::NotFound if self.resource.group() == self.controller.api.resource.group() => {
                format!(
                    "The CRD {plural}.{group} is not installed. Install it with `firesteel crds | kubectl apply -f -`."
                )
            }
            Class::Transient | Class::Expired | Class::NotFound => format!(
                "Cannot reach the API server at {}: {error}. Retrying; if this lasts, check that the cluster is up, \
                 and KUBECONFIG, --kubeconfig or --context.",
                self.controller.client.address()
            ),
            _ => {
                format!("Cannot watch {plural}: {error}. Check the credentials, and grant list and watch on {plural}.")
            }
        }
    }
}
