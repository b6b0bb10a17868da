//! The rules that the comparison with Spark's own `spark-submit` cannot show.
#![allow(clippy::unwrap_used)]

use firesteel_objects::Findings;
use firesteel_objects::json::text;
use firesteel_spark::driver::{self, Identity, Language, Submission};
use firesteel_spark::{Conf, Rules, SparkVersion, properties};
use serde_json::Value;

fn build(language: Language, settings: &[(&str, &str)]) -> Result<driver::Driver, String> {
    let mut conf: Conf = settings.iter().copied().chain([("spark.kubernetes.container.image", "spark")]).collect();
    let mut findings = Findings::default();
    firesteel_spark::memory::normalize(&mut conf, &mut findings);
    let submission =
        Submission { conf, language, identity: Identity::like_spark("job", 1, 2), ..Submission::default() };
    driver::build(&submission, &mut findings).ok_or(findings.error_summary())
}

fn requests(language: Language, settings: &[(&str, &str)]) -> Value {
    build(language, settings).unwrap().pod["spec"]["containers"][0]["resources"]["requests"].take()
}

fn told(settings: &[(&str, &str)], key: &str) -> Option<String> {
    let conf_map = build(Language::Jvm, settings).unwrap().companions.pop().unwrap();
    properties::parse(text(&conf_map["data"]["spark.properties"])).unwrap().remove(key)
}

#[test]
fn versions_map_to_the_nearest_rules() {
    use Rules::*;
    let cases = [
        ("2.4.8", V3_5),
        ("3.3", V3_5),
        ("3.5.1-amzn-0", V3_5),
        ("v4.0.0", V4_0),
        ("4.1.0-preview2", V4_1),
        ("4.2.0", V4_2),
    ];
    for (version, rules) in
        cases.into_iter().chain(["4.3.0", "4.10.1", "5.0.0", "latest", ""].map(|version| (version, V4_3)))
    {
        assert_eq!(SparkVersion::new(version).rules(), rules, "{version}");
    }
}

#[test]
fn memory_is_read_in_sparks_units() {
    for memory in ["8g", "8G", "8gb", "8192m", "8192", "8Gi"] {
        assert_eq!(requests(Language::Jvm, &[("spark.driver.memory", memory)])["memory"], "9011Mi", "{memory}");
    }
    assert_eq!(told(&[("spark.executor.memory", "8Gi")], "spark.executor.memory").unwrap(), "8g");
    assert_eq!(requests(Language::Jvm, &[("spark.driver.memory", "512m")])["memory"], "896Mi");
    assert_eq!(requests(Language::Python, &[("spark.driver.memory", "2g")])["memory"], "2867Mi");
    assert_eq!(requests(Language::Jvm, &[("spark.driver.cores", "2")])["cpu"], "2");
    for key in ["spark.driver.memory", "spark.executor.memory"] {
        for memory in ["1.5g", "-1g", "99999999999999999999g", "9999999p", "0"] {
            assert!(build(Language::Jvm, &[(key, memory)]).unwrap_err().starts_with(key), "{memory}");
        }
    }
}

#[test]
fn ivy_gets_a_home_only_when_it_needs_one_and_has_none() {
    let packages = ("spark.jars.packages", "a:b:1");
    for (settings, home) in [
        (vec![], None),
        (vec![("spark.jars.packages", " ")], None),
        (vec![packages], Some("/tmp/.ivy2")),
        (vec![packages, ("spark.jars.ivy", "/mine")], Some("/mine")),
        (vec![packages, ("spark.jars.ivySettings", "/ivy.xml")], Some("/tmp/.ivy2")),
        (vec![packages, ("spark.driver.extraJavaOptions", "-Divy.cache.dir=/tmp -Divy.home=/tmp")], None),
        (vec![packages, ("spark.driver.defaultJavaOptions", "-Duser.home=/work")], None),
    ] {
        assert_eq!(told(&settings, "spark.jars.ivy").as_deref(), home, "{settings:?}");
    }
}

#[test]
fn references_that_loop_or_explode_are_refused() {
    const KEY: &str = "spark.kubernetes.driver.container.image";
    let own = format!("${{{KEY}}}");
    assert!(build(Language::Jvm, &[(KEY, &own)]).unwrap_err().contains("loop"));
    let levels: Vec<_> = (0..40)
        .map(|level| (format!("spark.l{level}"), format!("${{spark.l{0}}}${{spark.l{0}}}", level + 1)))
        .collect();
    let settings: Vec<_> = levels.iter().map(|(key, value)| (&**key, &**value)).chain([(KEY, "${spark.l0}")]).collect();
    assert!(build(Language::Jvm, &settings).unwrap_err().contains("expand too far"));
}

#[test]
fn a_small_conf_cannot_grow_into_a_huge_pod() {
    const KEY: &str = "spark.kubernetes.container.image.pullSecrets";
    let names = "a,".repeat(1000);
    for (references, refusal) in [(250, "expand too far"), (11, "limit of 100 items")] {
        let list = "${spark.names}".repeat(references);
        assert!(build(Language::Jvm, &[("spark.names", &names), (KEY, &list)]).unwrap_err().contains(refusal));
    }
}

#[test]
fn one_misfit_in_a_template_hides_no_other() {
    let container = serde_json::json!({"livenessProbe": {"httpGet": {"port": true}}, "resources": 5});
    let mut findings = Findings::default();
    driver::check_template(&mut serde_json::json!({"spec": {"containers": [container]}}), "pod", &mut findings);
    let fields: Vec<_> = findings.errors().map(|finding| &finding.field).collect();
    assert_eq!(fields, ["pod.spec.containers[0].livenessProbe.httpGet.port", "pod.spec.containers[0].resources"]);
}
