//! `advise` by a job's name, with logs in a folder and in a real S3 server.

use firesteel_testbed::{Application, ModelRun, ModelStage, S3, Scenario, Scratch, merge, until};
use serde_json::{Value, json};

use crate::common::archive::with_archive;
use crate::common::either::{APIS, Api, Retry, name_of};
use crate::common::user::User;
use crate::common::{firesteel, kubeflow, scenario_without_operator, text};

fn oversized(tasks: usize) -> ModelRun {
    ModelRun::new(8, 1, "8g", vec![ModelStage::of(tasks, 600)]).peaking_at([1200, 1450, 0])
}

fn conf(folder: &str) -> Value {
    json!({"spark.eventLog.enabled": "true", "spark.eventLog.dir": folder, "spark.executor.memory": "8g"})
}

fn apply<'a>(scenario: &'a Scenario, api: Api, name: &str, folder: &str) -> Application<'a> {
    let mut manifest = api.manifest(name, Retry::Never);
    merge(&mut manifest["spec"], json!({"sparkConf": conf(folder), "executor": null}));
    scenario.apply_manifest(&api.with_spec(manifest, json!({}), json!({"executor": {"instances": 8}})))
}

#[test]
fn a_job_is_advised_over_its_last_runs_in_its_own_fields_whether_it_is_live_or_gone() {
    let s3 = S3::start();
    s3.write("s3a://history/events/another", "log");
    let (scenario, archive) = with_archive(scenario_without_operator());
    let environment = [s3.environment(), vec![("FIRESTEEL_ARCHIVE", archive.0.display().to_string())]].concat();
    let scenario = scenario.with_environment(environment).with_operator(&[]);
    let user = User::of(&scenario);
    for api in APIS {
        let mut name = String::new();
        for (nth, tasks) in [3, 2].into_iter().enumerate() {
            let job = apply(&scenario, api, "job", "s3a://history/events/");
            let (driver, count) = (job.running_driver(0), || {
                user.json(&format!("advise {}", name_of(&job)))["runs"].as_array().unwrap().len()
            });
            name = name_of(&job).to_owned();
            let run = oversized(tasks).of_driver(&driver.object);
            let (log, id) = (run.log(), &run.id);
            if nth == 0 {
                user.is_refused(&format!("advise {name}"), &format!("s3a://history/events has no event log of {id}"));
                s3.write(&format!("s3a://history/events/{id}.inprogress"), &log[..log.len() / 2]);
                assert!(user.ok(&format!("advise {name}")).contains("the run has not ended"));
                s3.write(&format!("s3a://history/events/{id}"), &log);
            } else {
                let (start, rest) = log.split_at(log.find("{\"Event\":\"SparkListenerTaskEnd").unwrap());
                for (index, part) in [(1, start), (2, rest)] {
                    s3.write(&format!("s3a://history/events/eventlog_v2_{id}/events_{index}_{id}"), part);
                }
            }
            driver.exit(0);
            archive.record(&job, 1);
            assert_eq!(count(), nth + 1);
            job.delete("Foreground");
            job.await_gone();
        }
        let wanted = |instances: u32| match api {
            Api::Apache => {
                json!({"sparkConf": {"spark.executor.instances": instances.to_string(), "spark.executor.memory": "2g"}})
            }
            Api::Kubeflow => {
                json!({"executor": {"instances": instances}, "sparkConf": {"spark.executor.memory": "2g"}})
            }
        };
        assert_eq!(user.json(&format!("advise {name} --patch")), json!({"spec": wanted(3)}));
        let said = user.ok(&format!("advise {name}"));
        for words in [
            "Run 3 executors, not 8.",
            "over 2 runs",
            "Saves:    0.83 core-hours",
            "1200 MiB at most (15%)",
            "save at Load.scala:10",
        ] {
            assert!(said.contains(words), "{said}");
        }
    }
}

