//! What an attempt that has ended may go on holding.

use firesteel_lifecycle::{Executor, Policy, Reason, Refusal, Retain, State};
use serde_json::json;

use crate::harness::{Harness, seconds};
use crate::job::Form;
use crate::kubeflow;
use crate::pods::Spark;

fn kubeflow_policies() -> [Policy; 2] {
    [json!({}), json!({"restartPolicy": {"type": "Always", "onFailureRetryInterval": 60}})].map(kubeflow::policy)
}

#[test]
fn a_kept_drivers_pending_executors_go_at_once_and_running_ones_after_a_moment() {
    let waiting_for_sidecars = Policy { sidecar_grace: Some(seconds(60)), ..Policy::default() };
    let retaining = Policy { retain: Retain::Always, ..Policy::default() };
    for policy in kubeflow_policies().into_iter().chain([retaining, waiting_for_sidecars]) {
        let mut run = Harness::running(policy);
        let own = run.cluster.pods[0].uid.clone();
        let executor = |name: &str, driver_uid: &str, is_running| Executor {
            name: name.into(),
            version: 1,
            driver_uid: driver_uid.to_owned(),
            is_running,
        };
        run.cluster.executors.left_behind = vec![
            executor("pending", &own, false),
            executor("running", &own, true),
            executor("foreign", "other", false),
        ];
        let left =
            |run: &Harness| Vec::from_iter(run.cluster.executors.left_behind.iter().map(|one| one.name.to_string()));
        run.pod(|pod| pod.sidecar_runs = true).spark(Spark::Exited(137));
        run.wait(4);
        assert_eq!(left(&run), ["running", "foreign"]);
        assert_eq!((run.wait(1), left(&run)), ("DeleteExecutors".to_owned(), vec!["foreign".to_owned()]));
    }
}

#[test]
fn a_sidecar_keeps_only_the_drivers_share_of_the_quota_and_a_completed_job_has_no_note() {
    for (policy, has_note) in
        [(Policy { retain: Retain::Always, ..Policy::default() }, true), (kubeflow::policy(json!({})), false)]
    {
        let mut run = Harness::queued(Form::Application, policy);
        run.run();
        run.admit().run();
        run.spark(Spark::Ready);
        assert!(run.start_executors().pod(|pod| pod.sidecar_runs = true).spark(Spark::Exited(0)).contains("Release"));
        assert_eq!(run.stop_executors().run(), "LookUpAllPods ReclaimWorkload");
        run.wait(2);
        assert_eq!((run.crash().run(), run.record().waits_for(Reason::PodsStopping)), (String::new(), has_note));
        assert!(run.pod(|pod| pod.sidecar_runs = false).run().contains("Finish(true)"));
    }
}

#[test]
fn a_refused_job_has_no_companions_while_it_backs_off_or_is_retained() {
    let [_, backing_off] = kubeflow_policies();
    let retaining = Policy { retain: Retain::OnFailure, ..Policy::default() };
    for (policy, state) in
        [(backing_off, State::SchedulingFailure), (retaining, State::TerminatedWithoutReleaseResources)]
    {
        let mut run = Harness::new(policy);
        run.cluster.refusal = Some(Refusal::Denied("Over quota.".to_owned(), None));
        run.run();
        assert_eq!((run.record().state(), run.cluster.companions.len()), (state, 0));
    }
}
