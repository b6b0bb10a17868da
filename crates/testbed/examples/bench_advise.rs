//! Measures `advise` on a large event log, beside Spark's History Server and beside decompression alone.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use firesteel_testbed::{HistoryServer, provision, stdout_of};
use serde_json::Value;

const SPARK_VERSION: &str = "4.2.0";
const LEAST_BYTES: u64 = 500_000_000;
/// Each query has a thousand tasks, which come to about 5 MB of log.
const QUERY: &str =
    "SELECT max(total) FROM (SELECT id % 5000, sum(id) AS total FROM range(0, 100000, 1, 1000) GROUP BY 1);";
const QUERIES: usize = 104;
const ROUNDS: usize = 5;
const WANTED_SPEED_UP: f64 = 20.0;
const WANTED_MEMORY_RATIO: f64 = 10.0;

/// Seconds, and peak resident MiB.
type Sample = [f64; 2];

fn main() -> Result<ExitCode> {
    let mut arguments = std::env::args_os().skip(1).map(PathBuf::from);
    let (binary, folder) =
        arguments.next().zip(arguments.next()).context("usage: bench_advise FIRESTEEL_BINARY FOLDER")?;
    let log = log_in(&folder)?;
    let (mut servers, mut ours, mut unpacked) = (Vec::new(), Vec::new(), Vec::new());
    let mut bytes = 0;
    for _ in 0..ROUNDS {
        let started = Instant::now();
        bytes = std::io::copy(&mut zstd::Decoder::new(std::fs::File::open(&log)?)?, &mut std::io::sink())?;
        unpacked.push([started.elapsed().as_secs_f64(), f64::NAN]);
        let (sample, answer) = advise(&binary, &log)?;
        ours.push(sample);
        servers.push(history_server(&folder, &answer)?);
    }
    ensure!(bytes >= LEAST_BYTES, "the log has only {bytes} bytes; delete {}, and it is made anew", log.display());

    println!(
        "A log of {} MB, or {} MB in zstd. Median (least to most) of {ROUNDS} rounds\n",
        bytes / 1_000_000,
        log.metadata()?.len() / 1_000_000
    );
    println!("| | History Server {SPARK_VERSION} | firesteel | Ratio | Decompression alone |\n|---|---|---|---|---|");
    let [speed_up, memory_ratio] = [("Time, s", 0), ("Peak memory, MiB", 1)].map(|(name, column)| {
        let [(theirs, their_cell), (own, own_cell), (_, alone)] =
            [&servers, &ours, &unpacked].map(|it| summarize(it, column));
        println!(
            "| {name} | {their_cell} | {own_cell} | {:.0} | {} |",
            theirs / own,
            if column == 0 { &alone } else { "" }
        );
        theirs / own
    });
    let is_met = speed_up >= WANTED_SPEED_UP && memory_ratio >= WANTED_MEMORY_RATIO;
    println!(
        "\nTarget of {WANTED_SPEED_UP} times the speed in 1/{WANTED_MEMORY_RATIO} of the memory: {}",
        if is_met { "met" } else { "missed" }
    );
    Ok(if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The log in this folder, which real Spark first writes if there is none.
fn log_in(folder: &Path) -> Result<PathBuf> {
    let find = || glob::glob(&format!("{}/local-*.zstd", folder.display())).ok()?.next()?.ok();
    if let Some(log) = find() {
        return Ok(log);
    }
    // The server would also list whatever an interrupted run has left.
    std::fs::remove_dir_all(folder).ok();
    std::fs::create_dir_all(folder)?;
    let (home, scratch) = (provision::spark(SPARK_VERSION)?, tempfile::tempdir()?);
    let mut spark = Command::new(home.join("bin/spark-sql"));
    spark.env("SPARK_HOME", home).env("JAVA_HOME", provision::programs("java")?.join("lib/jvm"));
    spark
        .env("SPARK_LOCAL_IP", "127.0.0.1")
        .current_dir(scratch.path())
        .args(["--master=local[2]", "--driver-memory=2g"]);
    for setting in [
        &format!("eventLog.dir={}", folder.display()),
        "eventLog.enabled=true",
        "eventLog.rolling.enabled=false",
        "scheduler.listenerbus.eventqueue.capacity=200000",
        "sql.catalogImplementation=in-memory",
        "sql.adaptive.enabled=false",
        "sql.shuffle.partitions=1",
        "ui.enabled=false",
        "log.level=WARN",
    ] {
        spark.arg(format!("--conf=spark.{setting}"));
    }
    stdout_of(spark.args(["-e", &QUERY.repeat(QUERIES)]), "")?;
    find().context("Spark wrote no log")
}

fn advise(binary: &Path, log: &Path) -> Result<(Sample, Value)> {
    let (report, mut command) =
        (tempfile::NamedTempFile::new()?, Command::new(provision::programs("time")?.join("bin/time")));
    command
        .args(["--format=%M", "--output"])
        .args([report.path(), binary])
        .args(["advise", "-ojson", "--event-log"])
        .arg(log);
    let started = Instant::now();
    let printed = stdout_of(&mut command, "")?;
    let seconds = started.elapsed().as_secs_f64();
    let kibibytes: f64 = std::fs::read_to_string(report.path())?.trim().parse()?;
    Ok(([seconds, kibibytes / 1024.0], serde_json::from_str(&printed)?))
}

/// The server has its default settings. Its start and its listing of the log are not counted.
fn history_server(folder: &Path, ours: &Value) -> Result<Sample> {
    let server = HistoryServer::start(SPARK_VERSION, folder, 1, "")?;
    let started = Instant::now();
    let executors =
        server.get(&format!("/{}/allexecutors", ours["applicationId"].as_str().context("the log has no id")?));
    let sample = [started.elapsed().as_secs_f64(), server.process.peak_mebibytes()];
    ensure!(executors[0]["completedTasks"] == ours["totals"]["tasks"], "the two count other tasks: {executors}");
    Ok(sample)
}

fn summarize(samples: &[Sample], column: usize) -> (f64, String) {
    let mut values = Vec::from_iter(samples.iter().map(|sample| sample[column]));
    values.sort_by(f64::total_cmp);
    let (median, places) = (values[values.len() / 2], if column == 0 { 2 } else { 0 });
    (median, format!("{median:.places$} ({:.places$} to {:.places$})", values[0], values[values.len() - 1]))
}
