//! What to do next about a job, decided without I/O.
//!
//! A [`Pass`] holds what is known about one [`Job`]. Its caller asks for the next [`Effect`], carries it out, reports
//! the [`EffectResult`], and repeats until the pass rests. A crash may come between any two of those calls, so all that must
//! survive a crash is in the [`Record`].
//!
//! The decisions themselves are in `plan`, with one folder or file for each form of job.

mod application;
mod cause;
mod companion;
mod cron;
mod diagnosis;
mod driver;
mod effect;
mod ending;
mod history;
mod job;
mod memory;
mod memory_retry;
mod meta;
mod note;
mod observe;
mod part;
mod pass;
mod plan;
mod pods;
mod policy;
mod profile;
mod record;
mod refusal;
mod resize;
mod restart;
mod schedule;
mod service;
mod state;
mod stuck;
mod summary;
mod view;
pub mod words;
mod workload;

pub use application::Application;
pub use cause::{Cause, Symptom, TOO_MANY_EXECUTOR_FAILURES};
pub use companion::{Clash, Holder, JobIdentity, LaunchMarks, Need, Obstacle};
pub use cron::Cron;
pub use diagnosis::{CLASS_LIMIT, Diagnosis, FILE_LIMIT, LostExecutor};
pub use driver::{Deletion, Driver, Progress};
pub use effect::{Effect, EffectResult, Failure, JobEffect, Notice, PodsEffect, Reply, StartedRun, WorkloadEffect};
pub use ending::{Asked, CLOCK_MARGIN, End, Ending, Evidence, Exit, Judgement, Stop, StopEvents};
pub use history::{AttemptId, ClosedAttempt, History, HistoryEffect, HistoryReply};
pub use job::Job;
pub use memory::Memory;
pub use memory_retry::{Ceiling, MemoryRetries, MemorySetting, MemoryVerdict, RaisedMemory, is_memory_error};
pub use meta::{JobDeletion, Meta};
pub use note::{Note, Reason};
pub use observe::{ExecutorFailure, Health, Member};
pub use part::Part;
pub use pass::{Pass, Step};
pub use plan::{ARCHIVE_WAIT, LOG_WAIT, VERDICT_WAIT};
pub use pods::{Executor, Executors, Pods};
pub use policy::{Policy, Retain, Thresholds, Timeouts};
pub use profile::AppliedProfile;
pub use record::{Attempt, Entry, HISTORY_LIMIT, Launched, MESSAGE_LIMIT, PastAttempt, Record, trim_history};
pub use refusal::Refusal;
pub use resize::{ExecutorSize, Miss, Resize, ResizeObstacle, Resized};
pub use restart::{Growth, RestartPolicy, RestartWhen};
pub use schedule::{
    BACKFILL_LIMIT, Backfill, BackfillStep, ConcurrencyPolicy, Conventions, Hold, LONGEST_HOLD, Moment, Pace,
    Precision, Run, STREAKS_KEPT, Schedule, ScheduleStatus, Streak, SucceededTicks, TickHistory, TickProgress,
    TickRange, Unserved, time_in,
};
pub use service::{Service, ServicePolicy};
pub use state::{Phase, State, SuspendReason};
pub use stuck::Stall;
pub use summary::{ExecutorState, ExecutorStates, PodSummary};
pub use workload::{Quota, Readiness, Workload, WorkloadChange};
