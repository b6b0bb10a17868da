//! Every state that an application can be left in: how it gets there, and how it must go on.

use firesteel_testbed::Container::{Exited, Running, Waiting};
use firesteel_testbed::{Application, Pod, Stop, merge};
use serde_json::{Value, json};

use crate::common::QUEUE_LABEL;
use crate::common::either::{Api, Fate, Retry, assert_fates, fate};

/// The state whose companions the recording release is kept from deleting.
pub const UNSWEPT: &str = "unswept";

pub struct State {
    pub name: &'static str,
    retry: Retry,
    change: fn(Api, Value) -> Value,
    /// Under the release that stores it.
    pub reach: fn(&Application),
    /// What `why` must give afterwards.
    pub cause: Option<&'static str>,
    /// Under the release that opens it. Its first driver is then the one that was stored.
    pub go_on: fn(&Application),
}

impl State {
    const fn new(name: &'static str, reach: fn(&Application)) -> Self {
        Self { name, retry: Retry::Never, change: |_, manifest| manifest, reach, cause: None, go_on: |_| {} }
    }

    const fn with(self, retry: Retry, change: fn(Api, Value) -> Value) -> Self {
        Self { retry, change, ..self }
    }

    const fn explained_by(self, cause: &'static str) -> Self {
        Self { cause: Some(cause), ..self }
    }

    const fn then(self, go_on: fn(&Application)) -> Self {
        Self { go_on, ..self }
    }

    pub fn manifest(&self, api: Api) -> Value {
        (self.change)(api, api.manifest(self.name, self.retry))
    }
}

