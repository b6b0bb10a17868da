//! What to do next about a job, decided without I/O.
//!
//! A [`Pass`] holds what is known about one job. Its caller asks for the next [`Effect`], carries
//! it out, reports the [`Outcome`], and repeats until the pass rests. A crash may come between any
//! two of those calls: all that must outlast one is in the [`Record`].

mod census;
mod driver;
mod effect;
mod job;
mod part;
mod pass;
mod plan;
pub mod pod;
mod record;
mod restart;
mod schedule;
mod state;
mod timetable;
mod workload;

pub use census::{Census, ExecutorState, Roster};
pub use driver::{Deletion, Driver, Ending, Executors, Exit, Interruption, Owner, Pods, Progress, Verdict};
pub use effect::{Effect, Notice, Outcome, Refusal, Target};
pub use job::{Form, Job, JobDeletion, Policy, Retain, Thresholds, Timeouts};
pub use part::Part;
pub use pass::{Memory, Pass, Step};
pub use record::{
    Attempt, Entry, HELD, HISTORY_LIMIT, KILLED, Launched, MESSAGE_LIMIT, PastAttempt, Record, WAS_DELETED, one_line,
    trim_history,
};
pub use restart::{Growth, RestartPolicy, RestartWhen};
pub use schedule::{Logbook, Overlap, Run, Schedule};
pub use state::{Phase, State, SuspendReason};
pub use timetable::Timetable;
pub use workload::{Quota, Readiness, Workload, WorkloadChange};
