//! What one pass leaves for the next. Losing it, as a restart does, costs requests but no safety,
//! because a restart also reads everything afresh.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::application::SweepMark;
use crate::pods::Pods;
use crate::schedule::Unserved;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Memory {
    /// A write to the job had no clear answer, so the cached copy may be behind it.
    pub(crate) job_in_doubt: bool,
    /// Likewise for a driver or a part.
    pub(crate) pods_in_doubt: bool,
    pub(crate) workload_in_doubt: bool,
    /// What the job was when it last had no companions left.
    pub(crate) swept: Option<SweepMark>,
    /// A launch has come since.
    pub(crate) launched_since_sweep: bool,
    /// The job has been in scope.
    pub(crate) was_served: bool,
    /// Since when it has been in scope without a break.
    pub(crate) served_since: Option<Timestamp>,
    pub(crate) pod_warning: Option<PodWarning>,
    /// By UID, since when the end of each driver that cannot be judged at once has been known.
    pub(crate) ends_seen: BTreeMap<String, Timestamp>,
    /// The UID of a driver on which a claim did not stick, as under a webhook that undoes it.
    pub(crate) unclaimable: Option<String>,
    /// When the status was last written with no change of state.
    pub(crate) amended: Option<Timestamp>,
    pub(crate) tick: Option<Box<TickMemory>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PodWarning {
    pub driver_uid: String,
    pub asked: Timestamp,
    pub text: Option<String>,
}

/// What has been done about a schedule's latest tick.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TickMemory {
    pub job_uid: String,
    pub tick: Timestamp,
    pub state: TickState,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum TickState {
    Unserved(Unserved),
    /// A create had no clear answer.
    InDoubt,
    /// Its run may come and go before the status can be written.
    Served {
        at: Timestamp,
        name: String,
    },
    /// It may have had a run, and nothing can tell.
    Unknowable,
}

impl Memory {
    /// For when a pass broke off, and what it wrote may not have reached the caches.
    pub fn in_doubt() -> Self {
        Self { job_in_doubt: true, pods_in_doubt: true, ..Self::default() }
    }

    /// For when a watch that feeds the pods or parts is not working.
    pub fn doubt_pods(&mut self) {
        self.pods_in_doubt = true;
    }

    pub(crate) fn note_ends(&mut self, pods: &Pods, now: Timestamp) {
        let open = pods.drivers.iter().filter(|driver| driver.evidence.as_ref().is_some_and(|end| end.is_open()));
        let since = |uid: &String| self.ends_seen.get(uid).map_or(now, |seen| now.min(*seen));
        self.ends_seen = open.map(|driver| (driver.uid.clone(), since(&driver.uid))).collect();
    }
}
