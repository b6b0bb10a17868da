//! The page of ten thousand jobs, in headless Chromium.

use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result};
use firesteel_testbed::{Browser, Process, free_port};

use crate::Options;
use crate::api::{Api, Progress};
use crate::population::{APPLICATIONS, populate};
use crate::report::{self, Results, percentile};
use crate::stage::NAMESPACE;

/// Gives the milliseconds until the new table is laid out.
const TYPE: &str = "(text => {
    const [input, start] = [document.querySelector('input'), performance.now()];
    input.value = text;
    input.dispatchEvent(new Event('input'));
    document.body.offsetHeight;
    return performance.now() - start;
})";
const FILTER: &str = "job-00012";

pub fn run(options: &Options, api: Api, results: &mut Results) -> Result<()> {
    let stage = populate(options, api, Progress::Settled)?;
    let total = format!("of {} shown", options.size(APPLICATIONS));
    for _ in 0..options.runs {
        let (browser, port, start) = (Browser::start(), free_port(), Instant::now());
        let mut command = Command::new(&options.firesteel);
        command.args(["ui", "-n", NAMESPACE, &format!("--port={port}")]).env("KUBECONFIG", stage.plane.kubeconfig());
        let ui = Process::start(&mut command, &stage.plane.file(&format!("ui-{port}.log")))?;
        ui.await_log("until Ctrl-C");
        browser.open(&format!("http://127.0.0.1:{port}"));
        browser.await_text("[aria-label=Jobs] p", |text| text.contains(&total));
        results.add_ours(report::PAGE_START, api, start.elapsed().as_secs_f64());

        let typed = (1..=FILTER.len()).map(|length| browser.evaluate(&format!("{TYPE}('{}')", &FILTER[..length])));
        let times: Option<Vec<f64>> = typed.map(|time| time.as_f64()).collect();
        results.add_ours(report::PAGE_KEYSTROKE, api, percentile(&times.context("the page has no filter")?, 0.5));
    }
    Ok(())
}
