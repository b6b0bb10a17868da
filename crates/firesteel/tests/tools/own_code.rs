//! `run SCRIPT` and `run --upload` on a cluster: which job is replaced, and what becomes of its code.

use firesteel_testbed::{Application, Fault, LogServer, Pod, Process, S3, Scenario, until};
use serde_json::{Value, json};

use crate::common::archive::archived_scenario;
use crate::common::user::{User, exit_code};
use crate::common::{kubeflow, scenario, scenario_without_operator, text};

const APIS: [(&str, &str); 2] = [("apache", "spark.apache.org/v1"), ("kubeflow", "sparkoperator.k8s.io/v1beta2")];

fn job<'a>(scenario: &'a Scenario, api: &str, name: &str) -> Application<'a> {
    let version = APIS.iter().find(|(known, _)| *known == api).unwrap().1;
    let path = format!("/apis/{version}/namespaces/{}/sparkapplications/{name}", scenario.namespace);
    scenario.application(&scenario.kube.get(&path).unwrap_or_else(|| panic!("there is no {path}")))
}

fn start(user: &User, line: &str) -> Process {
    let run = user.start(&format!("run --no-logs {line}"));
    run.await_log(" in the namespace ");
    run
}

fn code_maps(scenario: &Scenario) -> Vec<Value> {
    Vec::from_iter(
        scenario.list("configmaps").into_iter().filter(|map| text(&map["metadata"]["name"]).contains("-code-")),
    )
}

/// The files that the driver mounts, which must belong to this job alone.
#[track_caller]
fn code_of(scenario: &Scenario, job: &Application, driver: &Pod) -> Value {
    let named =
        |list: &Value| list.as_array().unwrap().iter().find(|one| one["name"] == "firesteel-code").unwrap().clone();
    assert_eq!(named(&driver.spark_container()["volumeMounts"])["mountPath"], "/opt/firesteel/code");
    let volume = named(&driver.object["spec"]["volumes"]);
    let map = scenario.get(&format!("configmaps/{}", text(&volume["configMap"]["name"]))).expect("the code");
    let owners = map["metadata"]["ownerReferences"].as_array().expect("an owner");
    assert_eq!(Vec::from_iter(owners.iter().map(|owner| text(&owner["uid"]))), [&job.uid]);
    map["data"].clone()
}

#[test]
fn each_run_has_the_code_of_its_moment_which_lasts_through_retries_and_reruns_and_goes_with_the_job() {
    const TRACEBACK: &str = "Traceback (most recent call last):
  File \"/opt/firesteel/code/main.py\", line 2, in <module>
ModuleNotFoundError: No module named 'other'";
    let (scenario, archive) = archived_scenario();
    let (user, node) = (User::of(&scenario), LogServer::start(scenario.control_plane));
    let running_driver = |job: &Application, log: &str| {
        let driver = job.driver(0);
        node.write(node.host(&driver).run(), log);
        job.until("it runs", || matches!(&*job.state(), "RUNNING" | "RunningHealthy").then_some(()));
        driver
    };
    for (api, _) in APIS {
        scenario.scratch.write("helper.py", "x = 1\n");
        let line = format!("main.py --py-files helper.py --api {api} --name {api}");
        let mut uids = Vec::new();
        for (script, exit) in [("broken", 1), ("fixed", 0), ("fixed", 0)] {
            scenario.scratch.write("main.py", script);
            let (mut run, job) = (start(&user, &line), job(&scenario, api, api));
            let driver = running_driver(&job, if exit == 0 { "done" } else { TRACEBACK });
            assert_eq!(code_of(&scenario, &job, &driver), json!({"main.py": script, "helper.py": "x = 1\n"}));
            node.exit(&driver, exit);
            assert_eq!(exit_code(&mut run), exit, "{}", run.log());
            assert_eq!(run.log().contains("list it in --py-files."), exit == 1, "{}", run.log());
            assert_eq!(archive.log(&archive.record(&job, 1)).contains("No module named"), exit == 1);
            driver.await_released();
            assert!(driver.current().unwrap()["metadata"]["deletionTimestamp"].is_null(), "the log must stay");
            assert!(!uids.contains(&job.uid));
            uids.push(job.uid.clone());
        }
        let copy = format!("{api}-copy");
        user.ok(&format!("rerun {api} --as {copy}"));
        user.ok(&format!("rerun {api}"));
        let (again, copy) = (job(&scenario, api, api), job(&scenario, api, &copy));
        copy.patch(json!({"metadata": {"annotations": {"firesteel.dev/disruption-retries": "1"}}}));
        if api == "apache" {
            copy.patch(json!({"spec": {"applicationTolerations": {"restartConfig": {"restartBackoffMillis": 0}}}}));
        }
        let drained = running_driver(&copy, "drained");
        node.exit(drained.set_condition("DisruptionTarget", "True", "Drain"), 143);
        let first = running_driver(&again, "suspended");
        user.ok(&format!("suspend {api}"));
        first.await_terminating();
        node.exit(&first, 143);
        first.force_delete();
        user.ok(&format!("resume {api}"));
        assert_eq!(code_of(&scenario, &again, &again.driver(1))["main.py"], "fixed");
        again.delete("Background");
        until("only the copy's code is left", || (code_maps(&scenario).len() == 1).then_some(()));
        assert_eq!(code_of(&scenario, &copy, &copy.driver(1))["main.py"], "fixed");
        copy.delete("Background");
        until("the code is gone", || code_maps(&scenario).is_empty().then_some(()));
    }
}

