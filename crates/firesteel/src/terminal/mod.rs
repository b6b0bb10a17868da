//! What the commands print, and the signals that they handle.

pub mod output;
pub mod progress;
pub mod signals;
pub mod table;
