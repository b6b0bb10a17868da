//! One job, as `status -o json` gives it, less what the visitor may not see.

use std::collections::BTreeMap;
use std::time::Duration;

use axum::Json;
use firesteel_client::jobs::Effort;
use firesteel_insight::{Gap, JobDetails, Kind, Report, Section};
use firesteel_objects::resource::{EVENT, POD};
use serde::{Deserialize, Serialize};
use tokio::time::timeout;

use super::target::Target;
use super::{Parameters, revision};
use crate::access::Depth;
use crate::problem::{Answer, Problem};
use crate::rows::Rows;
use crate::site::LONGEST_WAIT;

const PATIENCE: Duration = Duration::from_secs(3);
/// Here the log serves only to explain. It has a route of its own, which waits longer.
const LOG_PATIENCE: Duration = Duration::from_millis(1500);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wanted {
    attempt: Option<i64>,
    uid: Option<String>,
    after: Option<String>,
    wait: Option<u64>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Job {
    #[serde(flatten)]
    report: Report,
    revision: String,
    /// The job is not in the cluster.
    deleted: bool,
    /// Another job in the cluster has its name.
    replaced: bool,
    /// The reason for each section that could not be read.
    unread: BTreeMap<Section, String>,
    /// The same for each section that the visitor may not see.
    withheld: BTreeMap<Section, String>,
}

pub async fn answer(target: Target, Parameters(wanted): Parameters<Wanted>) -> Answer<Json<Job>> {
    let Target { site, visitor, kind, namespace, name } = &target;
    let revision_in = |rows: &Rows| {
        let row = rows.get(namespace, *kind, name).map(|row| row.as_seen(Depth::Job));
        revision(row.map(|job| (&job.uid, job.status.to_string(), job.attempts, &job.message)))
    };
    if let Some(after) = &wanted.after {
        let (mut rows, wait) = (site.rows.subscribe(), wanted.wait.map_or(LONGEST_WAIT, Duration::from_secs));
        let change = async { rows.wait_for(|rows| revision_in(rows) != *after).await.is_ok() };
        let _ = timeout(wait.min(LONGEST_WAIT), change).await;
        target.check_right().await?;
    }
    let revision = revision_in(&site.rows.borrow());
    let withheld = withheld(&target).await?;

    let mut history = target.history().await?;
    let log_patience = Some(LOG_PATIENCE).filter(|_| !withheld.contains_key(&Section::Log));
    let effort = Effort { patience: PATIENCE, log_patience, reviews_account: visitor.identity().is_none() };
    history.cluster.iter_mut().for_each(|cluster| cluster.effort = effort);
    let (subject, is_name_taken) = target.find(&mut history, wanted.attempt, wanted.uid).await?;
    let details = history.details(subject, None).await;
    let details = details.map_err(|error| Problem::not_found(format!("{error}.")))?;
    let mut details = JobDetails { history_url: site.scope.history_url.clone(), ..details };
    withheld.iter().for_each(|(section, text)| details.withhold(&Gap { section: *section, text: text.clone() }));

    let (mut report, deleted) = (Report { log: None, ..Report::new(&details) }, details.archived.job_is_gone);
    report.gaps.retain(|text| details.gaps.iter().all(|gap| gap.text != *text));
    let unread = details.gaps.into_iter().filter(|gap| !withheld.contains_key(&gap.section));
    let unread = BTreeMap::from_iter(unread.map(|Gap { section, text }| match section {
        Section::Archive => (section, site.discreet("Part of the archive could not be read", text)),
        _ => (section, text),
    }));
    Ok(Json(Job { report, revision, deleted, replaced: deleted && is_name_taken, unread, withheld }))
}

async fn withheld(target: &Target) -> Answer<BTreeMap<Section, String>> {
    let (Target { visitor, namespace, .. }, runs) = (target, Kind::OF_RUNS);
    let (pods, events, log, sees_runs) = tokio::try_join!(
        visitor.may_list(POD, namespace),
        visitor.may_list(EVENT, namespace),
        visitor.may_read_logs(namespace),
        async { Ok(target.kind != Kind::Schedule || visitor.may_list(runs.api().resource, namespace).await?) },
    )?;
    let sections = [
        (Section::Pods, pods, "list", "pods"),
        (Section::Events, events, "list", "events"),
        (Section::Log, log, "get", "pods/log"),
        (Section::Runs, sees_runs, "list", &*runs.full_name()),
    ];
    let refused = sections.into_iter().filter(|(_, is_allowed, ..)| !is_allowed);
    Ok(refused.map(|(section, _, verb, resource)| (section, target.lacks(verb, resource))).collect())
}
