//! A driver belongs to its owner, whatever becomes of its labels.

use firesteel_testbed::{Application, Pod, Scenario, stdout_of, until};
use serde_json::{Value, json};

use crate::common::either::{APIS, Fate, Retry, assert_fates, name_of};
use crate::common::user::User;
use crate::common::{QUEUE_LABEL, has_kueue_crds, scenario, scenario_without_operator};

const JOB_LABELS: [&str; 2] = ["spark.operator/spark-app-name", "sparkoperator.k8s.io/app-name"];

fn drop_role(labels: &mut Value) {
    labels.as_object_mut().unwrap().remove("spark-role");
}

fn drop_id(labels: &mut Value) {
    labels.as_object_mut().unwrap().remove("spark-app-selector");
}

fn change_job(labels: &mut Value) {
    for label in JOB_LABELS {
        labels.get_mut(label).into_iter().for_each(|name| *name = format!("other-{}", name.as_str().unwrap()).into());
    }
}

fn pod_of(scenario: &Scenario, job: &Application) -> Pod {
    let is_its = |pod: &Value| pod["metadata"]["ownerReferences"][0]["uid"] == *job.uid;
    Pod::new(&scenario.kube, job.until("it has a pod", || scenario.list("pods").into_iter().find(is_its)))
}

/// Waits until every Service of its job selects it.
fn await_selected(scenario: &Scenario, driver: &Pod) {
    let owner = |object: &Value| object["metadata"]["ownerReferences"][0]["uid"].clone();
    let services = scenario.list("services").into_iter().filter(|service| owner(service) == owner(&driver.object));
    let wanted = Vec::from_iter(services.flat_map(|service| service["spec"]["selector"].as_object().cloned().unwrap()));
    assert!(wanted.iter().any(|(key, _)| key == "spark-app-selector"));
    driver.await_that("it has its labels", |pod| {
        wanted.iter().all(|(key, value)| pod["metadata"]["labels"][key] == *value)
    });
}

fn strip(pod: &Pod, scenario: &Scenario) {
    scenario.kube.patch(&pod.path, &json!({"metadata": {"labels": null}}));
}

#[test]
fn a_driver_whose_labels_were_removed_is_followed_to_its_end() {
    for is_operator_down in [true, false] {
        let scenario = scenario();
        let jobs = APIS.map(|api| api.apply(&scenario, "job", Retry::Failure));
        let drivers = jobs.each_ref().map(|job| job.running_driver(0));
        if is_operator_down {
            scenario.kill_operator();
        }
        drivers.iter().for_each(|driver| strip(driver, &scenario));
        if is_operator_down {
            scenario.start_operator();
        }
        for driver in &drivers {
            await_selected(&scenario, driver);
            driver.exit(0).force_delete();
        }
        assert_fates(jobs.iter().map(|job| (job, Fate::Succeeded)));
    }
}

#[test]
fn labels_that_a_webhook_drops_or_changes_at_creation_are_put_back() {
    for change in [drop_role, drop_id, change_job] {
        let scenario = scenario();
        scenario.mutate_labels(&["CREATE"], change);
        for api in APIS {
            let job = api.apply(&scenario, "job", Retry::Failure);
            await_selected(&scenario, &pod_of(&scenario, &job));
            job.running_driver(0).exit(0).force_delete();
            assert_fates([(&job, Fate::Succeeded)]);
        }
    }
}

#[test]
fn a_webhook_that_keeps_them_off_fails_the_job_at_once_and_the_namespace_can_go() {
    let scenario = scenario();
    scenario.mutate_labels(&["CREATE", "UPDATE"], drop_role);
    let jobs = APIS.map(|api| api.apply(&scenario, "job", Retry::Never));
    assert_fates(jobs.iter().map(|job| (job, Fate::Failed)));
    let user = User::of(&scenario);
    jobs.iter().for_each(|job| drop(user.learns(name_of(job), "unlabelled", &["webhook"])));
    until("no pod runs on", || scenario.list("pods").is_empty().then_some(()));
    let namespace = format!("/api/v1/namespaces/{}", scenario.namespace);
    scenario.kube.delete(&namespace);
    until("the namespace is gone", || scenario.kube.get(&namespace).is_none().then_some(()));
}

#[test]
fn an_unlabelled_driver_whose_job_is_gone_is_let_go_by_the_operator_and_by_release() {
    for is_by_hand in [true, false] {
        let scenario = scenario();
        let jobs = APIS.map(|api| api.apply(&scenario, "job", Retry::Never));
        let drivers = jobs.each_ref().map(|job| job.driver(0));
        scenario.kill_operator();
        drivers.iter().for_each(|driver| strip(driver, &scenario));
        jobs.iter().for_each(|job| job.delete("Background"));
        drivers.iter().for_each(Pod::await_terminating);
        if is_by_hand {
            let mut command = scenario.command(&scenario.proxy, &scenario.operator_user());
            let report = stdout_of(command.args(["release", "-n", &scenario.namespace]), "").unwrap();
            assert!(report.starts_with("Drivers released: 2."), "{report}");
        } else {
            scenario.start_operator();
        }
        drivers.iter().for_each(Pod::await_gone);
    }
}

#[test]
fn a_workload_that_cannot_keep_its_label_is_withdrawn_and_fails_the_job() {
    if !has_kueue_crds() {
        return;
    }
    let scenario = scenario_without_operator().with_operator(&["--kueue"]);
    scenario.mutate_labels(&["CREATE"], change_job);
    for api in APIS {
        let mut manifest = api.manifest("job", Retry::Never);
        manifest["metadata"]["labels"] = json!({QUEUE_LABEL: "team"});
        let job = scenario.apply_manifest(&manifest);
        assert_fates([(&job, Fate::Failed)]);
        assert!(job.status().to_string().contains("webhook") && scenario.list("workloads").is_empty());
    }
}
