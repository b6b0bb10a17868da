//! Finds out where a pod serves, and waits until it answers there.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use firesteel_insight::endpoints::{self, Endpoint, Endpoints, LeadSettings, Protocol, Unreachable};
use firesteel_objects::resource::{CONFIG_MAP, POD};
use firesteel_objects::{Pod, Shallow};
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt, duplex};
use tokio::time::{sleep, timeout};

use super::tunnel::{CHUNK, Tunnel};
use super::{News, Session, rights};
use crate::backoff::Backoff;
use crate::client::Client;
use crate::error::{ApiError, Class};
use crate::path::Path;

/// HTTP/2's preface and an empty list of settings, which a gRPC server answers with its own.
const GRPC_GREETING: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0";
/// A port that has not refused the connection by now has taken it, and is only slow.
const PATIENCE: Duration = Duration::from_secs(10);
/// Spark answers every request with these words until its UI has pages.
const STARTING_UP: &str = "Spark is starting up.";

/// The way to one run of Spark in one pod.
pub(super) struct Route {
    pub pod: Path,
    pub endpoints: Endpoints,
}

impl Session {
    pub(super) async fn find_route(&self, lead: &Pod) -> Result<Route> {
        let (mut backoff, pod) = (Backoff::default(), Path::object(POD, &lead.metadata.namespace, lead.name()));
        let mut known = None;
        loop {
            let problem = match &known {
                None => match self.read_endpoints(lead, &pod).await {
                    Ok(endpoints) => {
                        known = Some(endpoints.map_err(|why| self.unreachable(why))?);
                        continue;
                    }
                    Err(error) if error.class == Class::Persistent => return Err(error).context("cannot read its pod"),
                    Err(error) => error,
                },
                Some(endpoints) => match self.try_route(&pod, endpoints.clone()).await {
                    Ok(Some(route)) => return Ok(route),
                    Ok(None) => {
                        self.tell(News::NotListening { pod: lead.name().to_owned(), port: endpoints.main.port });
                        sleep(backoff.next(Duration::from_millis(200), Duration::from_secs(2))).await;
                        continue;
                    }
                    Err(error) if error.code == Some(403) => bail!("{}: {error}", rights::denial(&self.job.view)),
                    Err(error) if error.class == Class::Persistent => return Err(error).context("cannot forward"),
                    Err(error) if error.class == Class::Refused => {
                        bail!("cannot forward: {error}; any proxy before the API server must let WebSockets through")
                    }
                    Err(error) => error,
                },
            };
            self.tell(News::Trouble(problem));
            sleep(backoff.next(Duration::from_millis(200), Duration::from_secs(2))).await;
        }
    }

    async fn read_endpoints(&self, lead: &Pod, path: &Path) -> Result<Result<Endpoints, Unreachable>, ApiError> {
        let client = &self.jobs.client;
        let Shallow(json) = client.get(path).await?;
        let conf_map = match endpoints::conf_map_of(&json) {
            Some(name) => match client.get::<Value>(&Path::object(CONFIG_MAP, &lead.metadata.namespace, name)).await {
                Err(error) if error.class == Class::Transient => return Err(error),
                read => read.ok(),
            },
            None => None,
        };
        let spec = self.latest.borrow().json["spec"].clone();
        Ok(LeadSettings::new(lead, &json, conf_map.as_ref(), &spec).endpoints())
    }

    fn unreachable(&self, why: Unreachable) -> anyhow::Error {
        let (job, logs) = (self.job.view.title(), self.jobs.hint("logs -f", &self.job.view));
        match why {
            Unreachable::UiIsOff => anyhow!(
                "the {job} has no UI, since spark.ui.enabled is false; set that to true and run it again, or use `{logs}`"
            ),
            Unreachable::PortUnknown(key) => anyhow!("the {job} has no fixed port; set {key} to one, and run it again"),
        }
    }

    /// Returns `None` if Spark does not answer yet.
    async fn try_route(&self, pod: &Path, mut endpoints: Endpoints) -> Result<Option<Route>, ApiError> {
        let client = &self.jobs.client;
        let Some(mut page) = greet(client, pod, endpoints.main, endpoints.light_page).await? else { return Ok(None) };
        // A server's UI starts before its Connect port opens, so one that does not answer now is not waited for.
        if let Some(ui) = endpoints.side {
            page = greet(client, pod, ui, endpoints.light_page).await?.unwrap_or_default();
        } else if page.contains(STARTING_UP) {
            return Ok(None);
        }
        endpoints.prefix = endpoints.prefix.as_shown_by(&page);
        Ok(Some(Route { pod: pod.clone(), endpoints }))
    }
}

/// The start of what the endpoint answers, or `None` if nothing listens there.
async fn greet(client: &Client, pod: &Path, endpoint: Endpoint, page: &str) -> Result<Option<String>, ApiError> {
    let request = format!("GET {page} HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n");
    let (greeting, enough) = match endpoint.protocol {
        Protocol::Http => (request.as_bytes(), CHUNK as u64),
        // A TLS server answers plain text with an alert, which shows that it is there.
        Protocol::Https => (request.as_bytes(), 1),
        Protocol::Connect => (GRPC_GREETING, 1),
    };
    let tunnel = Tunnel::open(client, pod, endpoint.port).await?;
    let ((mut near, far), mut answer, mut has_failed) = (duplex(CHUNK), Vec::new(), false);
    let carry = async {
        has_failed = tunnel.carry(far).await.is_err();
        std::future::pending().await
    };
    let talk = async {
        near.write_all(greeting).await?;
        (&mut near).take(enough).read_to_end(&mut answer).await
    };
    tokio::select! { biased; _ = timeout(PATIENCE, talk) => {}, () = carry => {} }
    Ok((!has_failed || !answer.is_empty()).then(|| String::from_utf8_lossy(&answer).into_owned()))
}
