//! The user's cluster and namespace, and the job that a name means there.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap_complete::ArgValueCandidates;
use firesteel_insight::{Kind, Subject};
use firesteel_operator::cluster::{Class, Cluster, Path};
use firesteel_spark::finding::quoted;
use firesteel_spark::{Shallow, limits, names};
use futures::future::join_all;
use serde_json::Value;

use crate::api_choice::Api;
use crate::connect::Target;
use crate::{completion, output};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
/// Bounds how long a dead connection goes unnoticed.
pub const WATCH_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(clap::Args)]
pub struct Place {
    /// The namespace [default: that of the context]
    #[arg(short, long, value_name = "NAME", add = ArgValueCandidates::new(completion::namespaces))]
    pub namespace: Option<String>,
    /// Only this API [default: both]
    #[arg(long)]
    pub api: Option<Api>,
}

#[derive(clap::Args)]
pub struct Named {
    /// The job, as NAME or KIND/NAME; the kinds are application, cluster, schedule and connect
    #[arg(value_name = "NAME", add = ArgValueCandidates::new(completion::jobs))]
    pub name: String,
    #[command(flatten)]
    pub place: Place,
}

#[derive(Clone)]
pub struct Session {
    pub cluster: Cluster,
    pub namespace: String,
    pub kinds: Vec<Kind>,
    /// The flags that chose the cluster, to repeat in hints.
    target_flags: String,
}

#[derive(Clone)]
pub struct Found {
    pub subject: Subject,
    pub object: Value,
}

impl Found {
    pub fn new(kind: Kind, Shallow(object): Shallow) -> Self {
        Self { subject: Subject::of_value(kind, &object), object }
    }

    /// For a command that makes a new job of its spec. What was read of a spec that is too deep is not all of it.
    pub fn ensure_within_limits(&self) -> Result<()> {
        let checked = limits::check_json(&self.object["spec"].to_string(), "spec");
        checked.with_context(|| format!("the {} cannot run as it is", title(&self.subject)))
    }
}

pub fn path_of(subject: &Subject) -> Path {
    Path::object(subject.kind.api().resource(), &subject.application.namespace, &subject.application.name)
}

/// As in `application pi`.
pub fn title(subject: &Subject) -> String {
    format!("{} {}", subject.kind.noun(), subject.application.name)
}

impl Named {
    pub async fn find(&self, target: &Target, is_wanted: fn(Kind) -> bool) -> Result<(Session, Found)> {
        let session = Session::open(&self.place, target).await?;
        let found = session.find(&self.name, is_wanted).await?;
        Ok((session, found))
    }
}

impl Session {
    pub async fn open(place: &Place, target: &Target) -> Result<Self> {
        let cluster = Cluster::connect(target.config().await?, REQUEST_TIMEOUT).await?;
        let namespace = place.namespace.clone().unwrap_or_else(|| cluster.default_namespace().to_owned());
        ensure!(names::is_subdomain(&namespace), "--namespace: {} cannot be a namespace's name", quoted(&namespace));
        let apis = Api::kinds(place.api);
        let is_chosen = |kind: &Kind| apis.iter().any(|api| api.resource() == kind.api().resource());
        let kubeconfig = target.kubeconfig.as_ref().map(|file| file.to_string_lossy().into_owned());
        let flags = [("--kubeconfig", &kubeconfig), ("--context", &target.context)].into_iter();
        let target_flags =
            flags.filter_map(|(flag, value)| Some(format!(" {flag} {}", shlex::try_quote(value.as_ref()?).ok()?)));
        let kinds = Kind::ALL.into_iter().filter(is_chosen).collect();
        Ok(Self { cluster, namespace, kinds, target_flags: target_flags.collect() })
    }

    /// A command line that means this job and no other.
    pub fn hint(&self, command: &str, subject: &Subject) -> String {
        let (job, api) = (&subject.application, subject.kind.api_name());
        let kind = if subject.kind.is_application() { String::new() } else { format!("{}/", subject.kind.noun()) };
        format!(
            "{} {command} {kind}{} -n {} --api {api}{}",
            output::program(),
            job.name,
            job.namespace,
            self.target_flags
        )
    }

    /// Of several jobs with the name, those of the wanted kinds come first.
    async fn find(&self, given: &str, is_wanted: fn(Kind) -> bool) -> Result<Found> {
        let (kinds, name) = match given.split_once('/') {
            Some((word, name)) => {
                (Vec::from_iter(self.kinds.iter().copied().filter(|kind| kind.answers_to(word))), name)
            }
            None => (self.kinds.clone(), given),
        };
        ensure!(!kinds.is_empty(), "{} names no kind; use application, cluster, schedule or connect", quoted(given));
        ensure!(names::is_subdomain(name), "{} cannot be a job's name; `list` shows those that exist", quoted(name));
        let read = async |kind: Kind| {
            (kind, self.cluster.find(&Path::object(kind.api().resource(), &self.namespace, name)).await)
        };
        let (mut found, mut denial) = (Vec::new(), None);
        for (kind, answer) in join_all(kinds.into_iter().map(read)).await {
            match answer {
                Ok(object) => found.extend(object.map(|object| Found::new(kind, object))),
                // Many users have rights to one API only.
                Err(error) if error.class == Class::Lasting => denial = denial.or(Some(error)),
                Err(error) => return Err(error).context(format!("cannot read from {}", self.cluster.address())),
            }
        }
        if found.iter().any(|one| is_wanted(one.subject.kind)) {
            found.retain(|one| is_wanted(one.subject.kind));
        }
        let choices = Vec::from_iter(
            found
                .iter()
                .map(|one| one.subject.kind)
                .map(|kind| format!("\n  {}/{name} --api {}    ({})", kind.noun(), kind.api_name(), kind.full_name())),
        );
        ensure!(choices.len() < 2, "{name} names more than one job. Say which:{}", choices.concat());
        let Some(found) = found.pop() else {
            let denial = denial.map(|error| format!(" Not every kind could be read: {error}")).unwrap_or_default();
            bail!("the namespace {} has no job named {name}; `list -A` shows all that exist.{denial}", self.namespace);
        };
        ensure!(is_wanted(found.subject.kind), "this command does not apply to the {}", title(&found.subject));
        Ok(found)
    }
}
