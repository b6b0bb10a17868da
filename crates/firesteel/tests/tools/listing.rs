//! `list` and `status`, and kubectl's habits.

use std::process::Command;

use firesteel_testbed::{Fault, Scenario, stdout_of};
use serde_json::json;

use crate::common::user::User;
use crate::common::{binary, firesteel, kubeflow, queued, scenario, text};
use crate::{of_each_api, plain_jobs, retrying};

/// The first `count` columns of each line.
fn columns(table: &str, count: usize) -> Vec<String> {
    table.lines().map(|line| Vec::from_iter(line.split_whitespace().take(count)).join(" ")).collect()
}

#[test]
fn the_list_has_every_kind_with_its_real_outcome_attempts_executors_and_queue() {
    let scenario = scenario();
    let (user, (apache, kubeflow)) = (User::of(&scenario), retrying(1));
    assert!(user.run("list").stderr.contains("No jobs found in the namespace"));
    for (name, job) in of_each_api(&scenario, apache, kubeflow) {
        job.running_driver(0).exit(1);
        job.running_driver(1).exit(0);
        job.reaches(if name == "apache" { "ResourceReleased" } else { "COMPLETED" });
    }
    let failed = scenario.apply("failed", json!({}));
    failed.running_driver(0).exit(1);
    failed.reaches("ResourceReleased");
    let driver = scenario.apply_with("live", queued(json!({}))).running_driver(0);
    driver.add_executor(1).run();
    driver.add_executor(2);
    scenario.apply_manifest(&kubeflow::schedule("yearly", json!({"schedule": "@yearly"}))).reaches("Scheduled");
    scenario.apply_cluster("standalone", json!({"spec": {"suspend": true}})).says("spec.suspend");
    let expected = [
        "NAME KIND API STATUS ATTEMPTS EXECUTORS QUEUE",
        "apache application apache Succeeded 2 - -",
        "failed application apache Failed 1 - -",
        "kubeflow application kubeflow Succeeded 2 - -",
        "live application apache Running 1 1/2 team",
        "standalone cluster apache Suspended - - -",
        "yearly schedule kubeflow Scheduled - - -",
    ];
    assert_eq!(columns(&user.ok("list"), 7), expected);
    assert_eq!(columns(&user.ok("list --no-headers -l kueue.x-k8s.io/queue-name=team"), 1), ["live"]);
    assert_eq!(columns(&user.ok("list --no-headers --api kubeflow --kind sparkapp"), 1), ["kubeflow"]);
    assert!(user.ok("list -o wide").contains("ResourceReleased   The driver failed: Spark ended with exit code 1"));
    let listed = user.json("list");
    assert_eq!(firesteel_objects::yaml::documents(&user.ok("list -o yaml")).unwrap(), std::slice::from_ref(&listed));
    assert!(text(&listed["items"][0]["driverCreated"]) <= text(&listed["items"][0]["ended"]));

    user.is_refused("list -A", "forbidden");
    let everywhere =
        stdout_of(firesteel().env("KUBECONFIG", scenario.control_plane.kubeconfig()).args(["list", "-A"]), "");
    assert!(columns(&everywhere.unwrap(), 2).contains(&format!("{} yearly", scenario.namespace)));

    let timeline = user.json("status apache")["timeline"].take();
    let steps = Vec::from_iter(
        timeline.as_array().unwrap().iter().map(|step| format!("{} {}", step["attempt"], text(&step["state"]))),
    );
    assert!(
        steps.contains(&"1 Failed".to_owned()) && steps.ends_with(&["2 Succeeded".into(), "2 ResourceReleased".into()])
    );
    let status = user.ok("status kubeflow");
    assert!(
        ["Succeeded", "#2   SUBMITTED", "#2   COMPLETED", "kubeflow-driver"].iter().all(|word| status.contains(word)),
        "{status}"
    );
}

#[test]
fn a_warning_that_only_repeats_the_timeline_is_left_to_the_wide_status() {
    let scenario = scenario();
    let kept = json!({"applicationTolerations": {"resourceRetainPolicy": "Always"}});
    let (user, job) = (User::of(&scenario), scenario.apply("job", kept));
    job.running_driver(0).exit(0);
    assert_eq!(job.event("TerminatedWithoutReleaseResources")["type"], "Warning");
    assert!(!user.ok("status job").contains("Warnings"));
    assert!(user.ok("status job -o wide").contains("sparkapplication/job   TerminatedWithoutReleaseResources"));
}

#[test]
fn a_watch_prints_each_change_and_catches_up_after_a_lost_connection() {
    let scenario = scenario();
    let (user, job) = (User::of(&scenario), scenario.apply("job", json!({})));
    let watch = user.start("list --watch");
    watch.await_log("Starting");
    let driver = job.running_driver(0);
    watch.await_log("Running");
    user.proxy.intercept(|_| Some(Fault::Status(503)));
    user.proxy.reset_connections();
    watch.await_log("warning: ");
    driver.exit(0);
    job.reaches("ResourceReleased");
    user.proxy.heal();
    watch.await_log("Succeeded");
    job.delete("Background");
    watch.await_log("Deleted");
    assert_eq!(watch.log().matches("STATUS").count(), 1);
}

