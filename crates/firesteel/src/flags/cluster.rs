//! The flags that choose the cluster.

use std::path::PathBuf;

use firesteel_client::Target;

#[derive(clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterFlags {
    /// The kubeconfig file to use [default: KUBECONFIG, then ~/.kube/config, then the pod's service account]
    #[arg(long, global = true, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig context to use [default: the current context]
    #[arg(long, global = true, value_name = "NAME")]
    context: Option<String>,
}

impl From<ClusterFlags> for Target {
    fn from(ClusterFlags { kubeconfig, context }: ClusterFlags) -> Self {
        Self { kubeconfig, context }
    }
}
