//! One module for each command. Each parses its flags, calls the libraries, and prints.

pub mod advise;
pub mod completion;
pub mod convert;
pub mod crds;
pub mod kill;
pub mod list;
pub mod logs;
pub mod migrate_values;
pub mod open;
pub mod operator;
pub mod reference;
pub mod release;
pub mod render;
pub mod rerun;
pub mod run;
pub mod spark_submit;
pub mod status;
pub mod suspend;
pub mod trigger;
pub mod ui;
pub mod usage;
pub mod validate;
pub mod wait;
pub mod why;
