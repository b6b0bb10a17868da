//! The value of `--api`.

use firesteel_api::convert::Dialect;
use firesteel_api::{JOB_APIS, JobApi, kubeflow};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Api {
    /// spark.apache.org
    #[value(alias = "spark.apache.org")]
    Apache,
    /// sparkoperator.k8s.io
    #[value(alias = "sparkoperator.k8s.io")]
    Kubeflow,
}

impl Api {
    /// The kinds of job in one API, or with `None` in both.
    pub fn kinds(only: Option<Self>) -> Vec<&'static JobApi> {
        let api_of =
            |kind: &JobApi| if kind.resource.group() == kubeflow::GROUP { Self::Kubeflow } else { Self::Apache };
        JOB_APIS.into_iter().filter(|kind| only.is_none_or(|only| only == api_of(kind))).collect()
    }
}

impl From<Api> for Dialect {
    fn from(api: Api) -> Self {
        if api == Api::Apache { Self::Apache } else { Self::Kubeflow }
    }
}
