//! All that the operator's flags decide.

use std::time::Duration;

use firesteel_api::{JobApi, LaunchSettings};

use crate::events::WantsEvent;
use crate::lease::Election;
use crate::selection::Selection;
use crate::{history, metrics};

pub struct Settings {
    pub kinds: Vec<&'static JobApi>,
    pub selection: Selection,
    /// The settings of leader election, or `None` if it is off.
    pub election: Option<Election>,
    /// How long one watch request lasts, which bounds how long a dead one goes unnoticed.
    pub watch_timeout: Duration,
    pub metrics: metrics::Settings,
    pub wants_event: WantsEvent,
    pub launch: LaunchSettings,
    pub archive: Option<history::Settings>,
}

impl Settings {
    /// Whether the attempts of this kind go into an archive.
    pub(crate) fn archives(&self, api: &JobApi) -> bool {
        self.archive.is_some() && api.application().is_some()
    }
}
