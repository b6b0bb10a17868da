//! The flags that choose the cluster.

use std::path::PathBuf;

use firesteel_client::Target;

#[derive(clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterFlags {
    /// The kubeconfig file [default: KUBECONFIG, then ~/.kube/config, then the pod's service account]
    #[arg(long, global = true, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context [default: its current one]
    #[arg(long, global = true, value_name = "NAME")]
    context: Option<String>,
}

impl From<ClusterFlags> for Target {
    fn from(ClusterFlags { kubeconfig, context }: ClusterFlags) -> Self {
        Self { kubeconfig, context }
    }
}
