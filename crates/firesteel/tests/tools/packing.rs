//! What `run SCRIPT --dry-run` makes of a command line and of local files. It is given no cluster.

use std::collections::BTreeMap;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use firesteel_objects::names;
use firesteel_testbed::{Scratch, stdout_of};
use serde_json::{Value, json};

use crate::common::{control_plane, firesteel, jar_with, project_file, text};

const CODE: &str = "file:///opt/firesteel/code";

fn folder_with(files: &[&str]) -> Scratch {
    let folder = Scratch::new().unwrap();
    files.iter().for_each(|name| drop(folder.write(name, format!("# {name}\n"))));
    folder
}

fn dry_run(folder: &Scratch, words: &[&str]) -> Command {
    let mut command = firesteel();
    command.current_dir(folder.path()).args(["run", "--dry-run"]).args(words);
    command
}

/// The ConfigMap's files, and the job.
#[track_caller]
fn objects(folder: &Scratch, words: &[&str]) -> (BTreeMap<String, Vec<u8>>, Value) {
    let printed = stdout_of(&mut dry_run(folder, &[&["-o", "json"], words].concat()), "").unwrap();
    let mut list: Value = serde_json::from_str(&printed).unwrap();
    (files_of(&list["items"][0]), list["items"][1].take())
}

fn files_of(config_map: &Value) -> BTreeMap<String, Vec<u8>> {
    let entries = |field: &str| config_map[field].as_object().into_iter().flatten();
    let texts = entries("data").map(|(key, value)| (key.clone(), text(value).into()));
    texts
        .chain(entries("binaryData").map(|(key, value)| (key.clone(), BASE64_STANDARD.decode(text(value)).unwrap())))
        .collect()
}

fn names_in(zip: &[u8]) -> Vec<String> {
    let zip = zip::ZipArchive::new(std::io::Cursor::new(zip)).unwrap();
    zip.file_names().filter(|name| !name.ends_with('/')).map(str::to_owned).collect()
}

#[test]
fn a_folder_is_packed_the_same_each_time_and_without_what_is_private_or_local() {
    let left_out =
        [".env", ".git/config", "__pycache__/a.pyc", "old.pyc", "env/pyvenv.cfg", "conda/conda-meta/history"];
    let kept = ["__init__.py", "a b,#é.py", "sub/data.json"];
    let pack = |order: &[&str]| {
        let folder = folder_with(&["main.py", "shared/x.py", "src/helper.py"]);
        order.iter().chain(&left_out).for_each(|name| drop(folder.write(&format!("pkg/{name}"), name)));
        for (target, link) in [("..", "up"), (".", "sub/same"), ("round", "round"), ("../shared", "linked")] {
            symlink(target, folder.path().join("pkg").join(link)).unwrap();
        }
        std::fs::set_permissions(folder.path().join("shared/x.py"), PermissionsExt::from_mode(0o700)).unwrap();
        objects(&folder, &["main.py", "--py-files", "pkg/", "--py-files", "src"]).0
    };
    let files = pack(&kept);
    assert_eq!(
        names_in(&files["pkg.zip"]),
        ["pkg/__init__.py", "pkg/a b,#é.py", "pkg/linked/x.py", "pkg/sub/data.json"]
    );
    assert_eq!(names_in(&files["src.zip"]), ["helper.py", "src/helper.py"]);
    let mut zip = zip::ZipArchive::new(std::io::Cursor::new(&files["pkg.zip"])).unwrap();
    let modes = ["pkg/linked/x.py", "pkg/__init__.py"].map(|name| zip.by_name(name).unwrap().unix_mode().unwrap());
    assert_eq!(modes, [0o100_755, 0o100_644]);
    assert_eq!(files, pack(&[kept[2], kept[1], kept[0]]));
}

