//! The policies that the simulation's jobs get.

use firesteel_lifecycle::{MemoryRetries, Policy, RestartPolicy, RestartWhen, Retain, Thresholds, Timeouts};
use jiff::SignedDuration;
use serde_json::json;

use super::Schedule;
use crate::kubeflow;

impl Schedule {
    fn maybe_seconds(&mut self, one_in: u32) -> Option<SignedDuration> {
        (self.random.u32(..one_in) == 0).then(|| SignedDuration::from_secs(self.pick(&[0, 3, 20])))
    }

    pub(super) fn policy(&mut self) -> Policy {
        use RestartWhen::*;
        let mut timeout = || self.maybe_seconds(2).filter(|timeout| !timeout.is_zero());
        let timeouts = Timeouts {
            driver_start: timeout(),
            driver_ready: timeout(),
            executor_start: timeout(),
            run: timeout().and(timeout()),
        };
        let (budget, max_mib) =
            (self.pick(&[0, 0, 1, 2, 5]), self.pick(&[None, None, Some(1400), Some(2000), Some(3000)]));
        let memory = MemoryRetries { budget, is_own: self.random.u32(..3) > 0, max_mib };
        if self.is_kubeflow {
            let restart = json!({
                "type": self.pick(&["Never", "OnFailure", "OnFailure", "Always"]),
                "onFailureRetries": self.random.u32(..3),
                "onSubmissionFailureRetries": self.random.u32(..3),
            });
            let time_to_live = self.maybe_seconds(5).map(|time| time.as_secs());
            let mut policy = kubeflow::policy(json!({"restartPolicy": restart, "timeToLiveSeconds": time_to_live}));
            (policy.restart.disruption_budget, policy.sidecar_grace) = (self.random.i64(0..2), self.maybe_seconds(3));
            policy.restart.memory = memory;
            return Policy { timeouts, ..policy };
        }
        Policy {
            timeouts,
            holds_results: true,
            restart: RestartPolicy {
                when: self.pick(&[Never, Never, Always, OnFailure, OnInfrastructureFailure]),
                limit: self.random.i64(0..4),
                backoff: self.maybe_seconds(1).unwrap_or_default(),
                reset_after: self.maybe_seconds(5),
                disruption_budget: self.random.i64(0..3),
                memory,
                ..RestartPolicy::default()
            },
            executors: Thresholds {
                initial: self.pick(&[0, 0, 2]),
                minimum: self.random.u32(..3),
                full: self.random.u32(..4),
            },
            retain: self.pick(&[Retain::Never, Retain::OnFailure, Retain::Always]),
            retain_for: self.maybe_seconds(3),
            time_to_live: self.maybe_seconds(5),
            force_after: self.maybe_seconds(5),
            sidecar_grace: self.maybe_seconds(3),
            ..Policy::default()
        }
    }
}