pub const STATES: &[State] = &[
    State::new("requested", |job| _ = job.driver(0)).then(succeeds),
    State::new("blocked", |job| {
        job.driver(0).report("Pending", Waiting("ImagePullBackOff"), Running);
        job.says("ImagePullBackOff");
    })
    .explained_by("image-pull")
    .then(succeeds),
    State::new("started", |job| {
        job.driver(0).report("Running", Running, Waiting("ContainerCreating"));
        job.until("Spark has started", || ["DriverStarted", "RUNNING"].contains(&&*job.state()).then_some(()));
    })
    .with(Retry::Never, with_sidecar)
    .then(succeeds),
    State::new("short", |job| {
        job.driver(0).run();
        job.until("it runs", || {
            ["DriverReady", "InitializedBelowThresholdExecutors", "RUNNING"].contains(&&*job.state()).then_some(())
        });
    })
    .with(Retry::Never, |api, job| {
        let counts = json!({"initExecutors": 2, "minExecutors": 2, "maxExecutors": 2});
        api.with_spec(job, json!({"applicationTolerations": {"instanceConfig": counts}}), json!({}))
    })
    .then(succeeds),
    State::new("running", run).with(Retry::Failure, as_it_is).then(|job| ends(job, |pod| pod.exit(0), Fate::Succeeded)),
    State::new("failing", run).then(|job| ends(job, |pod| pod.exit(1), Fate::Failed)),
    State::new("deleting", |job| interrupt(job, Stop::Deletion))
        .then(|job| ends(job, |pod| pod.exit(0).force_delete(), Fate::Failed)),
    State::new("draining", |job| interrupt(job, Stop::Drain))
        .with(Retry::Disruption, as_it_is)
        .then(|job| ends(job, |pod| pod.exit(0).force_delete(), Fate::Retried)),
    // Its one retry is spent.
    State::new("redone", |job| {
        interrupt(job, Stop::Drain);
        job.driver(0).exit(143).force_delete();
        job.running_driver(1);
    })
    .with(Retry::Disruption, as_it_is)
    .then(|job| ends(job, |pod| pod.stop(Stop::Drain, 143), Fate::Failed)),
    State::new("succeeded", |job| finish(job, 0)).with(Retry::Failure, as_it_is).explained_by("succeeded"),
    State::new("retained", |job| finish(job, 0)).with(Retry::Never, retained).explained_by("succeeded"),
    State::new("lingering", |job| {
        job.running_driver(0).report("Running", Exited(0), Running).await_released();
    })
    .with(Retry::Failure, with_sidecar)
    .then(|job| ends(job, |pod| pod.exit(0).force_delete(), Fate::Succeeded)),
    State::new("failed", |job| finish(job, 137)).explained_by("out-of-memory"),
    State::new("deleted", |job| {
        interrupt(job, Stop::Deletion);
        ends(job, |pod| pod.exit(143).force_delete(), Fate::Failed);
    })
    .explained_by("driver-deleted"),
    State::new("drained", |job| {
        interrupt(job, Stop::Drain);
        ends(job, |pod| pod.exit(143).force_delete(), Fate::Failed);
    })
    .explained_by("evicted"),
    State::new("evicted", |job| {
        job.running_driver(0).set_status(
            json!({"phase": "Failed", "reason": "Evicted", "message": "The node was low on resource: memory."}),
        );
        fate(job);
    })
    .explained_by("evicted"),
    State::new("late", |job| _ = fate(job))
        .with(Retry::Never, |_, job| {
            with(job, json!({"metadata": {"annotations": {"firesteel.dev/start-deadline": "1s"}}}))
        })
        .explained_by("deadline"),
    // Its outcome is stored, and its companions are still there.
    State::new(UNSWEPT, |job| {
        job.driver(0).exit(0);
        job.until("it has its outcome", || ["Succeeded", "SUCCEEDING"].contains(&&*job.state()).then_some(()));
    })
    .with(Retry::Failure, as_it_is)
    .then(|job| assert_fates([(job, Fate::Succeeded)])),
    State::new("killed", |job| {
        job.driver(0);
        job.patch(json!({"metadata": {"annotations": {"firesteel.dev/kill": "true"}}}));
        fate(job);
    })
    .with(Retry::Always, as_it_is)
    .explained_by("killed"),
    State::new("overdue", |job| {
        job.driver(0).run();
        fate(job);
    })
    .with(Retry::Never, |_, job| with(job, json!({"metadata": {"annotations": {"firesteel.dev/run-deadline": "2s"}}})))
    .explained_by("deadline"),
    State::new("pausing", |job| {
        job.driver(0).exit(137);
        job.until("it backs off", || ["ScheduledToRestart", "FAILING"].contains(&&*job.state()).then_some(()));
    })
    .with(Retry::Failure, slowly)
    .explained_by("out-of-memory"),
    State::new("refused", |job| _ = fate(job)).with(Retry::Never, without_account).explained_by("missing-object"),
    State::new("refusing", |job| {
        job.until("it backs off", || {
            ["ScheduledToRestart", "SUBMISSION_FAILED"].contains(&&*job.state()).then_some(())
        });
    })
    .with(Retry::Failure, |api, job| slowly(api, without_account(api, job)))
    .explained_by("missing-object"),
    State::new("invalid", |job| _ = fate(job))
        .with(Retry::Never, |_, job| with(job, json!({"spec": {"sparkConf": {"spark.executor.memory": "lots"}}})))
        .explained_by("invalid-spec"),
    State::new("suspended-early", |_| {})
        .with(Retry::Never, |_, job| with(job, json!({"spec": {"suspend": true}})))
        .explained_by("suspended")
        .then(|job| resumes(job, 0)),
    State::new("suspending", suspend).then(|job| {
        job.driver(0).stop(Stop::Deletion, 0);
        resumes(job, 1);
    }),
    State::new("suspended", |job| {
        suspend(job);
        job.driver(0).force_delete().await_gone();
    })
    .explained_by("suspended")
    .then(|job| resumes(job, 0)),
    // Only in the Kubeflow API does an edit run a job again.
    State::new("edited", |job| {
        run(job);
        job.patch(json!({"spec": {"sparkConf": {"a": "b"}}}));
    })
    .then(|job| match &*job.state() {
        "INVALIDATING" => ends(job, |pod| pod.stop(Stop::Deletion, 0), Fate::Retried),
        _ => ends(job, |pod| pod.exit(0), Fate::Succeeded),
    }),
    State::new("queued", |job| _ = job.says("Waiting for Kueue"))
        .with(Retry::Never, queued)
        .explained_by("queued")
        .then(|job| {
            job.workload().admit();
            succeeds(job);
        }),
    State::new("admitted", |job| {
        job.workload().admit();
        run(job);
    })
    .with(Retry::Never, queued)
    .then(|job| {
        let workload = job.workload();
        ends(job, |pod| pod.exit(0).force_delete(), Fate::Succeeded);
        job.until("its quota is free", || (!workload.holds_quota()).then_some(()));
    }),
    State::new("requeued", |job| {
        job.workload().admit();
        job.driver(0).exit(1).await_gone();
        job.says("Waiting for Kueue");
    })
    .with(Retry::Failure, queued)
    .then(|job| {
        job.workload().admit();
        succeeds(job);
    }),
    State::new("preempted", |job| {
        let workload = job.workload();
        workload.admit();
        job.driver(0).run();
        workload.evict("Preempted").await_condition("Requeued", "True/Preempted");
    })
    .with(Retry::Never, queued)
    .then(|job| {
        job.workload().admit();
        succeeds(job);
    }),
];

