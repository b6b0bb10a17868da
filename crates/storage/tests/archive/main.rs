//! The archive, on a store in memory that can be cut off at any call.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod logs;
mod records;
mod store;