#[test]
fn a_job_that_still_runs_or_is_anothers_is_never_replaced_unasked() {
    let scenario = scenario();
    let user = User::of(&scenario);
    scenario.scratch.write("ada/main.py", "first");
    scenario.scratch.write("bob/main.py", "first");
    let (mut run, adas) = (start(&user, "ada/main.py"), job(&scenario, "kubeflow", "main"));
    let driver = adas.running_driver(0);
    run.interrupt();
    assert_eq!(exit_code(&mut run), 130);

    let mut again = start(&user, "ada/main.py");
    assert!(again.log().contains("is already under way with this code"), "{}", again.log());
    user.is_refused("run ada/main.py --num-executors 2", "has other code or settings");
    scenario.scratch.write("ada/main.py", "second");
    user.is_refused("run ada/main.py --rerun", "Stop it with `firesteel kill main -n");
    user.is_refused("run bob/main.py --rerun", "/ada\". Give yours another name with --name");
    assert_eq!((adas.drivers().len(), code_maps(&scenario).len()), (1, 1));
    assert_eq!(code_of(&scenario, &adas, &driver)["main.py"], "first");
    driver.exit(0);
    assert_eq!(exit_code(&mut again), 0);
    user.is_refused("run bob/main.py", "or pass --rerun to replace it");
    let _bobs = start(&user, "bob/main.py --rerun");
    let bobs = job(&scenario, "kubeflow", "main");
    assert_ne!(bobs.uid, adas.uid);
    user.ok("kill main");
    scenario.scratch.write("bob/main.py", "second");
    let _fixed = start(&user, "bob/main.py");
    assert_ne!(job(&scenario, "kubeflow", "main").uid, bobs.uid);

    let foreign = scenario.apply("etl", json!({}));
    foreign.running_driver(0).exit(0);
    foreign.reaches("ResourceReleased");
    user.is_refused("run ada/main.py --name etl", "was not made by this command");
    user.is_refused("run ada/main.py --name other --master k8s://127.0.0.1:1", "choose the cluster with --context");
}

#[test]
fn a_create_that_is_refused_or_interrupted_leaves_no_code_without_an_owner() {
    let scenario = scenario_without_operator();
    let user = User::of(&scenario);
    scenario.scratch.write("main.py", "code");
    let on_create = |fault| {
        user.proxy.intercept(move |call| {
            (call.is("POST", "sparkapplications") && !call.query.contains("dryRun")).then_some(fault)
        });
    };
    on_create(Fault::Status(403));
    user.is_refused("run main.py", "cannot create the job");
    assert_eq!(code_maps(&scenario).len(), 0);

    for (fault, is_created) in [(Fault::Hang, false), (Fault::WithholdReply, true)] {
        on_create(fault);
        let mut run = user.start("run main.py");
        let is_reached = || user.proxy.count(|call| call.fault == Some(fault) && call.is_delivered == is_created) > 0;
        until("the create is under way", || is_reached().then_some(()));
        assert_eq!(code_maps(&scenario).len(), 1, "the code must come before its job");
        run.interrupt();
        assert_eq!(exit_code(&mut run), 130);
        let owners =
            Vec::from_iter(code_maps(&scenario).iter().map(|map| map["metadata"]["ownerReferences"][0]["uid"].clone()));
        assert_eq!(owners, Vec::from_iter(is_created.then(|| job(&scenario, "kubeflow", "main").uid)));
    }

    // A rerun that loses the job half-way prints all that is needed to run it.
    user.proxy.heal();
    let old = job(&scenario, "kubeflow", "main");
    old.set_status(json!({"applicationState": {"state": "COMPLETED"}}));
    on_create(Fault::Status(403));
    let failed = user.run("rerun main");
    assert_eq!((failed.code, code_maps(&scenario).len()), (1, 0), "{}", failed.stderr);
    user.proxy.heal();
    scenario.scratch.write("saved.yaml", failed.stdout);
    let _run = start(&user, "-f saved.yaml");
    let map = code_maps(&scenario).remove(0);
    assert_eq!(map["data"]["main.py"], "code");
    assert_eq!(map["metadata"]["ownerReferences"][0]["uid"], job(&scenario, "kubeflow", "main").uid);

    // The same command adopts what a killed one has left, whether or not that got to create its job.
    for (name, fault, is_created) in [("before", Fault::Hang, false), ("after", Fault::WithholdReply, true)] {
        let creates = || user.proxy.count(|call| call.fault == Some(fault) && call.is_delivered == is_created);
        let owner = || {
            let map = code_maps(&scenario).into_iter().find(|map| text(&map["metadata"]["name"]).starts_with(name));
            map.unwrap()["metadata"]["ownerReferences"][0]["uid"].clone()
        };
        let (earlier, line) = (creates(), format!("main.py --name {name}"));
        on_create(fault);
        let mut killed = user.start(&format!("run {line}"));
        until("the create is under way", || (creates() > earlier).then_some(()));
        killed.kill_group();
        killed.await_exit();
        assert_eq!(owner(), Value::Null);
        user.proxy.heal();
        let _again = start(&user, &line);
        assert_eq!(owner(), job(&scenario, "kubeflow", name).uid);
    }
}

