//! Creates, follows, finds and deletes drivers that no operator serves, as `spark-submit` does.

mod create;
mod follow;
mod manage;

pub use create::Creation;
pub use follow::{Progress, follow};
pub use manage::{delete, find};
