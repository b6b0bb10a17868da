//! The sentences on retries with more memory.

use crate::memory_retry::{Ceiling, MemoryVerdict, RaisedMemory};

/// The raised sizes, as in `spark.executor.memory 1536m`.
pub fn raised_sizes(raised: RaisedMemory) -> String {
    Vec::from_iter(raised.sizes().map(|(setting, mib)| format!("{} {mib}m", setting.key()))).join(", ")
}

/// Returns nothing for an attempt that did not die for memory.
pub fn memory_verdict(verdict: &MemoryVerdict) -> Option<String> {
    let (setting, had) = (verdict.ran_out?, verdict.had_mib);
    let key = setting.key();
    let ceiling = verdict.ceiling.map(|ceiling| match ceiling {
        Ceiling::Retries => "firesteel.dev/memory-retries is used up",
        Ceiling::MaxMemory => "firesteel.dev/max-memory allows no more",
        Ceiling::Maximum => "the profile's maximum allows no more",
        Ceiling::Enforced => "the profile enforces it",
        Ceiling::Kueue => "Kueue's own integration reserves only what the spec says",
        Ceiling::Unseen => "the operator cannot read the size that it has",
        Ceiling::Unknown => "it has reached a limit",
    });
    Some(match (verdict.next.and_then(|next| next.get(setting)), ceiling) {
        (Some(next), None) => format!("The retry raises {key} from {had}m to {next}m."),
        (Some(next), Some(ceiling)) => format!("The retry raises {key} from {had}m to {next}m, and {ceiling}."),
        (None, ceiling) => {
            let size = if had > 0 { format!(" above {had}m") } else { String::new() };
            format!("No retry raises {key}{size}, since {}.", ceiling.unwrap_or("it has reached a limit"))
        }
    })
}

pub(crate) fn with_memory_verdict(message: &str, verdict: &MemoryVerdict) -> Option<String> {
    Some(format!("{}. {}", message.trim_end_matches(['.', ' ']), memory_verdict(verdict)?))
}
