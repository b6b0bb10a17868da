//! `crds`, `render` and `validate`, and our formats before their real readers.
#![allow(clippy::unwrap_used, clippy::expect_used)]

mod common;

use std::process::Command;

use firesteel_objects::yaml;
use firesteel_spark::properties;
use firesteel_testbed::{Scenario, Scratch, provision, stdout_of};
use serde_json::{Value, json};

use common::{control_plane, firesteel, our_crds, text};

const PI: &str = include_str!("../../../examples/pi.yaml");

/// Whether the command succeeded on a file `job.yaml`, and its two outputs.
fn run(command: &str, content: impl AsRef<[u8]>) -> (bool, String, String) {
    let scratch = Scratch::new().unwrap();
    scratch.write("job.yaml", content);
    let output = firesteel().current_dir(scratch.path()).args([command, "job.yaml"]).output().unwrap();
    (output.status.success(), String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn the_crds_fit_the_annotation_of_a_client_side_apply() {
    for crd in yaml::documents(&our_crds()).unwrap() {
        assert!(crd.to_string().len() < 262_144 / 2);
    }
}

#[test]
fn render_prints_what_the_operator_creates() {
    let scenario = common::scenario();
    let job = scenario.apply_manifest(&yaml::documents(PI).unwrap()[0]);
    job.driver(0);
    let rendered = stdout_of(firesteel().args(["render", "-o", "json"]), &job.current().unwrap().to_string()).unwrap();
    let rendered = serde_json::from_str::<Value>(&rendered).unwrap()["items"].take();
    assert_eq!(rendered.as_array().unwrap().len(), job.owned().len());
    let created = scenario.get("configmaps/pi-0-spark-drv-conf-map").unwrap();
    assert_eq!(
        (&rendered[2]["data"], &rendered[2]["metadata"]["annotations"]),
        (&created["data"], &created["metadata"]["annotations"])
    );
}

#[test]
fn a_file_gives_the_same_objects_however_it_was_saved() {
    let clean = run("render", PI).1;
    assert_eq!(yaml::documents(&clean).unwrap().len(), 4);
    let (as_json, other_kind) =
        (&yaml::documents(PI).unwrap()[0], "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: other}\n");
    for variant in [
        PI.replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}# a comment\n---\n\n---\n{PI}---\n{other_kind}---\n# only a comment\n").into_bytes(),
        format!("\u{feff}{PI}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        PI.replace("\"1\"", "1").replace("\"4.2.0\"", "4.2.0").into_bytes(),
        format!("{as_json:#}").replace("  ", "\t").into_bytes(),
        json!({"apiVersion": "v1", "kind": "List", "items": [as_json]}).to_string().into_bytes(),
    ] {
        let (succeeded, rendered, complaints) = run("render", &variant);
        assert!(succeeded && rendered == clean, "{}\n{complaints}", String::from_utf8_lossy(&variant));
    }
}

#[test]
fn validate_reports_every_problem_by_file_and_field() {
    let manifest = PI
        .replace("pyFiles", "mainClas: \"\\e[2J\"\n  \"\\e[2J\": 1\n  driverArgs: 3\n  pyFiles")
        .replace("Always", "Forever")
        .replace("spark.executor.instances: \"1\"", "spark.driver.memory: 1.5g\n    spark.ui.port: 4040");
    let (succeeded, report, _) =
        run("validate", format!("{manifest}---\n{}", PI.replace("kind: SparkApplication", "kind: SparkAplication")));
    assert!(!succeeded && !report.contains('\u{1b}'));
    for line in [
        "job.yaml: pi: warning: spec.mainClas: unknown field; did you mean mainClass?",
        "job.yaml: pi: error: spec.driverArgs: must be a list, but is a number",
        "job.yaml: pi: error: spec.applicationTolerations.resourceRetainPolicy: must be one of Never, OnFailure, Always",
        "job.yaml: pi: error: spec.sparkConf[\"spark.driver.memory\"]: \"1.5g\" is not a Spark size",
        "job.yaml: pi: warning: spec.sparkConf[\"spark.ui.port\"]: is a number where Kubernetes wants text",
        "job.yaml: pi: error: kind: spark.apache.org/v1 has no \"SparkAplication\"; did you mean SparkApplication?",
        "Errors: 4. Warnings: 3.",
    ] {
        assert!(report.contains(line), "{line} is missing from:\n{report}");
    }
    let (succeeded, rendered, complaints) = run("render", manifest);
    assert!(!succeeded && rendered.is_empty() && complaints.contains("spec.driverArgs"));
    let summary = stdout_of(firesteel().arg("validate"), &format!("{PI}---\napiVersion: v1\nkind: Pod\n")).unwrap();
    assert_eq!(summary, "Checked: 1. Errors: 0. Warnings: 0. Other kinds, skipped: 1.\n");
}

#[test]
fn what_cannot_be_read_is_refused_with_the_cause() {
    let aliases: String =
        (1..30).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1)).collect();
    for (content, cause) in [
        (b"a: [1\nb: 2\n".to_vec(), "line 2"),
        (b"name: caf\xe9\n".to_vec(), "save it as UTF-8"),
        ("a:\u{a0}1\nb: 2\n".into(), "line 1 has a no-break space"),
        (b"just some words\n".to_vec(), "needs apiVersion and kind"),
        (("[".repeat(100) + &"]".repeat(100)).into_bytes(), "limit of 64 levels"),
        ("[".repeat(100_000).into_bytes(), "limit"),
        (format!("a0: &a0 x\n{aliases}").into_bytes(), "limit"),
        (vec![b' '; yaml::MAX_BYTES + 1], "limit of 64 MiB"),
    ] {
        let (succeeded, report, _) = run("validate", content);
        assert!(!succeeded && report.starts_with("job.yaml: ") && report.contains(cause), "{cause}: {report}");
    }
}

