//! Merges and prunes the archive, every hour of a term of leadership.

use std::sync::Arc;
use std::time::Duration;

use firesteel_client::Clock;

use crate::shared::Shared;

const INTERVAL: Duration = Duration::from_secs(3600);
const INTERVAL_AFTER_FAILURE: Duration = Duration::from_secs(60);

pub async fn run(shared: Arc<Shared>, clock: Clock) {
    let Some((settings, queue)) = shared.settings.archive.as_ref().zip(shared.archive.as_ref()) else { return };
    let (archive, metrics) = (settings.archive.location(), queue.metrics());
    loop {
        let made = settings.archive.make_folder().await;
        let mut tidied = settings.archive.tidy(clock.now(), settings.retention).await;
        tidied.errors.extend(made.err());
        tidied.damaged.iter().for_each(|damage| tracing::warn!(archive, "{damage}; restore it or delete it"));
        tidied.errors.iter().take(1).for_each(|error| tracing::warn!(archive, "cannot tidy the archive: {error:#}"));
        if tidied.merged_days + tidied.removed_days > 0 {
            tracing::info!(
                archive,
                merged_days = tidied.merged_days,
                removed_days = tidied.removed_days,
                "tidied the archive"
            );
        }
        metrics.damaged_files.set(tidied.damaged.len() as f64);
        metrics.upkeep_errors.inc_by(tidied.errors.len() as u64);
        metrics.upkeeps.inc();
        tokio::time::sleep(if tidied.errors.is_empty() { INTERVAL } else { INTERVAL_AFTER_FAILURE }).await;
    }
}
