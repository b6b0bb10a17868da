//! The administrator's choices that shape every job's objects.

use std::collections::BTreeMap;
use std::sync::Arc;

use firesteel_spark::{Conf, driver, uri};
use jiff::SignedDuration;

use crate::kubeflow;
use crate::profile::Profile;
use crate::site_conf::SiteConf;

pub type ReadTemplate = Arc<dyn Fn(&str) -> Result<Vec<u8>, String> + Send + Sync>;

#[derive(Clone)]
pub struct LaunchSettings {
    pub operator_name: String,
    pub driver_finalizer: bool,
    /// Jobs with a queue label wait for Kueue.
    pub kueue: bool,
    /// Whether executors get a NetworkPolicy. With `None`, each API does as its upstream operator does.
    pub network_policy: Option<bool>,
    /// Reads a pod template file that a manifest names, or says why that is not allowed.
    pub read_template: ReadTemplate,
    /// The run deadline of the applications that set none.
    pub run_deadline: Option<SignedDuration>,
    pub site: SiteConf,
    /// The profile of one job's namespace. Set it with [`Self::under`], which also lays its conf over the site's.
    pub profile: Option<Profile>,
    pub kubeflow: kubeflow::Settings,
}

impl Default for LaunchSettings {
    fn default() -> Self {
        Self {
            operator_name: "spark-kubernetes-operator".to_owned(),
            driver_finalizer: true,
            kueue: false,
            network_policy: None,
            read_template: Arc::new(|_| Err("no folder of templates is set".to_owned())),
            run_deadline: None,
            site: SiteConf::default(),
            profile: None,
            kubeflow: kubeflow::Settings::default(),
        }
    }
}

/// Resolves the Spark settings that name a file. Only pod templates are read, and only as `settings` allows.
/// Credentials are assumed to be inside the driver's container.
pub(crate) fn settle_files(conf: &mut Conf, settings: &LaunchSettings) -> BTreeMap<String, Result<Vec<u8>, String>> {
    let mut files = BTreeMap::new();
    for key in driver::FILE_KEYS {
        let Some(location) = conf.get(key).map(str::to_owned) else { continue };
        let path = uri::submitter_path(&location);
        if key.ends_with("TemplateFile") {
            files.insert(key.to_owned(), (settings.read_template)(&location));
        } else if let Some(setting) = key.strip_prefix("spark.kubernetes.authenticate.driver.") {
            conf.remove(key);
            conf.set_if_missing(
                format!("spark.kubernetes.authenticate.driver.mounted.{setting}"),
                path.unwrap_or(location),
            );
        } else if let Some(path) = path.filter(|path| key.ends_with("keytab") && path.starts_with('/')) {
            conf.set(key, format!("local://{path}"));
        } else {
            let way_out = "put it in a ConfigMap or Secret, and use krb5.configMapName or a local:// keytab";
            files.insert(key.to_owned(), Err(format!("the operator opens no file for a job; {way_out}")));
        }
    }
    files
}
