//! Keeps the caches fed, and says what to do when a watch cannot.

use std::sync::Arc;
use std::time::Instant;

use firesteel_api::kueue::WORKLOAD;
use firesteel_api::launch::POD;
use firesteel_api::{RawObject, Resource, Versioned, annotations};
use firesteel_lifecycle::pod::Pod;
use firesteel_lifecycle::{Form, Policy};
use firesteel_spark::Findings;
use futures::FutureExt;
use futures::future::BoxFuture;
use serde::de::DeserializeOwned;

use super::Controller;
use super::cached::{CachedJob, CachedPart, CachedPod, CachedWorkload};
use super::world::{Sight, World};
use crate::cache::{Cache, Cached, Change, Scope, Sighting};
use crate::cluster::{ApiError, Class, Path, Watch, WatchEvent};
use crate::health::Standing;

/// Each is a request.
const WARNINGS_OF_AN_EDIT: usize = 8;

type CacheOf<T> = Box<dyn Fn(&mut World) -> &mut Cache<T> + Send + Sync>;

struct Feed<R, T> {
    controller: Arc<Controller>,
    resource: Resource,
    scope: Scope,
    watch: Watch<R, Sighting<T>>,
    cache: CacheOf<T>,
    on_change: fn(&Controller, &mut World, &Change<T>),
}

impl Controller {
    /// None runs before all are registered, or a job could be woken on a part of its picture.
    pub(super) fn feeds(self: &Arc<Self>, scope: &Scope) -> Vec<BoxFuture<'static, ()>> {
        let mut feeds = Vec::new();
        let (api, label) = (self.api, self.api.job_label());
        let (shared, clock) = (self.shared.clone(), self.cluster.clock().clone());
        let sight = move |object: RawObject| CachedJob::sight(api, &shared.settings, object, clock.now());
        let mut jobs = self.feed(
            api.resource(),
            scope,
            None,
            sight,
            Box::new(|world| &mut world.jobs),
            |controller, world, change| {
                if change.after.as_ref().is_some_and(|cached| world.serves(cached)) {
                    controller.check_edit(change);
                }
                world.wake_owner(change);
            },
        );
        if api.reruns_on_edit() {
            jobs.watch = jobs.watch.noticing_new_schemas();
        }
        feeds.push(jobs.register().boxed());

        if api.form() != Form::Recurring {
            let sight = move |pod: Pod| CachedPod::sight(api, &pod);
            let cache: CacheOf<_> = Box::new(|world| &mut world.pods);
            let pods = self.feed(POD, scope, Some(label), sight, cache, |_, world, change| world.pod_changed(change));
            feeds.push(pods.register().boxed());
        }
        if self.queues_jobs() {
            let sight = move |object: RawObject| CachedWorkload::sight(api, object);
            let cache: CacheOf<_> = Box::new(|world| &mut world.workloads);
            let workloads =
                self.feed(WORKLOAD, scope, Some(label), sight, cache, |_, world, change| world.wake_owner(change));
            feeds.push(workloads.register().boxed());
        }
        for &kind in api.part_kinds() {
            let sight = move |object: RawObject| CachedPart::sight(api, kind, &object);
            let selector = self.part_selector(label);
            let cache: CacheOf<_> = Box::new(move |world| world.parts_of_kind(kind));
            let parts =
                self.feed(kind, scope, Some(&selector), sight, cache, |_, world, change| world.part_changed(change));
            feeds.push(parts.register().boxed());
        }
        feeds
    }

    fn feed<R: DeserializeOwned + Versioned, T>(
        self: &Arc<Self>,
        resource: Resource,
        scope: &Scope,
        selector: Option<&str>,
        sight: impl Fn(R) -> Sighting<T> + Send + Sync + 'static,
        cache: CacheOf<T>,
        on_change: fn(&Controller, &mut World, &Change<T>),
    ) -> Feed<R, T> {
        let all = Path::collection(resource, scope.as_deref());
        let path = selector.into_iter().fold(all, |path, selector| path.with("labelSelector", selector));
        let watch = Watch::new(self.cluster.clone(), path, self.settings().watch_timeout, sight).doubting_outages();
        Feed { controller: self.clone(), resource, scope: scope.clone(), watch, cache, on_change }
    }

    /// Annotations apply at once, so no launch will tell of their mistakes.
    fn check_edit(&self, change: &Change<CachedJob>) {
        let Some((before, after)) = change.before.as_ref().zip(change.after.as_ref()) else { return };
        if before.application.annotations != after.application.annotations {
            let mut findings = Findings::default();
            annotations::apply(&after.application.annotations, &mut Policy::default(), &mut findings);
            for finding in findings.iter().take(WARNINGS_OF_AN_EDIT) {
                self.events.publish(self.api, &after.application, "SpecWarning", true, &finding.to_string());
            }
        }
    }
}

