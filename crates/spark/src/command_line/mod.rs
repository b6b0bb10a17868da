//! `spark-submit`'s command line, and how it combines with properties files and the environment.

mod flags;
mod script;
mod settings;

pub use flags::{Action, Flags, describe, value_flags};
pub use script::split_script;
pub use settings::{Application, PATH_LIST_KEYS, PropertiesFiles, api_server_url, application, check_sizes, settings};
