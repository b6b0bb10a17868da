//! Spark's UI under a path: the routes that strip it, and the warnings where nothing does.

use firesteel_objects::json::items;
use firesteel_objects::yaml;
use firesteel_testbed::{Scenario, Scratch, chart, merge, stdout_of};
use serde_json::{Value, json};

use crate::common::kubeflow::application;
use crate::common::{firesteel, scenario_without_operator, text};

const UNDER_PATH: &str = "--ingress-url-format=https://spark.example.com/ui/{{$appName}}/";

/// What `render` prints: the objects, and then the findings.
fn render(manifest: &Value, flags: &[&str]) -> (Vec<Value>, String) {
    let scratch = Scratch::new().unwrap();
    let output = firesteel().arg("render").arg(scratch.write("job.json", manifest.to_string())).args(flags).output();
    let [objects, findings] = output.map(|it| [it.stdout, it.stderr].map(|it| String::from_utf8(it).unwrap())).unwrap();
    assert!(!objects.is_empty(), "{findings}");
    (yaml::documents(&objects).unwrap(), findings)
}

fn properties(objects: &[Value]) -> String {
    objects.iter().map(|object| text(&object["data"]["spark.properties"])).collect()
}

/// An entry of one of the Apache API's lists, whose Service leads to `target`.
fn entry(front: &str, target: u16, annotations: Value, spec: Value) -> Value {
    json!([{
        "serviceMetadata": {"name": "ui"},
        "serviceSpec": {"ports": [{"name": "web", "port": 80, "targetPort": target}]},
        format!("{front}Metadata"): {"name": "ui", "annotations": annotations},
        format!("{front}Spec"): spec,
    }])
}

fn apache(spec: Value) -> Value {
    let mut manifest = Scenario::manifest("job");
    merge(&mut manifest["spec"], spec);
    manifest
}

fn stripping_rule(path: &str, service: &str, port: u16) -> Value {
    json!([{
        "matches": [{"path": {"type": "PathPrefix", "value": path}}],
        "filters": [{"type": "URLRewrite", "urlRewrite": {"path": {"type": "ReplacePrefixMatch", "replacePrefixMatch": "/"}}}],
        "backendRefs": [{"group": "", "kind": "Service", "name": service, "port": port}],
    }])
}

#[test]
fn both_apis_get_routes_that_strip_the_path_and_go_with_the_run() {
    let scenario = scenario_without_operator().with_operator(&[UNDER_PATH, "--ingress-gateway=edge/main/https"]);
    let notebook = json!([{"servicePort": 8888, "ingressURLFormat": "notebook.example.com"}]);
    let job = scenario.apply_manifest(&application("job", json!({"driverIngressOptions": notebook})));
    let driver = job.running_driver(0);
    let route = |name: &str| scenario.get(&format!("httproutes/{name}")).unwrap()["spec"].take();
    let parent = json!({"namespace": "edge", "name": "main", "sectionName": "https"});
    let rules = stripping_rule("/ui/job", "job-ui-svc", 4040);
    assert_eq!(
        route("job-ui-ingress"),
        json!({"parentRefs": [parent], "hostnames": ["spark.example.com"], "rules": rules})
    );
    let at_root = route("job-ing-8888")["rules"][0].take();
    assert!(at_root["matches"][0]["path"]["value"] == "/" && at_root["filters"].is_null(), "{at_root}");
    assert_eq!(job.status()["driverInfo"]["webUIIngressAddress"], "https://spark.example.com/ui/job/");
    assert!(scenario.list("ingresses").is_empty());

    let list = entry("httpRoute", 4040, json!({}), json!({"parentRefs": [{"name": "main"}]}));
    let other =
        scenario.apply("other", json!({"sparkConf": {"spark.ui.proxyBase": "/other"}, "driverHttpRouteList": list}));
    let other_driver = other.running_driver(0);
    assert_eq!(route("ui")["rules"], stripping_rule("/other", "ui", 80));
    let all = properties(&scenario.list("configmaps"));
    for path in ["/ui/job", "/other"] {
        assert!(all.contains(&format!("spark.ui.proxyBase={path}\nspark.ui.proxyRedirectUri=/\n")), "{all}");
    }

    driver.exit(0);
    other_driver.exit(0);
    for ended in [job.reaches("COMPLETED"), other.reaches("ResourceReleased")] {
        assert_eq!(ended.warnings(), [""; 0]);
    }
    assert!(scenario.list("httproutes").is_empty());
}

