//! Pauses between tries.

use std::time::Duration;

use crate::error::{ApiError, Class};

const TRIES: usize = 5;

/// Doubling pauses, with jitter so that jobs that failed together do not retry together.
#[derive(Clone, Copy, Debug, Default)]
pub struct Backoff {
    failures: u32,
}

impl Backoff {
    pub fn next(&mut self, first: Duration, longest: Duration) -> Duration {
        let pause = first.saturating_mul(1 << self.failures.min(16)).min(longest);
        self.failures = self.failures.saturating_add(1);
        pause.mul_f64(1.0 - fastrand::f64() / 4.0)
    }

    pub fn reset(&mut self) {
        self.failures = 0;
    }
}

/// Makes a call up to five times, for as long as its error is transient or a conflict.
pub async fn with_retries<T>(call: impl AsyncFn() -> Result<T, ApiError>) -> Result<T, ApiError> {
    let mut backoff = Backoff::default();
    for _ in 1..TRIES {
        match call().await {
            Err(error) if matches!(error.class, Class::Transient | Class::Conflict) => {
                let pause = backoff.next(Duration::from_millis(200), Duration::from_secs(2));
                tokio::time::sleep(pause.max(error.retry_after.unwrap_or_default())).await;
            }
            result => return result,
        }
    }
    call().await
}
