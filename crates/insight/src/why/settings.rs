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
    /// What sets the memory limit, which in most kinds is the overhead.
    Limit(Role),
    Pod(Role),
    Sidecars,
    Account,
    Backoff,
    MainFile,
    PythonFiles,
}

impl Setting {
    pub fn name(self, kind: Kind) -> String {
        match kind {
            Kind::ApacheApplication => self.of_apache(),
            Kind::Cluster => self.of_cluster(),
            Kind::Connect => self.of_connect(),
            Kind::KubeflowApplication => self.of_kubeflow(),
            Kind::Schedule => self.of_kubeflow().replacen("spec.", "spec.template.", 1),
        }
    }

    /// What sets it in `run SCRIPT`, whose user has no manifest.
    pub fn flag(self) -> Option<String> {
        match self {
            Self::Image => Some("--image".to_owned()),
            Self::PythonFiles => Some("--py-files".to_owned()),
            Self::Memory(role) => Some(format!("--{role}-memory")),
            _ => self.key().map(|key| format!("--conf {key}")),
        }
    }

    /// Spark's own setting, if one says all of it.
    fn key(self) -> Option<String> {
        let key = match self {
            Self::Image => "kubernetes.container.image".to_owned(),
            Self::PullSecrets => "kubernetes.container.image.pullSecrets".to_owned(),
            Self::Cores(role) => format!("kubernetes.{role}.request.cores"),
            Self::Memory(role) => format!("{role}.memory"),
            Self::Overhead(role) | Self::Limit(role) => format!("{role}.memoryOverhead"),
            Self::Account => "kubernetes.authenticate.driver.serviceAccountName".to_owned(),
            Self::Pod(_) | Self::MainFile | Self::PythonFiles | Self::Sidecars | Self::Backoff => return None,
        };
        Some(format!("spark.{key}"))
    }

    fn of_apache(self) -> String {
        match self {
            Self::Pod(role) => format!("spec.{role}Spec.podTemplateSpec"),
            Self::MainFile | Self::PythonFiles => "spec.pyFiles".to_owned(),
            Self::Sidecars => "spec.driverSpec.podTemplateSpec".to_owned(),
            Self::Backoff => "spec.applicationTolerations.restartConfig.restartBackoffMillis".to_owned(),
            _ => format!("{} in spec.sparkConf", self.key().unwrap_or_default()),
        }
    }

    fn of_kubeflow(self) -> String {
        match self {
            Self::Image => "spec.image".to_owned(),
            Self::PullSecrets => "spec.imagePullSecrets".to_owned(),
            Self::Cores(role) => format!("spec.{role}.coreRequest"),
            Self::Memory(role) => format!("spec.{role}.memory"),
            Self::Overhead(role) => format!("spec.{role}.memoryOverhead"),
            Self::Limit(role) => format!("spec.{role}.memoryLimit"),
            Self::Pod(role) => format!("spec.{role}"),
            Self::Sidecars => "spec.driver.sidecars".to_owned(),
            Self::Account => "spec.driver.serviceAccount".to_owned(),
            Self::Backoff => "spec.restartPolicy.onFailureRetryInterval".to_owned(),
            Self::MainFile => "spec.mainApplicationFile".to_owned(),
            Self::PythonFiles => "spec.deps.pyFiles".to_owned(),
        }
    }

    fn of_connect(self) -> String {
        let pod = |role| if role == Role::Driver { "spec.server" } else { "spec.executor" };
        match self {
            Self::Image => self.of_kubeflow(),
            Self::Cores(role) => format!("{}.cores", pod(role)),
            Self::Memory(role) => format!("{}.memory", pod(role)),
            Self::Overhead(_) | Self::Limit(_) => self.of_apache(),
            Self::Pod(role) => format!("{}.template", pod(role)),
            Self::PullSecrets => "spec.server.template.spec.imagePullSecrets".to_owned(),
            Self::Account => "spec.server.serviceAccount".to_owned(),
            Self::PythonFiles => "spark.submit.pyFiles in spec.sparkConf".to_owned(),
            Self::Sidecars | Self::Backoff | Self::MainFile => "spec.server.template".to_owned(),
        }
    }

    fn of_cluster(self) -> String {
        let role = match self {
            Self::Image => return self.of_apache(),
            Self::Cores(role) | Self::Memory(role) | Self::Overhead(role) | Self::Limit(role) | Self::Pod(role) => role,
            _ => Role::Driver,
        };
        format!("spec.{}Spec.statefulSetSpec.template", if role == Role::Driver { "master" } else { "worker" })
    }
}

#[cfg(test)]
mod tests {
    use super::Setting::*;
    use super::*;

    #[test]
    fn every_field_that_advice_names_is_in_that_kinds_crd() {
        let of_roles = [Role::Driver, Role::Executor]
            .map(|role| [Cores(role), Memory(role), Overhead(role), Limit(role), Pod(role)]);
        let settings =
            [&[Image, PullSecrets, Sidecars, Account, Backoff, MainFile, PythonFiles], of_roles.as_flattened()]
                .concat();
        for (kind, setting) in Kind::ALL.into_iter().flat_map(|kind| settings.iter().map(move |one| (kind, one))) {
            let (definition, name) = (kind.api().definition(), setting.name(kind));
            let mut schema = &definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
            for field in name.rsplit(' ').next().unwrap_or_default().split('.') {
                // The schema does not go into a pod template or a StatefulSet's spec.
                if schema["x-kubernetes-preserve-unknown-fields"] == true && schema["properties"].is_null() {
                    break;
                }
                schema = &schema["properties"][field];
                assert!(schema.is_object(), "{kind:?} has no {name}");
            }
        }
    }
}
