//! Sizes a retry with more memory, and lays the raised sizes over a spec.

mod gang;

use firesteel_lifecycle::{Ceiling, MemorySetting, MemoryVerdict, RaisedMemory, Record, words};
use firesteel_objects::Findings;
use firesteel_objects::finding::quoted;
use firesteel_spark::driver::{Submission, executors};
use firesteel_spark::{Conf, Overhead, PodMemory};

use crate::annotations::MAX_MEMORY;
use crate::profile::Profile;
use crate::{Context, JobEvent, Review};
pub(crate) use gang::TASK_GROUPS;

/// A step of less than this share of a setting is not worth running the job again.
const SMALLEST_STEP: f64 = 0.05;

/// The memory that a launch gives a job's pods.
#[derive(Clone, Copy, Debug)]
pub struct JobMemory {
    driver: RoleMemory,
    executor: RoleMemory,
    are_executors_local: bool,
    are_executors_pods: bool,
    /// The driver also reads a conf file that we cannot, which may size its executors.
    loads_defaults: bool,
}

/// The sizes are in mebibytes.
#[derive(Clone, Copy, Debug)]
struct RoleMemory {
    pod: PodMemory,
    /// A limit above the request.
    limit: Option<u64>,
    /// How much of the request retries have added.
    added: u64,
}

impl RoleMemory {
    fn of(self, setting: MemorySetting) -> u64 {
        use MemorySetting::*;
        match setting {
            DriverHeap | ExecutorHeap => self.pod.heap,
            DriverOverhead | ExecutorOverhead => self.pod.overhead(),
            ExecutorPython => self.pod.python,
            DriverLimit | ExecutorLimit | Unknown => self.limit.unwrap_or(0),
        }
    }

    fn most(self) -> u64 {
        self.pod.total().max(self.limit.unwrap_or(0))
    }

    /// A limit keeps its distance from the request. If the pod died at that limit, all its room beside the heap grows.
    fn plus(self, setting: MemorySetting, step: u64) -> Self {
        use MemorySetting::*;
        let (before, had) = (self.pod, self.of(setting));
        let pod = match setting {
            DriverHeap | ExecutorHeap => PodMemory { heap: had + step, ..before },
            ExecutorPython => PodMemory { python: had + step, ..before },
            _ => PodMemory { overhead: Overhead::Fixed(had + step), ..before },
        };
        let is_overhead = matches!(setting, DriverOverhead | ExecutorOverhead);
        let slack = |limit: u64| match limit.saturating_sub(before.total()) {
            slack if is_overhead => slack.saturating_add(slack.saturating_mul(step) / had.max(1)),
            slack => slack,
        };
        Self { pod, limit: self.limit.map(|limit| pod.total().saturating_add(slack(limit))), ..self }
    }
}

impl JobMemory {
    /// Raises `conf` to the sizes of earlier retries, and measures the result. `limits` are those of the driver and the
    /// executors, in thousandths of a byte.
    pub(crate) fn after_raising(
        conf: &mut Conf,
        submission: &Submission,
        limits: [Option<u128>; 2],
        raised: RaisedMemory,
        profile: Option<&Profile>,
    ) -> Self {
        let is_in_conf = |setting: MemorySetting| setting.key().starts_with("spark.");
        let of_spec = Self::of(conf, submission, limits);
        let mut memory = of_spec;
        for (setting, mib) in raised.sizes().filter(|(setting, _)| is_in_conf(*setting)) {
            // The spec or the profile may have changed since, and either has the last word if it gives more.
            if memory.role(setting).of(setting) < mib.into() && !profile.is_some_and(|it| it.fixes(setting.key())) {
                conf.set(setting.key(), format!("{mib}m"));
                memory = Self::of(conf, submission, limits);
            }
        }
        for (role, of_spec) in [(&mut memory.driver, of_spec.driver), (&mut memory.executor, of_spec.executor)] {
            role.added = role.pod.total().saturating_sub(of_spec.pod.total());
        }
        memory
    }

