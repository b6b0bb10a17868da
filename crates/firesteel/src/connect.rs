//! Finds the cluster as kubectl does.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use kube::Config;
use kube::config::{KubeConfigOptions, Kubeconfig};

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Cluster")]
pub struct Target {
    /// The kubeconfig file [default: KUBECONFIG, then ~/.kube/config, then the pod's service account]
    #[arg(long, global = true, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context [default: its current one]
    #[arg(long, global = true, value_name = "NAME")]
    pub context: Option<String>,
}

impl Target {
    pub async fn config(&self) -> Result<Config> {
        self.find().await?.ok_or_else(|| {
            anyhow!(
                "no cluster is configured; set KUBECONFIG, pass --kubeconfig, or run in a pod with a service account"
            )
        })
    }

    /// Nothing, if there is neither a kubeconfig nor a service account.
    pub async fn find(&self) -> Result<Option<Config>> {
        let advice =
            |error| anyhow!("cannot use the kubeconfig: {error}; check KUBECONFIG, --kubeconfig and --context");
        let file = match &self.kubeconfig {
            Some(path) => Kubeconfig::read_from(path),
            None => read_listed(),
        };
        let is_implicit = self.kubeconfig.is_none() && self.context.is_none();
        let file = match file {
            Err(kube::config::KubeconfigError::ReadConfig(..) | kube::config::KubeconfigError::FindPath)
                if is_implicit =>
            {
                None
            }
            file => Some(file.map_err(advice)?),
        };
        let Some(file) =
            file.filter(|file| !is_implicit || file.current_context.as_ref().is_some_and(|name| !name.is_empty()))
        else {
            return Ok(Config::incluster().ok());
        };
        let options = KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
        Config::from_custom_kubeconfig(file, &options).await.map(Some).map_err(advice)
    }
}

/// Like kubectl, skips the files of `KUBECONFIG` that do not exist.
fn read_listed() -> Result<Kubeconfig, kube::config::KubeconfigError> {
    let listed = std::env::var_os("KUBECONFIG").unwrap_or_default();
    let mut files = std::env::split_paths(&listed).filter(|path| path.exists()).map(Kubeconfig::read_from);
    let Some(first) = files.next() else { return Kubeconfig::read() };
    files.try_fold(first?, |merged, next| merged.merge(next?))
}
