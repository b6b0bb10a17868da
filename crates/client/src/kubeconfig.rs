//! Finds the cluster as kubectl does.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use kube::Config;
use kube::config::{AuthInfo, Cluster, KubeConfigOptions, Kubeconfig, KubeconfigError};
use secrecy::ExposeSecret;

/// Which cluster the user means. What is unset is found as kubectl would find it.
#[derive(Clone, Default)]
pub struct Target {
    pub kubeconfig: Option<PathBuf>,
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

    /// Returns `None` if there is neither a kubeconfig nor a service account.
    pub async fn find(&self) -> Result<Option<Config>> {
        let advice =
            |error| anyhow!("cannot use the kubeconfig: {error}; check KUBECONFIG, --kubeconfig and --context");
        let file = match &self.kubeconfig {
            Some(path) => read(path),
            None => read_listed(),
        };
        let is_implicit = self.kubeconfig.is_none() && self.context.is_none();
        let file = match file {
            Err(KubeconfigError::ReadConfig(..) | KubeconfigError::FindPath) if is_implicit => None,
            file => Some(file.map_err(advice)?),
        };
        let Some(file) = file.filter(|file| !is_implicit || file.current_context.as_ref().is_some()) else {
            return Ok(Config::incluster().ok());
        };
        let options = KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
        Config::from_custom_kubeconfig(file, &options).await.map(Some).map_err(advice)
    }
}

/// Like kubectl, skips the files of `KUBECONFIG` that do not exist.
fn read_listed() -> Result<Kubeconfig, KubeconfigError> {
    let listed = std::env::var_os("KUBECONFIG").unwrap_or_default();
    let mut files = std::env::split_paths(&listed).filter(|path| path.exists()).map(|path| read(&path));
    let Some(first) = files.next() else { return Kubeconfig::read().map(as_kubectl_reads) };
    files.try_fold(first?, |merged, next| merged.merge(next?))
}

fn read(path: &Path) -> Result<Kubeconfig, KubeconfigError> {
    Kubeconfig::read_from(path).map(as_kubectl_reads)
}

/// kubectl treats an empty field as absent, and many tools write empty fields.
fn as_kubectl_reads(mut file: Kubeconfig) -> Kubeconfig {
    unset_if_empty([&mut file.current_context]);
    for context in file.contexts.iter_mut().filter_map(|named| named.context.as_mut()) {
        unset_if_empty([&mut context.namespace, &mut context.user]);
    }
    file.clusters.iter_mut().filter_map(|named| named.cluster.as_mut()).for_each(tidy_cluster);
    file.auth_infos.iter_mut().filter_map(|named| named.auth_info.as_mut()).for_each(tidy_user);
    file
}

fn tidy_cluster(cluster: &mut Cluster) {
    let Cluster { server, certificate_authority, certificate_authority_data, tls_server_name, .. } = cluster;
    unset_no_file([certificate_authority]);
    unset_if_empty([certificate_authority_data, tls_server_name]);
    // `base64` wraps its lines unless it is told not to.
    certificate_authority_data.iter_mut().for_each(|data| data.retain(|character| !matches!(character, '\r' | '\n')));
    let has_tls = certificate_authority.is_some()
        || certificate_authority_data.is_some()
        || cluster.insecure_skip_tls_verify == Some(true);
    if let Some(address) = server.as_mut().filter(|address| !address.contains("://")) {
        address.insert_str(0, if has_tls { "https://" } else { "http://" });
    }
}

fn tidy_user(user: &mut AuthInfo) {
    unset_no_file([&mut user.token_file, &mut user.client_certificate, &mut user.client_key]);
    unset_if_empty([
        &mut user.username,
        &mut user.client_certificate_data,
        &mut user.impersonate,
        &mut user.impersonate_uid,
    ]);
    for secret in [&mut user.token, &mut user.password, &mut user.client_key_data] {
        secret.take_if(|secret| secret.expose_secret().is_empty());
    }
}

fn unset_if_empty<const N: usize>(fields: [&mut Option<String>; N]) {
    fields.into_iter().for_each(|field| drop(field.take_if(|text| text.is_empty())));
}

/// Unsets empty paths. kube has already joined them to the kubeconfig's folder, so they may end in `/`.
fn unset_no_file<const N: usize>(fields: [&mut Option<String>; N]) {
    fields.into_iter().for_each(|field| drop(field.take_if(|path| path.is_empty() || path.ends_with('/'))));
}