    fn of(conf: &Conf, submission: &Submission, limits: [Option<u128>; 2]) -> Self {
        // Building the pods reports a value that cannot be read.
        let ignored = &mut Findings::default();
        let read = &mut submission.reader(conf, ignored);
        let [driver, executor] = [("driver", limits[0]), ("executor", limits[1])].map(|(role, limit)| RoleMemory {
            pod: submission.memory(read, role),
            limit: limit.and_then(|limit| u64::try_from((limit / 1000) >> 20).ok()),
            added: 0,
        });
        Self {
            driver,
            executor,
            are_executors_local: executors::are_local(read),
            are_executors_pods: executors::are_pods(read, false),
            loads_defaults: submission.loads_defaults,
        }
    }

    fn role(&self, setting: MemorySetting) -> RoleMemory {
        if setting.is_of_driver() { self.driver } else { self.executor }
    }

    /// The setting that governs what ran out, if any does.
    fn behind(&self, ran_out: MemorySetting) -> Option<MemorySetting> {
        use MemorySetting::*;
        match ran_out {
            ExecutorHeap if self.are_executors_local => Some(DriverHeap),
            ExecutorOverhead if self.are_executors_local => Some(DriverOverhead),
            ExecutorOverhead if !self.are_executors_pods => None,
            ExecutorPython if self.executor.pod.python == 0 => None,
            setting => Some(setting),
        }
    }

    /// Whether the executors had other sizes than these, as when the job's own code sets them.
    fn misjudges(&self, setting: MemorySetting, record: &Record) -> bool {
        let RoleMemory { pod, limit, added } = self.executor;
        let seen = record.outcome().and_then(|outcome| outcome.executor.as_ref()?.memory_limit_mib).map(u64::from);
        let may_be_in_file = self.loads_defaults && matches!(pod.overhead, Overhead::Share { .. });
        !setting.is_of_driver()
            && match seen {
                // A lower limit may be that of an earlier spec, unless the last raise has had no effect either.
                Some(seen) if seen < pod.total() => added > 0,
                Some(seen) => seen > pod.total() && Some(seen) != limit,
                None => may_be_in_file && setting == MemorySetting::ExecutorOverhead,
            }
    }

    /// Warns of a ceiling that leaves a role no room to grow.
    pub(crate) fn warn_of_ceiling(&self, max_mib: u32, findings: &mut Findings) {
        let roles = [("the driver", self.driver)].into_iter();
        let mut roles = roles.chain(self.are_executors_pods.then_some(("each executor", self.executor)));
        if let Some((who, role)) = roles.find(|(_, role)| role.most() >= max_mib.into()) {
            let problem = format!("leaves no room for a retry, since {who} has {}m with its overhead", role.most());
            findings.warn(format!("metadata.annotations[{}]", quoted(MAX_MEMORY)), format!("{problem}; raise it"));
        }
    }
}

