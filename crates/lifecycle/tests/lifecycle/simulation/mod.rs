//! Seeded schedules of crashes, lost replies, late writes, lagging watches, edits, deletions,
//! suspensions, admissions, evictions, late kubelet reports, clock skew, lost labels, restores,
//! clashes of names, slow logs, an archive that is down, and jobs that run out of memory.
//!
//! `FIRESTEEL_SCHEDULES` sets how many run, and `FIRESTEEL_SEED` the first seed.

mod meddling;
mod policies;

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use firesteel_lifecycle::{Effect, Executors, History, Need, Obstacle, RestartPolicy, RestartWhen, WorkloadEffect};
use jiff::{SignedDuration, Timestamp};

use crate::cluster::{Cluster, Request};
use crate::job::Form;
use crate::operator::{self, Fault, Operator};
use crate::pods::{ModelPod, Spark};
use crate::{archive, guarantees, queue, shortages};

const TRACE_LINES: usize = 40;
const FAILURES_LISTED: usize = 20;
const STEPS_TO_SETTLE: usize = 600;

#[test]
fn no_schedule_breaks_a_guarantee() {
    let setting = |name: &str, default: u64| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (first, count) = (setting("FIRESTEEL_SEED", 0), setting("FIRESTEEL_SCHEDULES", 5000));
    let mut raises = 0;
    let run = |seed| {
        let mut schedule = Schedule::new(seed);
        let has_failed = catch_unwind(AssertUnwindSafe(|| schedule.run())).is_err();
        raises += schedule.cluster.raises;
        has_failed.then_some((seed, schedule.trace))
    };
    let failures = Vec::from_iter((first..first + count).filter_map(run).take(FAILURES_LISTED));
    if let Some((seed, trace)) = failures.first() {
        let mut lines = Vec::from_iter(trace.iter().map(|line| match line {
            Line::Text(text) => text.clone(),
            Line::Pod(now, pod) => format!("{now}: {pod:?}"),
        }));
        lines.dedup();
        let (end, seeds) = (&lines[lines.len().saturating_sub(TRACE_LINES)..], failures.iter().map(|(seed, _)| seed));
        panic!(
            "the seeds {:?} fail; repeat with FIRESTEEL_SEED={seed} FIRESTEEL_SCHEDULES=1, which ends:\n{}",
            Vec::from_iter(seeds),
            end.join("\n")
        );
    }
    assert!(raises >= count / 50, "only {raises} retries got more memory, so the schedules no longer cover them");
    println!("{count} schedules from seed {first} held every guarantee, with {raises} retries that got more memory");
}

enum Line {
    Text(String),
    Pod(Timestamp, Box<ModelPod>),
}

struct Schedule {
    random: Rng,
    cluster: Cluster,
    operator: Operator,
    in_flight: Vec<Request>,
    trace: Vec<Line>,
    form: Form,
    is_kubeflow: bool,
    /// The seconds by which the node's clock is ahead.
    skew: i64,
    checks_rewording: bool,
    lacks_memory: bool,
}

impl Schedule {
    fn new(seed: u64) -> Self {
        Self {
            random: Rng::with_seed(seed),
            cluster: Cluster::default(),
            operator: Operator::default(),
            in_flight: Vec::new(),
            trace: Vec::new(),
            form: Form::Application,
            is_kubeflow: false,
            skew: 0,
            checks_rewording: false,
            lacks_memory: false,
        }
    }

