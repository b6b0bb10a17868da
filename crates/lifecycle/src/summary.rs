//! What a status may say of a job's executors: each by name, or how many there are.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

/// The most bytes that the executors' states may take, which leaves room for the rest of a status.
const STATES_BYTES: usize = 100 << 10;
const BYTES_BESIDES_NAME: usize = r#""":"COMPLETED","#.len();

/// An executor's state. When the status has no room for all executors, those in the earlier variants are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ExecutorState {
    Running,
    Pending,
    Failed,
    Completed,
}

/// An attempt's executors by pod name, including those that are gone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ExecutorStates(pub BTreeMap<Arc<str>, ExecutorState>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PodSummary {
    /// The service's lead pod, which is its master or server, is ready.
    pub lead_is_ready: bool,
    /// When `lead_is_ready` last changed.
    pub since: Timestamp,
    pub lead_address: Option<String>,
    pub executors: BTreeMap<ExecutorState, u32>,
    /// The generation of the spec that the pods were last brought into line with.
    pub generation: i64,
    /// When anything in this summary last changed.
    pub taken: Timestamp,
}

impl ExecutorState {
    fn is_over(self) -> bool {
        matches!(self, Self::Failed | Self::Completed)
    }
}

impl ExecutorStates {
    /// Spark deletes the executors that it is done with, so one that vanishes has completed.
    pub(crate) fn update(&mut self, present: &[(Arc<str>, ExecutorState)], limit: usize) {
        self.close(ExecutorState::Completed);
        for (name, state) in present.iter().filter(|_| limit != 0) {
            let known = self.0.entry(name.clone()).or_insert(*state);
            if *known != ExecutorState::Failed {
                *known = *state;
            }
        }
        let mut ranked = Vec::from_iter(std::mem::take(&mut self.0));
        // Names end in a rising number, so a name that is longer, or else sorts later, is a newer executor's.
        ranked.sort_by_cached_key(|(name, state)| (*state, Reverse((name.len(), name.clone()))));
        let mut bytes = 0;
        let kept = ranked.into_iter().take(limit).take_while(|(name, _)| {
            bytes += name.len() + BYTES_BESIDES_NAME;
            bytes <= STATES_BYTES
        });
        self.0 = kept.collect();
    }

    pub(crate) fn close(&mut self, ending: ExecutorState) {
        self.0.values_mut().filter(|state| !state.is_over()).for_each(|state| *state = ending);
    }
}