#[test]
fn a_kubeflow_job_is_warned_where_its_ingress_cannot_strip_the_path() {
    let (own_host, traefik) = ("--ingress-url-format={{$appName}}.example.com/", "--ingress-class-name=traefik");
    for (flags, annotations, loops) in [
        (&[UNDER_PATH, traefik][..], json!({}), true),
        (&[UNDER_PATH], json!({"kubernetes.io/ingress.class": "alb"}), true),
        (&[UNDER_PATH, traefik], json!({"nginx.ingress.kubernetes.io/rewrite-target": "/$2"}), true),
        (&[UNDER_PATH, traefik], json!({"traefik.ingress.kubernetes.io/router.middlewares": "strip"}), false),
        (&[UNDER_PATH, "--ingress-class-name=nginx"], json!({}), false),
        (&[UNDER_PATH, "--ingress-gateway="], json!({}), false),
        (&[UNDER_PATH, "--ingress-gateway=edge/main"], json!({"kubernetes.io/ingress.class": "alb"}), false),
        (&[own_host, traefik], json!({}), false),
    ] {
        let job = application("job", json!({"sparkUIOptions": {"ingressAnnotations": annotations}}));
        let (_, findings) = render(&job, flags);
        let warning = r#"spec.sparkUIOptions.ingressURLFormat: an Ingress of this class does not strip "/ui/job""#;
        assert_eq!((findings.contains(warning), findings.is_empty()), (loops, !loops), "{flags:?} {job}: {findings}");
    }
}

#[test]
fn an_apache_job_is_warned_of_each_rule_that_leads_to_the_ui_with_its_prefix() {
    let ingress = |path: &str, port: Value, target, annotations| {
        let paths = json!([{"path": path, "pathType": "Prefix", "backend": {"service": {"name": "ui", "port": port}}}]);
        let spec = json!({"ingressClassName": "kong", "rules": [{"http": {"paths": paths}}]});
        json!({"driverServiceIngressList": entry("ingress", target, annotations, spec)})
    };
    let route = |rules: Value| {
        let spec = json!({"parentRefs": [{"name": "main"}], "rules": rules});
        json!({"driverHttpRouteList": entry("httpRoute", 4040, json!({}), spec)})
    };
    let (number, mut unfiltered) = (json!({"number": 80}), stripping_rule("/job", "ui", 80));
    unfiltered[0]["filters"] = json!([]);
    let no_rules = entry("ingress", 4040, json!({}), json!({}));
    for (spec, field) in [
        (ingress("/job", number.clone(), 4040, json!({})), "ingressSpec"),
        (ingress("/job(/|$)(.*)", json!({"name": "web"}), 4040, json!({})), "ingressSpec"),
        (json!({"sparkConf": {"spark.ui.proxyBase": "/job"}, "driverServiceIngressList": no_rules}), "ingressSpec"),
        (route(unfiltered), "httpRouteSpec"),
        (ingress("/job", number.clone(), 4040, json!({"konghq.com/strip-path": "true"})), ""),
        (ingress("/job", number.clone(), 8888, json!({})), ""),
        (ingress("/api/v1", number.clone(), 4040, json!({})), ""),
        (ingress("/*", number, 4040, json!({})), ""),
        (json!({"driverServiceIngressList": no_rules}), ""),
        (route(stripping_rule("/job", "ui", 80)), ""),
    ] {
        let (_, findings) = render(&apache(spec.clone()), &[]);
        let is_warned = findings.contains(&format!("[0].{field}.rules: ")) && findings.contains("redirect in a loop");
        assert!(if field.is_empty() { findings.is_empty() } else { is_warned }, "{spec}: {findings}");
    }
}

#[test]
fn a_route_to_another_port_keeps_its_root_rule() {
    let list = entry("httpRoute", 8888, json!({}), json!({"parentRefs": [{"name": "main"}]}));
    let (objects, _) =
        render(&apache(json!({"sparkConf": {"spark.ui.proxyBase": "/job"}, "driverHttpRouteList": list})), &[]);
    let rule = &objects.iter().find(|object| object["kind"] == "HTTPRoute").unwrap()["spec"]["rules"][0];
    assert!(rule["matches"][0]["path"]["value"] == "/" && rule["filters"].is_null(), "{rule}");
    assert!(!properties(&objects).contains("proxyRedirectUri"));
}

#[test]
fn the_chart_passes_the_gateway_on_and_what_does_not_fit_it_is_named() {
    let objects = chart::render("home", &json!({"ingressGateway": "edge/main"})).unwrap();
    let deployment = objects.iter().find(|object| object["kind"] == "Deployment").unwrap();
    assert!(
        items(&deployment["spec"]["template"]["spec"]["containers"][0]["args"])
            .contains(&json!("--ingress-gateway=edge/main"))
    );
    assert!(chart::render("home", &json!({"ingressGateway": "main"})).is_err());

    let job = application("job", json!({"sparkUIOptions": {"ingressTLS": [{"secretName": "own"}]}}));
    let (_, findings) = render(&job, &[UNDER_PATH, "--ingress-gateway=edge/main"]);
    assert!(findings.contains("spec.sparkUIOptions.ingressTLS: has no effect"), "{findings}");
    for (flags, complaint) in [
        (&["--ingress-gateway=main"][..], "give NAMESPACE/NAME"),
        (&["--ingress-gateway=edge//https"], "give NAMESPACE/NAME"),
        (&["--ingress-gateway=edge/main", "--ingress-class-name=nginx"], "leave out --ingress-class-name"),
    ] {
        let error = stdout_of(firesteel().args(["validate", "/dev/null"]).args(flags), "").unwrap_err().to_string();
        assert!(error.contains(complaint), "{error}");
    }
}
