//! Backups, restored into another namespace as Velero does it.

use firesteel_testbed::{Application, Pod, Scenario, until};
use serde_json::{Value, json};

use crate::common::either::{APIS, Fate, Retry, assert_fates, name_of};
use crate::common::kubeflow::{application, applications_in, schedule, with_metadata};
use crate::common::user::User;
use crate::common::{scenario, scenario_without_operator};

const RESTORE_LABEL: &str = "velero.io/restore-name";

/// It gets a new UID, and has no owner and no status.
fn restore<'a>(target: &'a Scenario, saved: &Value) -> Application<'a> {
    let mut object = saved.clone();
    let kept = ["name", "labels", "annotations", "finalizers"];
    object["metadata"].as_object_mut().unwrap().retain(|key, _| kept.contains(&key.as_str()));
    object["metadata"]["labels"][RESTORE_LABEL] = "restore-1".into();
    object["metadata"]["labels"]["velero.io/backup-name"] = "backup-1".into();
    if let Some(spec) = object.get_mut("spec").and_then(Value::as_object_mut) {
        spec.retain(|key, _| !["nodeName", "clusterIP", "clusterIPs"].contains(&key.as_str()));
    }
    object["status"].take();
    target.apply_manifest(&object)
}

/// Jobs of both APIs that have succeeded.
fn finished(retry: Retry) -> [Value; 2] {
    let source = scenario();
    APIS.map(|api| {
        let job = api.apply(&source, "job", retry);
        job.running_driver(0).exit(0).force_delete();
        assert_fates([(&job, Fate::Succeeded)]);
        job.current().unwrap()
    })
}

#[test]
fn a_running_job_takes_its_restored_driver_with_its_status_or_without() {
    let source = scenario();
    let saved = APIS.map(|api| {
        let job = api.apply(&source, "job", Retry::Never);
        let driver = job.running_driver(0);
        (job.current().unwrap(), driver.current().unwrap())
    });
    for keeps_status in [true, false] {
        let target = scenario_without_operator();
        let restored = saved.each_ref().map(|(job, driver)| {
            let driver = Pod::new(&target.kube, restore(&target, driver).current().unwrap());
            let restored = restore(&target, job);
            if keeps_status {
                restored.set_status(job["status"].clone());
            }
            (restored, driver)
        });
        target.start_operator();
        for (job, driver) in &restored {
            driver.await_that("it has its owner", |pod| pod["metadata"]["ownerReferences"][0]["uid"] == *job.uid);
            driver.run().exit(0);
        }
        assert_fates(restored.iter().map(|(job, _)| (job, Fate::Succeeded)));
        assert_eq!(target.driver_count(), 2);
    }
}

#[test]
fn what_was_restored_with_a_driver_goes_with_its_job() {
    let (source, target) = (scenario(), scenario_without_operator());
    let jobs = APIS.map(|api| {
        let claim = "spark.kubernetes.driver.volumes.persistentVolumeClaim.data";
        let options = [
            ("mount.path", "/data"),
            ("options.claimName", "OnDemand"),
            ("options.storageClass", "a"),
            ("options.sizeLimit", "1Gi"),
        ];
        let mut manifest = api.manifest("job", Retry::Never);
        options
            .iter()
            .for_each(|(key, value)| manifest["spec"]["sparkConf"][format!("{claim}.{key}")] = (*value).into());
        let job = source.apply_manifest(&manifest);
        restore(&target, &job.running_driver(0).add_executor(1).object);
        for name in &job.owned() {
            restore(&target, &source.get(name).unwrap());
        }
        restore(&target, &job.current().unwrap())
    });
    assert_eq!(target.list("persistentvolumeclaims").len(), 2);
    target.start_operator();
    for job in &jobs {
        job.until("it has its driver", || job.owned().iter().any(|name| name.starts_with("pods")).then_some(()));
        job.delete("Background");
    }
    // A claim that is being deleted waits for a controller that does not run here.
    let left = |plural| target.list(&format!("{plural}?labelSelector={RESTORE_LABEL}"));
    let all = || ["pods", "services", "configmaps", "networkpolicies", "persistentvolumeclaims"].map(left).concat();
    until("nothing is left", || all().iter().all(|one| one["metadata"]["deletionTimestamp"].is_string()).then_some(()));
}

