//! The conf folders and the user that an administrator gives to every job.

use firesteel_objects::json::items;
use firesteel_spark::properties;
use firesteel_testbed::{Operator, Scenario, Scratch, merge, stdout_of};
use serde_json::{Value, json};

use crate::common::{firesteel, kubeflow, scenario_without_operator, text};

const DEFAULTS: &str = "\u{feff}# For all.\r\nspark.eventLog.dir  s3a://logs \r\nspark.driver.memory 3g\r\n\
    spark.executor.memory=2Gi\r\nspark.dynamicAllocation.enabled true\r\nspark.app.name shared\r\nother.key 1\r\n";

fn write_folders(scratch: &Scratch) {
    scratch.write("spark/spark-defaults.conf", DEFAULTS);
    scratch.write("spark/log4j2.properties", "rootLogger.level = warn");
    scratch.write("hadoop/core-site.xml", "<configuration/>");
}

fn render(manifest: &Value) -> Vec<Value> {
    let scratch = Scratch::new().unwrap();
    write_folders(&scratch);
    let arguments = ["render", "-o=json", "--spark-conf-dir=spark", "--hadoop-conf-dir=hadoop"];
    let rendered = stdout_of(firesteel().current_dir(scratch.path()).args(arguments), &manifest.to_string()).unwrap();
    items(&serde_json::from_str::<Value>(&rendered).unwrap()["items"]).to_vec()
}

fn file<'a>(objects: &'a [Value], name: &str) -> Option<&'a str> {
    objects.iter().find_map(|object| object["data"][name].as_str())
}

fn variables<'a>(objects: &'a [Value], name: &str) -> Vec<&'a str> {
    let containers = objects.iter().flat_map(|object| items(&object["spec"]["containers"]));
    let named = containers.flat_map(|container| items(&container["env"])).filter(|variable| variable["name"] == name);
    named.map(|variable| text(&variable["value"])).collect()
}

fn apache(conf: Value) -> Value {
    let mut manifest = Scenario::manifest("job");
    merge(&mut manifest["spec"]["sparkConf"], conf);
    manifest
}

#[test]
fn a_job_gets_the_files_and_its_own_conf_wins() {
    let own = json!({"driver": {"memory": "5g"}, "dynamicAllocation": {"enabled": false}});
    let conf = json!({"spark.driver.memory": "5g", "spark.dynamicAllocation.enabled": "false"});
    for objects in [render(&apache(conf)), render(&kubeflow::application("job", own))] {
        let conf = properties::parse(file(&objects, "spark.properties").unwrap()).unwrap();
        let get = |key: &str| conf.get(key).map_or("", String::as_str);
        assert_eq!(
            ["spark.eventLog.dir", "spark.driver.memory", "spark.executor.memory", "other.key"].map(get),
            ["s3a://logs", "5g", "2g", ""]
        );
        assert!(get("spark.app.name") != "shared" && get("spark.dynamicAllocation.enabled") != "true");
        let files = ["log4j2.properties", "core-site.xml", "spark-defaults.conf"].map(|name| file(&objects, name));
        assert_eq!(files, [Some("rootLogger.level = warn"), Some("<configuration/>"), None]);
        assert_eq!(variables(&objects, "SPARK_USER"), ["spark"]);
    }
}

#[test]
fn a_job_that_brings_hadoops_conf_gets_none() {
    let of_apache = apache(json!({"spark.kubernetes.hadoop.configMapName": "own"}));
    for objects in [render(&of_apache), render(&kubeflow::application("job", json!({"hadoopConfigMap": "own"})))] {
        assert_eq!((file(&objects, "core-site.xml"), variables(&objects, "HADOOP_CONF_DIR").len()), (None, 1));
    }
}

#[test]
fn a_connect_server_gets_them_too() {
    let objects = render(&kubeflow::connect("server", json!({})));
    assert!(json!(objects).to_string().contains("spark.eventLog.dir=s3a://logs"));
    assert!(file(&objects, "spark.log4j2.properties").and(file(&objects, "hadoop.core-site.xml")).is_some());
    assert_eq!(
        ["SPARK_CONF_DIR", "HADOOP_CONF_DIR"].map(|name| variables(&objects, name)),
        [["/opt/spark/conf"], ["/opt/hadoop/conf"]]
    );
}

#[test]
fn the_operator_takes_them_from_sparks_own_variables_and_warns_once() {
    let scenario = scenario_without_operator();
    write_folders(&scenario.scratch);
    let mut command = scenario.command(&scenario.proxy, &scenario.operator_user());
    command.current_dir(scenario.scratch.path());
    command.envs([("SPARK_CONF_DIR", "spark"), ("HADOOP_CONF_DIR", "hadoop"), ("SPARK_USER", "etl")]);
    let flags = [format!("--namespaces={}", scenario.namespace)];
    let operator = Operator::start(command, &flags, &scenario.scratch.path().join("log")).unwrap();
    let job = scenario.apply_manifest(&kubeflow::application("job", json!({})));
    assert_eq!(variables(&[job.running_driver(0).object], "SPARK_USER"), ["etl"]);
    assert!(
        ["log4j2.properties", "core-site.xml"].iter().all(|name| file(&scenario.list("configmaps"), name).is_some())
    );
    assert!(operator.process.log().contains("spark.app.name: is ignored") && job.warnings().is_empty());
}