#[test]
fn a_schedule_is_advised_in_its_template_and_a_log_counts_only_if_it_is_the_jobs() {
    let scenario = scenario_without_operator().with_operator(&[]);
    let user = User::of(&scenario);
    let template = json!({"sparkConf": {"spark.executor.memory": "8g"}, "executor": {"instances": 8}});
    scenario
        .apply_manifest(&kubeflow::schedule("nightly", json!({"schedule": "0 0 1 1 *", "template": template})))
        .reaches("Scheduled");
    user.is_refused("advise nightly", "no run of the schedule nightly");
    user.ok("trigger nightly");
    let driver = scenario.driver(0);
    driver.run().exit(0);
    until("the run has ended", || user.ok("list").contains("Succeeded").then_some(()));
    user.is_refused("advise nightly", "give --event-log-dir");

    let (run, advise) = (oversized(2).of_driver(&driver.object), "advise nightly --event-log-dir logs/{{NAMESPACE}}");
    let file = format!("logs/{}/{}", scenario.namespace, run.id);
    scenario.scratch.write(&file, run.clone().with_conf(json!({"spark.kubernetes.driver.pod.name": "other"})).log());
    user.is_refused(advise, &format!("does not say that it is of the driver {}", driver.name()));
    scenario.scratch.write(&file, run.log());
    let patch = user.ok(&format!("{advise} --patch"));
    let patched = scenario
        .control_plane
        .kubectl()
        .args([
            "patch",
            "scheduledsparkapplication",
            "nightly",
            "--type=merge",
            "-n",
            &scenario.namespace,
            "-p",
            &patch,
        ])
        .status();
    assert!(patched.unwrap().success() && patch.contains("template:"), "{patch}");
    let again = user.json(advise);
    assert!(again["advice"] == json!([]) && text(&again["notes"][0]["text"]).contains("run the job again"), "{again}");

    let job = apply(&scenario, Api::Apache, "lure", "abfss://logs@127.0.0.1/events");
    job.running_driver(0);
    user.is_refused("advise apache-lure", "would be sent your credentials");
}

#[test]
fn a_log_by_its_path_needs_no_cluster_and_its_text_stays_text() {
    let scratch = Scratch::new().unwrap();
    let run = |arguments: &[&str]| {
        let output = firesteel().arg("advise").args(arguments).current_dir(scratch.path()).output().unwrap();
        (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    scratch.write("a log.json", oversized(2).log().replace("save at", "\\u001b[2J\\u202e password=hunter2-hunter2"));
    let (is_read, said) = run(&["--event-log", "a log.json"]);
    assert!(
        is_read && said.contains("password=") && !said.contains(['\x1b', '\u{202e}']) && !said.contains("hunter2"),
        "{said}"
    );
    let flags = run(&["--event-log", "a log.json", "--patch"]).1;
    assert_eq!(flags, "--conf spark.executor.instances=2\n--conf spark.executor.memory=2g\n");
    let patch = run(&["--event-log", "a log.json", "--patch", "--api=kubeflow"]).1;
    assert!(patch.contains("instances: 2") && patch.contains("manifest was not read"), "{patch}");
    assert_eq!(run(&["--event-log=a log.json"; 2]).1, said);
    let log = oversized(2).log();
    for (name, content, words) in [
        ("empty", "", "empty has none of a run's events"),
        ("two", &log.repeat(2), "two has the events of several applications"),
        ("tail", log.splitn(4, '\n').last().unwrap(), "tail lacks its start"),
        ("a.lzf", "", "a.lzf is compressed with lzf"),
        ("a.yaml", "a: b", "a.yaml is not a Spark event log"),
    ] {
        scratch.write(name, content);
        assert!(matches!(run(&["--event-log", name]), (false, said) if said.contains(words)), "{name}");
    }
    for path in [".", "absent"] {
        assert!(run(&["--event-log", path]).1.contains("give its file, or its folder eventlog_v2_ID"));
    }
    assert!(run(&["--event-log", "hdfs://a/b"]).1.contains("s3://BUCKET"));
}