    fn run(&mut self) {
        self.form = self.pick(&[Form::Application, Form::Application, Form::Application, Form::Service]);
        self.is_kubeflow = self.form == Form::Application && self.random.bool();
        self.cluster.has_kueue = self.random.bool();
        (self.skew, self.checks_rewording) = (self.pick(&[0, 0, 1, -1, 20, -20, -600]), self.random.u32(..4) == 0);
        self.cluster.ui_need = self.pick(&[None, Some(Need::Required), Some(Need::Optional), Some(Need::Incidental)]);
        self.cluster.archive.history = History { reads_logs: self.random.u32(..8) != 0, archives: self.random.bool() };
        self.lacks_memory = self.random.u32(..3) == 0;
        self.restart_operator();
        self.log(format!("{:?}", self.cluster.archive.history));
        let (has_kueue, ui_need) = (self.cluster.has_kueue, self.cluster.ui_need);
        self.log(format!("{:?}, Kubeflow {}, Kueue {has_kueue}, UI {ui_need:?}", self.form, self.is_kubeflow));
        self.create_job();
        // Seeds differ in their rates of faults, so that calm ones get far and wild ones pile faults up.
        let (fault_percent, meddling, lag) = (self.pick(&[0, 10, 35]), self.pick(&[1, 3, 8]), self.pick(&[3, 20]));
        for _ in 0..self.random.usize(20..300) {
            match self.random.u32(..128) {
                0..40 => drop(self.operate(fault_percent)),
                40..52 => self.move_a_pod(),
                52..57 => self.cluster.now += SignedDuration::from_millis(self.random.i64(0..8000)),
                57..60 => drop(self.cluster.collect_garbage()),
                60..62 => self.land_a_late_write(),
                roll @ 62..70 if roll - 62 < meddling => self.meddle(),
                roll @ 70..90 if roll - 70 < lag => {
                    let _ = if self.random.bool() {
                        self.operator.deliver_job_event(&self.cluster)
                    } else {
                        self.operator.deliver_pod_event(&self.cluster)
                    };
                }
                90..92 if fault_percent > 0 => {
                    self.log("the operator crashes");
                    self.restart_operator();
                }
                92 => self.operator.relist(&self.cluster),
                93..97 => self.operator.is_woken |= self.operator.wants_retry,
                97 => self.meddle_with_companions(),
                98 if meddling > 1 => self.meddle_with_archive(),
                100..104 => self.play_kueue(),
                roll @ 104..112 if roll - 104 < meddling => self.meddle_with_queue(),
                roll @ 112..120 if (roll - 112) * 3 < lag => {
                    self.operator.deliver_workload_event(&self.cluster);
                    self.operator.deliver_part_event(&self.cluster);
                }
                roll @ 120..128 if roll - 120 < meddling => self.meddle_with_drivers(),
                _ => {
                    self.operator.deliver_executors(&self.cluster);
                    self.finish_background();
                }
            }
        }
        self.settle();
    }

    fn restart_operator(&mut self) {
        std::mem::take(&mut self.operator.background).crash(&mut self.cluster);
        self.operator = Operator::start(&self.cluster);
        self.operator.checks_rewording = self.checks_rewording;
    }

