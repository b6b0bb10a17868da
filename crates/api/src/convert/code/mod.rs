//! A job's code from its author's machine. What fits goes in a ConfigMap that the driver mounts, and the rest to the
//! upload path. The driver then serves both to its executors, as it does any `file:` or remote location.

mod fields;
mod mount;
mod shipment;

pub use fields::{relocate, relocate_lists, settings, spark_version};
pub use mount::{config_map_of, is_config_map_of, mounted, rename};
pub(crate) use mount::{mount_in_pod, sole_volume};
pub use shipment::{CONFIG_MAP_BYTES, Content, LocalFile, Shipment, UPLOAD_PATH_KEY, Upload, is_plain_name};

/// What a job uses a location for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Main,
    Module,
    Jar,
    File,
    Archive,
}

/// Gives the locations that the driver is to use in place of a main file or of a comma-separated list.
pub type Relocate<'a> = &'a mut dyn FnMut(Purpose, &str) -> Result<Vec<String>, String>;
