//! A list of namespaces, as the other operators' charts write it.

use anyhow::{Result, ensure};
use firesteel_objects::finding::quoted;
use firesteel_objects::names;

/// Returns the namespaces sorted, or an empty list for all. Kubeflow's chart writes all as `""`, and Apache's as `*`.
pub fn parse<'a>(given: impl Iterator<Item = &'a str>) -> Result<Vec<String>> {
    let mut listed = Vec::from_iter(given.map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned));
    listed.sort();
    listed.dedup();
    if listed == ["*"] || listed == ["\"\""] {
        listed.clear();
    }
    for name in &listed {
        ensure!(
            names::is_subdomain(name),
            "{} is not a namespace name; list names, or give none for all",
            quoted(name)
        );
    }
    Ok(listed)
}
