//! Jobs that are held up are marked, on the page and in `list`.

use firesteel_insight::{BriefPod, Concerns, JobView, Kind, Observed, Obstacles};
use firesteel_objects::{Event, Pod};
use firesteel_testbed::{Application, Container, Scenario, until};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{Page, await_names, await_row, await_words, section};
use crate::common::user::User;
use crate::common::{kubeflow, scenario, scenario_without_operator, text, workers};
use crate::why_waits::{complain, limit_pods, unschedulable};

#[test]
fn a_job_that_is_held_up_is_marked_with_its_cause_and_a_healthy_one_is_not() {
    let scenario = scenario_without_operator().with_operator(&["--selector=!unserved"]);
    let user = User::of(&scenario);
    let (page, watch) = (Page::start(&user), user.start("list --watch --attention"));
    let application = |name: &str| scenario.apply_manifest(&kubeflow::application(name, json!({})));
    let unserved = json!({"metadata": {"labels": {"unserved": "yes"}}});
    let ignored = scenario.apply_with("ignored", unserved.clone());

    let slow = scenario.apply_cluster("slow", json!({"spec": workers(3, 3, 3)}));
    [slow.members("master", 1), slow.members("worker", 3)].iter().for_each(|pods| _ = pods[0].bind().run());
    let pull = application("pull");
    pull.driver(0).bind().report("Pending", Container::Waiting("ErrImagePull"), Container::Running);
    let secret = scenario.apply("secret", json!({}));
    let executor = secret.running_driver(0).add_executor(1);
    executor.bind().report("Pending", Container::Waiting("ContainerCreating"), Container::Running);
    complain(&scenario, &executor, r#"MountVolume.SetUp failed for volume "keys" : secret "keys" not found"#);
    let crowded = application("crowded");
    let driver = crowded.running_driver(0);
    driver.add_executor(1).bind().run();
    [2, 3]
        .into_iter()
        .for_each(|number| unschedulable(&driver.add_executor(number), "0/3 nodes are available: 3 Insufficient cpu."));

    // Spark replaces an executor that it has lost, and a gate holds a pod on purpose.
    let healthy = application("healthy");
    let driver = healthy.running_driver(0);
    driver.add_executor(1).bind().run();
    driver.add_executor(2).bind().exit(1);
    driver.add_executor(3).set_condition("PodScheduled", "False", "SchedulingGated");
    healthy.says("Failed executors");
    scenario.apply("suspended", json!({"suspend": true}));

    limit_pods(&scenario, json!({"count/pods": scenario.list("pods").len() + 2}));
    let short = scenario.apply_cluster("short", json!({"spec": workers(1, 1, 5)}));
    [short.members("master", 1), short.members("worker", 1)].iter().for_each(|pods| _ = pods[0].bind().run());
    // This is what an autoscaler does.
    scenario.kube.patch(&scenario.path("statefulsets/short-worker/scale"), &json!({"spec": {"replicas": 3}}));

    let browser = page.open("/");
    let expected = [
        (
            &crowded,
            "unschedulable",
            "2 of its 3 executors cannot start: no node fits (0/3 nodes are available: 3 Insufficient cpu).",
        ),
        (&ignored, "no-operator", "No operator is serving it: it has no status."),
        (&pull, "image-pull", "The driver cannot start: the image apache/spark:4.2.0 cannot be pulled (ErrImagePull)."),
        (&secret, "missing-object", "Its only executor cannot start: the Secret keys does not exist."),
        (&short, "quota", "2 of its 3 workers cannot be created: the namespace's quota does not allow it."),
        (&slow, "below-capacity", "It has 1 of its 3 workers."),
    ];
    for (job, _, message) in expected {
        await_row(&browser, &job.uid, &["Needs attention", message]);
        watch.await_log(&format!("Needs attention: {message}"));
    }
    await_row(&browser, &short.uid, &["Running", "1/3 workers"]);
    browser.assert_readable("attention");
    browser.click("[data-action=attention]");
    await_names(&browser, &["crowded", "ignored", "pull", "secret", "short", "slow"]);
    let listed = user.json("list --attention")["items"].take();
    let found = listed.as_array().unwrap().iter().map(|job| job["attention"].clone());
    let wanted = expected.map(|(_, cause, message)| json!({"cause": cause, "message": message}));
    assert_eq!(Vec::from_iter(found), wanted);
    for (job, cause, _) in expected {
        let why = user.json(&format!("why {}", job.path.rsplit('/').next().unwrap()));
        assert_eq!(text(&why["why"][0]["cause"]), cause, "{why:#}");
    }

    assert!(user.ok("status slow").contains("Workers:"));
    browser.click(&format!(".jobs tr[data-key='{}'] a", slow.uid));
    await_words(&browser, "main", &["Needs attention", "Workers\n1 of 3 running"]);
    assert!(
        !browser.text("main").to_lowercase().contains("executor")
            && browser.text(&section("Why")).contains("1 of its 3")
    );
    browser.assert_readable("cluster");
    slow.members("worker", 3)[1..].iter().for_each(|pod| _ = pod.bind().run());
    let attention = || page.get("/jobs?q=slow").json()["items"][0]["attention"].take();
    until("it needs no attention", || (attention() == Value::Null).then_some(()));
}

/// The job's mark after each of these numbers of seconds, if nothing changes.
fn marks<const N: usize>(scenario: &Scenario, kind: Kind, job: &Application, after: [i64; N]) -> [String; N] {
    let job = JobView::read(kind, serde_json::from_str(&job.current().unwrap().to_string()).unwrap());
    let brief = |pod: Value| BriefPod::from(&serde_json::from_value::<Pod>(pod).unwrap());
    let all = Vec::from_iter(scenario.list("pods").into_iter().map(brief));
    let pods = Vec::from_iter(all.iter().filter(|pod| pod.job == Some((kind, job.name().to_owned()))));
    let obstacles = Obstacles::of(&serde_json::from_value::<Vec<Event>>(scenario.list("events").into()).unwrap());
    let concerns = Concerns::of(&job, Observed { pods: Some(&pods), sets: &[], obstacles: Some(&obstacles) });
    let at = |seconds| concerns.at(Timestamp::now() + SignedDuration::from_secs(seconds));
    after.map(|seconds| at(seconds).map(|attention| attention.message).unwrap_or_default())
}

#[test]
fn a_mark_ends_with_its_cause_and_a_wait_that_someone_asked_for_gets_none() {
    let scenario = scenario();
    let application = |name: &str| scenario.apply_manifest(&kubeflow::application(name, json!({})));
    let kind = Kind::KubeflowApplication;

    let hungry = application("hungry");
    let driver = hungry.running_driver(0);
    driver.add_executor(1).bind().exit(137);
    hungry.says("Failed executors");
    driver.add_executor(2).bind().run();
    assert_eq!(marks(&scenario, kind, &hungry, [60, 600]).map(|mark| mark.contains("OOMKilled")), [true, false]);

    let broken = application("broken");
    let driver = broken.running_driver(0);
    driver.add_executor(1).bind().exit(1);
    broken.says("Failed executors");
    assert!(marks(&scenario, kind, &broken, [600])[0].contains("Failed executors"));
    driver.add_executor(2).bind().run();
    assert_eq!(marks(&scenario, kind, &broken, [60]), [""]);

    let gated = application("gated");
    gated.driver(0).set_condition("PodScheduled", "False", "SchedulingGated");
    gated.says("SchedulingGated");
    assert_eq!(marks(&scenario, kind, &gated, [60, 3600]), ["", ""]);

    let mounted = application("mounted");
    let driver = mounted.driver(0);
    driver.bind().report("Pending", Container::Waiting("ContainerCreating"), Container::Running);
    complain(&scenario, &driver, r#"MountVolume.SetUp failed for volume "keys" : secret "keys" not found"#);
    assert_eq!(marks(&scenario, kind, &mounted, [60]), ["The driver cannot start: the Secret keys does not exist."]);
    let about = json!({"kind": "Pod", "namespace": scenario.namespace, "name": driver.name(), "uid": driver.uid()});
    let pulling = json!({"metadata": {"name": "pull"}, "involvedObject": about, "type": "Normal", "reason": "Pulling"});
    scenario.kube.create(&scenario.path("events"), &pulling);
    assert_eq!(marks(&scenario, kind, &mounted, [60, 600]), ["", "It has been starting for over 5m."]);

    let cluster = scenario.apply_cluster("crashing", json!({"spec": workers(1, 1, 1)}));
    let (master, worker) = (cluster.members("master", 1).remove(0), cluster.members("worker", 1).remove(0));
    [&master, &worker].iter().for_each(|pod| _ = pod.bind().run());
    cluster.reaches("RunningHealthy");
    let mut restarted = Container::Running.status(text(&worker.spark_container()["name"]));
    restarted["restartCount"] = 3.into();
    worker.set_status(json!({"containerStatuses": [restarted]}));
    let crashing = "Its only worker cannot start: Spark keeps crashing.";
    assert_eq!(marks(&scenario, Kind::Cluster, &cluster, [-60, 60]), [crashing, ""]);

    let invalid = scenario.apply_manifest(&kubeflow::schedule("invalid", json!({"schedule": "never"})));
    invalid.until("it has a status", || invalid.status().is_object().then_some(()));
    invalid.patch(json!({"spec": {"suspend": true}}));
    assert_eq!(marks(&scenario, Kind::Schedule, &invalid, [3600]), [""]);

    // The operator may wait for the archive before a retry, so only a longer silence says that it is gone.
    let policy = json!({"restartPolicy": {"type": "OnFailure", "onFailureRetries": 1, "onFailureRetryInterval": 15}});
    let retried = scenario.apply_manifest(&kubeflow::application("retried", policy));
    retried.running_driver(0).exit(1);
    retried.reaches("FAILING");
    scenario.kill_operator();
    let overdue = "No operator is serving it: its next start is overdue.";
    assert_eq!(marks(&scenario, kind, &retried, [46, 600]), ["", overdue]);
}
