//! What an archive in a folder adds: to a burst, to each job, and for a very long log.

use anyhow::{Result, ensure};
use firesteel_testbed::{LogServer, Scratch, until};

use crate::api::{Api, Progress};
use crate::report::{self, Results};
use crate::stage::{Stage, names};
use crate::{Options, burst};

const JOBS: usize = 1000;
const LOG_BYTES: usize = 1_000_000_000;
const WRITTEN: &str = r#"firesteel_archive_records_total{result="written"}"#;

fn flag(folder: &Scratch) -> String {
    format!("--archive={}", folder.path().display())
}

pub fn burst(options: &Options, api: Api, results: &mut Results) -> Result<()> {
    let folder = Scratch::new()?;
    let (without, with) = (burst::rate_with(options, api, &[])?, burst::rate_with(options, api, &[&flag(&folder)])?);
    results.add_ours(report::ARCHIVE_RATE, api, with / without);
    Ok(())
}

pub fn cost(options: &Options, api: Api, results: &mut Results) -> Result<()> {
    let (stage, folder) = (Stage::new(options, &[api])?, Scratch::new()?);
    let (operator, node) = (stage.start_with(options, &[&flag(&folder)])?, LogServer::start(&stage.plane));
    let await_records =
        |count: usize| until("all are archived", || operator.metric(WRITTEN).filter(|it| *it >= count as f64));
    let with_log = |name: &str, bytes: usize, nth: usize| {
        let job = names(name, 1);
        stage.submit(api, &job[0]);
        let driver = stage.driver(&job[0]);
        node.host(&driver).run();
        stage.await_progress(&job, Progress::Running);
        node.fill(&driver, bytes);
        node.exit(&driver, 1);
        await_records(nth);
    };
    // The first job pays for what is set up once, such as threads and the code's pages.
    with_log("first", 1000, 1);
    let before = operator.process.resident_mebibytes();
    with_log("long", options.size(LOG_BYTES), 2);
    results.add_ours(report::LONG_LOG_MEMORY, api, operator.process.peak_mebibytes() - before);

    let (jobs, before) = (names("job", options.size(JOBS)), operator.cpu_millis());
    stage.run_jobs(api, &jobs);
    stage.finish_jobs(&jobs);
    ensure!(await_records(jobs.len() + 2) == (jobs.len() + 2) as f64, "some attempts were archived twice");
    stage.await_quiet();
    results.add_ours(report::ARCHIVED_JOB_CPU, api, (operator.cpu_millis() - before) / jobs.len() as f64);
    Ok(())
}
