//! The metric of the profiles. It exists only if there is a file of them.

use prometheus::{Error, IntGauge};

use super::Metrics;
use super::registry::add;

impl Metrics {
    pub fn add_profiles(&self) -> Result<IntGauge, Error> {
        let help = "1 if the file of profiles is in force, and 0 if it is refused and an earlier one is.";
        add(&self.registry, IntGauge::new("firesteel_profiles_valid", help))
    }
}
