//! Reads small files of this machine.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, anyhow};
use firesteel_objects::text::decode_text;
use firesteel_spark::properties;

/// The size limit of the files that are read whole: templates, properties and certificates.
pub const MAX_READ_BYTES: u64 = 4 << 20;

pub fn read_properties(path: &Path) -> Result<BTreeMap<String, String>> {
    let entries = read_file(path).and_then(|bytes| properties::parse(&decode_text(&bytes)?));
    entries.map_err(|problem| anyhow!("properties file {}: {problem}", path.display()))
}

pub fn read_file(path: &Path) -> Result<Vec<u8>, String> {
    let mut content = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(MAX_READ_BYTES + 1).read_to_end(&mut content));
    let length = read.map_err(anyhow::Error::from).and_then(|length| check_length(length as u64));
    length.map(|()| content).map_err(|error| format!("cannot read {}: {error}", path.display()))
}

pub(crate) fn check_length(length: u64) -> Result<()> {
    anyhow::ensure!(length <= MAX_READ_BYTES, "it is larger than the limit of {} MiB", MAX_READ_BYTES >> 20);
    Ok(())
}
