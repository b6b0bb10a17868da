//! What the chart's page needs around it, and a visit to it. `chart.rs` installs it, and runs the jobs.

use firesteel_testbed::{Browser, OpenIdProvider, S3, Scenario, collection_of, provision};
use serde_json::{Value, json};

use crate::common::text;

const HOST: &str = "page.test";

pub struct Surroundings<'a> {
    scenario: &'a Scenario<'a>,
    home: &'a str,
    provider: OpenIdProvider,
    _archive: S3,
}

impl<'a> Surroundings<'a> {
    /// Starts a provider and a store, and lets the group `oncall` read the scenario's jobs.
    pub fn start(scenario: &'a Scenario, home: &'a str) -> Self {
        let plane = scenario.control_plane;
        let (provider, archive) = (OpenIdProvider::start_on(plane), S3::start_on(plane, S3::SECRET));
        archive.write("s3a://history/README", "This makes the bucket.");
        plane.load_image(&provision::proxy_image().unwrap()).unwrap();
        provider.add_user("visitor", &json!({"email": "visitor@example.com", "groups": ["oncall"]}));
        let authority = std::fs::read_to_string(plane.file("ca.crt")).unwrap();
        for (kind, name, field, data) in [
            ("Secret", "login", "stringData", json!({"client-secret": "any", "cookie-secret": "c".repeat(32)})),
            ("Secret", "store", "stringData", Value::from_iter(archive.environment())),
            ("ConfigMap", "authority", "data", json!({"ca.crt": authority})),
        ] {
            let object = json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, field: data});
            plane.kube.create(&collection_of(&object, home), &object);
        }
        let (rbac, metadata) = ("rbac.authorization.k8s.io/v1", json!({"name": "oncall"}));
        let (groups, resources) =
            (["", "spark.apache.org", "sparkoperator.k8s.io"], ["sparkapplications", "pods", "pods/log", "events"]);
        let rules = json!([{"apiGroups": groups, "resources": resources, "verbs": ["get", "list"]}]);
        scenario.create(&json!({"apiVersion": rbac, "kind": "Role", "metadata": metadata, "rules": rules}));
        let (role, subjects) =
            (json!({"kind": "Role", "name": "oncall"}), json!([{"kind": "Group", "name": "oidc:oncall"}]));
        scenario.create(&json!({"apiVersion": rbac, "kind": "RoleBinding", "metadata": metadata, "roleRef": role, "subjects": subjects}));
        Self { scenario, home, provider, _archive: archive }
    }

    pub fn values(&self) -> Value {
        let oidc = json!({
            "issuerUrl": self.provider.issuer, "clientId": "page", "caConfigMap": "authority",
            "groupsClaim": "groups", "groupsPrefix": "oidc:",
        });
        let ui = json!({
            "enabled": true, "url": format!("http://{HOST}"), "secret": "login", "oidc": oidc,
            "archiveCredentialsSecret": "store", "ingress": {"enabled": true},
        });
        json!({"ui": ui, "archive": {"url": "s3://history", "credentialsSecret": "store"}})
    }

    /// Signs in through the page's Service, which is where the Ingress leads, on the way to this path.
    pub fn visit(&self, path: &str) -> Browser {
        let (kube, home) = (&self.scenario.kube, self.home);
        let ingress = kube.list(&format!("/apis/networking.k8s.io/v1/namespaces/{home}/ingresses")).remove(0);
        let rule = &ingress["spec"]["rules"][0];
        let name = text(&rule["http"]["paths"][0]["backend"]["service"]["name"]);
        let service = kube.get(&format!("/api/v1/namespaces/{home}/services/{name}")).unwrap();
        let browser =
            Browser::start_on(self.scenario.control_plane, text(&rule["host"]), text(&service["spec"]["clusterIP"]));
        browser.open(&format!("http://{HOST}{path}"));
        self.provider.sign_in(&browser, "visitor");
        browser
    }
}
