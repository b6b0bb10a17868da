//! Brings a job's UI and its Spark Connect port to loopback, and keeps them there from one pod to the next.

mod listener;
mod rights;
mod route;
mod tunnel;
mod ui_proxy;

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use firesteel_insight::{JobView, Kind};
use firesteel_objects::keys::{ROLE_LABEL, SERVER_ROLE};
use firesteel_objects::resource::POD;
use firesteel_objects::{AnyObject, Pod};
use tokio::net::TcpListener;
use tokio::sync::{mpsc, watch};
use tokio_util::task::AbortOnDropHandle;

use crate::error::{ApiError, Class};
use crate::jobs::{FoundJob, JobClient, Progress, WATCH_TIMEOUT};
use crate::path::Path;
use crate::watch::{Watch, WatchEvent};
use listener::Listener;
use route::Route;
pub use ui_proxy::is_loopback;

/// What happens while a job is forwarded. The same news may come more than once.
pub enum News {
    /// The job has no pod in which Spark runs.
    Waiting(Box<JobView>),
    /// No operator has written the job's status for a while.
    Unserved,
    NotListening {
        pod: String,
        port: u16,
    },
    /// Spark answers. `address` is the same for every pod of the job.
    Open {
        pod: String,
        address: String,
        /// The address of a Connect server's UI.
        ui: Option<String>,
    },
    /// Spark no longer runs in the pod that was open.
    Lost {
        pod: String,
    },
    /// One connection or request failed, and the forwarding goes on.
    Trouble(ApiError),
    /// The job has ended, and nothing follows.
    Ended(Box<FoundJob>),
}

/// Dropping it closes its ports and their connections.
pub struct Forwarding {
    news: mpsc::UnboundedReceiver<Result<News>>,
    _task: AbortOnDropHandle<()>,
}

struct Session {
    jobs: JobClient,
    /// The job as it was found.
    job: FoundJob,
    latest: watch::Sender<FoundJob>,
    /// This is `None` while Spark does not answer.
    route: watch::Sender<Option<Arc<Route>>>,
    news: mpsc::UnboundedSender<Result<News>>,
}

impl Forwarding {
    /// Fails at once if `port` is taken or the right to forward is missing. It does not wait for the job.
    pub async fn start(jobs: JobClient, job: FoundJob, port: Option<u16>) -> Result<Self> {
        let taken = |port| format!("cannot listen on port {port}; choose another --port, or leave it out");
        let socket = match port {
            Some(port) => Some(listener::bind(port).await.with_context(|| taken(port))?),
            None => None,
        };
        rights::check(&jobs.client, &job.view).await?;
        let (sender, news) = mpsc::unbounded_channel();
        let (latest, route) = (watch::Sender::new(job.clone()), watch::Sender::new(None));
        let session = Arc::new(Session { jobs, job, latest, route, news: sender });
        let run = async move {
            let (lead, leads) = watch::channel(None);
            let last = tokio::select! {
                biased;
                ended = session.follow_job() => ended.map(|job| News::Ended(Box::new(job))),
                Err(error) = session.follow_pods(&lead) => Err(error),
                Err(error) = session.clone().follow_lead(leads, socket) => Err(error),
            };
            let _ = session.news.send(last);
        };
        Ok(Self { news, _task: AbortOnDropHandle::new(tokio::spawn(run)) })
    }

    /// An error, such as the job's deletion, ends the forwarding.
    pub async fn next(&mut self) -> Result<News> {
        self.news.recv().await.context("the forwarding has stopped")?
    }
}

impl Session {
    fn tell(&self, news: News) {
        let _ = self.news.send(Ok(news));
    }

    async fn follow_job(&self) -> Result<FoundJob> {
        let report = |progress: Progress| match progress {
            Progress::Seen(job) => _ = self.latest.send_replace(job.clone()),
            Progress::Unserved => self.tell(News::Unserved),
            Progress::Disconnected(error) => self.tell(News::Trouble(error.clone())),
        };
        let ended = self.jobs.follow(&self.job, JobView::has_ended, report).await;
        if ended.is_err() {
            let job = &self.job.view;
            let path = Path::object(job.kind.api().resource, job.namespace(), job.name());
            let now = self.jobs.client.find::<AnyObject>(&path).await;
            if now.is_ok_and(|now| now.is_none_or(|now| now.metadata.uid != job.meta().uid)) {
                bail!("the {} was deleted", job.title());
            }
        }
        ended
    }

