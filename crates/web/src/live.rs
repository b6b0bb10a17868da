//! Keeps the rows current, from one set of watches that all visitors share.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use firesteel_client::history::History;
use firesteel_client::jobs::{JobCache, JobClient, JobId, LastRun, View};
use firesteel_insight::Overview;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use crate::rows::Row;
use crate::site::Site;

/// How often the archive is asked for the runs that have lately left the cluster.
const RUNS_INTERVAL: Duration = Duration::from_secs(1);
/// How long until a run that it did not have is asked for again.
const RUNS_RETRY: Duration = Duration::from_secs(60);

/// Each namespace that is listed has watches of its own, since the page may have rights in those alone.
pub fn start(site: &Arc<Site>) -> JoinSet<()> {
    let namespaces = site.scope.namespaces.clone().map_or(vec![None], |listed| listed.into_iter().map(Some).collect());
    namespaces.into_iter().enumerate().map(|(source, namespace)| follow(site.clone(), source, namespace)).collect()
}

async fn follow(site: Arc<Site>, source: usize, namespace: Option<String>) {
    let view = View { all_namespaces: namespace.is_none(), selector: site.scope.selector.clone() };
    let jobs = JobClient { namespace: namespace.unwrap_or_default(), ..site.scope.jobs.clone() };
    let mut cache = JobCache::open(&jobs, &view).await;
    let (mut changed, mut told, mut asked) = (Vec::from_iter(cache.ids().cloned()), None, HashMap::new());
    let mut runs = pin!(last_runs(&site, Vec::new()));
    loop {
        let problems = cache.problems();
        let news = (told.as_ref() != Some(&problems)).then(|| {
            Vec::from_iter(
                told.insert(problems).iter().map(|it| site.discreet("This may be incomplete or out of date", it)),
            )
        });
        publish(&site, &cache, changed, news.map(|problems| (source, problems)));
        changed = tokio::select! {
            changed = cache.changes() => changed,
            found = &mut runs, if site.scope.archive.is_some() => {
                let changed = Vec::from_iter(cache.add_past_runs(&found));
                asked.retain(|_, at: &mut Instant| at.elapsed() < RUNS_RETRY);
                let mut missing = cache.missing_last_runs();
                missing.retain(|run| !asked.contains_key(run));
                asked.extend(missing.iter().map(|run| (run.clone(), Instant::now())));
                runs.set(last_runs(&site, missing));
                changed
            }
        };
    }
}

fn publish(site: &Site, cache: &JobCache, changed: Vec<JobId>, problems: Option<(usize, Vec<String>)>) {
    site.rows.send_if_modified(|rows| {
        let mut differs = problems.map(|(source, problems)| rows.set_problems(source, problems)).is_some();
        for id in changed {
            let row = Row::new(cache, &id, site.gate.is_shared());
            differs |= rows.set(id, row);
        }
        differs
    });
}

/// A schedule must not look well because a time to live has removed its failed run.
async fn last_runs(site: &Site, missing: Vec<LastRun>) -> Vec<Overview> {
    if missing.is_empty() {
        sleep(RUNS_INTERVAL).await;
        return Vec::new();
    }
    let found = History::of(site.scope.jobs.clone(), site.scope.archive.clone()).last_runs(missing).await;
    found
        .inspect_err(|error| tracing::warn!(details = format!("{error:#}"), "removed runs cannot be read"))
        .unwrap_or_default()
}