#[test]
fn a_finished_job_waits_for_its_status() {
    let (saved, target) = (finished(Retry::Failure), scenario());
    let jobs = saved.each_ref().map(|job| restore(&target, job));
    target.settle();
    assert_eq!(target.driver_count(), 1, "only the job that `settle` runs may have a driver");
    // One status comes before the wait is written down, and the other after.
    jobs[0].set_status(saved[0]["status"].clone());
    jobs[1].says("restored from a backup").event("RestoredWithoutStatus");
    target.kube.patch(&format!("{}/status", jobs[1].path), &json!({"status": null}));
    jobs[1].set_status(saved[1]["status"].clone());
    target.start_operator();
    target.settle();
    assert_fates(jobs.iter().map(|job| (job, Fate::Succeeded)));
    assert_eq!(target.driver_count(), 2);
}

#[test]
fn a_job_whose_status_never_comes_says_so_and_runs_on_rerun() {
    let (saved, target) = (finished(Retry::Never), scenario());
    let (user, jobs) = (User::of(&target), saved.each_ref().map(|job| restore(&target, job)));
    for job in &jobs {
        job.says("restored from a backup");
        user.learns(name_of(job), "restored", &[RESTORE_LABEL, "rerun"]);
    }
    assert_eq!(target.driver_count(), 0);
    for (number, job) in jobs.iter().enumerate() {
        user.ok(&format!("rerun {}", name_of(job)));
        assert!(target.driver(number).object["metadata"]["labels"][RESTORE_LABEL].is_null());
    }
}

#[test]
fn a_job_that_always_restarts_and_a_schedules_new_runs_start_as_usual() {
    let target = scenario();
    for api in APIS {
        restore(&target, &api.manifest("stream", Retry::Always)).running_driver(0);
    }
    restore(&target, &schedule("s", json!({"concurrencyPolicy": "Forbid"})));
    let is_run = |job: &Value| job["metadata"]["ownerReferences"].is_array();
    let run =
        until("there is a run", || target.kube.list(&applications_in(&target.namespace)).into_iter().find(is_run));
    assert!(run["metadata"]["labels"][RESTORE_LABEL].is_null());
    target.application(&run).running_driver(0);
}

#[test]
fn a_restored_schedule_waits_for_a_restored_run_that_goes_on_and_for_no_other() {
    let run = |name: &str| {
        let labels = json!({"labels": {"sparkoperator.k8s.io/scheduled-app-name": "s"}});
        with_metadata(application(name, json!({})), labels)
    };
    let (source, target) = (scenario(), scenario_without_operator());
    let saved_driver = source.apply_manifest(&run("live")).running_driver(0).current().unwrap();
    let driver = Pod::new(&target.kube, restore(&target, &saved_driver).current().unwrap());
    let [dormant, live] = ["dormant", "live"].map(|name| restore(&target, &run(name)));
    let spec = json!({"concurrencyPolicy": "Forbid", "successfulRunHistoryLimit": 1});
    let schedule = restore(&target, &schedule("s", spec));
    target.start_operator();
    dormant.says("restored from a backup");
    let has_started_one = || schedule.status()["lastRunName"].is_string();
    schedule.until("its tick is due", || (has_started_one() || schedule.message().contains("for live")).then_some(()));
    assert!(!has_started_one(), "a run was started beside the restored one");

    driver.run().exit(0);
    let next = schedule.until("it has a new run", || schedule.status()["lastRunName"].as_str().map(str::to_owned));
    let next = target.kube.get(&format!("{}/{next}", applications_in(&target.namespace))).unwrap();
    target.application(&next).running_driver(0).exit(0);
    live.await_gone();
    assert!(dormant.current().is_some());
}