impl Context<'_> {
    fn review_with(self, raised: RaisedMemory) -> Review {
        let (mut review, id) = (Review::default(), self.object.job.record().map_or(0, |record| record.attempt.id));
        let _ = self.reviewed_launch(id, raised, &mut review, &mut Findings::default());
        review
    }

    /// The sizes on record, unless a ceiling has since been lowered below them. The job must not fail of what we added.
    pub(crate) fn raised_memory(self, findings: &mut Findings) -> RaisedMemory {
        let raised = self.object.job.record().and_then(|record| record.attempt.memory.unless_empty());
        let Some((job, raised)) = self.object.job.application().zip(raised) else { return RaisedMemory::default() };
        let (review, max_mib) = (self.review_with(raised), job.policy.restart.memory.max_mib.filter(|mib| *mib > 0));
        let is_over = |role: &RoleMemory| role.added > 0 && max_mib.is_some_and(|most| role.most() > most.into());
        let ceiling = match review.memory {
            _ if review.is_over_maximum => "the profile's maximum",
            Some(memory) if [memory.driver, memory.executor].iter().any(is_over) => MAX_MEMORY,
            _ => return raised,
        };
        let sizes = words::raised_sizes(raised);
        findings
            .warn("spec", format!("gets its own sizes, since those of its retries ({sizes}) are now over {ceiling}"));
        RaisedMemory { retries: raised.retries, ..RaisedMemory::default() }
    }

    /// Adds half as much again to what ran out in the attempt on record, or as much of that as the ceilings allow.
    pub fn more_memory(self, ran_out: MemorySetting) -> MemoryVerdict {
        let Some((job, record)) = self.object.job.application().zip(self.object.job.record()) else {
            return MemoryVerdict::default();
        };
        let raised = self.raised_memory(&mut Findings::default());
        let unseen =
            MemoryVerdict { ran_out: Some(ran_out), ceiling: Some(Ceiling::Unseen), ..MemoryVerdict::default() };
        let Some(memory) = self.review_with(raised).memory else { return unseen };
        let Some(setting) = memory.behind(ran_out) else { return MemoryVerdict::default() };
        if memory.misjudges(setting, record) {
            return unseen;
        }

        let (role, profile) = (memory.role(setting), self.settings.profile.as_ref());
        let (had, narrow) = (role.of(setting), |mib: u64| u32::try_from(mib).unwrap_or(u32::MAX));
        let sizes_after = |step| {
            let (more, retries) = (role.plus(setting, step), raised.retries.saturating_add(1));
            let limit = if setting.is_of_driver() { MemorySetting::DriverLimit } else { MemorySetting::ExecutorLimit };
            let sizes = RaisedMemory { retries, ..raised }.with(setting, narrow(more.of(setting)));
            sizes.with(limit, narrow(more.limit.unwrap_or(0)))
        };
        let max_mib = job.policy.restart.memory.max_mib.unwrap_or(u32::MAX);
        let limits: [(Ceiling, &dyn Fn(u64) -> bool); 4] = [
            (Ceiling::Kueue, &|_| !self.object.is_queued_by_kueue),
            (Ceiling::Enforced, &|_| !profile.is_some_and(|profile| profile.fixes(setting.key()))),
            (Ceiling::MaxMemory, &|step| role.plus(setting, step).most() <= max_mib.into()),
            (Ceiling::Maximum, &|step| profile.is_none() || !self.review_with(sizes_after(step)).is_over_maximum),
        ];
        let half = had.div_ceil(2).max(1);
        let (mut step, mut ceiling) = (half, None);
        for (limit, allows) in limits {
            if step > 0 && !allows(step) {
                (step, ceiling) = (largest_below(step, allows), Some(limit));
            }
        }
        let next = (step > 0 && step as f64 >= had as f64 * SMALLEST_STEP).then(|| sizes_after(step));
        let denied = next.is_none().then(|| sizes_after(half));
        MemoryVerdict { ran_out: Some(setting), had_mib: narrow(had), next, denied, ceiling }
    }
}

/// The largest step below `refused` that is allowed, or 0.
fn largest_below(mut refused: u64, allows: impl Fn(u64) -> bool) -> u64 {
    let mut allowed = 0;
    while refused - allowed > 1 {
        let middle = allowed.midpoint(refused);
        *if allows(middle) { &mut allowed } else { &mut refused } = middle;
    }
    allowed
}

/// The event for a verdict that `record` adds to `before`.
pub(crate) fn event(before: Option<&Record>, record: &Record) -> Option<JobEvent> {
    let verdict = record.memory_verdict().filter(|_| before.is_some_and(|it| it.memory_verdict().is_none()))?;
    Some(JobEvent {
        reason: if verdict.next.is_some() { "MemoryRaised" } else { "MemoryNotRaised" },
        is_warning: true,
        is_routine: false,
        is_amendment: false,
        message: words::memory_verdict(verdict)?,
    })
}