impl<R: DeserializeOwned + Versioned, T: Cached> Feed<R, T> {
    fn register(self) -> impl Future<Output = ()> + use<R, T> {
        let place = self.scope.as_deref().unwrap_or("all namespaces");
        let jobs = self.controller.api.resource();
        let what = if self.is_of_jobs() { String::new() } else { format!("{} of ", self.resource.plural) };
        let name = format!("{what}{}.{} in {place}", jobs.plural, jobs.group());
        self.controller.world().set_sight(&self.scope, self.resource, Sight::Unanswered);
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
        self.resource == self.controller.api.resource()
    }

    /// Live reads can stand in for it, and a job that cannot do without says so itself.
    fn is_dispensable(&self) -> bool {
        !self.is_of_jobs() && self.resource != POD
    }

    /// Many installations never have a job with parts, and need not pay for its watches.
    fn waits_for_use(&self) -> bool {
        self.controller.api.form() != Form::Driven && !self.is_of_jobs() && self.resource != WORKLOAD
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
                    let is_lasting = error.class != Class::Passing;
                    // Our rights in a listed namespace go with it, and no restart would bring them back.
                    let is_denied = is_lasting && (!has_listed || self.scope.is_some());
                    // A quiet watch is heard from once a timeout.
                    let has_stalled = heard.elapsed() / 2 > self.controller.settings().watch_timeout;
                    if self.is_dispensable() && (is_lasting || has_stalled || !has_listed) {
                        self.set_sight(Sight::Blind);
                    } else if !self.is_of_jobs() && is_denied {
                        health.report(&name, Standing::Blind(self.scope.clone(), advice.clone()));
                    } else if self.is_of_jobs() && (error.class == Class::NotFound || is_denied) {
                        if error.class == Class::NotFound && !self.is_synced() {
                            // With no CRD there are no jobs, and their drivers must still be let go.
                            self.apply(WatchEvent::Listed { version: 0, objects: Vec::new() });
                        }
                        health.report(&name, Standing::Unserved(advice.clone()));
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
                        if self.is_of_jobs() { Standing::Serving(self.scope.clone()) } else { Standing::Working },
                    );
                }
            }
        }
    }

    fn is_synced(&self) -> bool {
        (self.cache)(&mut self.controller.world()).is_synced(&self.scope.clone().unwrap_or_default())
    }

    fn set_sight(&self, sight: Sight) {
        self.controller.world().set_sight(&self.scope, self.resource, sight);
        self.controller.has_work.notify_one();
    }

    fn apply(&self, event: WatchEvent<Sighting<T>>) {
        let (mut world, scope) = (self.controller.world(), &self.scope);
        let cache = (self.cache)(&mut world);
        let changes = match event {
            WatchEvent::Listed { version, .. } if cache.is_ahead_of(scope, version) => {
                tracing::warn!(
                    "the cluster has gone back in time, as after a restore of etcd; reading everything anew"
                );
                return self.controller.round.cancel();
            }
            WatchEvent::Listed { version, objects } => cache.relist(scope, version, objects),
            WatchEvent::Changed(sighting) => Vec::from_iter(cache.observe(scope, sighting)),
            WatchEvent::Deleted(last) => Vec::from_iter(cache.observe(scope, Sighting { value: None, ..last })),
            WatchEvent::Current { version } => {
                cache.advance(scope, version);
                Vec::new()
            }
            WatchEvent::Interrupted(_) => return,
        };
        if !changes.is_empty() {
            self.controller.is_in_use.cancel();
        }
        changes.iter().for_each(|change| (self.on_change)(&self.controller, &mut world, change));
        drop(world);
        self.set_sight(Sight::Clear);
    }

    fn advice(&self, error: &ApiError) -> String {
        let (plural, group) = (self.resource.plural, self.resource.group());
        match error.class {
            Class::NotFound if self.resource == WORKLOAD => super::quota::KUEUE_IS_MISSING.to_owned(),
            Class::NotFound if self.resource.group() == self.controller.api.resource().group() => {
                format!(
                    "The CRD {plural}.{group} is not installed. Install it with `firesteel crds | kubectl apply -f -`."
                )
            }
            Class::Passing | Class::Expired | Class::NotFound => format!(
                "Cannot reach the API server at {}: {error}. Retrying; if this lasts, check that the cluster is up, \
                 and KUBECONFIG, --kubeconfig or --context.",
                self.controller.cluster.address()
            ),
            _ => {
                format!("Cannot watch {plural}: {error}. Check the credentials, and grant list and watch on {plural}.")
            }
        }
    }
}
