//! Reads one job's pods, events and log. Whatever cannot be read is left out, and listed in `gaps`.

use std::cmp::Reverse;
use std::time::Duration;

use firesteel_insight::{BriefSet, Gap, JobDetails, JobView, Kind, Overview, Runs, Section, failed_in_a_row};
use firesteel_objects::keys::ROLE_LABEL;
use firesteel_objects::resource::{EVENT, POD, STATEFUL_SET, resource};
use firesteel_objects::{Event, Pod, Resource, StatefulSet};
use futures::future::{OptionFuture, join_all};
use k8s_openapi::api::authorization::v1::LocalSubjectAccessReview;
use serde_json::json;
use tokio::time::timeout;

use super::{FoundJob, JobClient};
use crate::error::{ApiError, Class};
use crate::log::{LOG_LINES, Log, Tail};
use crate::path::Path;

const ACCESS_REVIEW: Resource =
    resource("authorization.k8s.io/v1", "LocalSubjectAccessReview", "localsubjectaccessreviews");
/// Pending executors usually share one cause, so the events of a few are enough.
const PENDING_PODS_ASKED: usize = 3;

/// How much is done for a job's details. A command waits as long as it takes, and a page must answer soon.
#[derive(Clone, Copy)]
pub struct Effort {
    /// How long the pods, the events or the runs may take.
    pub patience: Duration,
    /// How long the log may take. With `None`, no log is read, from a pod or from the archive.
    pub log_patience: Option<Duration>,
    /// Whether to ask what the driver's service account may do.
    pub reviews_account: bool,
}

impl Default for Effort {
    fn default() -> Self {
        Self { patience: Duration::MAX, log_patience: Some(Duration::MAX), reviews_account: true }
    }
}

async fn within<T>(patience: Duration, read: impl Future<Output = Result<T, ApiError>>) -> Result<T, ApiError> {
    let late = |_| Err(ApiError::new(Class::Transient, format!("no answer within {patience:?}")));
    timeout(patience, read).await.unwrap_or_else(late)
}

/// With no role, this selects the job's pods of every role.
pub(super) fn pods_path(job: &JobView, role: Option<&str>) -> Path {
    let role = role.map(|role| format!("={role}")).unwrap_or_default();
    let selector = format!("{},{ROLE_LABEL}{role}", job.selector());
    Path::collection(POD, Some(job.namespace())).with("labelSelector", &selector)
}

impl JobClient {
    pub async fn pods(&self, job: &JobView, role: Option<&str>) -> Result<Vec<Pod>, ApiError> {
        let slim = |pod: Pod| Pod { raw_status: None, ..pod };
        Ok(self.client.list_all(&pods_path(job, role), slim).await?.1)
    }

    /// For a schedule, this includes its runs and the details of the last one to fail.
    pub async fn details(&self, job: FoundJob) -> JobDetails {
        let mut details = self.own_details(job).await;
        if details.job.kind == Kind::Schedule {
            match within(self.effort.patience, self.runs(&details.job)).await {
                Ok(runs) => details.runs = self.describe_runs(runs).await,
                Err(error) => details.gaps.push(Gap::unread(Section::Runs, "runs", error)),
            }
        }
        details
    }

    /// The runs of a schedule that are in the cluster, newest first.
    pub async fn runs(&self, schedule: &JobView) -> Result<Vec<FoundJob>, ApiError> {
        let kind = Kind::OF_RUNS;
        let path = Path::collection(kind.api().resource, Some(schedule.namespace()))
            .with("labelSelector", &schedule.selector());
        let (_, mut runs) = self.client.list_all(&path, |run| FoundJob::new(kind, run)).await?;
        runs.sort_by_cached_key(|run| Reverse((run.view.meta().created, run.view.name().to_owned())));
        Ok(runs)
    }

    async fn describe_runs(&self, runs: Vec<FoundJob>) -> Runs {
        let all = Vec::from_iter(runs.iter().map(|run| Overview::new(&run.view, None)));
        let failed = failed_in_a_row(&all).first().map(|run| run.uid.clone());
        let failed = runs.into_iter().find(|run| Some(&run.view.meta().uid) == failed.as_ref());
        let last_failure = OptionFuture::from(failed.map(|run| self.own_details(run))).await;
        Runs { all, last_failure: last_failure.map(|details| Box::new(JobDetails { is_run: true, ..details })) }
    }

