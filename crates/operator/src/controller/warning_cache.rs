//! The latest warnings about drivers that do not start, for each namespace.
//!
//! The API server has no cache of Events, so any list of them reads all of a namespace's from etcd. One
//! list therefore answers for every driver there, and for a while.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use firesteel_client::ApiError;
use tokio::sync::OnceCell;

const LIST_INTERVAL: Duration = Duration::from_secs(15);
const INTERVAL_AFTER_FAILURE: Duration = Duration::from_secs(3);

/// The result of one list of a namespace's Events: the latest warning for each driver's UID.
type Reading = Arc<OnceCell<Result<HashMap<String, String>, ApiError>>>;

/// The latest reading of each namespace, and when it began.
#[derive(Default)]
pub struct WarningCache(HashMap<Arc<str>, (Instant, Reading)>);

impl WarningCache {
    pub fn reading_of(&mut self, namespace: &Arc<str>) -> Reading {
        self.0.retain(|_, (began, reading)| {
            let interval =
                if reading.get().is_some_and(Result::is_err) { INTERVAL_AFTER_FAILURE } else { LIST_INTERVAL };
            began.elapsed() < interval || Arc::strong_count(reading) > 1
        });
        self.0.entry(namespace.clone()).or_insert_with(|| (Instant::now(), Reading::default())).1.clone()
    }
}
