//! Registers a metric and keeps a handle to it.

use prometheus::core::Collector;
use prometheus::{Error, Registry};

pub fn add<C: Collector + Clone + 'static>(registry: &Registry, collector: Result<C, Error>) -> Result<C, Error> {
    let collector = collector?;
    registry.register(Box::new(collector.clone()))?;
    Ok(collector)
}
