//! A model of the operator around the real [`Pass`]: lagging caches, timers, and calls that fail.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use firesteel_lifecycle::{
    Driver, Effect, EffectResult, Executors, Failure, History, JobEffect, Memory, Note, Notice, Part, Pass, Pods,
    PodsEffect, Progress, Quota, Reason, Resized, Step, Workload, WorkloadChange, WorkloadEffect,
};
use jiff::Timestamp;

use crate::archive::Background;
use crate::cluster::{Cluster, Reply, Request};
use crate::job::ModelJob;
use crate::pods::ModelPod;
use crate::{parts, rewording, shortages};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The server never hears of the call.
    Dropped,
    /// The server never carries out the call, and the error has a note to show the user.
    Forbidden,
    ReplyLost,
    /// The call fails now, and reaches the server later.
    Late,
}

#[derive(Default)]
pub struct Operator {
    job: (u64, Option<ModelJob>),
    /// The cached drivers by UID. A pod that is gone leaves its last version behind.
    drivers: BTreeMap<String, (u64, Option<Arc<Driver>>)>,
    /// The names of drivers that may have lost their labels, and have not been read since.
    suspects: BTreeSet<String>,
    executors: Executors,
    master: Option<Progress>,
    /// The cached parts by kind.
    parts: BTreeMap<&'static str, (u64, Option<Part>)>,
    workload: (u64, Option<Workload>),
    has_kueue: bool,
    /// The operator's watch of Workloads does not work.
    pub is_blind: bool,
    parts_delivered: usize,
    workloads_delivered: usize,
    jobs_delivered: usize,
    pods_delivered: usize,
    pub memory: Memory,
    history: History,
    pub background: Background,
    pass: Option<Pass>,
    /// The job as the current pass has it, which is what that pass's writes are made from.
    job_in_hand: Option<ModelJob>,
    /// Each pass is checked against a pass over the same record with other messages.
    pub checks_rewording: bool,
    pub is_woken: bool,
    pub timer: Option<Timestamp>,
    pub wants_retry: bool,
}

impl Operator {
    pub fn start(cluster: &Cluster) -> Self {
        let mut operator =
            Self { is_woken: true, has_kueue: cluster.has_kueue, history: cluster.archive.history, ..Self::default() };
        operator.relist(cluster);
        operator.search_unlabelled(cluster);
        operator
    }

    pub fn search_unlabelled(&mut self, cluster: &Cluster) {
        self.suspects.extend(cluster.pods.iter().filter(|pod| pod.is_unlabelled).map(|pod| pod.name.clone()));
        self.is_woken |= !self.suspects.is_empty();
    }

    /// Jumps to the present, and never learns what came between.
    pub fn relist(&mut self, cluster: &Cluster) {
        (self.jobs_delivered, self.pods_delivered) = (cluster.job_log.len(), cluster.pod_log.len());
        (self.parts_delivered, self.workloads_delivered) = (cluster.part_log.len(), cluster.workload_log.len());
        self.is_woken |= self.read_job(cluster) | self.read_pods(cluster) | self.read_workload(cluster);
        self.deliver_executors(cluster);
    }

    pub fn deliver_job_event(&mut self, cluster: &Cluster) -> bool {
        let Some((version, job)) = cluster.job_log.get(self.jobs_delivered) else { return false };
        self.jobs_delivered += 1;
        self.is_woken |= see(&mut self.job, *version, job);
        true
    }

    pub fn deliver_pod_event(&mut self, cluster: &Cluster) -> bool {
        let Some(pod) = cluster.pod_log.get(self.pods_delivered) else { return false };
        self.pods_delivered += 1;
        self.is_woken |= self.watch_pod(pod);
        true
    }

    pub fn deliver_part_event(&mut self, cluster: &Cluster) -> bool {
        let Some((version, kind, part)) = cluster.part_log.get(self.parts_delivered) else { return false };
        self.parts_delivered += 1;
        self.is_woken |= see(self.parts.entry(kind).or_default(), *version, part);
        true
    }

    pub fn deliver_workload_event(&mut self, cluster: &Cluster) -> bool {
        let Some((version, workload)) = cluster.workload_log.get(self.workloads_delivered) else { return false };
        self.workloads_delivered += 1;
        self.is_woken |= see(&mut self.workload, *version, workload);
        true
    }

    pub fn deliver_executors(&mut self, cluster: &Cluster) {
        self.is_woken |= std::mem::replace(&mut self.master, cluster.master) != cluster.master;
        self.is_woken |= std::mem::replace(&mut self.executors, cluster.executors.clone()) != cluster.executors;
    }

