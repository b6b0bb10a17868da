//! What the Tab key offers, in bash and through kubectl.

use std::process::Command;

use firesteel_testbed::{Scenario, stdout_of};

use crate::common::{binary, scenario_without_operator};
use crate::plain_jobs;

/// With our binary on the path under each of its names.
fn with_links(scenario: &Scenario, program: impl AsRef<std::ffi::OsStr>) -> Command {
    for name in ["firesteel", "kubectl-spark", "kubectl_complete-spark"] {
        let _ = std::os::unix::fs::symlink(binary(), scenario.scratch.path().join(name));
    }
    let mut command = Command::new(program);
    command.env("KUBECONFIG", scenario.control_plane.kubeconfig()).env("PATH", scenario.scratch.path());
    command
}

/// The last word of `line` is the one to complete.
fn offered_by_bash(scenario: &Scenario, line: &str) -> String {
    let script = format!(
        r#"source <(firesteel completion bash)
        COMP_WORDS=(firesteel {line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _clap_complete_firesteel firesteel "${{COMP_WORDS[-1]}}"; echo "${{COMPREPLY[@]}}""#
    );
    stdout_of(&mut with_links(scenario, "/bin/bash"), &script).unwrap().trim().to_owned()
}

#[test]
fn bash_completes_flags_namespaces_and_the_jobs_of_the_namespace_and_api_given() {
    let scenario = scenario_without_operator();
    let (_jobs, namespace) = (plain_jobs(&scenario), &scenario.namespace);
    for (line, offered) in [
        ("list --wa".to_owned(), "--watch"),
        ("list -n kube-sys".to_owned(), "kube-system"),
        (format!("why -n {namespace} ku"), "kubeflow"),
        (format!("-n {namespace} logs -f ap"), "apache"),
        (format!("why -n {namespace} --api apache ku"), ""),
        ("why -n kube-system ku".to_owned(), ""),
        (format!("--context absent why -n {namespace} ku"), ""),
    ] {
        assert_eq!(offered_by_bash(&scenario, &line), offered, "{line}");
    }
}

#[test]
fn kubectl_completes_the_jobs_of_its_plugin() {
    let scenario = scenario_without_operator();
    let _jobs = plain_jobs(&scenario);
    let mut kubectl = with_links(&scenario, scenario.control_plane.kubectl().get_program());
    let offered = stdout_of(kubectl.args(["__complete", "spark", "status", "-n", &scenario.namespace, "a"]), "");
    assert_eq!(offered.unwrap(), "apache\n:4\n");
}
