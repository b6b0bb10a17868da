//! Files are read as kubectl reads them.

use firesteel_objects::yaml;
use firesteel_testbed::stdout_of;
use serde_json::{Value, json};

use crate::common::control_plane;
use crate::{Site, apache};

const PI: &str = include_str!("../../../../examples/pi.yaml");
const COUNT: &str = "spark.executor.instances";

#[test]
fn a_repeated_key_has_its_last_value_and_a_warning() {
    let site = Site::new();
    let in_yaml = PI.replace(&format!("{COUNT}: \"1\""), &format!("{COUNT}: \"1\"\n    {COUNT}: \"8\""));
    let in_json = apache(json!({"sparkConf": {COUNT: "here"}}))
        .to_string()
        .replace("\"here\"", &format!("\"1\", \"{COUNT}\": \"8\""));
    for file in [in_yaml, in_json] {
        site.finds(&file, &[&format!("warning: spec.sparkConf[{COUNT:?}]: is given more than once")]);
        assert_eq!(site.render(&file).conf[COUNT], "8");
        let (succeeded, converted, warnings) = site.run(&["convert", "--to", "kubeflow"], &file);
        assert!(succeeded && converted.contains("instances: 8") && warnings.contains("more than once"), "{warnings}");
    }
}

#[test]
fn a_repeated_key_in_a_list_is_its_own_items() {
    let second = apache(json!({"proxyUser": "here"})).to_string().replace("here", r#"a", "proxyUser": "b"#);
    let list = format!(
        r#"{{"kind": "List", "items": [{}, {}]}}"#,
        apache(json!({})),
        second.replace(r#""job""#, r#""second""#)
    );
    Site::new().finds(list, &["second: warning: spec.proxyUser: is given more than once"]);
}

#[test]
fn a_malformed_document_hides_no_others_problems() {
    let faulty = PI.replace("Always", "Forever");
    let line = faulty.lines().count() + 3;
    let file = format!("{faulty}---\na: 1\nb: c: d\n--- # next\n{}", faulty.replace("name: pi", "name: other"));
    for file in [file.replace('\n', "\r\n"), file] {
        let malformed = format!("error: document 2: is not valid YAML…line {line},");
        Site::new().finds(
            file,
            &["pi: error: spec.applicationTolerations", &malformed, "other: error: spec.applicationTolerations"],
        );
    }
}

/// Lines as people write them. `KEY` is drawn from a few names, so that some repeat.
const LINES: [&str; 18] = [
    "KEY: plain é text",
    "KEY: \"4g\"# tight",
    "KEY: [a, 'b']#tight",
    "KEY: [-]",
    "KEY: 12e4567",
    "KEY: 0644",
    "KEY: yes",
    "KEY: [1,\n2]",
    "KEY:\n  a: 1\n  a: 2",
    "KEY: {a: 1, a: [2]}",
    "KEY:\n  <<: *base\n  a: own",
    "KEY: \"two\nlines\"",
    "KEY: |\n  \"a\"#b\n  [-]",
    "KEY:\tafter a tab",
    "KEY: 2026-01-01",
    "7: number",
    "KEY:\n  a: own\n  <<: *base",
    "KEY:\n  <<: [{a: first}, *base]",
];

#[test]
fn seeded_files_are_read_as_kubectl_reads_them() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut line = || LINES[random.usize(..LINES.len())].replace("KEY", ["a", "b", "c", "d"][random.usize(..4)]) + "\n";
    let head =
        "---\napiVersion: example.test/v1\nkind: Thing\nmetadata: {name: a, labels: {}}\nbase: &base {a: 1, b: 2}\n";
    let file = String::from_iter((0..200).map(|_| head.to_owned() + &line() + &line() + &line() + &line()));
    let read = stdout_of(control_plane().kubectl().args(["label", "--local", "-o", "json", "-f", "-", "none-"]), &file);
    let kubectls =
        Vec::from_iter(serde_json::Deserializer::from_str(&read.unwrap()).into_iter::<Value>().map(Result::unwrap));
    let ours = Vec::from_iter(yaml::manifests(&file).into_iter().map(|document| document.unwrap().value));
    assert_eq!([ours.len(), kubectls.len()], [200; 2]);
    ours.iter().zip(&kubectls).for_each(|(ours, kubectls)| assert_eq!(ours, kubectls));
}
