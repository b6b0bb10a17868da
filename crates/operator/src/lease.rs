//! Leader election on a Lease. No two clocks are compared: a standby counts from when it saw the
//! Lease change, and the leader from before it sent that change.

use std::time::{Duration, Instant};

use firesteel_client::{ApiError, Class, Client, Fence, Path, Watch, WatchEvent};
use firesteel_objects::Versioned;
use firesteel_objects::resource::LEASE;
use jiff::Timestamp;
use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use tokio::time::{sleep, timeout, timeout_at};

use crate::health::{Health, WatchStatus};

#[derive(Clone)]
pub struct Election {
    pub namespace: String,
    pub name: String,
    /// The name under which this process holds the Lease. It differs for each process.
    pub identity: String,
    /// How long a standby waits after the last renewal.
    pub lease_duration: Duration,
    /// How long the leader may start writes after its last renewal. The rest of `lease_duration` lets them finish.
    pub renew_deadline: Duration,
    pub retry_period: Duration,
}

pub struct Elector<'a> {
    client: Client,
    election: &'a Election,
    watch_timeout: Duration,
    /// The Lease as it was last seen, or `None` if there is none.
    lease: Option<Lease>,
    /// The time from which the Lease's last holder writes no more.
    free_at: Instant,
    last_problem: Option<String>,
}

impl<'a> Elector<'a> {
    pub fn new(client: &Client, election: &'a Election, watch_timeout: Duration) -> Self {
        // A call that hangs must leave time for another.
        let client = client.with_deadline(election.renew_deadline / 2);
        Self { client, election, watch_timeout, lease: None, free_at: Instant::now(), last_problem: None }
    }

    /// Waits until this replica leads, and returns the fence for its writes.
    pub(crate) async fn acquire(&mut self, health: &Health) -> Fence {
        health.report_lease(WatchStatus::Starting);
        loop {
            let error = match self.stand_by(health).await {
                Ok(fence) => return fence,
                Err(error) => error,
            };
            self.report_error(&error, health);
            if error.class != Class::Conflict && error.class != Class::AlreadyExists {
                sleep(self.election.retry_period).await;
            }
        }
    }

    async fn stand_by(&mut self, health: &Health) -> Result<Fence, ApiError> {
        let path = self.collection().named(&self.election.name);
        let mut watch = Watch::new(self.client.clone(), path, self.watch_timeout, |lease: Lease| lease);
        let mut event = watch.next().await;
        loop {
            match event {
                WatchEvent::Listed { mut objects, .. } => self.observe(objects.pop()),
                WatchEvent::Changed(lease) => self.observe(Some(lease)),
                WatchEvent::Deleted(_) => self.observe(None),
                WatchEvent::Current { .. } => {}
                WatchEvent::Interrupted(error) => return Err(error),
            }
            if self.free_at <= Instant::now() {
                break;
            }
            health.report_lease(WatchStatus::Working);
            match timeout_at(self.free_at.into(), watch.next()).await {
                Ok(next) => event = next,
                Err(_) => break,
            }
        }
        let fence = Fence::open_until(self.claim().await?);
        health.report_lease(WatchStatus::Working);
        tracing::info!(identity = self.election.identity, "leading");
        Ok(fence)
    }

    /// Renews the Lease, and returns once this replica has lost it.
    pub(crate) async fn keep(&mut self, fence: &Fence, health: &Health) {
        while let Some(time_left) = fence.time_left() {
            let pause = self.election.retry_period;
            match timeout(time_left, async { (sleep(pause).await, self.renew().await).1 }).await {
                Ok(Ok(Some(until))) => {
                    fence.extend(until);
                    health.report_lease(WatchStatus::Working);
                }
                Ok(Ok(None)) => break,
                Ok(Err(error)) => self.report_error(&error, health),
                Err(_) => {}
            }
        }
        tracing::warn!("the lease is lost; standing by");
    }

    /// Gives up the Lease, so that a standby can take over at once.
    pub(crate) async fn resign(&mut self) {
        let resigned = async {
            self.read().await?;
            if self.holder() == self.election.identity {
                self.write(LeaseSpec { holder_identity: Some(String::new()), ..self.spec() }).await?;
            }
            Ok::<_, ApiError>(())
        };
        if let Err(error) = resigned.await {
            tracing::warn!(%error, "the lease could not be given up, so a standby will wait for it to run out");
        }
    }

    /// Takes the Lease from its holder, and returns once that holder writes no more. The replicas then stand by for as
    /// long as [`Self::hold`] runs, and one lease duration more.
    pub async fn seize(&mut self) -> Result<(), ApiError> {
        loop {
            self.read().await?;
            let free_at = self.free_at;
            match self.claim().await {
                Err(error) if matches!(error.class, Class::Conflict | Class::AlreadyExists) => {}
                Err(error) => return Err(error),
                Ok(_) => {
                    let _ = timeout_at(free_at.into(), self.hold()).await;
                    return Ok(());
                }
            }
        }
    }

