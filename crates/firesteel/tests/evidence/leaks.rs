//! A job that has ended holds nothing that it does not need, and takes nothing of another's with it.

use firesteel_testbed::Container::{Exited, Running};
use firesteel_testbed::{Pod, until};
use serde_json::{Value, json};

use crate::common::either::{APIS, Api, Fate, Retry, assert_fates, name_of};
use crate::common::user::User;
use crate::common::{QUEUE_LABEL, has_kueue_crds, scenario, scenario_without_operator, text};

/// A job in a queue that keeps its driver.
fn kept(api: Api) -> Value {
    let apache = json!({
        "applicationTolerations": {"resourceRetainPolicy": "Always"},
        "sparkConf": {"spark.executor.instances": "50"},
    });
    let mut manifest = api.with_spec(api.manifest("job", Retry::Never), apache, json!({"executor": {"instances": 50}}));
    manifest["metadata"]["labels"] = json!({QUEUE_LABEL: "team"});
    manifest
}

#[test]
fn a_kept_driver_loses_its_unfinished_executors_and_its_quota_and_keeps_the_ended_ones() {
    if !has_kueue_crds() {
        return;
    }
    let scenario = scenario_without_operator().with_operator(&["--kueue"]);
    for api in APIS {
        let job = scenario.apply_manifest(&kept(api));
        let workload = job.workload();
        workload.admit();
        let driver = job.running_driver(0);
        let [pending, running, ended] = [1, 2, 3].map(|number| driver.add_executor(number));
        running.run();
        ended.exit(1);
        // Its labels do not make a pod the job's.
        let stranger = driver.add_executor(4);
        scenario.kube.patch(&stranger.path, &json!({"metadata": {"ownerReferences": null}}));
        driver.exit(137);
        [pending, running].iter().for_each(Pod::await_gone);
        stranger.exit(0);
        job.until("its quota is free", || (!workload.holds_quota()).then_some(()));
        assert!(driver.current().is_some() && ended.current().is_some());
    }
}

#[test]
fn a_sidecar_that_outlives_spark_keeps_only_the_drivers_quota_and_why_names_it() {
    if !has_kueue_crds() {
        return;
    }
    let scenario = scenario_without_operator().with_operator(&["--kueue"]);
    let user = User::of(&scenario);
    let containers = json!([{"name": "spark-kubernetes-driver"}, {"name": "uploader", "image": "uploader"}]);
    for api in APIS {
        let job = scenario.apply_manifest(&api.with_driver(kept(api), json!({"containers": containers})));
        let workload = job.workload();
        workload.admit();
        let driver = job.running_driver(0);
        driver.report("Running", Exited(0), Running);
        let given_back = json!([{"name": "executor", "count": 50}]);
        workload.await_that("the executors' share is free", |found| found["status"]["reclaimablePods"] == given_back);
        assert!(workload.holds_quota() && driver.current().unwrap()["spec"]["activeDeadlineSeconds"].is_null());
        assert_fates([(&job, Fate::Succeeded)]);
        user.learns(name_of(&job), "succeeded", &["sidecar uploader", "firesteel.dev/sidecar-grace-period", "Airflow"]);
        driver.exit(0);
        job.until("its quota is free", || (!workload.holds_quota()).then_some(()));
    }
}

#[test]
fn a_refused_job_keeps_no_companions_while_it_backs_off_or_is_retained() {
    let scenario = scenario();
    let quota = json!({"metadata": {"name": "tight"}, "spec": {"hard": {"pods": "0"}}});
    scenario.kube.create(&scenario.path("resourcequotas"), &quota);
    until("the quota is in force", || {
        scenario.get("resourcequotas/tight").filter(|it| it["status"]["used"].is_object())
    });
    let slowly = [
        json!({"applicationTolerations": {"restartConfig": {"restartBackoffMillis": 3_600_000}}}),
        json!({"restartPolicy": {"onSubmissionFailureRetries": 3, "onSubmissionFailureRetryInterval": 3600}}),
    ];
    let retaining = [json!({"applicationTolerations": {"resourceRetainPolicy": "Always"}}), json!({})];
    for api in APIS {
        for (name, retry, [apache, kubeflow]) in
            [("waits", Retry::Failure, &slowly), ("kept", Retry::Never, &retaining)]
        {
            let job =
                scenario.apply_manifest(&api.with_spec(api.manifest(name, retry), apache.clone(), kubeflow.clone()));
            job.until("it is refused", || job.status().to_string().contains("exceeded quota").then_some(()));
            job.until("it owns nothing", || job.owned().is_empty().then_some(()));
        }
    }
    assert!(scenario.proxy.count(|call| call.is("POST", "configmaps")) >= 4, "no companion was made to begin with");
}

#[test]
fn a_forged_list_of_companions_deletes_nothing_that_the_job_does_not_own() {
    const LIST: &str = "firesteel.dev/companions";
    let scenario = scenario();
    let bystander = scenario.apply("bystander", json!({}));
    let anothers = bystander.running_driver(0).object["metadata"]["annotations"][LIST].clone();
    let unrelated =
        scenario.create(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "unrelated"}}));
    let owned = bystander.owned();
    for api in APIS {
        let job = api.apply(&scenario, "job", Retry::Failure);
        let driver = job.running_driver(0);
        let own = &driver.object["metadata"]["annotations"][LIST];
        let forged =
            format!("{},{},configmaps/unrelated/{}", text(own), text(&anothers), text(&unrelated["metadata"]["uid"]));
        scenario.kube.patch(&driver.path, &json!({"metadata": {"annotations": {LIST: forged}}}));
        driver.exit(1).force_delete();
        assert_fates([(&job, Fate::Retried)]);
    }
    assert_eq!((bystander.owned(), scenario.get("configmaps/unrelated").is_some()), (owned, true));
}
