//! Writes to a terminal or a pipe. Users' text must not act as control codes, and the reader may go away.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

static WRITING_SINCE: Mutex<Option<Instant>> = Mutex::new(None);

fn writing_since() -> MutexGuard<'static, Option<Instant>> {
    WRITING_SINCE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn write(mut stream: impl Write, text: &str) -> io::Result<()> {
    *writing_since() = Some(Instant::now());
    let written = stream.write_all(text.as_bytes()).and_then(|()| stream.flush());
    *writing_since() = None;
    written
}

/// Whether the current write has been blocked for at least `patience`.
pub fn is_stuck_for(patience: Duration) -> bool {
    writing_since().is_some_and(|since| since.elapsed() >= patience)
}

/// Writes a command's result to standard output.
pub fn print(text: &str) -> Result<()> {
    print_to_reader(text).map(drop)
}

/// Writes the one line that is a command's whole result.
pub fn conclude(line: impl Display) -> Result<ExitCode> {
    print(&format!("{line}\n")).map(|()| ExitCode::SUCCESS)
}

/// Writes to standard output, and returns false if the reader has closed the pipe.
pub fn print_to_reader(text: &str) -> Result<bool> {
    match write(io::stdout().lock(), text) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
        written => written.map(|()| true).context("cannot write to standard output"),
    }
}

/// The program's name as the user typed it.
pub fn program() -> &'static str {
    if is_linked_as("kubectl-spark") { "kubectl spark" } else { "firesteel" }
}

pub fn is_linked_as(name: &str) -> bool {
    std::env::args_os().next().is_some_and(|path| std::path::Path::new(&path).ends_with(name))
}

/// Writes a line of progress, a warning or an error to standard error.
pub fn tell(message: impl Display) {
    tell_painted(&format!("{}\n", harmless(&message.to_string())));
}

/// Writes to standard error without escaping. The text must be escaped already, apart from our own colours.
pub fn tell_painted(text: &str) {
    let _ = write(io::stderr().lock(), text);
}

/// Escapes the control characters that a terminal would act on, except newlines and tabs.
pub fn harmless(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let turns_text = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if turns_text || (character.is_control() && !matches!(character, '\n' | '\t')) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}