    fn log(&mut self, line: impl Into<String>) {
        self.trace.push(Line::Text(line.into()));
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn exit_code(&mut self, usual: &[i32]) -> i32 {
        if self.lacks_memory && self.random.u32(..4) > 0 { self.pick(&shortages::EXIT_CODES) } else { self.pick(usual) }
    }

    fn create_job(&mut self) {
        let (policy, inherited) = (self.policy(), self.random.u32(..5) == 0);
        self.log(format!("a job is created: {policy:?}"));
        self.cluster.create_job(policy);
        let (form, is_suspended, is_queued) = (self.form, self.random.u32(..8) == 0, self.random.u32(..8) != 0);
        self.log(format!("it is suspended: {is_suspended}, queued: {is_queued}"));
        let revision = self.is_kubeflow.then_some(0);
        self.cluster.job_log.pop();
        self.cluster.change_job(|job| {
            (job.inherited_finalizer, job.form, job.is_suspended) = (inherited, form, is_suspended);
            job.revision = revision;
            queue::set_queue(job, is_queued);
        });
    }

    /// Returns whether the operator had anything to do.
    fn operate(&mut self, fault_percent: u32) -> bool {
        let Some(effect) = self.operator.next_effect(self.cluster.now) else { return false };
        let fault = self.pick(&[Fault::Dropped, Fault::Forbidden, Fault::ReplyLost, Fault::ReplyLost, Fault::Late]);
        let fault = (self.random.u32(..100) < fault_percent).then_some(fault);
        self.log(format!("operator: {}, fault {fault:?}", operator::name(&effect)));
        self.in_flight.extend(self.operator.perform(&mut self.cluster, effect, fault));
        true
    }

    fn finish_background(&mut self) -> bool {
        let has_finished = self.operator.finish_background(&mut self.cluster);
        has_finished.then(|| self.log("a log is read, or a record is written")).is_some()
    }

    fn land_a_late_write(&mut self) {
        if let Some(request) = self.in_flight.pop() {
            self.log(format!("lands late: {}", operator::name(&request.effect)));
            self.cluster.write(&request, true);
        }
    }

    fn change_some_pod(&mut self, change: impl FnOnce(&mut ModelPod)) {
        if !self.cluster.pods.is_empty() {
            let uid = self.cluster.pods[self.random.usize(..self.cluster.pods.len())].uid.clone();
            self.cluster.change_pod(&uid, change);
            self.log_pod(&uid);
        }
    }

    /// Formatting is left for a failure, since it would take most of the time.
    fn log_pod(&mut self, uid: &str) {
        self.trace.push(Line::Pod(self.cluster.now, Box::new(self.cluster.last_of(uid).unwrap().clone())));
    }

    fn move_a_pod(&mut self) {
        let (code, roll) = (self.exit_code(&[0, 0, 1, 143]), self.random.u32(..4));
        match self.random.u32(..4) {
            0 => self.cluster.stop_executors(),
            _ => self.cluster.start_executors(),
        }
        (self.cluster.executors.ready, self.cluster.executors.are_starting) =
            (self.random.u32(..4), self.random.bool());
        let (now, skew) = (self.cluster.now, SignedDuration::from_secs(self.skew));
        let (is_late, holds_phase) = (self.random.u32(..3) == 0, self.random.u32(..3) == 0);
        self.change_some_pod(|pod| {
            pod.skew = if pod.truth.exit.is_none() && pod.truth.signalled.is_none() { skew } else { pod.skew };
            pod.spark = match (pod.spark, roll) {
                (Spark::Exited(_), _) => return stop(pod),
                _ if pod.has_no_grace_left && (is_late || !pod.is_running()) => return,
                _ if pod.truth.exit.is_some() && is_late => return,
                _ if pod.truth.exit.is_some() => Spark::Exited(pod.truth.exit.unwrap().0),
                (Spark::Ready, _) if is_late => return pod.truth.exit = Some((code, now)),
                (Spark::Pending, 0) => Spark::Mounting,
                (Spark::Pending, 1) => Spark::CannotPull,
                (Spark::Ready, _) | (Spark::Started, 0) => Spark::Exited(code),
                (Spark::Started, _) => Spark::Ready,
                _ => Spark::Started,
            };
            pod.sidecar_runs = roll == 1;
            pod.holds_phase = pod.has_exited() && !pod.sidecar_runs && holds_phase;
        });
    }

    fn play_kueue(&mut self) {
        if self.cluster.admit() {
            self.log("Kueue admits");
        }
    }

    /// Faults stop, every pod runs to its end, and then nothing may be left to do.
    fn settle(&mut self) {
        self.log("faults stop");
        self.operator.search_unlabelled(&self.cluster);
        // Remove only the obstacles that a launch would rightly wait on for ever.
        if self.cluster.ui_need != Some(Need::Incidental) {
            self.cluster.remove_stranger();
        }
        if let Some(Obstacle::Transient { .. }) = self.cluster.ui_obstacle {
            let is_required = self.cluster.ui_need == Some(Need::Required);
            self.cluster.ui_obstacle = (!is_required).then_some(Obstacle::Transient { has_lasted: true });
        }
        self.cluster.now +=
            SignedDuration::from_secs(if self.cluster.job.as_ref().is_some_and(|job| job.is_restored) { 5 } else { 0 });
        self.operator.is_woken |= std::mem::take(&mut self.operator.is_blind);
        if self.form == Form::Service {
            // A service would rightly retry a refused edit for ever.
            (self.cluster.refusal, self.cluster.namespace_is_terminating) = (None, false);
        }
        let may_restart_for_ever = |restart: &RestartPolicy| {
            restart.reset_after.is_some() || restart.limit == i64::MAX && restart.when == RestartWhen::Always
        };
        if self.cluster.job.as_ref().is_some_and(|job| may_restart_for_ever(&job.policy.restart)) {
            self.cluster.change_job(|job| match &mut job.policy.restart {
                restart if restart.reset_after.is_some() => restart.reset_after = None,
                restart => restart.when = RestartWhen::Never,
            });
        }
        // All but a time to live must come to its end even while the store is down and logs never come.
        assert!((0..STEPS_TO_SETTLE).any(|_| !self.calm_step()), "G11: the job waits for the archive for ever");
        let held = self.cluster.pods.iter().find(|pod| pod.has_finalizer);
        assert_eq!(held, None, "G11: a driver is held for ever");
        (self.cluster.archive.store_is_down, self.cluster.archive.kubelet_is_slow) = (false, false);
        assert!((0..STEPS_TO_SETTLE).any(|_| !self.calm_step()), "G6: the job never comes to rest");
        guarantees::once_settled(&self.cluster);
        archive::once_settled(&self.cluster);
        let mut restarted = Operator::start(&self.cluster);
        let mut effect = restarted.next_effect(self.cluster.now);
        // A kept driver that has no labels is read once.
        if let Some(read) =
            effect.take_if(|it| !operator::is_write(it) && self.cluster.pods.iter().any(|pod| pod.is_unlabelled))
        {
            restarted.perform(&mut self.cluster, read, None);
            effect = restarted.next_effect(self.cluster.now);
        }
        // A job that waits for an orphan's pods finds out anew, with no write, that its Workload is outgrown.
        effect.take_if(|it| {
            matches!(it, Effect::Workload(WorkloadEffect::RequestAdmission(Some(_))))
                && guarantees::has_orphaned_pod_maker(&self.cluster)
        });
        assert_eq!(effect, None, "G6: a restart disturbs a settled job");
    }

    /// Returns whether anything happened.
    fn calm_step(&mut self) -> bool {
        self.operator.catch_up(&self.cluster);
        self.operator.is_woken |= self.operator.wants_retry;
        // What the operator retries may be waiting for the garbage collector.
        if self.operate(0) || self.finish_background() || self.cluster.collect_garbage() || self.operator.wants_retry {
            return true;
        }
        let is_moving =
            |pod: &&ModelPod| !pod.has_no_grace_left && (!pod.is_stopped() || pod.deletion_requested.is_some());
        if let Some(uid) = self.cluster.pods.iter().find(is_moving).map(|pod| pod.uid.clone()) {
            guarantees::before_running_on(&self.cluster, self.cluster.pod(&uid).unwrap());
            let code = self.exit_code(&[0]);
            self.cluster.change_pod(&uid, |pod| {
                pod.spark = Spark::Exited(pod.truth.exit.map_or(code, |(code, _)| code));
                (pod.sidecar_runs, pod.holds_phase) = (false, false);
            });
            self.cluster.change_pod(&uid, stop);
            self.log_pod(&uid);
        } else if self.cluster.admit() {
            self.log("Kueue admits");
        } else if self.cluster.pod_maker().is_none() && self.cluster.executors != Executors::default() {
            self.log("the executors stop");
            self.cluster.stop_executors();
        } else if let Some(timer) = self.operator.timer {
            self.cluster.now = timer;
        } else if self.in_flight.is_empty() {
            return false;
        } else {
            self.land_a_late_write();
        }
        true
    }
}

/// The kubelet stops what still runs, and finishes a deletion.
fn stop(pod: &mut ModelPod) {
    (pod.sidecar_runs, pod.holds_phase) = (false, false);
    pod.has_no_grace_left |= pod.deletion_requested.is_some();
}
