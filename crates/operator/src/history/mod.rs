//! Keeps what attempts leave behind, in the background: the diagnosis from a failed driver's log, and the archive.
//!
//! While an attempt runs, its [`Tally`] adds up what its pods and events show. Once the lifecycle calls it closed,
//! `recorder` waits for its logs, has `record` put it all together, and hands that to the `queue`.

mod capture;
pub(crate) mod logs;
mod queue;
mod record;
mod recorder;
mod tally;
pub(crate) mod upkeep;

use firesteel_storage::archive::Archive;
use jiff::SignedDuration;

pub(crate) use queue::{Filing, Progress, Queue};
pub(crate) use recorder::Recorder;
pub(crate) use tally::{JobFacts, PodFacts, Tally};

pub struct Settings {
    pub archive: Archive,
    /// How long records and logs are kept, or `None` for ever.
    pub retention: Option<SignedDuration>,
}
pub use record::SPEC_BYTES;