    pub fn catch_up(&mut self, cluster: &Cluster) {
        while self.deliver_job_event(cluster) || self.deliver_pod_event(cluster) {}
        while self.deliver_part_event(cluster) || self.deliver_workload_event(cluster) {}
        self.deliver_executors(cluster);
    }

    /// A watch reports a pod that loses its labels as deleted, and nothing of it after that.
    fn watch_pod(&mut self, pod: &ModelPod) -> bool {
        if !pod.is_unlabelled {
            return self.see_pod(pod);
        }
        let Some((version, known)) = self.drivers.get_mut(&pod.uid).filter(|(version, _)| pod.version > *version)
        else {
            return false;
        };
        let Some(lost) = known.take_if(|driver| !driver.is_unlabelled) else { return false };
        *version = pod.version;
        self.suspects.extend(lost.holds_result.then(|| pod.name.clone()));
        true
    }

    /// Reads by name what a list by label cannot show.
    fn read_unlabelled(&mut self, cluster: &Cluster) {
        let mut names = std::mem::take(&mut self.suspects);
        let known = self.drivers.values().flat_map(|(_, driver)| driver).filter(|driver| driver.is_unlabelled);
        names.extend(known.map(|driver| driver.name.clone()));
        names.extend(self.job.1.as_ref().and_then(|job| job.record.as_ref()?.launched.driver_name.clone()));
        let latest: BTreeMap<_, _> = cluster.pod_log.iter().map(|pod| (&pod.uid, pod)).collect();
        latest
            .values()
            .filter(|pod| pod.is_unlabelled && names.contains(&pod.name))
            .for_each(|pod| _ = self.see_pod(pod));
    }

    fn see_pod(&mut self, pod: &ModelPod) -> bool {
        let (version, known) = self.drivers.entry(pod.uid.clone()).or_default();
        let is_news = pod.version > *version || (pod.version == *version && pod.is_unlabelled);
        if is_news {
            let mut driver = (!pod.is_gone()).then(|| pod.observe());
            if let (Some(driver), Some(earlier)) = (&mut driver, &known) {
                Arc::make_mut(driver).remember(earlier);
            }
            (*version, *known) = (pod.version, driver);
        }
        is_news
    }

    fn read_job(&mut self, cluster: &Cluster) -> bool {
        cluster.job_log.last().is_some_and(|(version, job)| see(&mut self.job, *version, job))
    }

    fn read_pods(&mut self, cluster: &Cluster) -> bool {
        let latest: BTreeMap<_, _> = cluster.pod_log.iter().map(|pod| (&pod.uid, pod)).collect();
        (latest.values().filter(|pod| self.watch_pod(pod)).count() > 0) | self.read_parts(cluster, &parts::KINDS)
    }

    fn read_parts(&mut self, cluster: &Cluster, kinds: &[&str]) -> bool {
        let changes = cluster.part_log.iter().filter(|(_, kind, _)| kinds.contains(kind));
        changes.filter(|(version, kind, part)| see(self.parts.entry(kind).or_default(), *version, part)).count() > 0
    }

    fn read_workload(&mut self, cluster: &Cluster) -> bool {
        cluster.workload_log.last().is_some_and(|(version, workload)| see(&mut self.workload, *version, workload))
    }

    fn quota(&self) -> Quota {
        match &self.workload.1 {
            _ if !self.has_kueue => Quota::Ignored,
            _ if self.is_blind => Quota::Unknown,
            Some(workload) => Quota::Present(Arc::new(workload.clone())),
            None => Quota::Absent,
        }
    }

    fn pods(&self) -> Pods {
        Pods {
            drivers: self.drivers.values().filter_map(|(_, driver)| driver.clone()).collect(),
            executors: self.executors.clone(),
            parts: self.parts.values().filter_map(|(_, part)| part.clone().map(Arc::new)).collect(),
            master: self.master,
            ..Pods::default()
        }
    }

    /// The next effect, if the job is due for a pass or in one. Only a wake-up starts a pass, so a
    /// deadline that the lifecycle forgets to ask for shows as a job that never settles.
    pub fn next_effect(&mut self, now: Timestamp) -> Option<Effect> {
        loop {
            if self.pass.is_none() && (self.is_woken || self.timer.is_some_and(|timer| timer <= now)) {
                (self.is_woken, self.timer, self.wants_retry) = (false, None, false);
                let mut memory = std::mem::take(&mut self.memory);
                if !self.suspects.is_empty() {
                    memory.doubt_pods();
                }
                let pass_over = |job: Option<ModelJob>| {
                    Pass::new(job.as_ref().map(ModelJob::observe), self.pods(), self.quota(), memory.clone(), now)
                        .keeping(self.history)
                };
                let pass = pass_over(self.job.1.clone());
                if let Some(job) = self.job.1.as_ref().filter(|_| self.checks_rewording) {
                    let other = pass_over(Some(rewording::reworded(job.clone())));
                    rewording::assert_same_decision(job, &pass.next(now), &other.next(now));
                }
                (self.pass, self.job_in_hand) = (Some(pass), self.job.1.clone());
            }
            match self.pass.as_ref()?.next(now) {
                Step::Do(effect) => return Some(effect),
                Step::Rest { wake, is_unfinished } => {
                    assert!(wake.is_none_or(|wake| wake > now), "a wake-up in the past would spin");
                    (self.timer, self.wants_retry) = (wake, is_unfinished);
                    self.memory = self.pass.take()?.into_memory();
                }
            }
        }
    }

