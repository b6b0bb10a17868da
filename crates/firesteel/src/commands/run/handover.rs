//! Keeps track of a job's code from its creation until the job owns it, so that no way of ending leaves it behind.

use std::cell::RefCell;
use std::time::Duration;

use anyhow::{Context, Result};
use firesteel_client::Class;
use firesteel_client::jobs::{FoundJob, JobCode};
use tokio::time::{sleep, timeout};

use crate::terminal::output;

/// This is short, since it may delay the exit after Ctrl-C.
const PATIENCE: Duration = Duration::from_secs(10);
const PAUSE: Duration = Duration::from_millis(250);

/// It must outlive any future that a signal or a timeout can cancel, and then be settled.
#[derive(Default)]
pub struct Handover(RefCell<Option<JobCode>>);

impl Handover {
    /// Puts the code in place before `create` makes its job, so that the driver never waits for its volume.
    pub async fn start(
        &self,
        code: Option<&JobCode>,
        create: impl Future<Output = Result<FoundJob>>,
    ) -> Result<FoundJob> {
        if let Some(code) = code {
            self.0.replace(Some(code.clone()));
            let placed = code.place().await;
            if placed.as_ref().is_err_and(|error| error.class != Class::Transient) {
                self.0.take();
            }
            placed.with_context(|| format!("cannot store the code in the ConfigMap {}", code.name()))?;
        }
        let job = create.await?;
        self.settle().await;
        Ok(job)
    }

    /// Gives the code to its job, or deletes it if the job was not created.
    pub async fn settle(&self) {
        let Some(code) = self.0.borrow().clone() else { return };
        let settling = async {
            loop {
                match code.settle().await {
                    Err(error) if error.class == Class::Transient => sleep(PAUSE).await,
                    settled => return settled.map_err(|error| error.to_string()),
                }
            }
        };
        if let Err(problem) = timeout(PATIENCE, settling).await.unwrap_or(Err("the cluster does not answer".to_owned()))
        {
            let name = code.name();
            output::tell(format_args!(
                "warning: the ConfigMap {name} may outlive its job, so delete it then: {problem}"
            ));
        }
        self.0.take();
    }
}