#[test]
fn a_folder_or_a_jar_can_be_the_script() {
    let folder = folder_with(&["etl/__init__.py", "etl/__main__.py", "my app/__main__.py", "my app/helper.py"]);
    let (files, job) = objects(&folder, &["etl"]);
    assert!(String::from_utf8_lossy(&files["run-package.py"]).contains("run_module(\"etl\""));
    assert_eq!(job["spec"]["sparkConf"]["spark.submit.pyFiles"], format!("{CODE}/etl.zip"));
    let (files, job) = objects(&folder, &["my app/."]);
    assert_eq!(names_in(&files["my_app.zip"]), ["__main__.py", "helper.py"]);
    assert_eq!(
        [&job["metadata"]["name"], &job["spec"]["mainApplicationFile"]],
        ["my-app", &format!("{CODE}/__main__.py")]
    );

    folder.write("a/job.jar", jar_with(&[("META-INF/MANIFEST.MF", "Main-Class: org.example.Job\r\n")]));
    folder.write("b/job.jar", jar_with(&[("other", "")]));
    let (files, job) = objects(&folder, &["a/job.jar", "--jars", "*/job.jar,s3a://b/c.jar,local:///d.jar"]);
    let other = files.keys().find(|name| name.ends_with("-job.jar")).unwrap();
    assert_eq!((files.len(), text(&job["spec"]["mainClass"])), (2, "org.example.Job"));
    assert_eq!(job["spec"]["sparkConf"]["spark.jars"], format!("{CODE}/{other},s3a://b/c.jar,local:///d.jar"));
    assert_eq!(objects(&folder, &["b/job.jar", "--class", "a.NightlySum"]).1["metadata"]["name"], "nightlysum");
}

#[test]
fn flags_go_before_or_after_the_script_and_outrank_the_conf_folder() {
    let folder = folder_with(&["main.py"]);
    let defaults = "spark.master local[*]\nspark.driver.host localhost\nspark.executor.memory 3g\nspark.driver.memory 3g\n\
        spark.kubernetes.container.image team/spark:3.5.10\nspark.kubernetes.namespace team\n";
    folder.write("conf/spark-defaults.conf", defaults);
    let line = "-o json --driver-memory=2g --name Q1_Sums main.py --executor-cores 4 --driver-java-options -Da=b -- --name x -n";
    let mut command = dry_run(&folder, &Vec::from_iter(line.split(' ')));
    let list: Value = serde_json::from_str(&stdout_of(command.env("SPARK_CONF_DIR", "conf"), "").unwrap()).unwrap();
    let (metadata, spec) = (&list["items"][1]["metadata"], &list["items"][1]["spec"]);
    assert_eq!(
        *metadata,
        json!({"name": "q1-sums", "namespace": "team", "annotations": {"firesteel.dev/fallbacks": "true"}})
    );
    assert_eq!([&spec["image"], &spec["sparkVersion"]], ["team/spark:3.5.10", "3.5.10"]);
    assert_eq!([&spec["driver"]["memory"], &spec["driver"]["javaOptions"]], ["2g", "-Da=b"]);
    assert_eq!(spec["executor"], json!({"cores": 4, "memory": "3g"}));
    assert_eq!(spec["arguments"], json!(["--name", "x", "-n"]));

    let first_job = std::fs::read_to_string(project_file("examples/kubeflow-pi.yaml")).unwrap();
    let default = objects(&folder, &["main.py"]).1;
    assert!(
        first_job.contains(&format!("image: apache/spark:{}\n", text(&default["spec"]["sparkVersion"]))),
        "the image must be pulled already"
    );
}

