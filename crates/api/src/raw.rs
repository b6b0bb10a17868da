//! Reads fields of a spec that is still JSON text, without the cost of parsing all of it.

use firesteel_objects::{Finding, limits};
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

/// Checks a spec's limits and parses it. Parse a spec in no other way, since a tree may be a hundred times its size.
pub fn parse(spec: &RawValue) -> Result<Value, Finding> {
    limits::check_json(spec.get(), "spec")?;
    serde_json::from_str(spec.get()).map_err(|error| Finding::error("spec", format!("cannot be read: {error}")))
}

/// Picks the named fields out of a map, without parsing their values.
pub fn fields<'a, const N: usize>(map: &'a RawValue, names: [&str; N]) -> [Option<&'a RawValue>; N] {
    struct Picker<'n, const N: usize>([&'n str; N]);

    impl<'de, const N: usize> Visitor<'de> for Picker<'_, N> {
        type Value = [Option<&'de RawValue>; N];

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("a map")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
            let mut found = [None; N];
            while let Some(name) = entries.next_key::<String>()? {
                match self.0.iter().zip(&mut found).find(|(wanted, _)| **wanted == name) {
                    Some((_, field)) => *field = Some(entries.next_value()?),
                    None => _ = entries.next_value::<IgnoredAny>()?,
                }
            }
            Ok(found)
        }
    }

    map.deserialize_map(Picker(names)).unwrap_or([None; N])
}

pub fn field<'a>(map: &'a RawValue, path: &[&str]) -> Option<&'a RawValue> {
    path.iter().try_fold(map, |map, name| fields(map, [name])[0])
}
