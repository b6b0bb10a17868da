//! The five kinds of job, by the words that people use for them.

use firesteel_api::{JobApi, apache, kubeflow};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    ApacheApplication,
    KubeflowApplication,
    Cluster,
    Schedule,
    Connect,
}

impl Kind {
    pub const ALL: [Self; 5] =
        [Self::ApacheApplication, Self::KubeflowApplication, Self::Cluster, Self::Schedule, Self::Connect];

    /// The kind of a schedule's runs.
    pub const OF_RUNS: Self = Self::KubeflowApplication;

    pub fn api(self) -> &'static JobApi {
        match self {
            Self::ApacheApplication => &apache::APPLICATION,
            Self::KubeflowApplication => &kubeflow::APPLICATION,
            Self::Cluster => &apache::CLUSTER,
            Self::Schedule => &kubeflow::SCHEDULE,
            Self::Connect => &kubeflow::CONNECT,
        }
    }

    pub fn of(api: &JobApi) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.api().resource == api.resource)
    }

    /// The label that names a run's schedule, if jobs of this kind can be runs.
    pub fn schedule_label(self) -> Option<&'static str> {
        (self == Self::KubeflowApplication).then_some(kubeflow::SCHEDULE.job_label)
    }

    /// The API's name as `--api` takes it.
    pub fn api_name(self) -> &'static str {
        if self.api().resource.group() == kubeflow::GROUP { "kubeflow" } else { "apache" }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::ApacheApplication | Self::KubeflowApplication => "application",
            Self::Cluster => "cluster",
            Self::Schedule => "schedule",
            Self::Connect => "connect",
        }
    }

    pub fn lead_noun(self) -> &'static str {
        match self {
            Self::Cluster => "master",
            Self::Connect => "server",
            _ => "driver",
        }
    }

    pub fn worker_noun(self) -> &'static str {
        if self == Self::Cluster { "worker" } else { "executor" }
    }

    pub fn is_application(self) -> bool {
        matches!(self, Self::ApacheApplication | Self::KubeflowApplication)
    }

    /// The resource's name for kubectl, with its group, so that it is unambiguous when both APIs are installed.
    pub fn full_name(self) -> String {
        format!("{}.{}", self.api().resource.plural, self.api().resource.group())
    }

    /// Whether `word` names this kind, as our own noun or as any of kubectl's names.
    pub fn answers_to(self, word: &str) -> bool {
        let (resource, word) = (self.api().resource, word.to_lowercase());
        let (name, group) = word.split_once('.').unwrap_or((&word, resource.group()));
        let short = match self {
            Self::ApacheApplication | Self::KubeflowApplication => "sparkapp",
            Self::Cluster => "sparkcluster",
            Self::Schedule => "scheduledsparkapp",
            Self::Connect => "sparkconn",
        };
        let singular = name.strip_suffix('s').unwrap_or(name);
        group == resource.group() && [self.noun(), short, &resource.kind.to_lowercase()].contains(&singular)
    }
}