fn as_it_is(_: Api, manifest: Value) -> Value {
    manifest
}

fn with(mut manifest: Value, patch: Value) -> Value {
    merge(&mut manifest, patch);
    manifest
}

fn queued(_: Api, manifest: Value) -> Value {
    with(manifest, json!({"metadata": {"labels": {QUEUE_LABEL: "team"}}}))
}

fn retained(api: Api, manifest: Value) -> Value {
    api.with_spec(manifest, json!({"applicationTolerations": {"resourceRetainPolicy": "Always"}}), json!({}))
}

fn with_sidecar(api: Api, manifest: Value) -> Value {
    api.with_driver(manifest, json!({"containers": [{"name": "spark-kubernetes-driver"}, {"name": "a", "image": "a"}]}))
}

fn slowly(api: Api, manifest: Value) -> Value {
    let apache = json!({"applicationTolerations": {"restartConfig": {"restartBackoffMillis": 3_600_000}}});
    let kubeflow = json!({"onFailureRetryInterval": 3600, "onSubmissionFailureRetries": 3, "onSubmissionFailureRetryInterval": 3600});
    api.with_spec(manifest, apache, json!({"restartPolicy": kubeflow}))
}

fn without_account(api: Api, manifest: Value) -> Value {
    let apache = json!({"sparkConf": {"spark.kubernetes.authenticate.driver.serviceAccountName": "none"}});
    api.with_spec(manifest, apache, json!({"driver": {"serviceAccount": "none"}}))
}

fn run(job: &Application) {
    job.running_driver(0);
}

fn finish(job: &Application, code: i32) {
    job.driver(0).exit(code);
    fate(job);
}

fn interrupt(job: &Application, stop: Stop) {
    let driver = job.running_driver(0);
    let before = job.status();
    driver.request(stop);
    job.until("it has noticed", || (job.status() != before).then_some(()));
}

fn suspend(job: &Application) {
    let driver = job.running_driver(0);
    job.patch(json!({"spec": {"suspend": true}}));
    driver.await_terminating();
}

fn ends(job: &Application, end: fn(&Pod) -> &Pod, fate: Fate) {
    let driver = job.driver(0);
    end(&driver);
    // The kubelet lets a pod go that the operator has deleted.
    job.until("its pod is judged", || {
        driver.current().is_none_or(|pod| pod["metadata"]["finalizers"].is_null()).then_some(())
    });
    driver.force_delete();
    assert_fates([(job, fate)]);
}

fn succeeds(job: &Application) {
    ends(job, |pod| pod.run().exit(0), Fate::Succeeded);
}

fn resumes(job: &Application, nth: usize) {
    job.patch(json!({"spec": {"suspend": false}}));
    job.running_driver(nth);
}