    /// Keeps renewing the Lease, and never returns.
    pub async fn hold(&mut self) {
        loop {
            sleep(self.election.retry_period).await;
            let _ = self.renew().await;
        }
    }

    /// Renews the Lease. Returns until when we may write, or `None` if someone else holds it.
    async fn renew(&mut self) -> Result<Option<Instant>, ApiError> {
        match self.claim().await {
            // The conflict may come from a renewal of our own whose reply was lost.
            Err(error) if matches!(error.class, Class::Conflict | Class::NotFound | Class::AlreadyExists) => {
                self.read().await?;
                let is_ours = self.lease.is_none() || self.holder() == self.election.identity;
                if is_ours { self.claim().await.map(Some) } else { Ok(None) }
            }
            claimed => claimed.map(Some),
        }
    }

    /// Writes us as the holder, which fails if the Lease has changed since we saw it. Returns until when we may write.
    async fn claim(&mut self) -> Result<Instant, ApiError> {
        let (sent, now) = (Instant::now(), MicroTime(Timestamp::now()));
        let mut spec = LeaseSpec {
            holder_identity: Some(self.election.identity.clone()),
            lease_duration_seconds: Some(self.election.lease_duration.as_secs_f64().ceil() as i32),
            renew_time: Some(now.clone()),
            ..self.spec()
        };
        if self.holder() != self.election.identity {
            spec.lease_transitions = Some(spec.lease_transitions.and_then(|count| count.checked_add(1)).unwrap_or(0));
            spec.acquire_time = Some(now);
        }
        self.write(spec).await?;
        Ok(sent + self.election.renew_deadline)
    }

    async fn write(&mut self, spec: LeaseSpec) -> Result<(), ApiError> {
        let mut lease = Lease { spec: Some(spec), ..self.lease.clone().unwrap_or_default() };
        lease.metadata.name = Some(self.election.name.clone());
        let written = match self.lease {
            Some(_) => self.client.replace(&self.collection().join(&self.election.name), &lease).await?,
            None => self.client.create(&self.collection(), &lease).await?,
        };
        self.observe(Some(written));
        self.last_problem = None;
        Ok(())
    }

    async fn read(&mut self) -> Result<(), ApiError> {
        let found = self.client.find(&self.collection().join(&self.election.name)).await?;
        self.observe(found);
        Ok(())
    }

    fn observe(&mut self, lease: Option<Lease>) {
        let version = |lease: &Option<Lease>| lease.as_ref().map(Lease::version);
        let (former, is_news) = (self.holder().to_owned(), version(&lease) != version(&self.lease));
        self.lease = lease;
        // Deleting the Lease does not stop its holder, so we still wait for that holder's time to run out.
        if self.lease.is_none() || !is_news {
            return;
        }
        let is_anothers = !self.holder().is_empty() && self.holder() != self.election.identity;
        let seconds = self.spec().lease_duration_seconds.and_then(|seconds| u32::try_from(seconds).ok());
        let duration = seconds.map_or(self.election.lease_duration, |seconds| Duration::from_secs(seconds.into()));
        self.free_at = Instant::now() + if is_anothers { duration } else { Duration::ZERO };
        if is_anothers && self.holder() != former {
            tracing::info!(leader = self.holder(), "another replica leads; standing by");
        }
    }

    fn report_error(&mut self, error: &ApiError, health: &Health) {
        let Election { namespace, name, .. } = self.election;
        let advice = match error.class {
            Class::Conflict | Class::AlreadyExists | Class::Expired => return,
            Class::Transient => format!("Cannot reach the Lease {namespace}/{name}: {error}. Retrying."),
            _ => format!(
                "Cannot use the Lease {namespace}/{name}, so this replica serves nothing: {error}. Grant get, list, \
                 watch, create and update on leases there, or set --leader-election-lock-namespace."
            ),
        };
        if error.class != Class::Transient {
            health.report_lease(WatchStatus::Refused(advice.clone()));
        }
        if self.last_problem.replace(advice.clone()).as_ref() != Some(&advice) {
            tracing::warn!("{advice}");
        }
    }

    fn holder(&self) -> &str {
        self.lease.as_ref().and_then(|lease| lease.spec.as_ref()?.holder_identity.as_deref()).unwrap_or_default()
    }

    fn spec(&self) -> LeaseSpec {
        self.lease.as_ref().and_then(|lease| lease.spec.clone()).unwrap_or_default()
    }

    fn collection(&self) -> Path {
        Path::collection(LEASE, Some(&self.election.namespace))
    }
}
