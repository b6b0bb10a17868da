//! The shared page with no kubelet: its two containers run as processes, with the chart's flags and rights.

use std::process::Command;

use serde_json::{Value, json};

use crate::kube::collection_of;
use crate::web::{CLIENT, send};
use crate::{Kube, OpenIdProvider, Process, Reply, Scratch, chart, fetch, free_port, merge, provision, until_within};

pub struct SharedPage {
    /// The address of oauth2-proxy, which people open.
    pub url: String,
    /// The address of the page itself, which a port-forward would reach.
    pub direct_url: String,
    pub provider: OpenIdProvider,
    pub process: Process,
    _proxy: Process,
    _scratch: Scratch,
}

impl SharedPage {
    pub const CLIENT_ID: &str = "page";

    /// Installs into `namespace`, with `more` merged into the values. `binary` gives a command for firesteel that acts
    /// as the user whom it is passed. Users and groups have the prefix `oidc:`.
    pub fn start(kube: &Kube, namespace: &str, more: Value, binary: impl FnOnce(&str) -> Command) -> Self {
        let (provider, scratch) = (OpenIdProvider::start(), Scratch::new().unwrap());
        let [url, direct_url] = [free_port(), free_port()].map(|port| format!("http://127.0.0.1:{port}"));
        let oidc = json!({
            "issuerUrl": provider.issuer, "clientId": Self::CLIENT_ID,
            "usernameClaim": "email", "usernamePrefix": "oidc:", "groupsClaim": "groups", "groupsPrefix": "oidc:",
        });
        let mut values =
            json!({"crds": {"install": false}, "ui": {"enabled": true, "url": url, "secret": "s", "oidc": oidc}});
        merge(&mut values, more);
        let objects = chart::render(namespace, &values).unwrap();
        let of_page =
            Vec::from_iter(objects.iter().filter(|it| it["metadata"]["name"].as_str().unwrap().ends_with("ui")));
        for right in of_page.iter().filter(|object| object["apiVersion"] == "rbac.authorization.k8s.io/v1") {
            kube.create(&collection_of(right, right["metadata"]["namespace"].as_str().unwrap_or_default()), right);
        }

        let pod = &of_page.iter().find(|object| object["kind"] == "Deployment").unwrap()["spec"]["template"]["spec"];
        let port = |url: &str| url.rsplit(':').next().unwrap().to_owned();
        let start = |mut command: Command, container: usize| {
            let arguments = pod["containers"][container]["args"].as_array().unwrap().iter().map(|argument| {
                match argument.as_str().unwrap() {
                    "--port=8040" => format!("--port={}", port(&direct_url)),
                    "--upstream=http://127.0.0.1:8040/" => format!("--upstream={direct_url}/"),
                    "--http-address=:4180" => format!("--http-address=127.0.0.1:{}", port(&url)),
                    other => other.to_owned(),
                }
            });
            Process::start(command.args(arguments), &scratch.path().join(format!("{container}.log"))).unwrap()
        };
        let account = format!("system:serviceaccount:{namespace}:{}", pod["serviceAccountName"].as_str().unwrap());
        let mut proxy = Command::new(provision::programs("oauth2-proxy").unwrap().join("bin/oauth2-proxy"));
        proxy.env_clear().env("OAUTH2_PROXY_CLIENT_SECRET", "any").env("OAUTH2_PROXY_COOKIE_SECRET", "c".repeat(32));
        let (process, proxy) = (start(binary(&account), 0), start(proxy, 1));
        proxy.await_log("OAuthProxy configured");
        process.await_log("until Ctrl-C");
        let is_ready = || send(CLIENT.get(format!("{url}/readyz"))).ok().filter(|reply| reply.status == 200);
        until_within(4 * crate::wait::PATIENCE, "the page is ready", is_ready);
        Self { url, direct_url, provider, process, _proxy: proxy, _scratch: scratch }
    }

    /// Adds someone whom Kubernetes knows as `oidc:NAME@example.com`, and returns their ID token.
    pub fn add_visitor(&self, name: &str, groups: &[&str]) -> String {
        self.provider.add_user(name, &json!({"email": format!("{name}@example.com"), "groups": groups}));
        self.provider.id_token(name, Self::CLIENT_ID)
    }

    /// Asks through oauth2-proxy, as a script does.
    #[track_caller]
    pub fn get(&self, token: &str, path: &str) -> Reply {
        fetch(&format!("{}{path}", self.url), &[("authorization", &format!("Bearer {token}"))])
    }
}
