//! The time until which a leader may write.

use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Poll;
use std::time::{Duration, Instant};

use crate::error::{ApiError, Class};

/// A deadline for writes, which each renewal of the Lease extends. Once closed, a fence never opens again.
#[derive(Clone)]
pub struct Fence(Arc<Mutex<Option<Instant>>>);

impl Fence {
    pub fn open_until(deadline: Instant) -> Self {
        Self(Arc::new(Mutex::new(Some(deadline))))
    }

    /// The time until the fence closes, or `None` if it is closed.
    pub fn time_left(&self) -> Option<Duration> {
        self.deadline().map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    pub fn extend(&self, until: Instant) {
        self.deadline().iter_mut().for_each(|deadline| *deadline = until);
    }

    pub fn close(&self) {
        *self.deadline() = None;
    }

    /// Checks the fence before every poll of `write`, since a connection may take any time to open, and the process may
    /// be frozen at any point.
    pub(crate) async fn guard<T>(&self, write: impl Future<Output = Result<T, ApiError>>) -> Result<T, ApiError> {
        let mut write = pin!(write);
        std::future::poll_fn(|context| match self.time_left() {
            Some(_) => write.as_mut().poll(context),
            None => Poll::Ready(Err(ApiError::new(Class::Transient, "this replica no longer leads"))),
        })
        .await
    }

    fn deadline(&self) -> MutexGuard<'_, Option<Instant>> {
        let mut deadline = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        deadline.take_if(|deadline| *deadline <= Instant::now());
        deadline
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn a_write_that_is_under_way_takes_no_step_once_the_fence_has_closed() {
        let fence = Fence::open_until(Instant::now() + Duration::from_secs(3600));
        let (connected, connection) = tokio::sync::oneshot::channel();
        let mut write = pin!(fence.guard(connection.map(Ok)));
        assert!((&mut write).now_or_never().is_none());
        fence.close();
        connected.send(()).unwrap();
        assert!(write.now_or_never().unwrap().is_err());
    }

    #[test]
    fn a_late_renewal_does_not_reopen_it() {
        let fence = Fence::open_until(Instant::now());
        fence.extend(Instant::now() + Duration::from_secs(3600));
        assert_eq!(fence.time_left(), None);
    }
}
