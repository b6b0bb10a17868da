//! Where each kind's manifest has the setting to change.

use super::clues::Role;
use crate::Kind;

#[derive(Clone, Copy)]
pub enum Setting {
    Image,
    PullSecrets,
    Cores(Role),
    Memory(Role),
    Overhead(Role),
    Pod(Role),
    Sidecars,
    Account,
    Backoff,
}

impl Setting {
    pub fn name(self, kind: Kind) -> String {
        match kind {
            Kind::ApacheApplication => self.of_apache(),
            Kind::Cluster => self.of_cluster(),
            Kind::Connect => self.of_kubeflow().replace("spec.driver", "spec.server"),
            Kind::KubeflowApplication | Kind::Schedule => self.of_kubeflow(),
        }
    }

    fn of_apache(self) -> String {
        let key = match self {
            Self::Image => "kubernetes.container.image".to_owned(),
            Self::PullSecrets => "kubernetes.container.image.pullSecrets".to_owned(),
            Self::Cores(role) => format!("kubernetes.{role}.request.cores"),
            Self::Memory(role) => format!("{role}.memory"),
            Self::Overhead(role) => format!("{role}.memoryOverhead"),
            Self::Account => "kubernetes.authenticate.driver.serviceAccountName".to_owned(),
            Self::Pod(role) => return format!("spec.{role}Spec.podTemplateSpec"),
            Self::Sidecars => return "spec.driverSpec.podTemplateSpec".to_owned(),
            Self::Backoff => return "spec.applicationTolerations.restartConfig.restartBackoffMillis".to_owned(),
        };
        format!("spark.{key} in spec.sparkConf")
    }

    fn of_kubeflow(self) -> String {
        match self {
            Self::Image => "spec.image".to_owned(),
            Self::PullSecrets => "spec.imagePullSecrets".to_owned(),
            Self::Cores(role) => format!("spec.{role}.coreRequest"),
            Self::Memory(role) => format!("spec.{role}.memory"),
            Self::Overhead(role) => format!("spec.{role}.memoryOverhead"),
            Self::Pod(role) => format!("spec.{role}"),
            Self::Sidecars => "spec.driver.sidecars".to_owned(),
            Self::Account => "spec.driver.serviceAccount".to_owned(),
            Self::Backoff => "spec.restartPolicy.onFailureRetryInterval".to_owned(),
        }
    }

    fn of_cluster(self) -> String {
        let role = match self {
            Self::Image => return self.of_apache(),
            Self::Cores(role) | Self::Memory(role) | Self::Overhead(role) | Self::Pod(role) => role,
            _ => Role::Driver,
        };
        format!("spec.{}Spec.statefulSetSpec.template", if role == Role::Driver { "master" } else { "worker" })
    }
}
