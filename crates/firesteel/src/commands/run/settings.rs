//! The settings of `run SCRIPT`, from its flags, from properties files and from the environment.

use anyhow::{Result, bail, ensure};
use firesteel_client::Target;
use firesteel_client::jobs::{JobClient, check_namespace};
use firesteel_objects::Findings;
use firesteel_objects::finding::quoted;
use firesteel_spark::command_line::{self, Action, Flags};
use firesteel_spark::driver::NAMESPACE_KEY;
use firesteel_spark::{Conf, redact};

use super::Arguments;
use crate::commands::spark_submit;
use crate::terminal::output::{program, tell};

pub struct Settings {
    pub flags: Flags,
    pub conf: Conf,
    pub version: Option<String>,
    pub target: Target,
    /// The API server that `spark.master` names.
    master: Option<String>,
}

impl Settings {
    pub fn read(arguments: &Arguments, target: &Target, findings: &mut Findings) -> Result<Self> {
        let mut flags = Flags::parse(arguments.spark.0.iter().cloned(), &[])?;
        flags.arguments.clone_from(&arguments.job_arguments);
        refuse_other_work(&flags)?;
        let mut environment = spark_submit::environment();
        // These choose where Spark's own launcher runs a job, and are often set for local work.
        environment.retain(|name, _| !["MASTER", "SPARK_REMOTE", "DEPLOY_MODE"].contains(&name.as_str()));
        let files = spark_submit::properties_files(&flags, &environment)?;
        let mut conf = command_line::settings(&flags, &files, &environment, findings);
        if let Some(image) = &arguments.image {
            conf.set("spark.kubernetes.container.image", image);
            ["driver", "executor"].iter().for_each(|role| {
                let key = format!("spark.kubernetes.{role}.container.image");
                // The flag outranks a file's image for one role too.
                if !flags.conf.contains(&key) {
                    conf.remove(&key);
                }
            });
        }
        if let Some(namespace) = &arguments.place.namespace {
            conf.set(NAMESPACE_KEY, namespace);
        }
        conf.get(NAMESPACE_KEY).map(check_namespace).transpose()?;
        if flags.verbose {
            redact::shown_settings(&conf).for_each(|(key, value)| tell(format_args!("{key}={value}")));
        }
        for key in ["spark.remote", "spark.driver.host"] {
            if conf.remove(key).is_some() {
                findings.warn(key, "is left out, since the job has a driver of its own in the cluster");
            }
        }
        let context = conf.remove("spark.kubernetes.context").filter(|context| !context.is_empty());
        let target = Target { context: target.context.clone().or(context), ..target.clone() };
        let version = arguments.spark_version.as_ref().or(environment.get("FIRESTEEL_SPARK_VERSION")).cloned();
        Ok(Self { master: command_line::api_server_url(&conf).ok(), flags, conf, version, target })
    }

    /// A command that was written for one cluster must not run on another.
    pub fn check_cluster(&self, jobs: &JobClient) -> Result<()> {
        let plain = |url: &str| url.trim_end_matches('/').trim_end_matches(":443").to_lowercase();
        let actual = jobs.client.address();
        match self.master.as_deref().filter(|master| plain(master) != plain(&actual)) {
            Some(master) => bail!(
                "spark.master (--master): it names {master}, but the kubeconfig's cluster is {actual}; \
                 leave it out, and choose the cluster with --context"
            ),
            None => Ok(()),
        }
    }
}

/// Refuses the flags that ask for something other than a driver in the cluster.
fn refuse_other_work(flags: &Flags) -> Result<()> {
    match flags.action {
        Action::Kill(_) => bail!("--kill: run starts a job; use `{} kill NAME`", program()),
        Action::Status(_) => bail!("--status: run starts a job; use `{} status NAME`", program()),
        _ => {}
    }
    let given = |key| flags.named.get(key).or(flags.conf.get(key));
    ensure!(given("spark.remote").is_none(), "--remote: the job gets a driver of its own; leave it out");
    if let Some(master) = given("spark.master").filter(|master| !master.starts_with("k8s://")) {
        bail!(
            "--master: {} is not Kubernetes; leave it out, and the job runs on the kubeconfig's cluster",
            quoted(master)
        );
    }
    ensure!(
        given("spark.submit.deployMode").is_none_or(|mode| mode == "cluster"),
        "--deploy-mode: the driver always runs in the cluster; leave it out"
    );
    Ok(())
}
