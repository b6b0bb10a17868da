//! A blocking JSON client with the administrator's rights.

use std::path::Path;

use anyhow::{Result, bail};
use futures::{AsyncBufReadExt, TryStreamExt};
use http::Method;
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::{Value, json};
use tokio_util::task::AbortOnDropHandle;

use crate::RUNTIME;

#[derive(Clone)]
pub struct Kube {
    pub(crate) client: kube::Client,
}

impl Kube {
    /// With no file, this uses the user's own kubeconfig.
    pub fn connect(kubeconfig: Option<&Path>, context: Option<&str>) -> Result<Self> {
        let file = kubeconfig.map_or_else(Kubeconfig::read, Kubeconfig::read_from)?;
        let options = KubeConfigOptions { context: context.map(str::to_owned), ..Default::default() };
        RUNTIME.block_on(async {
            let mut config = kube::Config::from_custom_kubeconfig(file, &options).await?;
            config.default_retry = false;
            Ok(Self { client: config.try_into()? })
        })
    }

    /// Sends a request, and returns the status code and the body.
    pub fn send(&self, method: Method, path: &str, body: Option<&Value>) -> Result<(u16, String)> {
        let content_type = if method == Method::PATCH { "application/merge-patch+json" } else { "application/json" };
        let request = http::Request::builder().method(method).uri(path).header("content-type", content_type);
        let request = request.body(body.map(Value::to_string).unwrap_or_default().into_bytes().into())?;
        let exchange = async {
            let response = self.client.send(request).await?;
            let status = response.status().as_u16();
            Ok((status, String::from_utf8_lossy(&response.into_body().collect_bytes().await?).into_owned()))
        };
        RUNTIME.block_on(async { tokio::time::timeout(std::time::Duration::from_secs(60), exchange).await? })
    }

    /// Returns the parsed response, or `None` if the object does not exist.
    pub fn call(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Option<Value>> {
        match self.send(method.clone(), path, body)? {
            (200..300, body) => Ok(Some(serde_json::from_str(&body)?)),
            (404, _) => Ok(None),
            (status, body) => bail!("{method} {path} gave {status}: {body}"),
        }
    }

    /// Calls `each` with the type and object of every watch event, starting with the objects that already exist, until
    /// the returned handle is dropped.
    pub fn watch(&self, path: &str, mut each: impl FnMut(&str, Value) + Send + 'static) -> AbortOnDropHandle<()> {
        let (client, path) =
            (self.client.clone(), format!("{path}{}watch=true", if path.contains('?') { '&' } else { '?' }));
        AbortOnDropHandle::new(RUNTIME.spawn(async move {
            let mut version = String::new();
            loop {
                let request = http::Request::get(format!("{path}&resourceVersion={version}")).body(Vec::new());
                // A kind that has just been installed is refused until the server's cache of it is ready.
                let Ok(stream) = client.request_stream(request.unwrap()).await else {
                    tokio::time::sleep(std::time::Duration::from_millis(100)).await;
                    continue;
                };
                let mut lines = std::pin::pin!(stream.lines());
                while let Ok(Some(line)) = lines.try_next().await {
                    let mut event: Value = serde_json::from_str(&line).unwrap();
                    let object = event["object"].take();
                    version = object["metadata"]["resourceVersion"].as_str().unwrap_or_default().to_owned();
                    each(event["type"].as_str().unwrap(), object);
                }
            }
        }))
    }

    pub fn try_create(&self, collection: &str, object: &Value) -> Result<Value> {
        self.call(Method::POST, collection, Some(object))?.ok_or_else(|| anyhow::anyhow!("{collection} is not served"))
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Option<Value> {
        self.call(Method::GET, path, None).unwrap()
    }

    #[track_caller]
    pub fn list(&self, path: &str) -> Vec<Value> {
        self.get(path).and_then(|list| list["items"].as_array().cloned()).unwrap_or_default()
    }

    #[track_caller]
    pub fn create(&self, collection: &str, object: &Value) -> Value {
        self.try_create(collection, object).unwrap()
    }

    #[track_caller]
    pub fn patch(&self, path: &str, merge_patch: &Value) -> Value {
        self.call(Method::PATCH, path, Some(merge_patch)).unwrap().expect("the object to patch")
    }

    #[track_caller]
    pub fn delete(&self, path: &str) {
        self.delete_with(path, &json!({}));
    }

    #[track_caller]
    pub fn delete_with(&self, path: &str, options: &Value) {
        self.call(Method::DELETE, path, Some(options)).unwrap();
    }

    /// Creates each object of a YAML text, in `namespace` if its kind has one.
    pub fn create_all(&self, namespace: &str, yaml: &str) -> Result<()> {
        for object in serde_saphyr::from_multiple::<Value>(yaml)? {
            self.try_create(&collection_of(&object, namespace), &object)?;
        }
        Ok(())
    }

    pub fn create_namespace(&self, name: &str) -> Result<()> {
        self.try_create("/api/v1/namespaces", &json!({"metadata": {"name": name}}))?;
        self.create_all(name, include_str!("../../../deploy/spark-account.yaml"))?;
        // Pods are refused until the controller manager has made this account.
        let account = format!("/api/v1/namespaces/{name}/serviceaccounts/default");
        crate::until("the namespace has its default account", || self.get(&account));
        Ok(())
    }

    pub fn install_crds(&self, yaml: &str) -> Result<()> {
        self.create_all("", yaml)?;
        let is_established = |crd: &Value| {
            let mut conditions = crd["status"]["conditions"].as_array().into_iter().flatten();
            conditions.any(|condition| condition["type"] == "Established" && condition["status"] == "True")
        };
        let all = || self.list("/apis/apiextensions.k8s.io/v1/customresourcedefinitions");
        crate::until("the CRDs are established", || all().iter().all(is_established).then_some(()));
        Ok(())
    }
}

pub fn collection_of(object: &Value, namespace: &str) -> String {
    let (api_version, kind) = (object["apiVersion"].as_str().unwrap(), object["kind"].as_str().unwrap());
    let plural = match kind.to_lowercase() {
        word if word.ends_with('s') => word + "es",
        word if word.ends_with("cy") => word.replace("cy", "cies"),
        word => word + "s",
    };
    let root = if api_version == "v1" { "/api" } else { "/apis" };
    let is_global = kind.starts_with("Cluster")
        || kind.starts_with("Validating")
        || kind.ends_with("PriorityClass")
        || matches!(kind, "CustomResourceDefinition" | "Namespace" | "ResourceFlavor");
    let scope = if is_global { String::new() } else { format!("namespaces/{namespace}/") };
    format!("{root}/{api_version}/{scope}{plural}")
}

/// Applies a JSON merge patch.
pub fn merge(target: &mut Value, patch: Value) {
    match (target, patch) {
        (Value::Object(target), Value::Object(patch)) => {
            for (key, value) in patch {
                if value.is_null() {
                    target.remove(&key);
                } else {
                    merge(target.entry(key).or_insert(Value::Null), value);
                }
            }
        }
        (target, patch) => *target = patch,
    }
}