#[test]
fn a_manifests_local_files_are_sent_only_when_asked_for_and_are_found_beside_it() {
    let scenario = scenario();
    let user = User::of(&scenario);
    scenario.scratch.write("app/main.py", "main");
    scenario.scratch.write("app/lib/helper.py", "helper");
    let mut apache = Scenario::manifest("apache");
    apache["spec"].as_object_mut().unwrap().retain(|field, _| field != "jars" && field != "mainClass");
    apache["spec"]["pyFiles"] = "main.py, lib/helper.py, local:///opt/in-image.py".into();
    let deps = json!({"pyFiles": ["lib/helper.py", "local:///opt/in-image.py"]});
    let spec = json!({"type": "Python", "mainClass": null, "mainApplicationFile": "main.py", "deps": deps});
    for (api, manifest) in [("apache", apache), ("kubeflow", kubeflow::application("kubeflow", spec))] {
        scenario.scratch.write("app/job.json", manifest.to_string());
        assert_eq!(user.json("run -f app/job.json --dry-run")["spec"], manifest["spec"]);
        let (mut run, job) = (start(&user, "-f app/job.json --upload"), job(&scenario, api, api));
        let driver = job.running_driver(0);
        assert_eq!(code_of(&scenario, &job, &driver), json!({"main.py": "main", "helper.py": "helper"}));
        assert_eq!(
            driver.spark_container()["args"].as_array().unwrap().last().unwrap(),
            "file:///opt/firesteel/code/main.py"
        );
        let spec = job.current().unwrap()["spec"].to_string();
        assert!(
            spec.contains("file:///opt/firesteel/code/helper.py") && spec.contains("local:///opt/in-image.py"),
            "{spec}"
        );

        // A pipeline's step that is retried follows the same job.
        let mut retried = start(&user, "-f app/job.json --upload");
        assert_eq!(code_of(&scenario, &job, &driver)["main.py"], "main");
        driver.exit(0);
        assert_eq!((exit_code(&mut run), exit_code(&mut retried), job.drivers().len()), (0, 0, 1));
        user.is_refused("run -f app/job.json --upload", "Pass --rerun");
    }
}

#[test]
fn code_past_a_config_maps_limit_is_uploaded_once_with_the_users_own_keys() {
    let s3 = S3::start();
    let mut variables = s3.environment();
    variables.push(("AWS_EC2_METADATA_DISABLED", "true".to_owned()));
    let scenario = scenario_without_operator().with_environment(variables);
    let user = User::of(&scenario);
    scenario.scratch.write("main.py", "x");
    scenario.scratch.write("fits.bin", vec![0; (1 << 20) - 1]);
    let _fits = start(&user, "main.py --files fits.bin --name fits");

    let table = "row\n".repeat(300_000);
    scenario.scratch.write("table.csv", &table);
    user.is_refused(
        "run main.py --files table.csv",
        "spark.kubernetes.file.upload.path: is needed, since the code takes",
    );
    let keys = "-c spark.hadoop.fs.s3a.access.key=the-jobs -c spark.hadoop.fs.s3a.secret.key=${secret:s3/key}";
    let line = format!("main.py --files table.csv -c spark.kubernetes.file.upload.path=s3a://jobs/up {keys}");
    let printed = user.json(&format!("run {line} --dry-run"));
    let location = text(&printed["items"][1]["spec"]["sparkConf"]["spark.files"]);
    assert!(location.starts_with("s3a://jobs/up/") && s3.read(location).is_none(), "{location}");

    let (first, second) = (start(&user, &line), start(&user, &format!("{line} --name second")));
    assert!(first.log().contains("Uploading table.csv (1.14 MiB) to s3a://"), "{}", first.log());
    assert!(second.log().contains(" already.") && !second.log().contains("Uploading"), "{}", second.log());
    assert_eq!(
        job(&scenario, "kubeflow", "main").current().unwrap()["spec"]["sparkConf"],
        printed["items"][1]["spec"]["sparkConf"]
    );
    assert!(s3.read(location) == Some(table));
}
