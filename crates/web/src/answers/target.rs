//! The one job that an address names.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{FromRequestParts, Path};
use axum::http::StatusCode;
use axum::http::request::Parts;
use firesteel_client::history::{History, NoSuchAttempt, Subject, Wanted};
use firesteel_client::jobs::{FoundJob, JobClient};
use firesteel_client::{Action, Path as ApiPath};
use firesteel_insight::Kind;
use firesteel_objects::finding::quoted;
use firesteel_objects::names;

use crate::access::Visitor;
use crate::problem::{Answer, Problem};
use crate::site::{CLUSTER_PATIENCE, Site};

/// A job that is in the cluster is shown without the archive's part sooner than late.
const PATIENCE_BESIDE_CLUSTER: Duration = Duration::from_secs(2);
const PATIENCE_WITH_ARCHIVE_ALONE: Duration = Duration::from_secs(20);

/// A job that the visitor may see. A handler cannot get one without that check.
pub struct Target {
    pub site: Arc<Site>,
    pub visitor: Visitor,
    pub kind: Kind,
    pub namespace: String,
    pub name: String,
}

impl FromRequestParts<Arc<Site>> for Target {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, site: &Arc<Site>) -> Answer<Self> {
        let no_address = |why: String| Problem::not_found(format!("This is not the address of a job: {why}."));
        let path = Path::<(String, String, String, String)>::from_request_parts(parts, site).await;
        let Path((api, noun, namespace, name)) = path.map_err(|_| no_address("it is not text".to_owned()))?;
        let kind = Kind::ALL.into_iter().find(|kind| kind.api_name() == api && kind.noun() == noun);
        let kind = kind.ok_or_else(|| no_address(format!("the API {} has no kind {}", quoted(&api), quoted(&noun))))?;
        if let Some(odd) = [&namespace, &name].into_iter().find(|text| !names::is_subdomain(text)) {
            return Err(no_address(format!("{} cannot be a name", quoted(odd))));
        }
        let visitor = parts.extensions.get().cloned().ok_or(Problem::unauthorized("Sign in."))?;
        let target = Self { site: site.clone(), visitor, kind, namespace, name };
        // The right comes first, so that a refusal is the same whether or not the job or its namespace exists.
        target.check_right().await?;
        if !site.scope.has(&target.namespace) || !site.scope.jobs.kinds.contains(&kind) {
            let way_out = if site.gate.is_shared() { "" } else { " Start it with -A and no --api to see all jobs." };
            return Err(Problem::not_found(format!("This page does not show such jobs of that namespace.{way_out}")));
        }
        Ok(target)
    }
}

impl Target {
    pub async fn check_right(&self) -> Answer<()> {
        let (resource, Self { visitor, namespace, .. }) = (self.kind.api().resource, self);
        let by_name = Action { name: self.name.clone(), ..Action::new("get", resource, namespace) };
        match visitor.may_list(resource, namespace).await? || visitor.may(by_name).await? {
            true => Ok(()),
            false => Err(Problem::forbidden(self.lacks("list", &self.kind.full_name()))),
        }
    }

    /// Where to look for the job and its runs, as far back as the visitor may.
    pub async fn history(&self) -> Answer<History> {
        let Self { site, visitor, namespace, kind, .. } = self;
        let archive = site.archive_for(visitor, vec![(namespace.clone(), *kind)]).await?;
        let kinds = Vec::from_iter([*kind].into_iter().chain((*kind == Kind::Schedule).then_some(Kind::OF_RUNS)));
        Ok(History::of(JobClient { namespace: namespace.clone(), kinds, ..site.scope.jobs.clone() }, archive))
    }

    /// Says which right to ask for.
    pub fn lacks(&self, verb: &str, resource: &str) -> String {
        format!("You may not see this. It takes the right to {verb} {resource} in the namespace {}.", self.namespace)
    }

    /// Finds the job in the cluster or else in the archive, and also says whether any job in the cluster has its name.
    pub async fn find(
        &self,
        history: &mut History,
        attempt: Option<i64>,
        uid: Option<String>,
    ) -> Answer<(Subject, bool)> {
        let Self { site, kind, namespace, name, .. } = self;
        if attempt.is_some_and(|number| number < 1 || !kind.is_application()) {
            return Err(Problem::bad_parameter("attempt", "only applications have attempts, and those count from 1"));
        }
        let (client, path) = (&site.scope.jobs.client, ApiPath::object(kind.api().resource, namespace, name));
        let object = client.with_deadline(CLUSTER_PATIENCE).find(&path).await;
        let object = object.map_err(|error| Problem::unavailable(format!("This job cannot be read: {error}.")))?;
        let is_name_taken = object.is_some();
        let live = object.map(|object| FoundJob::new(*kind, object));
        let live = live.filter(|job| uid.as_ref().is_none_or(|uid| job.view.meta().uid.starts_with(uid)));
        let is_archive_needed =
            live.as_ref().is_none_or(|job| attempt.is_some_and(|it| Some(it) != job.view.attempt()));
        history.patience = if is_archive_needed { PATIENCE_WITH_ARCHIVE_ALONE } else { PATIENCE_BESIDE_CLUSTER };

        let (title, has_archive) = (format!("{} named {name}", kind.noun()), site.scope.archive.is_some());
        let nor_archive =
            if has_archive && kind.is_application() { ", and the archive has no record of it" } else { "" };
        let found = history.subject(*kind, live, &Wanted { name: name.clone(), attempt, uid, since: None }).await;
        let unread = |gap: &String| site.discreet("Part of the archive could not be read", gap);
        match (found, history.gaps.first()) {
            (Ok(Some(subject)), _) => Ok((subject, is_name_taken)),
            (Ok(None), gap) => {
                let (status, absence) = match is_name_taken {
                    true => (
                        StatusCode::GONE,
                        format!("The {title} with this UID is gone{nor_archive}. Another has its name now."),
                    ),
                    false => (StatusCode::NOT_FOUND, format!("The namespace {namespace} has no {title}{nor_archive}.")),
                };
                let message = Vec::from_iter([absence].into_iter().chain(gap.map(unread))).join(" ");
                Err(Problem { is_gone: true, ..Problem::new(status, message) })
            }
            (Err(error), _) if !error.is::<NoSuchAttempt>() => {
                Err(Problem::unavailable(site.discreet("The archive cannot be read", error)))
            }
            (Err(_), gap) => {
                let only = if has_archive { "" } else { " Only an archive keeps every attempt." };
                let unknown = format!("Attempt {} of the {title} is not known.{only}", attempt.unwrap_or_default());
                Err(Problem::not_found(Vec::from_iter([unknown].into_iter().chain(gap.map(unread))).join(" ")))
            }
        }
    }
}
