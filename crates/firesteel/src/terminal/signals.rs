//! Ctrl-C and SIGTERM, for the commands that have something to say or to undo before they end.

use std::time::Duration;

use anyhow::Result;
use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::terminal::output;

pub const INTERRUPTED: u8 = 130;
pub const TIMED_OUT: u8 = 124;
/// How long a blocked write may delay the exit after a signal or the timeout.
const WRITE_PATIENCE: Duration = Duration::from_secs(1);

pub struct Signals {
    interrupt: Signal,
    terminate: Signal,
}

impl Signals {
    /// Starts to listen for the signals. A command that is blocked on writing its output cannot react to them or to its
    /// `timeout`, so this also starts a watchdog thread that then ends the process.
    pub fn listen(timeout: Option<Duration>) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let mut copy = {
            let _entered = runtime.enter();
            Self::register()?
        };
        let watchdog = async move {
            let status = tokio::select! {
                () = copy.next() => INTERRUPTED,
                () = tokio::time::sleep(timeout.unwrap_or(Duration::MAX)) => TIMED_OUT,
            };
            while !output::is_stuck_for(WRITE_PATIENCE) {
                tokio::time::sleep(WRITE_PATIENCE / 10).await;
            }
            std::process::exit(status.into())
        };
        std::thread::Builder::new().spawn(move || runtime.block_on(watchdog))?;
        Self::register()
    }

    fn register() -> Result<Self> {
        Ok(Self { interrupt: signal(SignalKind::interrupt())?, terminate: signal(SignalKind::terminate())? })
    }

    pub async fn next(&mut self) {
        tokio::select! { _ = self.interrupt.recv() => {}, _ = self.terminate.recv() => {} }
    }
}
