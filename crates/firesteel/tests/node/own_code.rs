//! A script that `firesteel run` sends from the user's machine.

use firesteel_testbed::{Process, until_within};

use crate::common::{firesteel, jar_with, project_file};
use crate::{PATIENCE, on_node};

#[test]
fn a_script_with_a_module_and_a_udf_runs_from_a_folder_with_spaces_and_executors_get_every_file() {
    on_node(|scenario| {
        let example = |name: &str| std::fs::read_to_string(project_file("examples/own-code").join(name)).unwrap();
        let script = include_str!("jobs/finds_its_files.py").to_owned() + &example("main.py");
        let write = |name: &str, content: &[u8]| scenario.scratch.write(&format!("my spark jobs/{name}"), content);
        for (name, content) in [
            ("word count.py", script.as_bytes()),
            ("helper.py", example("helper.py").as_bytes()),
            ("shop/__init__.py", b""),
            ("shop/prices.py", b"TEA = 3"),
            ("tools/units.py", b"GRAMS = 50"),
            ("données.py", b"N = 7"),
            ("day one.bin", b"\xff\0"),
            ("prod, #2.conf", b"conf"),
            ("model/w.txt", b"0.5"),
            ("my udfs.jar", &jar_with(&[("a.txt", "a")])),
        ] {
            write(name, content);
        }
        let mut command = firesteel();
        command.env("KUBECONFIG", scenario.control_plane.kubeconfig());
        command.current_dir(scenario.scratch.path().join("my spark jobs"));
        command.args([
            "run",
            "word count.py",
            "-n",
            &scenario.namespace,
            "--py-files",
            "helper.py,shop,tools,données.py",
        ]);
        let conf = scenario.scratch.path().join("my spark jobs/prod%2C %232.conf#app.conf");
        command.args(["--files", "day one.bin", "--files", &format!("file:{}", conf.display())]);
        command.args(["--archives", "model", "--jars", "*.jar", "--", "Tea", "jam", "TEA!"]);
        let mut run = Process::start(&mut command, &scenario.scratch.path().join("run.log")).unwrap();
        assert!(until_within(PATIENCE, "run exits", || run.exit_status()).success(), "{}", run.log());
        for line in [
            r"An executor has (3, 50, 7, b'\xff\x00', b'conf', b'0.5', b'PK')",
            "Counted jam: 1",
            "Counted tea: 2",
            "word-count: Succeeded",
        ] {
            assert!(run.log().lines().any(|printed| printed == line), "{line} is not in:\n{}", run.log());
        }
        assert!(
            scenario
                .list("events")
                .iter()
                .all(|event| event["reason"] != "FailedMount" || !event.to_string().contains("firesteel-code"))
        );
    });
}
