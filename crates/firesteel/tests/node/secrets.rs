//! Settings that come from Secrets: Spark has the values, and nothing else does.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use firesteel_objects::names::hex_digest;
use firesteel_testbed::{S3, Scenario, merge, provision, stdout_of};
use serde_json::{Value, json};

use crate::common::binary;
use crate::common::either::{Api, Fate, Retry, fate, name_of};
use crate::common::user::User;
use crate::{PATIENCE, config_map, with_node};

/// Every value has this in it, which no escaping changes.
pub const MARK: &str = "Zq7xK2mv";
const S3_KEY: &str = "s3/Zq7xK2mv+key";
pub const ODD: &str = "Zq7xK2mv \"'\\ \\E \\u0041 $HOME $$ $(WORD) ${secret:job/odd} `id` &#!=: é😀\r\n\tend\n";
pub const PADDED: &str = " \tZq7xK2mv \"'\\ # é😀\n ";

fn manifest(api: Api, version: &str, s3: &S3, folder: &Path) -> Value {
    let secret = format!("{api:?}").to_lowercase();
    let from = |key: &str| format!("${{secret:{secret}/{key}}}");
    let mut conf = json!({
        "spark.hadoop.fs.s3a.access.key": from("id"),
        "spark.hadoop.fs.s3a.secret.key": from("key"),
        "spark.hadoop.fs.s3a.aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        "spark.hadoop.fs.s3a.endpoint": s3.url(),
        "spark.hadoop.fs.s3a.endpoint.region": "us-east-1",
        "spark.hadoop.fs.s3a.path.style.access": "true",
        "spark.hadoop.job.odd": from("odd"),
        "spark.job.copy": "none",
        "spark.job.odd": from("odd"),
        "spark.job.padded": from("padded"),
        "spark.job.url": format!("db://me:{}@host/$(WORD)$$?$${{secret:a/b}}", from("key")),
        "spark.kubernetes.driverEnv.WORD": from("key"),
        "spark.executorEnv.WORD": from("key"),
        "spark.driver.extraJavaOptions": "-Dkept=yes",
        "spark.logConf": "true",
        "spark.eventLog.enabled": "true",
        "spark.eventLog.compress": "false",
        "spark.eventLog.dir": "/out",
        "spark.executor.instances": "1",
        "spark.kubernetes.executor.deleteOnTermination": "false",
    });
    for role in ["driver", "executor"] {
        conf[format!("spark.{role}.extraClassPath")] = "/connector/*".into();
        conf[format!("spark.kubernetes.{role}.request.cores")] = "100m".into();
        for (volume, path) in [("connector", &*provision::s3_connector(version).unwrap()), ("out", folder)] {
            let prefix = format!("spark.kubernetes.{role}.volumes.hostPath.{volume}");
            conf[format!("{prefix}.mount.path")] = format!("/{volume}").into();
            conf[format!("{prefix}.options.path")] = json!(path);
        }
    }
    let spark = json!({"name": "spark-kubernetes-driver", "volumeMounts": [{"name": "code", "mountPath": "/code"}]});
    let volumes = json!([{"name": "code", "configMap": {"name": "code"}}]);
    let pod =
        json!({"containers": [spark], "volumes": volumes, "securityContext": {"runAsUser": 4321, "runAsGroup": 185}});
    let mut manifest = api.with_driver(api.manifest("job", Retry::Never), pod);
    merge(&mut manifest["spec"], json!({"sparkConf": conf, "mainClass": null}));
    let apache = json!({
        "runtimeVersions": {"sparkVersion": version},
        "applicationTolerations": {"resourceRetainPolicy": "Always"},
        "pyFiles": "local:///code/job.py",
        "jars": null,
        "driverArgs": ["/out"],
    });
    let kubeflow = json!({"type": "Python", "mainApplicationFile": "local:///code/job.py", "arguments": ["/out"]});
    api.with_spec(manifest, apache, kubeflow)
}

pub fn secret(name: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data})
}

/// Every object of the namespace but its Secrets.
pub fn objects(scenario: &Scenario) -> String {
    let kubectl = |words: &[&str]| stdout_of(scenario.control_plane.kubectl().args(words), "").unwrap();
    let kinds = kubectl(&["api-resources", "--namespaced", "--verbs=list", "--output=name"]);
    let kinds = Vec::from_iter(kinds.lines().filter(|kind| *kind != "secrets")).join(",");
    kubectl(&["get", &kinds, "--namespace", &scenario.namespace, "--output=json"])
}