#[test]
fn a_name_that_both_apis_have_gets_a_message_and_no_command_guesses() {
    let scenario = scenario();
    let user = User::of(&scenario);
    let twins = [scenario.apply("twin", json!({})), scenario.apply_manifest(&kubeflow::application("twin", json!({})))];
    for command in ["status", "why", "logs", "wait", "kill", "suspend", "resume", "rerun"] {
        user.is_refused(&format!("{command} twin"), "application/twin --api kubeflow");
    }
    assert!(twins.iter().all(|twin| twin.current().unwrap()["metadata"]["generation"] == 1));
    assert_eq!(user.json("why twin --api kubeflow")["api"], "kubeflow");
    assert_eq!(user.json("why sparkapplications.spark.apache.org/twin")["api"], "apache");
    user.is_refused("why twins", "has no job named twins");
    user.is_refused("why pod/twin", "names no kind");
    user.is_refused("why Twin?x=1", "cannot be a job's name");
    user.is_refused("trigger application/twin --api apache", "does not apply to the application twin");
}

#[test]
fn a_user_with_rights_to_one_kind_alone_sees_that_and_is_told_what_is_missing() {
    let scenario = scenario();
    plain_jobs(&scenario)[0].1.running_driver(0);
    let rules =
        json!([{"apiGroups": ["spark.apache.org"], "resources": ["sparkapplications"], "verbs": ["get", "list"]}]);
    let user = User::with_rules(&scenario, "narrow", rules);
    // The pods' answer comes last, so that a watch of the jobs would have been refused by then.
    let mut delays = [Fault::Status(410); 3].into_iter();
    user.proxy.intercept(move |call| call.is("GET", "pods").then(|| delays.next()).flatten());
    let listed = user.run("list --no-headers");
    assert_eq!(
        (listed.code, columns(&listed.stdout, 6)),
        (0, vec!["apache application apache Running 1 -".to_owned()]),
        "{}",
        listed.stderr
    );
    assert!(listed.stderr.contains("cannot list resource \"pods\""), "{}", listed.stderr);
    user.learns("apache", "running", &["Its pods could not be read"]);
    user.is_refused("wait apache", "cannot watch");
}

fn in_terminal(scenario: &Scenario, variables: &[(&str, &str)]) -> String {
    let line = format!("'{}' list -n {}", binary().display(), scenario.namespace);
    let mut script = Command::new("script");
    script.args(["-qec", &line, "/dev/null"]).env_remove("NO_COLOR").env("TERM", "xterm");
    stdout_of(script.env("KUBECONFIG", scenario.control_plane.kubeconfig()).envs(variables.iter().copied()), "")
        .unwrap()
}

#[test]
fn colour_is_for_terminals_that_want_it() {
    let scenario = scenario();
    scenario.apply("job", json!({})).running_driver(0);
    assert!(in_terminal(&scenario, &[]).contains("\x1b[36mRunning\x1b[0m"));
    for plain in [in_terminal(&scenario, &[("NO_COLOR", "1")]), User::of(&scenario).ok("list")] {
        assert!(plain.contains("Running") && !plain.contains('\x1b'), "{plain:?}");
    }
}

#[test]
fn it_works_as_a_plugin_of_kubectl() {
    let scenario = scenario();
    scenario.apply("job", json!({})).running_driver(0);
    std::os::unix::fs::symlink(binary(), scenario.scratch.path().join("kubectl-spark")).unwrap();
    let plugin = |words: &[&str]| {
        let mut kubectl = Command::new(scenario.control_plane.kubectl().get_program());
        kubectl.env("KUBECONFIG", scenario.control_plane.kubeconfig()).env("PATH", scenario.scratch.path());
        let output = kubectl.arg("spark").args(words).output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    assert!(plugin(&["-n", &scenario.namespace, "list"]).contains("Running"));
    assert!(plugin(&["rerun", "job", "-n", &scenario.namespace]).contains("`kubectl spark kill job"));
}

#[test]
fn flags_may_precede_the_command_in_any_order_and_a_missing_kubeconfig_is_skipped() {
    let scenario = scenario();
    scenario.apply("job", json!({})).running_driver(0);
    let (file, namespace) = (scenario.control_plane.kubeconfig().display().to_string(), &scenario.namespace);
    for line in [
        format!("--kubeconfig {file} -n {namespace} list"),
        format!("--namespace={namespace} --kubeconfig={file} list"),
        format!("-n{namespace} list"),
    ] {
        let listed =
            stdout_of(firesteel().env("KUBECONFIG", format!("absent:{file}:absent")).args(line.split(' ')), "");
        assert!(listed.unwrap().contains("Running"), "{line}");
    }
    assert!(stdout_of(firesteel().args(["-n", namespace, "--help"]), "").unwrap().contains("Commands:"));
}
