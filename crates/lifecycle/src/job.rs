//! A job of any of the three forms, whichever API it came from.

use crate::application::Application;
use crate::meta::Meta;
use crate::record::Record;
use crate::schedule::Schedule;
use crate::service::Service;

#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "nearly every job is an application")]
pub enum Job {
    Application(Application),
    Service(Service),
    Schedule(Schedule),
}

impl Job {
    pub fn meta(&self) -> &Meta {
        match self {
            Self::Application(Application { meta, .. })
            | Self::Service(Service { meta, .. })
            | Self::Schedule(Schedule { meta, .. }) => meta,
        }
    }

    pub fn meta_mut(&mut self) -> &mut Meta {
        match self {
            Self::Application(Application { meta, .. })
            | Self::Service(Service { meta, .. })
            | Self::Schedule(Schedule { meta, .. }) => meta,
        }
    }

    /// What has been stored about an application or a service. A schedule has a status of its own kind.
    pub fn record(&self) -> Option<&Record> {
        match self {
            Self::Application(Application { record, .. }) | Self::Service(Service { record, .. }) => record.as_ref(),
            Self::Schedule(_) => None,
        }
    }

    pub fn application(&self) -> Option<&Application> {
        match self {
            Self::Application(application) => Some(application),
            _ => None,
        }
    }

    pub fn schedule(&self) -> Option<&Schedule> {
        match self {
            Self::Schedule(schedule) => Some(schedule),
            _ => None,
        }
    }
}
