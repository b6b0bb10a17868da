//! What a job reserved and used, as `advise -o json` gives it.

use std::time::Duration;

use axum::Json;
use axum::http::StatusCode;
use firesteel_client::history::{EventLogSearch, NothingToSize, USUAL_RUNS, Wanted as WantedJob};
use firesteel_insight::Kind;
use firesteel_insight::sizing::Sizing;
use serde::Deserialize;
use tokio::time::timeout;

use super::Parameters;
use super::target::Target;
use crate::problem::{Answer, Problem};

/// oauth2-proxy waits 30 s for an answer.
const PATIENCE: Duration = Duration::from_secs(25);
const LONGEST_WAIT_FOR_A_TURN: Duration = Duration::from_secs(3);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wanted {
    attempt: Option<i64>,
    uid: Option<String>,
}

pub async fn answer(target: Target, Parameters(Wanted { attempt, uid }): Parameters<Wanted>) -> Answer<Json<Sizing>> {
    let Target { site, visitor, namespace, name, kind } = &target;
    // An event log tells as much of a job's code as its driver's log does.
    if !visitor.may_read_logs(namespace).await? {
        return Err(Problem::forbidden(target.lacks("get", "pods/log")));
    }
    if *kind == Kind::Schedule && !visitor.may_list(Kind::OF_RUNS.api().resource, namespace).await? {
        return Err(Problem::forbidden(target.lacks("list", &Kind::OF_RUNS.full_name())));
    }
    if !site.reads_event_logs() {
        return Err(Problem::not_found("This page reads no event logs until its administrator names their folder."));
    }
    let turn = timeout(LONGEST_WAIT_FOR_A_TURN, site.event_logs.acquire()).await;
    let _turn = turn.map_err(|_| Problem::busy("event logs are being read"))?;

    let read = async {
        let mut history = target.history().await?;
        let (subject, _) = target.find(&mut history, attempt, uid.clone()).await?;
        history.gaps.iter_mut().for_each(|gap| *gap = site.discreet("Part of the archive could not be read", &gap));
        let search = EventLogSearch {
            folder: site.scope.event_logs.as_deref(),
            most_runs: USUAL_RUNS,
            is_for_others: site.gate.is_shared(),
            describe: &|failure, error| site.discreet(failure, error),
        };
        let wanted = WantedJob { name: name.clone(), attempt, uid, since: None };
        history.sizing(subject, &wanted, &search).await.map_err(|error| match error.downcast::<NothingToSize>() {
            Ok(nothing) => Problem::not_found(format!("There is nothing to show: {nothing}")),
            Err(error) => Problem::unavailable(site.discreet("Its runs cannot be read", error)),
        })
    };
    let late = |_| {
        let command = format!("firesteel advise {name} -n {namespace} --api {}", kind.api_name());
        Problem::new(
            StatusCode::GATEWAY_TIMEOUT,
            format!("Its event logs take over {PATIENCE:?} to read. Run `{command}`."),
        )
    };
    timeout(PATIENCE, read).await.map_err(late)?.map(Json)
}
