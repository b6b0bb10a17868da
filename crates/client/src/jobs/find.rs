//! Finds the job that a name means.

use anyhow::{Context, Result, bail, ensure};
use firesteel_insight::{Hints, JobView, Kind};
use firesteel_objects::finding::quoted;
use firesteel_objects::names;
use futures::future::join_all;

use super::{FoundJob, JobClient};
use crate::error::Class;
use crate::path::Path;

/// The error of a name that no job in the cluster has.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct NoSuchJob(String);

/// Splits NAME or KIND/NAME into those of `kinds` that it may mean, and the name.
pub(crate) fn split_name<'a>(
    given: &'a str,
    kinds: &[Kind],
    namespace: &str,
    hints: &Hints,
) -> Result<(Vec<Kind>, &'a str)> {
    let (kinds, name) = match given.split_once('/') {
        Some((word, name)) => (Vec::from_iter(kinds.iter().copied().filter(|kind| kind.answers_to(word))), name),
        None => (kinds.to_vec(), given),
    };
    ensure!(!kinds.is_empty(), "{} names no kind; use application, cluster, schedule or connect", quoted(given));
    ensure!(
        names::is_subdomain(name),
        "{} cannot be a job's name; `{}` shows those that exist",
        quoted(name),
        hints.line(&format!("list -n {namespace}"))
    );
    Ok((kinds, name))
}

impl JobClient {
    /// `given` is NAME or KIND/NAME. If several jobs have the name, those of the wanted kinds are preferred.
    pub async fn find(&self, given: &str, is_wanted: fn(Kind) -> bool) -> Result<FoundJob> {
        let (kinds, name) = split_name(given, &self.kinds, &self.namespace, &self.hints)?;
        let read = async |kind: Kind| {
            (kind, self.client.find(&Path::object(kind.api().resource, &self.namespace, name)).await)
        };
        let (mut found, mut denial) = (Vec::new(), None);
        for (kind, answer) in join_all(kinds.into_iter().map(read)).await {
            match answer {
                Ok(object) => found.extend(object.map(|object| FoundJob::new(kind, object))),
                // Many users have rights to one API only.
                Err(error) if error.class == Class::Persistent => denial = denial.or(Some(error)),
                Err(error) => return Err(error).context(format!("cannot read from {}", self.client.address())),
            }
        }
        if found.iter().any(|one| is_wanted(one.view.kind)) {
            found.retain(|one| is_wanted(one.view.kind));
        }
        let choices = Vec::from_iter(
            found
                .iter()
                .map(|one| one.view.kind)
                .map(|kind| format!("\n  {}/{name} --api {}    ({})", kind.noun(), kind.api_name(), kind.full_name())),
        );
        ensure!(choices.len() < 2, "{name} names more than one job. Say which:{}", choices.concat());
        let Some(found) = found.pop() else {
            let denial = denial.map(|error| format!(" Not every kind could be read: {error}")).unwrap_or_default();
            let (namespace, list) = (&self.namespace, self.hints.line("list -A"));
            bail!(NoSuchJob(format!(
                "the namespace {namespace} has no job named {name}; `{list}` shows all that exist.{denial}"
            )));
        };
        let job = &found.view;
        ensure!(is_wanted(job.kind), "this command does not apply to the {}; {}", job.title(), self.next_step(job));
        Ok(found)
    }

    fn next_step(&self, job: &JobView) -> String {
        match job.kind {
            Kind::Schedule => {
                let runs = self.hints.line(&format!("list -n {} -l {}", job.namespace(), job.selector()));
                format!("name one of its runs, which `{runs}` shows")
            }
            _ => format!("`{}` shows what it is doing", self.hint("status", job)),
        }
    }
}
