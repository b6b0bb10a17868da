//! What to do next about a job, decided without I/O.
//!
//! A [`Pass`] holds what is known about one job. Its caller asks for the next [`Effect`], carries
//! it out, reports the [`Outcome`], and repeats until the pass rests. A crash may come between any
//! two of those calls: all that must outlast one is in the [`Record`].

mod cause;
mod census;
mod driver;
mod effect;
mod ending;
mod job;
mod memory;
mod note;
mod part;
mod pass;
mod plan;
pub mod pod;
mod record;
mod restart;
mod schedule;
mod state;
mod timetable;
pub mod words;
mod workload;

pub use cause::{Cause, Symptom};
pub use census::{Census, ExecutorState, Roster};
pub use driver::{Deletion, Driver, Executor, Executors, Owner, Pods, Progress};
pub use effect::{Effect, Notice, Outcome, Refusal, Target};
pub use ending::{Asked, CLOCK_MARGIN, End, Ending, Evidence, Exit, Judgement, Stop, StopEvents};
pub use job::{Form, Job, JobDeletion, Policy, Retain, Thresholds, Timeouts};
pub use memory::Memory;
pub use note::{Note, Reason};
pub use part::Part;
pub use pass::{Pass, Step};
pub use record::{Attempt, Entry, HISTORY_LIMIT, Launched, MESSAGE_LIMIT, PastAttempt, Record, one_line, trim_history};
pub use restart::{Growth, RestartPolicy, RestartWhen};
pub use schedule::{Logbook, Overlap, Run, Schedule, TickHistory, Unserved};
pub use state::{Phase, State, SuspendReason};
pub use timetable::Timetable;
pub use workload::{Quota, Readiness, Workload, WorkloadChange};
