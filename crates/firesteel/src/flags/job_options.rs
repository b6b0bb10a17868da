//! The flags that shape a job's objects, which `render` and `validate` share with the operator.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::ArgAction;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use firesteel_api::kubeflow::{self, Precision};
use firesteel_api::{LaunchSettings, annotations};
use firesteel_objects::names;
use firesteel_operator::templates;
use jiff::SignedDuration;
use jiff::tz::TimeZone;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::flags::profile_options::ProfileOptions;
use crate::flags::site_options::SiteOptions;

const PRECISIONS: [(&str, Precision); 5] = [
    ("nanos", Precision::Nanos),
    ("micros", Precision::Micros),
    ("millis", Precision::Millis),
    ("seconds", Precision::Seconds),
    ("minutes", Precision::Minutes),
];

#[derive(clap::Args)]
#[command(next_help_heading = "Jobs")]
pub struct JobOptions {
    /// The value to give the label spark.operator/name
    #[arg(long, value_name = "NAME", default_value = "spark-kubernetes-operator")]
    operator_name: String,
    /// Do not put a finalizer on driver pods. A driver's result is then lost if the pod is deleted before the operator
    /// has stored it
    #[arg(long)]
    no_driver_finalizer: bool,
    /// Hold jobs that have the label kueue.x-k8s.io/queue-name until Kueue admits them
    #[arg(long)]
    kueue: bool,
    /// Whether executors get a NetworkPolicy that admits only their own application
    /// [default: true in the Apache API, false in the Kubeflow API]
    #[arg(long, value_name = "BOOL")]
    executor_network_policy: Option<bool>,
    /// The only folder from which jobs may read template files, of up to 1 MiB each. Every tenant can read all of it
    /// [default: none]
    #[arg(long, value_name = "FOLDER")]
    template_dir: Option<PathBuf>,
    /// Fail an attempt that runs longer than this, unless the application sets its own deadline [default: none]
    #[arg(long, value_name = "DURATION", value_parser = deadline)]
    default_run_deadline: Option<SignedDuration>,
    #[command(flatten)]
    pub site: SiteOptions,
    #[command(flatten)]
    pub profiles: ProfileOptions,
    #[command(flatten)]
    kubeflow: KubeflowOptions,
}

/// The flags for jobs of the Kubeflow API. A flag that Kubeflow's operator also has goes by the same name here.
#[derive(clap::Args)]
#[command(next_help_heading = "Jobs of the Kubeflow API")]
struct KubeflowOptions {
    /// Fail an attempt whose driver takes longer than this to start, unless the application sets its own deadline
    /// [default: none]
    #[arg(long, value_name = "DURATION", value_parser = deadline)]
    default_start_deadline: Option<SignedDuration>,
    /// Delete an application this long after it ends, unless it sets its own time to live; 0 keeps it
    #[arg(long, value_name = "SECONDS", default_value = "0")]
    default_time_to_live_seconds: u32,
    /// The service account for drivers and Connect servers that name none. It must exist in each job's namespace
    /// [default: the namespace's default account]
    #[arg(long, value_name = "NAME", value_parser = account)]
    default_service_account: Option<String>,
    /// Reject a job whose sparkConf sets an image, a service account, a token, a master or another namespace
    #[arg(long)]
    strict_spark_conf: bool,
    /// Create no Workloads for these applications, because Kueue's own SparkApplication integration queues them
    #[arg(long)]
    kueue_integration: bool,
    /// Whether to create a Service for each driver's Spark UI
    #[arg(long, value_name = "BOOL", default_value = "true", default_missing_value = "true", num_args = 0..=1, require_equals = true, action = ArgAction::Set)]
    enable_ui_service: bool,
    /// Create an Ingress for each Spark UI at this URL, which may contain {{$appName}}, {{$appNamespace}} and
    /// {{$appId}}
    #[arg(long, value_name = "URL")]
    ingress_url_format: Option<String>,
    /// Create HTTPRoutes for this Gateway in place of Ingresses, given as NAMESPACE/NAME or NAMESPACE/NAME/LISTENER.
    /// They strip the URL's path, as Spark's UI needs
    #[arg(long, value_name = "GATEWAY", value_parser = gateway)]
    ingress_gateway: Option<Value>,
    /// The ingress class of every Ingress that the operator creates
    #[arg(long, value_name = "NAME")]
    ingress_class_name: Option<String>,
    /// The TLS entries for Ingresses that have none of their own, as a JSON list
    #[arg(long, value_name = "JSON", default_value = "[]", value_parser = json::<TlsEntries>)]
    ingress_tls: TlsEntries,
    /// The annotations for Ingresses that have none of their own, as a JSON object
    #[arg(long, value_name = "JSON", default_value = "{}", value_parser = json::<BTreeMap<String, String>>)]
    ingress_annotations: BTreeMap<String, String>,
    /// Whether to set up gang scheduling for jobs that use a batch scheduler
    #[arg(long, value_name = "BOOL", default_value = "true", default_missing_value = "true", num_args = 0..=1, require_equals = true, action = ArgAction::Set)]
    enable_batch_scheduler: bool,
    /// The batch scheduler for applications that do not name one
    #[arg(long, value_name = "NAME")]
    default_batch_scheduler: Option<String>,
    /// The names of the schedulers that have the coscheduling plugin, separated by commas
    #[arg(long, value_name = "NAMES", value_delimiter = ',', default_values_t = kubeflow::Settings::default().kube_scheduler_names)]
    kube_scheduler_names: Vec<String>,
    /// Whether to create a PodDisruptionBudget for a driver that asks for one
    #[arg(long, value_name = "BOOL", default_value = "true", default_missing_value = "true", num_args = 0..=1, require_equals = true, action = ArgAction::Set)]
    enable_driver_pdb: bool,
    /// The most executors to list in an application's status, up to 1000
    #[arg(long, value_name = "COUNT", default_value = "1000")]
    max_tracked_executor_per_app: usize,
    /// The precision of the timestamp in the names of a schedule's runs. Scheduled times that give the same name get
    /// only one run
    #[arg(long, value_name = "UNIT", default_value = "nanos", value_parser = precision())]
    scheduled_spark_application_timestamp_precision: Precision,
}

