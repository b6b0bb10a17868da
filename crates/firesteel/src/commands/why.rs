//! `firesteel why`.

use std::process::ExitCode;

use anyhow::Result;
use firesteel_client::Target;
use firesteel_insight::Report;

use super::status::{Arguments, heading, namesakes, show};
use crate::terminal::table::{Palette, Style};

pub async fn run(arguments: &Arguments, target: &Target) -> Result<ExitCode> {
    let kept = ["api", "kind", "namespace", "name", "uid", "attempt", "archived", "status", "why", "namesakes", "gaps"];
    let is_kept = |key: &str| kept.contains(&key);
    show(arguments, target, is_kept, |report| explain(report, Palette::of(&std::io::stdout()))).await
}

pub fn explain(report: &Report, palette: Palette) -> String {
    let plain = |text: &str| palette.paint(Style::Plain, text);
    let mut text = heading(report, palette);
    for explanation in &report.why {
        text += &format!("\n{}\n", palette.paint(Style::Bold, &explanation.summary));
        for (index, line) in explanation.evidence.iter().enumerate() {
            text += &format!("  {:<11} {}\n", if index == 0 { "Evidence:" } else { "" }, plain(line));
        }
        text.extend(explanation.remedy.iter().map(|remedy| format!("  What to do: {}\n", plain(remedy))));
    }
    text + &String::from_iter(report.gaps.iter().map(|gap| format!("\n{}\n", plain(gap)))) + &namesakes(report)
}
