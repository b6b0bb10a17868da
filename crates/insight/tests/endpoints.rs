//! Where a pod serves its UI and Spark Connect, and the prefix of the UI's links.
#![allow(clippy::unwrap_used)]

use firesteel_insight::endpoints::Protocol::{Connect, Http, Https};
use firesteel_insight::endpoints::{Endpoints, LeadSettings, Protocol, Unreachable};
use firesteel_insight::ui_prefix::UiPrefix;
use firesteel_objects::Pod;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

/// The spec's settings differ from every other source, to show when they are used.
fn endpoints(role: &str, mut container: Value, properties: Option<&str>) -> Result<Endpoints, Unreachable> {
    container["name"] = "spark".into();
    let json = json!({"metadata": {"labels": {"spark-role": role}}, "spec": {"containers": [container]}});
    let pod: Pod = serde_json::from_str(&json.to_string()).unwrap();
    let conf_map = properties.map(|text| json!({"data": {"spark.properties": text}}));
    LeadSettings::new(&pod, &json, conf_map.as_ref(), &json!({"sparkConf": {"spark.ui.port": 4999}})).endpoints()
}

fn ports(role: &str, container: Value, properties: Option<&str>) -> Vec<(Protocol, u16)> {
    let found = endpoints(role, container, properties).unwrap();
    [found.main].into_iter().chain(found.side).map(|one| (one.protocol, one.port)).collect()
}

#[test]
fn the_ports_are_those_that_the_pod_was_started_with() {
    let declared = json!({"ports": [{"name": "spark-ui", "containerPort": 4050}]});
    assert_eq!(ports("driver", declared.clone(), None), [(Http, 4050)]);
    assert_eq!(ports("driver", json!({}), None), [(Http, 4999)]);
    assert_eq!(ports("driver", json!({}), Some("")), [(Http, 4040)]);
    assert_eq!(ports("driver", declared.clone(), Some("spark.ssl.enabled=true")), [(Https, 4450)]);
    assert_eq!(ports("driver", declared.clone(), Some("spark.ssl.ui.enabled=true\nspark.ssl.ui.port=9")), [(Https, 9)]);
    assert_eq!(ports("driver", declared, Some("spark.ssl.enabled=true\nspark.ssl.ui.enabled=false")), [(Http, 4050)]);

    let variable = json!({"env": [{"name": "SPARK_MASTER_WEBUI_PORT", "value": "8090"}]});
    assert_eq!(ports("master", json!({}), Some("spark.ui.enabled=false")), [(Http, 8080)]);
    assert_eq!(ports("master", variable.clone(), None), [(Http, 8090)]);
    assert_eq!(ports("master", variable, Some("spark.master.ui.port=8099")), [(Http, 8099)]);

    let server = |setting: &str| ports("connect-server", json!({"args": ["--conf", setting]}), None);
    assert_eq!(server("spark.connect.grpc.binding.port=15003"), [(Connect, 15003), (Http, 4040)]);
    assert_eq!(server("spark.ui.enabled=false"), [(Connect, 15002)]);
    let class = json!({"args": ["driver", "--class", "org.apache.spark.sql.connect.service.SparkConnectServer"]});
    assert_eq!(ports("driver", class, Some("")), [(Connect, 15002), (Http, 4040)]);
    let plugin = "spark.plugins=a.B, org.apache.spark.sql.connect.SparkConnectPlugin";
    assert_eq!(ports("driver", json!({}), Some(plugin)), [(Connect, 15002), (Http, 4040)]);
}

#[test]
fn a_ui_that_is_off_or_on_any_port_cannot_be_reached() {
    let of = |properties| endpoints("driver", json!({}), Some(properties)).unwrap_err();
    assert_eq!(of("spark.ui.enabled= False"), Unreachable::UiIsOff);
    assert_eq!(of("spark.ui.port=0"), Unreachable::PortUnknown("spark.ui.port"));
}

#[test]
fn the_prefix_comes_from_the_page_or_else_the_setting_or_else_the_variable() {
    let variable = json!({"env": [{"name": "APPLICATION_WEB_PROXY_BASE", "value": "/variable"}]});
    let of = |properties| endpoints("driver", variable.clone(), Some(properties)).unwrap().prefix;
    assert_eq!(of("").strip("/variable/jobs/"), "/jobs/");
    let set = of("spark.ui.proxyBase=/set/\nspark.ui.proxyRedirectUri=https://spark.example/");
    assert_eq!(set.clone().as_shown_by(r#"<a href="/sso/static/login.css">"#), set);
    assert_eq!(["/set//jobs/", "/set?a", "/settle"].map(|target| set.strip(target)), ["/jobs/", "/?a", "/settle"]);
    let redirects = ["https://spark.example/set/jobs/", "https://spark.example.org/", "https://sso.example/"];
    assert_eq!(redirects.map(|to| set.local_redirect(to)), [Some("/set/jobs/".to_owned()), None, None]);
    assert_eq!(set.as_shown_by(r#"<link href="/static/webui.css"/>"#).strip("/set/a"), "/set/a");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_link_of_a_page_leads_back_to_the_uis_own_path(
        base in "(/(static|jobs|[a-z.-]{1,6})){0,3}",
        path in "(/[a-z]{1,6}){1,3}/?(\\?id=[0-9/]{1,3})?",
        noise in "[ -~é]{0,40}",
    ) {
        let page = format!(r#"<link href="{base}/static/a.css"/><link href="{base}/static/webui.css"/>{noise}"#);
        let prefix = UiPrefix::new("/other", None).as_shown_by(&page);
        prop_assert_eq!(prefix.strip(&format!("{base}{path}")), path);
        prop_assert!(UiPrefix::new(&noise, Some(&noise)).as_shown_by(&noise).strip(&noise).starts_with('/'));
    }
}
