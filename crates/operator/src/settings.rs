//! All that the operator's flags decide.

use std::sync::Arc;
use std::time::Duration;

use firesteel_api::{JobApi, LaunchSettings};
use firesteel_spark::Conf;

use crate::events::WantsEvent;
use crate::lease::Election;
use crate::profiles::ProfileFile;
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
    pub profiles: Option<Arc<ProfileFile>>,
    pub archive: Option<history::Settings>,
}

impl Settings {
    /// The conf that the site and the profiles may have given to a namespace's jobs. A text may quote its secrets.
    pub(crate) fn given_conf(&self, namespace: &str) -> Vec<Conf> {
        let of_profiles = self.profiles.iter().flat_map(|file| file.possible_conf(namespace));
        of_profiles.chain([self.launch.site.defaults.clone()]).collect()
    }

    /// Whether the attempts of this kind go into an archive.
    pub(crate) fn archives(&self, api: &JobApi) -> bool {
        self.archive.is_some() && api.application().is_some()
    }
}