    async fn own_details(&self, job: FoundJob) -> JobDetails {
        let mut details = JobDetails::new(job.view.kind, job.json, self.client.clock().now());
        let (Effort { patience, log_patience, reviews_account }, mut gaps) = (self.effort, Vec::new());
        let mut note = |section, what: &str, error: ApiError| gaps.push(Gap::unread(section, what, error));
        if details.job.kind != Kind::Schedule {
            let (pods, sets) = tokio::join!(
                within(patience, self.pods(&details.job, None)),
                within(patience, self.sets(&details.job))
            );
            details.pods = pods.map_err(|error| note(Section::Pods, "pods", error)).ok();
            details.sets = sets.unwrap_or_default();
        }
        let (events, log, may_create_pods) = tokio::join!(
            within(patience, self.events(&details)),
            OptionFuture::from(log_patience.map(|patience| within(patience, self.log_tail(&details)))),
            OptionFuture::from(reviews_account.then(|| timeout(patience, self.may_create_pods(&details)))),
        );
        details.events = events.map_err(|error| note(Section::Events, "events", error)).unwrap_or_default();
        details.log = log.and_then(|log| log.map_err(|error| note(Section::Log, "log", error)).ok()?);
        details.may_create_pods = may_create_pods.and_then(|answer| answer.ok()?);
        JobDetails { gaps, hints: self.hints.clone(), ..details }
    }

    async fn sets(&self, job: &JobView) -> Result<Vec<BriefSet>, ApiError> {
        if job.kind != Kind::Cluster {
            return Ok(Vec::new());
        }
        let sets = Path::collection(STATEFUL_SET, Some(job.namespace())).with("labelSelector", &job.selector());
        Ok(self.client.list_all(&sets, |set: StatefulSet| BriefSet::from(set)).await?.1)
    }

    async fn events(&self, details: &JobDetails) -> Result<Vec<Event>, ApiError> {
        let (job, mut uids) = (&details.job, vec![details.job.meta().uid.clone()]);
        let pending = details.pods().filter(|pod| pod.is_worker() && pod.status.phase == "Pending");
        uids.extend(
            details.lead().into_iter().chain(pending.take(PENDING_PODS_ASKED)).map(|pod| pod.metadata.uid.clone()),
        );
        uids.extend(details.sets.iter().filter(|set| set.lacks_pods()).map(|set| set.uid.clone()));
        let of_gone_driver = job.driver_in_events().filter(|_| details.lead().is_none());
        let selectors = uids.iter().map(|uid| format!("involvedObject.uid={uid}")).chain(of_gone_driver);
        let list = async |selector: String| {
            let path = Path::collection(EVENT, Some(job.namespace())).with("fieldSelector", &selector);
            self.client.list_all(&path, |event: Event| event).await
        };
        let lists: Result<Vec<_>, _> = join_all(selectors.map(list)).await.into_iter().collect();
        Ok(lists?.into_iter().flat_map(|(_, events)| events).collect())
    }

    async fn log_tail(&self, details: &JobDetails) -> Result<Option<Vec<String>>, ApiError> {
        let Some(lead) = details.lead().filter(|lead| lead.has_log(lead.spark_container())) else { return Ok(None) };
        let mut tail = Tail::default();
        Log::new(&self.client, lead, lead.spark_container(), Some(LOG_LINES), &mut tail).read_once().await?;
        Ok(Some(Vec::from(tail.0)).filter(|lines| !lines.is_empty()))
    }

    /// Whether the driver's service account may create pods. Only a namespace's administrators may ask this, so other
    /// users get `None`.
    async fn may_create_pods(&self, details: &JobDetails) -> Option<bool> {
        let (namespace, account) = (details.job.namespace(), details.driver_account()?);
        let review = json!({"spec": {
            "user": format!("system:serviceaccount:{namespace}:{account}"),
            "groups": ["system:authenticated", "system:serviceaccounts", format!("system:serviceaccounts:{namespace}")],
            "resourceAttributes": {"namespace": namespace, "verb": "create", "resource": "pods"},
        }});
        let path = Path::collection(ACCESS_REVIEW, Some(namespace));
        Some(self.client.create::<LocalSubjectAccessReview>(&path, &review).await.ok()?.status?.allowed)
    }
}
