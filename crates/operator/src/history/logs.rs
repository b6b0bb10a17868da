//! Opens pods' logs, a bounded number at a time.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use firesteel_client::{ApiError, Class, Client, Path, Tail};
use firesteel_objects::resource::POD;
use futures::TryStreamExt;
use futures::stream::BoxStream;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, sleep};
use tokio_util::bytes::Bytes;

/// A diagnosis is made from this many lines, and from no more bytes than this.
const TAIL_LINES: usize = 2000;
pub const TAIL_BYTES: usize = 512 << 10;
const TAIL_DEADLINE: Duration = Duration::from_secs(20);
/// The kubelet has begun its answer by the time that it finds the container gone, so it says so in place of the log.
const NO_LOG: [&[u8]; 2] = [b"unable to retrieve container logs for ", b"failed to try resolving symlinks in path "];

/// One container's log.
#[derive(Clone)]
pub struct Source {
    pub client: Client,
    pub namespace: Arc<str>,
    pub pod: String,
    pub container: String,
}

/// Bounds the logs that are open, so that no namespace can take every turn.
pub struct Turns {
    all: Arc<Semaphore>,
    for_one_namespace: usize,
    namespaces: Mutex<HashMap<Arc<str>, Weak<Semaphore>>>,
}

pub struct LogTurns {
    /// The turns for logs that have ended, which are read at once.
    pub reading: Turns,
    /// The turns for logs of stopping pods, which stay open until they end.
    pub following: Turns,
    /// The turns for the last lines of logs that have ended, which must not wait behind slow copies.
    pub endings: Turns,
}

impl Default for LogTurns {
    fn default() -> Self {
        let turns = |all, for_one_namespace| Turns {
            all: Arc::new(Semaphore::new(all)),
            for_one_namespace,
            namespaces: Mutex::default(),
        };
        Self { reading: turns(96, 32), following: turns(384, 128), endings: turns(48, 16) }
    }
}

impl Turns {
    pub async fn take(&self, namespace: &Arc<str>) -> [Option<OwnedSemaphorePermit>; 2] {
        let own = {
            let mut namespaces = self.namespaces.lock().unwrap_or_else(PoisonError::into_inner);
            namespaces.retain(|_, turns| turns.strong_count() > 0);
            let known = namespaces.get(namespace).and_then(Weak::upgrade);
            let own = known.unwrap_or_else(|| Arc::new(Semaphore::new(self.for_one_namespace)));
            namespaces.insert(namespace.clone(), Arc::downgrade(&own));
            own
        };
        [own.acquire_owned().await.ok(), self.all.clone().acquire_owned().await.ok()]
    }
}

impl Source {
    /// `options` are parameters of Kubernetes' PodLogOptions.
    pub async fn open(
        &self,
        options: &[(&str, &str)],
    ) -> Result<BoxStream<'static, Result<Bytes, ApiError>>, ApiError> {
        let path = Path::object(POD, &self.namespace, &self.pod).join("log").with("container", &self.container);
        let chunks =
            self.client.stream(&options.iter().fold(path, |path, (name, value)| path.with(name, value))).await?;
        let mut is_first = true;
        let check = move |chunk: Bytes| {
            let is_excuse = std::mem::take(&mut is_first) && NO_LOG.iter().any(|words| chunk.starts_with(words));
            let gone = || ApiError::new(Class::NotFound, "the container is gone, and its log with it");
            std::future::ready(if is_excuse { Err(gone()) } else { Ok(chunk) })
        };
        Ok(Box::pin(chunks.and_then(check)))
    }

    /// Like [`Self::tail`], but tries again after a transient error for this long.
    pub async fn tail_within(&self, turns: &Turns, patience: Duration) -> Result<Vec<String>, ApiError> {
        const PAUSE: Duration = Duration::from_secs(2);
        let started = Instant::now();
        loop {
            match self.tail(turns).await {
                Err(error) if error.class == Class::Transient && started.elapsed() + PAUSE < patience => {
                    sleep(PAUSE).await
                }
                read => return read,
            }
        }
    }

    /// The last lines of the log, read with one request.
    pub async fn tail(&self, turns: &Turns) -> Result<Vec<String>, ApiError> {
        let _turn = turns.take(&self.namespace).await;
        let read = async {
            let (mut chunks, mut tail) = (self.open(&[("tailLines", &TAIL_LINES.to_string())]).await?, Vec::new());
            while let Some(chunk) = chunks.try_next().await? {
                tail.extend_from_slice(&chunk);
                if tail.len() > 2 * TAIL_BYTES {
                    tail.drain(..tail.len() - TAIL_BYTES);
                }
            }
            Ok(Tail::from(&tail[..]).0.into())
        };
        let late = |_| ApiError::new(Class::Transient, format!("no whole answer within {TAIL_DEADLINE:?}"));
        tokio::time::timeout(TAIL_DEADLINE, read).await.map_err(late)?
    }
}