    /// Finishes one piece of the work in the background, and returns whether any could be.
    pub fn finish_background(&mut self, cluster: &mut Cluster) -> bool {
        let has_finished = self.background.finish_one(cluster);
        self.is_woken |= has_finished;
        has_finished
    }

    /// Carries out an effect. Returns its request, if that is to reach the server later.
    pub fn perform(&mut self, cluster: &mut Cluster, effect: Effect, fault: Option<Fault>) -> Option<Request> {
        // Asking about the work in the background takes no call, and so cannot fail.
        let fault = fault.filter(|_| !matches!(effect, Effect::History(_)));
        let only_call = fault.map(|_| usize::from(!cluster.version.is_multiple_of(3)));
        let request = Request { effect: effect.clone(), job: self.job_in_hand.clone(), only_call };
        let outcome = match fault {
            None => self.call(cluster, &request),
            Some(Fault::Forbidden) => effect
                .clone()
                .failed(Failure::Unclear { trouble: Some(Note::new(Reason::ApiError, None, "Forbidden.")) }),
            Some(fault) => {
                if fault == Fault::ReplyLost && is_write(&effect) {
                    cluster.write(&request, false);
                }
                effect.clone().failed(Failure::Unclear { trouble: None })
            }
        };
        if let (Effect::Pods(PodsEffect::Launch { attempt, .. }), Some(job), Some(_)) = (&effect, &request.job, fault) {
            self.suspects.insert(Cluster::driver_name(job, *attempt));
        }
        // A sweep is many calls, of which only one could be late.
        let can_be_late = is_write(&effect) && !matches!(effect, Effect::Sweep(_));
        self.pass.as_mut()?.absorb(outcome, cluster.now);
        (fault == Some(Fault::Late) && can_be_late).then_some(request)
    }

    fn call(&mut self, cluster: &mut Cluster, request: &Request) -> EffectResult {
        let before = cluster.part_log.len();
        let reply = is_write(&request.effect).then(|| cluster.write(request, false));
        self.read_parts(cluster, &Vec::from_iter(cluster.part_log[before..].iter().map(|(_, kind, _)| *kind)));
        let effect = request.effect.clone();
        match reply {
            Some(Reply::Stale) => return effect.failed(Failure::Stale),
            Some(Reply::Refused(refusal)) => return effect.failed(Failure::Refused(refusal)),
            Some(Reply::Outgrown) => return effect.failed(Failure::Outgrown),
            Some(Reply::Blocked) => return effect.failed(Failure::Unclear { trouble: None }),
            Some(Reply::Done) | None => {}
        }
        match effect {
            Effect::Job(effect) => {
                self.read_job(cluster);
                self.job_in_hand = self.job.1.clone();
                EffectResult::Job(effect, Ok(self.job.1.as_ref().map(ModelJob::observe)))
            }
            Effect::Pods(effect) => {
                self.learn_pods(cluster, &effect, request.job.as_ref());
                EffectResult::Pods(effect, Ok(self.pods()))
            }
            Effect::Workload(effect) => {
                self.read_workload(cluster);
                EffectResult::Workload(effect, Ok(self.workload.1.clone().map(Arc::new)))
            }
            Effect::History(effect) => {
                let reply = self.background.ask(cluster, &effect);
                EffectResult::History(effect, Ok(reply))
            }
            Effect::LookUpNamespace => EffectResult::LookUpNamespace(Ok(cluster.namespace_is_terminating)),
            Effect::LookUpPodWarning(driver) => EffectResult::LookUpPodWarning(driver, Ok(cluster.pod_warning.clone())),
            Effect::LookUpStopEvents(driver) => {
                let events = cluster.last_of(&driver.uid).unwrap().stop_events(driver.evidence.as_ref().unwrap());
                EffectResult::LookUpStopEvents(driver, Ok(events))
            }
            Effect::Resize(resize) => {
                let missed = cluster.resizing.carry_out(&mut cluster.executors, &resize);
                self.executors = cluster.executors.clone();
                EffectResult::Resize(resize, Ok(Resized { missed, pods: self.pods() }))
            }
            Effect::SizeRetry(setting) => {
                EffectResult::SizeRetry(setting, Ok(shortages::size_retry(request.job.as_ref().unwrap(), setting)))
            }
            Effect::Sweep(driver) => EffectResult::Sweep(driver, Ok(())),
            Effect::StartRun { .. } | Effect::LookUpRunDrivers(_) | Effect::LookUpTick(_) => {
                panic!("schedules have a model of their own")
            }
        }
    }