/// This alias hides the `Vec` from clap, which would take it for a flag that may be repeated.
type TlsEntries = Vec<Map<String, Value>>;

fn deadline(text: &str) -> Result<SignedDuration, &'static str> {
    annotations::duration(text).ok_or("give a duration, such as 10m or 2h, or 0 for none")
}

fn account(name: &str) -> Result<String, &'static str> {
    let is_valid = name.is_empty() || names::is_subdomain(name);
    is_valid.then(|| name.to_owned()).ok_or("give a name of lower-case letters, digits, dashes and dots")
}

/// Reads a Gateway's name as an HTTPRoute's parent reference, which is null for no text.
fn gateway(text: &str) -> Result<Value, &'static str> {
    let parts = Vec::from_iter(text.split('/'));
    let are_names = parts.iter().all(|part| names::is_subdomain(part));
    match parts[..] {
        [""] => Ok(Value::Null),
        [namespace, name] if are_names => Ok(json!({"namespace": namespace, "name": name})),
        [namespace, name, part] if are_names => Ok(json!({"namespace": namespace, "name": name, "sectionName": part})),
        _ => Err("give NAMESPACE/NAME or NAMESPACE/NAME/LISTENER, in lower case"),
    }
}

fn json<T: DeserializeOwned + Default>(text: &str) -> serde_json::Result<T> {
    if text.trim().is_empty() { Ok(T::default()) } else { serde_json::from_str(text) }
}

fn precision() -> impl TypedValueParser<Value = Precision> {
    let named = |name: String| {
        PRECISIONS.iter().find(|(known, _)| *known == name).map(|(_, precision)| *precision).unwrap_or_default()
    };
    PossibleValuesParser::new(PRECISIONS.map(|(name, _)| name)).map(named)
}

impl JobOptions {
    /// Returns the settings, and any warnings about the conf folders.
    pub fn settings(&self) -> Result<(LaunchSettings, Vec<String>)> {
        ensure!(names::is_label_value(&self.operator_name), "--operator-name must be a valid label value");
        if let Some(folder) = &self.template_dir {
            ensure!(folder.is_dir(), "--template-dir: {} is not a folder", folder.display());
        }
        let kubeflow = self.kubeflow.settings();
        ensure!(
            kubeflow.ingress_gateway.is_none() || (kubeflow.ingress_class.is_none() && kubeflow.ingress_tls.is_empty()),
            "--ingress-gateway: the Gateway has the class and the certificates; leave out --ingress-class-name and \
             --ingress-tls"
        );
        let (site, warnings) = self.site.read()?;
        let settings = LaunchSettings {
            operator_name: self.operator_name.clone(),
            driver_finalizer: !self.no_driver_finalizer,
            kueue: self.kueue,
            network_policy: self.executor_network_policy,
            read_template: templates::reader(self.template_dir.clone()),
            run_deadline: self.default_run_deadline.filter(|deadline| !deadline.is_zero()),
            site,
            profile: None,
            kubeflow,
        };
        Ok((settings, warnings))
    }
}

impl KubeflowOptions {
    fn settings(&self) -> kubeflow::Settings {
        let given = |text: &Option<String>| text.clone().filter(|text| !text.is_empty());
        let time_to_live = SignedDuration::from_secs(self.default_time_to_live_seconds.into());
        let most = kubeflow::Settings::default().tracked_executors;
        kubeflow::Settings {
            default_account: given(&self.default_service_account),
            ui_service: self.enable_ui_service,
            ingress_url_format: given(&self.ingress_url_format),
            ingress_gateway: self.ingress_gateway.clone().filter(|gateway| !gateway.is_null()),
            ingress_class: given(&self.ingress_class_name),
            ingress_tls: self.ingress_tls.iter().cloned().map(Value::Object).collect(),
            ingress_annotations: self.ingress_annotations.clone(),
            gang_scheduling: self.enable_batch_scheduler,
            default_batch_scheduler: given(&self.default_batch_scheduler),
            kube_scheduler_names: self.kube_scheduler_names.clone(),
            driver_budgets: self.enable_driver_pdb,
            tracked_executors: self.max_tracked_executor_per_app.min(most),
            time_to_live: Some(time_to_live).filter(|time| !time.is_zero()),
            start_deadline: self.default_start_deadline.filter(|deadline| !deadline.is_zero()),
            strict_conf: self.strict_spark_conf,
            is_queued_by_kueue: self.kueue_integration,
            run_name_precision: self.scheduled_spark_application_timestamp_precision,
            zone: TimeZone::system(),
            ..kubeflow::Settings::default()
        }
    }
}
