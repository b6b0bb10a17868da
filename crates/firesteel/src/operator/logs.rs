//! The operator's log.

use std::io::IsTerminal;

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

#[derive(clap::Args)]
pub struct LogOptions {
    /// One of error, warn, info, debug and trace
    #[arg(long, visible_alias = "zap-log-level", value_name = "LEVEL", default_value = "info", value_parser = level)]
    log_level: LevelFilter,
    /// How the lines on standard error are written [default: text on a terminal, else json]
    #[arg(long, visible_alias = "zap-encoder", value_name = "FORMAT")]
    log_format: Option<LogFormat>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LogFormat {
    #[value(alias = "console")]
    Text,
    Json,
}

/// Kubeflow's flag also takes `panic`, and a verbosity of any size.
fn level(text: &str) -> Result<LevelFilter, &'static str> {
    let of_kubeflow = match text {
        "panic" => Some(LevelFilter::ERROR),
        _ => text.parse::<u8>().ok().map(|_| LevelFilter::TRACE),
    };
    text.parse().ok().or(of_kubeflow).ok_or("give one of error, warn, info, debug and trace")
}

pub fn start(options: &LogOptions) {
    // Libraries stay silent at every level: they log whole requests and answers, secrets included.
    let ours = Targets::new().with_target("firesteel", options.log_level);
    let on_terminal = std::io::stderr().is_terminal();
    let lines =
        tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false).log_internal_errors(false);
    let registry = tracing_subscriber::registry().with(ours);
    match options.log_format.unwrap_or(if on_terminal { LogFormat::Text } else { LogFormat::Json }) {
        LogFormat::Text => registry.with(lines.with_ansi(on_terminal && std::env::var_os("NO_COLOR").is_none())).init(),
        LogFormat::Json => registry.with(lines.json().flatten_event(true)).init(),
    }
}
