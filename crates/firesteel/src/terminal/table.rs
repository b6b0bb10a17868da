//! Columns as kubectl prints them, and colour where a terminal wants it.

use std::io::IsTerminal;

use firesteel_insight::JobStatus;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::terminal::output::harmless;

const GAP: usize = 3;

#[derive(Clone, Copy)]
pub enum Style {
    Plain,
    Bold,
    Good,
    Bad,
    Waiting,
    Busy,
}

#[derive(Clone, Copy)]
pub struct Palette {
    has_color: bool,
}

pub struct Cell(String, Style);

impl Palette {
    pub fn of(stream: &impl IsTerminal) -> Self {
        let is_set =
            |name, holds: fn(&str) -> bool| std::env::var_os(name).is_some_and(|it| holds(&it.to_string_lossy()));
        let is_unwanted = is_set("NO_COLOR", |value| !value.is_empty()) || is_set("TERM", |value| value == "dumb");
        Self { has_color: stream.is_terminal() && !is_unwanted }
    }

    /// Escapes the text's control characters, and colours it if the stream takes colour.
    pub fn paint(self, style: Style, text: &str) -> String {
        let code = match style {
            _ if !self.has_color => return harmless(text),
            Style::Plain => return harmless(text),
            Style::Bold => 1,
            Style::Bad => 31,
            Style::Good => 32,
            Style::Waiting => 33,
            Style::Busy => 36,
        };
        format!("\x1b[{code}m{}\x1b[0m", harmless(text))
    }
}

impl From<JobStatus> for Style {
    fn from(status: JobStatus) -> Self {
        match status {
            JobStatus::Succeeded => Self::Good,
            JobStatus::Failed | JobStatus::Failing | JobStatus::Killed => Self::Bad,
            JobStatus::Starting | JobStatus::Running | JobStatus::Scheduled => Self::Busy,
            _ => Self::Waiting,
        }
    }
}

impl Cell {
    pub fn new(text: impl ToString) -> Self {
        Self::styled(text, Style::Plain)
    }

    pub fn styled(text: impl ToString, style: Style) -> Self {
        Self(harmless(&text.to_string().replace(['\n', '\t'], " ")), style)
    }

    pub fn or_dash(text: Option<impl ToString>) -> Self {
        text.map_or_else(|| Self::new("-"), Self::new)
    }
}

/// Columns only ever widen, so that later rows line up with earlier ones where they can.
pub struct Table {
    widths: Vec<usize>,
    palette: Palette,
    indent: &'static str,
}

impl Table {
    pub fn new(indent: &'static str) -> Self {
        Self { widths: Vec::new(), palette: Palette::of(&std::io::stdout()), indent }
    }

    pub fn lay_out(&mut self, rows: &[Vec<Cell>]) -> String {
        for row in rows {
            self.widths.resize(self.widths.len().max(row.len()), 0);
            self.widths.iter_mut().zip(row).for_each(|(width, cell)| *width = cell.0.chars().count().max(*width));
        }
        let line = |row: &Vec<Cell>| {
            let cells = row.iter().zip(&self.widths).map(|(Cell(text, style), width)| {
                self.palette.paint(*style, text) + &" ".repeat(width + GAP - text.chars().count())
            });
            format!("{}{}\n", self.indent, String::from_iter(cells).trim_end())
        };
        rows.iter().map(line).collect()
    }
}

pub fn local_time(at: Timestamp, format: &str) -> String {
    at.to_zoned(TimeZone::system()).strftime(format).to_string()
}