#[test]
fn a_mistake_is_named_with_its_way_out() {
    let folder =
        folder_with(&["main.py", "a/util.py", "b/util.py", "job.yaml", "x.ipynb", "x.R", "a[1].csv", "none/.env"]);
    folder.write("plain.jar", jar_with(&[("a", "")]));
    for (line, words) in [
        ("absent.py", "cannot read \"absent.py\""),
        ("job.yaml", "give it after -f"),
        ("x.ipynb", "must end in .py, .R or .jar"),
        ("x.R", "--image: is needed"),
        ("a", "no __main__.py"),
        ("plain.jar", "--class: is required"),
        ("main.py --py-files a/util.py,b/util.py", "\"a/util.py\" and \"b/util.py\" would both be \"util.py\""),
        ("main.py --py-files none", "has no files to send"),
        ("main.py --files a[1].csv", "write FILE#NAME"),
        ("main.py --files main.py#../x", "has '/' in it"),
        ("main.py --files a", "(--files): \"a\" is a folder"),
        ("main.py --files /dev/null", "not a regular file"),
        ("main.py --jars lib/*.jar", "matches no file"),
        ("main.py --image=", "a value is required for '--image"),
        (
            "main.py --files a -c spark.kubernetes.file.upload.path=bucket/up",
            "\"bucket/up\" is a folder of this machine",
        ),
        ("main.py --master yarn", "is not Kubernetes"),
        ("main.py --deploy-mode client", "always runs in the cluster"),
        ("main.py --kill x", "firesteel kill NAME"),
        ("main.py --executor-memory lots", "--executor-memory"),
        ("main.py --day 3", "-- --day"),
        ("-f job.yaml --py-files main.py", "cannot be used with"),
    ] {
        let output = dry_run(&folder, &Vec::from_iter(line.split(' '))).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(2) && output.stdout.is_empty() && stderr.contains(words),
            "{line}: {stderr}"
        );
    }
}

#[test]
fn any_name_and_content_give_objects_that_validate_and_that_the_server_reads_unchanged() {
    const OF_NAMES: [&str; 14] = ["a", "Z", "7", " ", ".", "_", ",", "#", "%20", "é", "数", "$(x)", "*", ":"];
    const OF_TEXTS: [&str; 16] =
        ["a", "word ", " ", "\n", "\n\n", "\r\n", "\t", "#", ": ", "---", "\"", "\\", "é", "\u{85}", "\u{feff}", "\0"];
    let (mut random, folder) = (fastrand::Rng::with_seed(18), Scratch::new().unwrap());
    let mut text_of = |pieces: &[&str], longest: usize| {
        // Each text has only the first few kinds of piece, so that plain ones come up too.
        let pieces = &pieces[..random.usize(1..=pieces.len())];
        String::from_iter((0..random.usize(1..longest)).map(|_| pieces[random.usize(..pieces.len())]))
    };
    let (mut printed, mut expected) = (String::new(), Vec::new());
    for case in 0..40 {
        let (script, content) = (format!("{case}/{}.py", text_of(&OF_NAMES, 50)), text_of(&OF_TEXTS, 80));
        folder.write(&script, &content);
        printed +=
            &stdout_of(&mut dry_run(&folder, &[&script, "--api", ["apache", "kubeflow"][case % 2]]), "").unwrap();
        expected.push(content.into_bytes());
    }
    let report = stdout_of(firesteel().args(["validate", "--strict"]), &printed).unwrap();
    assert!(report.contains("Checked: 40. Errors: 0. Warnings: 0."), "{report}");
    let create = ["create", "--dry-run=server", "--validate=strict", "--filename=-", "--output=json"];
    let stored = stdout_of(control_plane().kubectl().args(create), &printed).unwrap();
    let stored = Vec::from_iter(serde_json::Deserializer::from_str(&stored).into_iter::<Value>().map(Result::unwrap));
    assert_eq!(stored.len(), 80);
    for (pair, content) in stored.chunks(2).zip(expected) {
        assert_eq!(Vec::from_iter(files_of(&pair[0]).into_values()), [content]);
        assert!(text(&pair[1]["metadata"]["name"]).len() <= names::LABEL_LENGTH);
    }
}

#[test]
fn a_dry_run_warns_of_code_that_a_plain_kubectl_apply_would_refuse() {
    let folder = Scratch::new().unwrap();
    for (content, fits) in
        [("a".repeat(250 << 10), true), ("a".repeat(256 << 10), false), ("<".repeat(50 << 10), false)]
    {
        folder.write("main.py", content);
        let output = dry_run(&folder, &["main.py"]).output().unwrap();
        let apply = ["apply", "--dry-run=server", "--filename=-"];
        let applied = stdout_of(control_plane().kubectl().args(apply), &String::from_utf8(output.stdout).unwrap());
        assert_eq!((applied.is_ok(), String::from_utf8_lossy(&output.stderr).contains("--server-side")), (fits, !fits));
    }
}
