//! Builds the driver pod and its companions, one of Spark's feature steps after another.

mod basics;
mod command;
mod conf_map;
pub mod connect;
mod credentials;
mod dependencies;
mod draft;
pub mod executor_pod;
pub mod executors;
mod hadoop;
mod kerberos;
mod local_dirs;
pub mod origin;
mod ports;
mod resources;
mod secret_refusals;
mod secret_settings;
mod secrets;
mod service;
mod submission;
mod templates;
mod volcano;
mod volumes;

use std::collections::BTreeSet;

use firesteel_objects::Findings;
use firesteel_objects::finding::quoted;

use crate::version::Rules;
pub use basics::POD_NAME_KEY;
pub use conf_map::{MOUNT_PATH as CONF_FOLDER, PROPERTIES_FILE, is_shipped_conf_file};
use draft::Draft;
pub use draft::{Driver, NAMESPACE_KEY, Upload};
pub use hadoop::CONFIG_MAP_KEY as HADOOP_CONFIG_MAP_KEY;
use secret_settings::SecretSettings;
pub use secret_settings::{NAME as SECRETS_CONTAINER, follow_spark};
pub use submission::{
    FILE_KEYS, Host, Identity, Language, LocalFiles, NetworkPolicy, PYTHON_RUNNER, R_RUNNER, Submission,
};
pub use templates::{DRIVER_TEMPLATE_KEY, EXECUTOR_TEMPLATE_KEY, check_template, parse_template};
pub use volumes::{ON_DEMAND, check_declarations};

pub const DEFAULT_CONTAINER: &str = "spark-kubernetes-driver";

const STEP_PACKAGE: &str = "org.apache.spark.deploy.k8s.features.";

type Step = fn(&mut Draft);

/// Spark's steps, in its order and under its class names, which users may name to exclude them.
const STEPS: [(&str, Step); 13] = [
    ("BasicDriverFeatureStep", basics::configure),
    ("DriverKubernetesCredentialsFeatureStep", credentials::configure),
    ("DriverServiceFeatureStep", service::configure),
    ("NetworkPolicyFeatureStep", service::fence_executors),
    ("MountSecretsFeatureStep", secrets::mount),
    ("EnvSecretsFeatureStep", secrets::export),
    ("MountVolumesFeatureStep", volumes::configure),
    ("DriverCommandFeatureStep", command::configure),
    ("HadoopConfDriverFeatureStep", hadoop::configure),
    ("KerberosConfDriverFeatureStep", kerberos::configure),
    ("PodTemplateConfigMapStep", templates::ship_executor_template),
    ("LocalDirsFeatureStep", local_dirs::configure),
    (volcano::STEP, volcano::configure),
];

/// Returns the driver unless `findings` ends up holding an error.
pub fn build(submission: &Submission, findings: &mut Findings) -> Option<Driver> {
    let driver = assemble(submission, findings);
    (!findings.has_errors()).then_some(driver)
}

/// Builds a driver whatever the errors, so that its other faults can be found too. It may not be fit to create.
pub fn assemble(submission: &Submission, findings: &mut Findings) -> Driver {
    let mut draft = Draft::new(submission, findings);
    templates::start_from_driver_template(&mut draft);
    let secret_settings = SecretSettings::take(&mut draft);
    let skipped = skipped_steps(&mut draft);
    for (name, step) in STEPS {
        if !skipped.iter().any(|skipped| skipped == name) {
            step(&mut draft);
        }
    }
    dependencies::give_ivy_a_home(&mut draft);
    conf_map::configure(&mut draft);
    secret_settings.add_init_container(&mut draft);
    draft.finish()
}

fn skipped_steps(draft: &mut Draft) -> Vec<String> {
    const ADDED: &str = "spark.kubernetes.driver.pod.featureSteps";
    const EXCLUDED: &str = "spark.kubernetes.driver.pod.excludedFeatureSteps";
    let mut excluded: BTreeSet<_> = draft.read.list(EXCLUDED).into_iter().collect();
    if draft.rules() < Rules::V4_1 && !excluded.is_empty() {
        draft.warn(EXCLUDED, "has no effect before Spark 4.1");
        excluded.clear();
    }
    let volcano = format!("{STEP_PACKAGE}{}", volcano::STEP);
    let added = draft.read.list(ADDED);
    for class in added.iter().filter(|class| **class != volcano && !excluded.contains(*class)) {
        let way_out = "make the same change with a driver pod template";
        draft.error(ADDED, format!("the custom step {} needs a JVM; {way_out}", quoted(class)));
    }
    if !added.contains(&volcano) {
        excluded.insert(volcano);
    }
    excluded.iter().filter_map(|class| class.strip_prefix(STEP_PACKAGE)).map(str::to_owned).collect()
}
