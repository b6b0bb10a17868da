//! Reads all that bears on one job. What may not be read is noted, and done without.

use std::collections::VecDeque;

use firesteel_api::launch::POD;
use firesteel_api::{Resource, resource};
use firesteel_insight::{Dossier, Kind, Subject};
use firesteel_lifecycle::one_line;
use firesteel_operator::cluster::{ApiError, Cluster, EVENT, Path};
use firesteel_spark::driver::ROLE_LABEL;
use firesteel_spark::json::{as_object, text};
use futures::future::join_all;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::log_stream::Log;

const STATEFUL_SET: Resource = resource("apps/v1", "StatefulSet", "statefulsets");
const ACCESS_REVIEW: Resource =
    resource("authorization.k8s.io/v1", "LocalSubjectAccessReview", "localsubjectaccessreviews");
const LOG_LINES: usize = 2000;
const LOG_LINE_BYTES: usize = 2000;
/// Executors that do not start mostly have one reason.
const PENDING_PODS_ASKED: usize = 3;

/// The last lines of a log.
#[derive(Default)]
pub struct Tail(pub VecDeque<String>);

impl Tail {
    pub fn push(&mut self, line: &str) {
        if self.0.len() == LOG_LINES {
            self.0.pop_front();
        }
        let start = &line[..line.floor_char_boundary(LOG_LINE_BYTES)];
        // A long line is cut between words, since half a secret would not be recognized.
        let whole_words = start.trim_end_matches(|character: char| !character.is_whitespace());
        self.0.push_back(if start == line { line.to_owned() } else { format!("{whole_words}…") });
    }
}

pub async fn pods(cluster: &Cluster, subject: &Subject, role: Option<&str>) -> Result<Vec<Value>, ApiError> {
    let slim = |mut pod: Value| {
        as_object(&mut pod["metadata"]).remove("managedFields");
        pod
    };
    Ok(cluster.list_all(&pods_path(subject, role), slim).await?.1)
}

pub fn pods_path(subject: &Subject, role: Option<&str>) -> Path {
    let role = role.map(|role| format!("={role}")).unwrap_or_default();
    let selector = format!("{},{ROLE_LABEL}{role}", subject.selector());
    Path::collection(POD, Some(&subject.application.namespace)).with("labelSelector", &selector)
}

pub async fn dossier(cluster: &Cluster, kind: Kind, object: Value) -> Dossier {
    let mut dossier = Dossier::new(kind, object, Timestamp::now());
    let mut gaps = Vec::new();
    let mut noted =
        |what: &str, error: ApiError| gaps.push(one_line(&format!("Its {what} could not be read: {error}"), 400));
    if kind != Kind::Schedule {
        dossier.pods = pods(cluster, &dossier.subject, None).await.map_err(|error| noted("pods", error)).ok();
    }
    let (events, log, may_create_pods) =
        tokio::join!(events(cluster, &dossier), log(cluster, &dossier), may_create_pods(cluster, &dossier));
    dossier.events = events.map_err(|error| noted("events", error)).unwrap_or_default();
    dossier.log = log.map_err(|error| noted("log", error)).ok().flatten();
    Dossier { may_create_pods, gaps, ..dossier }
}

async fn events(cluster: &Cluster, dossier: &Dossier) -> Result<Vec<Value>, ApiError> {
    let (subject, mut uids) = (&dossier.subject, vec![dossier.subject.job().uid.clone()]);
    let namespace = Some(subject.application.namespace.as_str());
    let pending = dossier.pods().filter(|pod| pod.is_worker() && pod.phase() == "Pending").take(PENDING_PODS_ASKED);
    uids.extend(dossier.lead().into_iter().chain(pending).map(|pod| pod.uid().to_owned()));
    if subject.kind == Kind::Cluster {
        let sets = Path::collection(STATEFUL_SET, namespace).with("labelSelector", &subject.selector());
        let sets = cluster.list_all(&sets, |set: Value| set).await.map(|(_, sets)| sets).unwrap_or_default();
        let is_short = |set: &&Value| set["status"]["replicas"].as_i64() < set["spec"]["replicas"].as_i64();
        uids.extend(sets.iter().filter(is_short).map(|set| text(&set["metadata"]["uid"]).to_owned()));
    }
    let of_gone_driver = subject.driver_in_events().filter(|_| dossier.lead().is_none());
    let selectors = uids.iter().map(|uid| format!("involvedObject.uid={uid}")).chain(of_gone_driver);
    let list = async |selector: String| {
        cluster
            .list_all(&Path::collection(EVENT, namespace).with("fieldSelector", &selector), |event: Value| event)
            .await
    };
    let lists: Result<Vec<_>, _> = join_all(selectors.map(list)).await.into_iter().collect();
    Ok(lists?.into_iter().flat_map(|(_, events)| events).collect())
}

async fn log(cluster: &Cluster, dossier: &Dossier) -> Result<Option<Vec<String>>, ApiError> {
    let Some(lead) = dossier.lead().filter(|lead| lead.has_log(lead.spark_container())) else { return Ok(None) };
    let mut tail = Tail::default();
    let keep = |lines: &[String]| {
        lines.iter().for_each(|line| tail.push(line));
        true
    };
    Log::new(cluster, lead, lead.spark_container(), Some(LOG_LINES), keep).read_once().await?;
    Ok(Some(Vec::from(tail.0)).filter(|lines| !lines.is_empty()))
}

/// Only a namespace's administrators may ask this.
async fn may_create_pods(cluster: &Cluster, dossier: &Dossier) -> Option<bool> {
    let (namespace, account) = (&dossier.subject.application.namespace, dossier.driver_account()?);
    let review = json!({"spec": {
        "user": format!("system:serviceaccount:{namespace}:{account}"),
        "groups": ["system:authenticated", "system:serviceaccounts", format!("system:serviceaccounts:{namespace}")],
        "resourceAttributes": {"namespace": namespace, "verb": "create", "resource": "pods"},
    }});
    let answer: Value = cluster.create(&Path::collection(ACCESS_REVIEW, Some(namespace)), &review).await.ok()?;
    answer["status"]["allowed"].as_bool()
}