fn awkward_texts() -> Vec<String> {
    let pieces = [
        " ", "\\", "=", ":", "#", "!", "\t", "\r", "\n", "\u{c}", "u", "0041", "a", "é", "😀", "\u{85}", "\u{2028}",
        "\u{feff}", "'", "\"", "- ",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let mut text = || (0..random.usize(..8)).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>();
    let words = [
        "yes",
        "No",
        "on",
        "y",
        "null",
        "~",
        "0644",
        "08",
        "0o7",
        "1e3",
        "1_000",
        "0x1F",
        "0b1",
        "1:30",
        ".inf",
        "+1",
        "2026-01-01",
        "<<",
        "=",
    ];
    (0..400).map(|_| text()).chain(words.map(String::from)).collect()
}

#[test]
fn kubectl_reads_rendered_text_as_it_was_given() {
    let data: serde_json::Map<_, _> =
        awkward_texts().into_iter().zip(0..).map(|(text, number)| (number.to_string(), text.into())).collect();
    let mut manifest = Scenario::manifest("job");
    manifest["spec"]["configMapSpecs"] = json!([{"name": "texts", "data": data}]);
    let rendered = stdout_of(firesteel().arg("render"), &manifest.to_string()).unwrap();
    let read = stdout_of(
        control_plane().kubectl().args(["create", "--dry-run=server", "-o", "json", "-f", "-"]),
        &rendered.replace("serviceAccount", "#"),
    );
    let objects: Vec<Value> =
        serde_json::Deserializer::from_str(&read.unwrap()).into_iter().map(Result::unwrap).collect();
    let texts = &objects.iter().find(|object| object["metadata"]["name"] == "texts").unwrap()["data"];
    data.iter().for_each(|(key, given)| assert_eq!(text(&texts[key]), given));
}

#[test]
fn java_and_we_read_properties_alike() {
    const READER: &str = r#"
        import java.util.*;
        class Read {
          static String hex(Object text) { return HexFormat.of().formatHex(((String) text).getBytes(java.nio.charset.StandardCharsets.UTF_8)); }
          public static void main(String[] arguments) throws Exception {
            for (var line : new String(System.in.readAllBytes()).split("\n", -1)) {
              var entries = new Properties();
              try {
                entries.load(new java.io.StringReader(new String(HexFormat.of().parseHex(line), "UTF-8")));
                System.out.println(String.join(" ", entries.entrySet().stream().map(e -> hex(e.getKey()) + ":" + hex(e.getValue())).sorted().toList()));
              } catch (IllegalArgumentException malformed) { System.out.println("refused"); }
            }
          }
        }"#;
    let hex = |text: &str| text.bytes().map(|byte| format!("{byte:02x}")).collect::<String>();
    let describe = |entries: Vec<(String, String)>| {
        let mut entries: Vec<_> = entries.iter().map(|(key, value)| format!("{}:{}", hex(key), hex(value))).collect();
        entries.sort();
        entries.join(" ")
    };
    let texts = awkward_texts();
    let written = texts
        .windows(2)
        .map(|pair| (properties::write([(&*pair[0], &*pair[1])]), describe(vec![(pair[0].clone(), pair[1].clone())])));
    let free_form =
        texts.windows(3).map(|parts| format!("k{}\nz", parts.concat().replace(['\n', '\r'], "\nk"))).map(|file| {
            let ours =
                properties::parse(&file).map_or("refused".into(), |entries| describe(entries.into_iter().collect()));
            (file, ours)
        });
    let cases: Vec<_> = written.chain(free_form).collect();
    let scratch = Scratch::new().unwrap();
    let mut java = Command::new(provision::programs("java").unwrap().join("bin/java"));
    let input: Vec<_> = cases.iter().map(|(file, _)| hex(file)).collect();
    let read = stdout_of(java.arg(scratch.write("Read.java", READER)), &input.join("\n")).unwrap();
    assert_eq!(read.lines().count(), cases.len());
    read.lines().zip(&cases).for_each(|(javas, (file, expected))| assert_eq!(javas, expected, "{file:?}"));
}

#[test]
fn a_clusters_settings_pass_sparks_launcher_and_the_jvm_intact() {
    const PRINTER: &str = r#"
        class Print {
          public static void main(String[] arguments) {
            for (var key : System.getProperties().stringPropertyNames()) {
              var bytes = (key + "=" + System.getProperty(key)).getBytes(java.nio.charset.StandardCharsets.UTF_8);
              if (key.startsWith("given.")) System.out.println(java.util.HexFormat.of().formatHex(bytes));
            }
          }
        }"#;
    let texts = awkward_texts().into_iter().chain(["-Xmx1g", "$HOME $(A) $$ `a`", "@file", "*"].map(String::from));
    let conf: serde_json::Map<_, _> = texts
        .zip(0..)
        .map(|(text, number)| (format!("given.{number}{}", text.replace('=', "")), text.into()))
        .collect();
    let mut manifest = yaml::documents(include_str!("../../../examples/cluster.yaml")).unwrap().remove(0);
    manifest["spec"]["sparkConf"] = conf.clone().into();
    let rendered = yaml::documents(&stdout_of(firesteel().arg("render"), &manifest.to_string()).unwrap()).unwrap();
    let variables = rendered[2]["spec"]["template"]["spec"]["containers"][0]["env"].as_array().unwrap();
    let variable =
        |name: &str| text(&variables.iter().find(|one| one["name"] == name).unwrap()["value"]).replace("$$", "$");

    let (scratch, java) = (Scratch::new().unwrap(), provision::programs("java").unwrap().join("bin/java"));
    let file = scratch.write("arguments", variable("FIRESTEEL_JVM_ARGUMENTS"));
    let options = variable("SPARK_MASTER_OPTS").replace("/tmp/firesteel-jvm-arguments", file.to_str().unwrap());
    let (spark, master) = (provision::spark("4.2.0").unwrap(), "org.apache.spark.deploy.master.Master");
    let mut launcher = Command::new(&java);
    launcher.env("LC_ALL", "C.UTF-8").env("SPARK_HOME", &spark).env("SPARK_SCALA_VERSION", "2.13");
    launcher.env("SPARK_MASTER_OPTS", options).arg("-cp").arg(spark.join("jars/*"));
    let command = stdout_of(launcher.args(["org.apache.spark.launcher.Main", master]), "").unwrap();
    let arguments = command.split('\0').filter(|word| word.starts_with("-Dgiven.") || word.starts_with('@'));
    let mut printer = Command::new(&java);
    printer.env("LC_ALL", "C.UTF-8").args(arguments).arg(scratch.write("Print.java", PRINTER));
    let printed = stdout_of(&mut printer, "").unwrap();
    for (key, value) in &conf {
        let hex: String = format!("{key}={}", text(value)).bytes().map(|byte| format!("{byte:02x}")).collect();
        assert!(printed.lines().any(|line| line == hex), "{key:?} did not arrive as {value}");
    }
}

#[test]
fn with_kueue_render_prints_the_workload_first() {
    let mut manifest = Scenario::manifest("job");
    manifest["metadata"]["labels"] = json!({common::QUEUE_LABEL: "team"});
    let first_kind = |flags: &[&str]| {
        let rendered = stdout_of(firesteel().arg("render").args(flags), &manifest.to_string()).unwrap();
        yaml::documents(&rendered).unwrap()[0]["kind"].take()
    };
    assert_eq!([first_kind(&["--kueue"]), first_kind(&[])], ["Workload", "Service"]);
    assert!(run("validate", manifest.to_string()).1.contains("start the operator with --kueue"));
}
