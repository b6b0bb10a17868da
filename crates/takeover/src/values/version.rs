//! The version of an old release, on which some of its behaviour depends.

use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub [u32; 3]);

impl FromStr for Version {
    type Err = &'static str;

    /// Reads a chart's version or an image's tag, whatever follows the three numbers.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.trim().trim_start_matches('v').split(['-', '+', '@', '_']).next().unwrap_or_default();
        let numbers: Option<Vec<u32>> = numbers.split('.').map(|number| number.parse().ok()).collect();
        numbers.and_then(|numbers| numbers.try_into().ok()).map(Self).ok_or("give a version, such as 2.5.2")
    }
}