    /// Keeps `lead` at the pod in which Spark runs. The first list counts as a change, whatever it shows.
    async fn follow_pods(&self, lead: &watch::Sender<Option<Pod>>) -> Result<Infallible> {
        let job = &self.job.view;
        let role = match job.kind {
            Kind::Cluster => "master",
            Kind::Connect => SERVER_ROLE,
            _ => "driver",
        };
        let selector = format!("{},{ROLE_LABEL}={role}", job.selector());
        let path = Path::collection(POD, Some(job.namespace())).with("labelSelector", &selector);
        let mut changes = Watch::new(self.jobs.client.clone(), path, WATCH_TIMEOUT, |pod: Pod| pod);
        let (mut pods, mut is_first) = (BTreeMap::new(), true);
        loop {
            match changes.next().await {
                WatchEvent::Listed { objects, .. } => {
                    pods = objects.into_iter().map(|pod| (pod.metadata.uid.clone(), pod)).collect();
                }
                WatchEvent::Changed(pod) => _ = pods.insert(pod.metadata.uid.clone(), pod),
                WatchEvent::Deleted(pod) => _ = pods.remove(&pod.metadata.uid),
                WatchEvent::Interrupted(error) if matches!(error.class, Class::Persistent | Class::Refused) => {
                    bail!("cannot follow the pods of the {}: {error}", job.title())
                }
                WatchEvent::Interrupted(_) | WatchEvent::Current { .. } => continue,
            }
            // A master belongs to its StatefulSet.
            let is_own = |pod: &&Pod| job.kind == Kind::Cluster || pod.metadata.is_owned_by(&job.meta().uid);
            let running =
                pods.values().filter(is_own).find(|pod| !pod.is_deleted() && pod.spark_state().running.is_some());
            // A container that restarts in its pod is a new run of Spark too.
            let run = |pod: &Pod| (pod.metadata.uid.clone(), pod.spark_state().started_at());
            if std::mem::take(&mut is_first) || lead.borrow().as_ref().map(run) != running.map(run) {
                lead.send_replace(running.cloned());
            }
        }
    }

    async fn follow_lead(
        self: Arc<Self>,
        mut leads: watch::Receiver<Option<Pod>>,
        mut socket: Option<TcpListener>,
    ) -> Result<Infallible> {
        let mut listeners = Vec::new();
        leads.changed().await?;
        loop {
            let Some(lead) = leads.borrow_and_update().clone() else {
                tokio::select! { changed = leads.changed() => changed?, () = self.report_waiting() => {} }
                continue;
            };
            let route = tokio::select! {
                route = self.find_route(&lead) => Arc::new(route?),
                changed = leads.changed() => {
                    changed?;
                    continue;
                }
            };
            self.route.send_replace(Some(route.clone()));
            let mut addresses = Vec::new();
            for endpoint in [route.endpoints.main].into_iter().chain(route.endpoints.side) {
                let is_for_it = |listener: &&Listener| listener.protocol == endpoint.protocol;
                if !listeners.iter().any(|listener| is_for_it(&listener)) {
                    let started = Listener::start(self.clone(), endpoint, socket.take()).await;
                    listeners.push(started.context("cannot listen on 127.0.0.1")?);
                }
                addresses.extend(listeners.iter().find(is_for_it).map(Listener::url));
            }
            let (pod, mut addresses) = (lead.name().to_owned(), addresses.into_iter());
            let address = addresses.next().unwrap_or_default();
            self.tell(News::Open { pod: pod.clone(), address, ui: addresses.next() });
            leads.changed().await?;
            self.route.send_replace(None);
            self.tell(News::Lost { pod });
        }
    }

    async fn report_waiting(&self) {
        let mut latest = self.latest.subscribe();
        latest.mark_changed();
        while latest.changed().await.is_ok() {
            self.tell(News::Waiting(Box::new(latest.borrow_and_update().view.clone())));
        }
    }
}