/// All files under a folder whose names fit, unpacked.
fn files(folder: &Path, names: &str) -> String {
    let mut find = Command::new("find");
    find.arg(folder).args(["-type", "f", "-name", names, "-exec", "zcat", "-f", "{}", "+"]);
    String::from_utf8_lossy(&find.output().unwrap().stdout).into_owned()
}

#[test]
fn jobs_wait_for_their_secrets_and_read_s3_with_them_and_no_value_shows_anywhere() {
    with_node(|_, node| {
        let s3 = S3::start_on(&node.control_plane, S3_KEY);
        s3.write("s3a://data/words.txt", "sesame");
        let mut scenario = Scenario::new(&node.control_plane, &binary());
        scenario.patience = PATIENCE;
        let [archive, out] = ["archive", "out"].map(|name| scenario.scratch.path().join(name));
        [&archive, &out].into_iter().for_each(|folder| std::fs::create_dir(folder).unwrap());
        std::fs::set_permissions(&out, Permissions::from_mode(0o777)).unwrap();
        let scenario = scenario.with_operator(&["--archive", archive.to_str().unwrap()]);
        scenario.create(&config_map("code", json!({"job.py": include_str!("jobs/uses_secrets.py")})));

        let data = json!({"id": S3::KEY, "key": S3_KEY, "odd": ODD, "padded": PADDED});
        let mut lacking = secret("kubeflow", data.clone());
        merge(&mut lacking, json!({"stringData": {"padded": null}}));
        scenario.create(&lacking);
        let jobs = [(Api::Apache, "3.5.10"), (Api::Kubeflow, "4.2.0")]
            .map(|(api, version)| scenario.apply_manifest(&manifest(api, version, &s3, &out)));
        let user = User::of(&scenario);
        user.learns("apache-job", "missing-object", &["the Secret apache does not exist", "spark.executorEnv.WORD"]);
        user.learns("kubeflow-job", "missing-object", &["the Secret kubeflow has no key padded", "spark.job.padded"]);
        scenario.kube.delete(&scenario.path("secrets/kubeflow"));
        ["apache", "kubeflow"].into_iter().for_each(|name| drop(scenario.create(&secret(name, data.clone()))));

        let url = format!("db://me:{S3_KEY}@host/$(WORD)$$?${{secret:a/b}}");
        let digests = [ODD, PADDED, &url, S3_KEY].map(|value| hex_digest(value.as_bytes())[..12].to_owned()).join(" ");
        for job in &jobs {
            let (fate, log) = (fate(job), job.driver(0).log());
            assert_eq!(fate, Fate::Succeeded, "{log}");
            assert!(log.contains(&format!("the driver has {digests}\n")), "{digests}\n{log}");
            assert!(log.contains(&format!("a task read sesame and has {digests}\n")), "{digests}\n{log}");
            job.until("it is archived", || files(&archive, "*.jsonl.gz").contains(name_of(job)).then_some(()));
        }

        let pods = scenario.list("pods").into_iter();
        let logs = String::from_iter(pods.map(|pod| firesteel_testbed::Pod::new(&scenario.kube, pod).log()));
        // Each place comes with words that show that the search reaches it.
        for (place, content, words) in [
            ("objects", objects(&scenario), ["SPARK_EXECUTOR_MEMORY", "spark.properties"]),
            ("logs", logs, ["Running task", "spark.job.padded"]),
            ("event logs", files(&out, "spark-*") + &files(&out, "events_*"), ["spark.job.copy", "signer"]),
            ("UI", files(&out, "ui-*"), ["[\"job.odd\",", "[\"kept\",\"yes\"]"]),
            ("archive", files(&archive, "*"), ["a task read", "coreSeconds"]),
            ("operator's log", scenario.operator().process.log(), ["apache-job", "kubeflow-job"]),
        ] {
            let content = content.replace("\", \"", "\",\"").replace("[ \"", "[\"").replace("\" ]", "\"]");
            assert!(words.iter().all(|word| content.contains(word)), "the {place} lack {words:?}");
            let around = |at: usize| &content[content.floor_char_boundary(at.saturating_sub(300))..at];
            assert_eq!(content.find(MARK).map(around), None, "a value is in the {place}");
        }
        for job in &jobs {
            job.delete("Background");
            job.driver(0).await_gone();
        }
    });
}