    /// Takes in what the answer to a call on pods or parts shows.
    fn learn_pods(&mut self, cluster: &Cluster, effect: &PodsEffect, job: Option<&ModelJob>) {
        match effect {
            PodsEffect::DeleteExecutors(_) => self.executors = cluster.executors.clone(),
            PodsEffect::LookUpPods { with_executors } => {
                self.read_pods(cluster);
                self.read_unlabelled(cluster);
                if *with_executors {
                    (self.executors, self.master) = (cluster.executors.clone(), cluster.master);
                }
            }
            PodsEffect::DeletePart(_) => {}
            PodsEffect::Apply { .. } => _ = self.read_parts(cluster, parts::kinds_of(job.unwrap())),
            PodsEffect::Launch { attempt, .. } => {
                let name = Cluster::driver_name(job.unwrap(), *attempt);
                self.see_pod(cluster.pods.iter().find(|pod| pod.name == name).unwrap());
            }
            PodsEffect::Claim(driver)
            | PodsEffect::Release(driver)
            | PodsEffect::DeleteDriver { driver, .. }
            | PodsEffect::StopSidecars(driver) => _ = self.see_pod(cluster.last_of(&driver.uid).unwrap()),
        }
    }
}

/// Caches an object if its version is newer, and returns whether it was.
fn see<T: Clone>(known: &mut (u64, Option<T>), version: u64, object: &Option<T>) -> bool {
    let is_news = version > known.0;
    if is_news {
        *known = (version, object.clone());
    }
    is_news
}

pub fn is_write(effect: &Effect) -> bool {
    !matches!(
        effect,
        Effect::Job(JobEffect::LookUpJob)
            | Effect::Pods(PodsEffect::LookUpPods { .. })
            | Effect::Workload(WorkloadEffect::LookUpWorkload)
            | Effect::History(_)
            | Effect::LookUpNamespace
            | Effect::LookUpPodWarning(_)
            | Effect::LookUpStopEvents(_)
            | Effect::SizeRetry(_)
            // A resize is idempotent and has a reply of its own, so the model treats it like a read.
            | Effect::Resize(_)
    )
}

/// A one-word name for an effect.
pub fn name(effect: &Effect) -> String {
    match effect {
        Effect::Job(JobEffect::Store { record, notice: Some(notice) }) if record.note.is_some() => match notice {
            Notice::Warning(reason) => format!("Warn({reason})"),
            Notice::Normal(reason) => format!("Tell({reason})"),
        },
        Effect::Workload(WorkloadEffect::ChangeWorkload(_, WorkloadChange::Report(readiness))) => {
            format!("{readiness:?}")
        }
        Effect::Workload(WorkloadEffect::ChangeWorkload(_, WorkloadChange::Finish { succeeded })) => {
            format!("Finish({succeeded})")
        }
        Effect::Workload(WorkloadEffect::ChangeWorkload(_, change)) => format!("{change:?}Workload"),
        Effect::Workload(WorkloadEffect::RequestAdmission(Some(_))) => "AmendWorkload".to_owned(),
        Effect::Pods(PodsEffect::DeletePart(part)) => format!("Delete{}", part.kind),
        Effect::Job(JobEffect::Store { record, .. }) if record.note.is_some() => "Note".to_owned(),
        Effect::Job(JobEffect::Store { record, .. }) => format!("{:?}", record.state()),
        Effect::Pods(PodsEffect::LookUpPods { with_executors: true }) => "LookUpAllPods".to_owned(),
        Effect::Pods(PodsEffect::DeleteDriver { force: true, .. }) => "ForceDriver".to_owned(),
        Effect::Sweep(None) => "SearchAndSweep".to_owned(),
        Effect::History(other) => variant(other),
        Effect::Job(other) => variant(other),
        Effect::Pods(other) => variant(other),
        Effect::Workload(other) => variant(other),
        other => variant(other),
    }
}

fn variant(effect: &impl std::fmt::Debug) -> String {
    format!("{effect:?}").chars().take_while(char::is_ascii_alphabetic).collect()
}
