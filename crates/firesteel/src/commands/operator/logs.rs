//! The log of the operator, and of a shared page.

use std::io::IsTerminal;
use std::time::Duration;

use tracing::level_filters::LevelFilter;
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

#[derive(Default, clap::Args)]
pub struct LogOptions {
    /// The lowest level to log: error, warn, info, debug or trace [default: info]
    #[arg(long, value_name = "LEVEL")]
    log_level: Option<LevelFilter>,
    /// The log level as Kubeflow's operator takes it, where a number above 0 means debug; --log-level overrides it
    #[arg(long, value_name = "LEVEL", value_parser = kubeflows_level)]
    zap_log_level: Option<LevelFilter>,
    /// The format of the log, which goes to standard error [default: text on a terminal, else json]
    #[arg(long, visible_alias = "zap-encoder", value_name = "FORMAT")]
    log_format: Option<LogFormat>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LogFormat {
    #[value(alias = "console")]
    Text,
    Json,
}

/// Parses `--zap-log-level`. Besides our levels, it takes `panic`, 0 for info, and a higher number for debug.
fn kubeflows_level(text: &str) -> Result<LevelFilter, &'static str> {
    match (text, text.parse::<u8>()) {
        ("panic", _) => Ok(LevelFilter::ERROR),
        (_, Ok(0)) => Ok(LevelFilter::INFO),
        (_, Ok(_)) => Ok(LevelFilter::DEBUG),
        _ => text.parse().map_err(|_| "give error, info, debug or a number"),
    }
}

/// Lines are written in the background. Once this many wait for a stalled reader, further ones are dropped.
const WAITING_LINES: usize = 4096;

/// Dropping this flushes the lines that are still queued.
pub struct Log(Option<WorkerGuard>);

impl Drop for Log {
    /// With a full queue, the guard prints an error to standard output, which may be stalled too. It is therefore
    /// dropped on another thread, with a time limit.
    fn drop(&mut self) {
        let (guard, (done, is_done)) = (self.0.take(), std::sync::mpsc::channel::<()>());
        let _ = std::thread::Builder::new().spawn(move || drop((guard, done)));
        let _ = is_done.recv_timeout(Duration::from_secs(2));
    }
}

pub fn start(options: &LogOptions) -> Log {
    let level = options.log_level.or(options.zap_log_level).unwrap_or(LevelFilter::INFO);
    // Libraries stay silent at every level: they log whole requests and answers, secrets included.
    let ours = Targets::new().with_target("firesteel", level);
    let on_terminal = std::io::stderr().is_terminal();
    let (writer, guard) = NonBlockingBuilder::default().buffered_lines_limit(WAITING_LINES).finish(std::io::stderr());
    let lines = tracing_subscriber::fmt::layer().with_writer(writer).with_target(false).log_internal_errors(false);
    let registry = tracing_subscriber::registry().with(ours);
    match options.log_format.unwrap_or(if on_terminal { LogFormat::Text } else { LogFormat::Json }) {
        LogFormat::Text => registry.with(lines.with_ansi(on_terminal && std::env::var_os("NO_COLOR").is_none())).init(),
        LogFormat::Json => registry.with(lines.json().flatten_event(true)).init(),
    }
    // A panic's own message may quote a job's text.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!(at = panic.location().map(ToString::to_string), "firesteel hit an internal error");
    }));
    Log(Some(guard))
}
