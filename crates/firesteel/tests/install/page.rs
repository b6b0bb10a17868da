//! The chart's objects for the shared page. `tools/page/shared.rs` and `node/chart.rs` run it.

use firesteel_objects::json::items;
use firesteel_testbed::{chart, collection_of, merge};
use serde_json::{Value, json};

use crate::common::{control_plane, text};

fn render(more: Value) -> Result<Vec<Value>, String> {
    let oidc = json!({"issuerUrl": "https://login.example.com", "clientId": "page"});
    let mut values =
        json!({"ui": {"enabled": true, "url": "https://spark.example.com/", "secret": "login", "oidc": oidc}});
    merge(&mut values, more);
    let objects = chart::render("default", &values).map_err(|error| error.to_string())?;
    Ok(objects.into_iter().filter(|object| text(&object["metadata"]["name"]).ends_with("ui")).collect())
}

#[test]
fn the_page_can_only_read_and_gets_none_of_the_operators_credentials() {
    let objects = render(json!({
        "env": [{"name": "AWS_SECRET_ACCESS_KEY", "value": "writer"}],
        "envFrom": [{"secretRef": {"name": "writer"}}],
        "archive": {"url": "/data/history", "credentialsSecret": "writer"},
        "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}, {"name": "writer", "emptyDir": {}}, {"name": "events", "emptyDir": {}}],
        "volumeMounts": [{"name": "data", "mountPath": "/data"}, {"name": "writer", "mountPath": "/keys"}, {"name": "events", "mountPath": "/events"}],
        "ui": {"archiveCredentialsSecret": "reader", "eventLogDir": "/events/{{NAMESPACE}}", "gateway": "edge/main/https", "ingress": {"enabled": true, "tlsSecret": "tls"}},
    }))
    .unwrap();
    for object in &objects {
        control_plane()
            .kube
            .create(&format!("{}?dryRun=All&fieldValidation=Strict", collection_of(object, "default")), object);
    }
    assert!(!json!(objects).to_string().contains("writer"));
    let rules = Vec::from_iter(objects.iter().flat_map(|object| items(&object["rules"])));
    let writes = rules
        .iter()
        .filter(|rule| items(&rule["verbs"]).iter().any(|it| !["get", "list", "watch"].contains(&text(it))));
    assert_eq!(
        json!(Vec::from_iter(writes.map(|rule| &rule["resources"][0]))),
        json!(["tokenreviews", "subjectaccessreviews"])
    );

    let of_kind = |kind: &str| &objects.iter().find(|object| object["kind"] == kind).unwrap()["spec"];
    let pod = &of_kind("Deployment")["template"]["spec"];
    let (page, proxy) = (&pod["containers"][0], &pod["containers"][1]);
    assert_eq!(page["volumeMounts"][1], json!({"name": "data", "mountPath": "/data", "readOnly": true}));
    assert_eq!(page["volumeMounts"][2], json!({"name": "events", "mountPath": "/events", "readOnly": true}));
    assert!(items(&page["args"]).contains(&json!("--event-log-dir=/events/{{NAMESPACE}}")));
    assert!(pod["automountServiceAccountToken"] == false && proxy["volumeMounts"].is_null());
    assert!(items(&proxy["args"]).contains(&json!("--redirect-url=https://spark.example.com/oauth2/callback")));
    assert_eq!(of_kind("Ingress")["tls"], json!([{"hosts": ["spark.example.com"], "secretName": "tls"}]));
    assert_eq!(
        of_kind("HTTPRoute")["parentRefs"],
        json!([{"namespace": "edge", "name": "main", "sectionName": "https"}])
    );
}

#[test]
fn a_page_that_could_not_tell_who_is_asking_is_not_installed() {
    assert_eq!(render(json!({"ui": {"enabled": false}})), Ok(Vec::new()));
    for (values, complaint) in [
        (json!({"ui": {"oidc": {"issuerUrl": ""}}}), "ui.oidc.issuerUrl: set it"),
        (json!({"ui": {"secret": ""}}), "ui.secret: set it"),
        (json!({"ui": {"url": "https://example.com/spark"}}), "/ui/url"),
        (
            json!({"archive": {"url": "s3://history", "credentialsSecret": "writer"}}),
            "ui.archiveCredentialsSecret: name",
        ),
    ] {
        let error = render(values).unwrap_err();
        assert!(error.contains(complaint), "{error}");
    }
}
