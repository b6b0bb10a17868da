//! Reads the times that a client, and not the API server, has written.

use jiff::Timestamp;
use serde::{Deserialize, Deserializer};

/// A client may write any year, and one that is out of our range must not make the whole object unreadable.
pub fn if_in_range<'de, D: Deserializer<'de>>(reader: D) -> Result<Option<Timestamp>, D::Error> {
    Ok(Option::<String>::deserialize(reader)?.and_then(|time| time.parse().ok()))
}
