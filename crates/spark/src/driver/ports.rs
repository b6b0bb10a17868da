//! The ports that the driver listens on.

use super::draft::Draft;
use crate::version::Rules;

pub const RPC_PORT_KEY: &str = "spark.driver.port";
pub const BLOCK_MANAGER_PORT_KEY: &str = "spark.driver.blockManager.port";
pub const CONNECT_PORT: &str = "spark-connect";

/// The driver's ports by name, starting with those for RPC and the block manager.
pub fn ports(draft: &mut Draft, block_manager_fallback: Option<i32>) -> Vec<(&'static str, i32)> {
    let mut ports = vec![
        ("driver-rpc-port", RPC_PORT_KEY, 7078),
        ("blockmanager", BLOCK_MANAGER_PORT_KEY, block_manager_fallback.unwrap_or(7079)),
        ("spark-ui", "spark.ui.port", 4040),
    ];
    if draft.rules() >= Rules::V4_1 {
        ports.push((CONNECT_PORT, "spark.connect.grpc.binding.port", 15002));
    }
    let checked = ports.into_iter().map(|(name, key, default)| {
        let port = draft.read.integer(key).unwrap_or(default);
        if !(1..=65535).contains(&port) {
            draft.error(key, format!("the driver's port must be between 1 and 65535, but is {port}"));
        }
        (name, port)
    });
    checked.collect()
}
