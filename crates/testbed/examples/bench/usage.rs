//! `usage` beside DuckDB, on a month of merged records that are varied from one that the operator wrote.

use std::io::Write;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use firesteel_testbed::{Scratch, provision, stdout_of, until};
use flate2::Compression;
use flate2::write::GzEncoder;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::Options;
use crate::api::Api;
use crate::report::{self, Results};
use crate::stage::{Stage, names};

const ATTEMPTS: usize = 150_000;
const DAYS: usize = 30;
const NAMESPACES: usize = 10;
const MANUAL: &str = include_str!("../../../../docs/tasks/keep-history.md");

/// The wall time and the CPU time in seconds, and the peak memory in MiB.
struct Measured {
    output: String,
    wall: f64,
    cpu: f64,
    memory: f64,
}

pub fn run(options: &Options, api: Api, results: &mut Results) -> Result<()> {
    let (record, few, many) = (real_record(options, api)?, Scratch::new()?, Scratch::new()?);
    let attempts = options.size(ATTEMPTS);
    fill(few.path(), &record, attempts)?;
    fill(many.path(), &record, 10 * attempts)?;
    let usage = |folder: &Scratch| {
        measure(
            &options.firesteel,
            &["usage", "--since=40d", "-ojson", &format!("--archive={}", folder.path().display())],
        )
    };
    // The manual's view for DuckDB is its first block of SQL, and its query the last.
    let sql = Vec::from_iter(MANUAL.split("```sql").skip(1).filter_map(|rest| rest.split("```").next()));
    let sql = format!("{}{}", sql[0], sql[2])
        .replace("s3://history/spark", &few.path().to_string_lossy())
        .replace("7 DAY", "40 DAY");
    // DuckDB's time leaves out the start of Python.
    let script = "import duckdb, sys, time\nduckdb.execute('set enable_progress_bar = false')\nstart = time.time()\n\
                  rows = duckdb.execute(sys.argv[1]).fetchall()\nprint(time.time() - start, sum(row[2] for row in rows))";
    let python = provision::python_environment("duckdb")?.join("bin/python");
    for _ in 0..options.runs {
        let (ours, theirs, tenfold) = (usage(&few)?, measure(&python, &["-c", script, &sql])?, usage(&many)?);
        let (their_time, their_count) = theirs.output.trim().split_once(' ').context("DuckDB printed no figures")?;
        let rows = serde_json::from_str::<Value>(&ours.output)?["items"].take();
        let count: u64 = rows.as_array().into_iter().flatten().filter_map(|row| row["attempts"].as_u64()).sum();
        ensure!(
            count == their_count.parse::<u64>()? && count == attempts as u64,
            "{count} attempts, and for DuckDB {their_count}"
        );
        results.add_ours(report::USAGE_TIME, api, ours.wall);
        results.add_ours(report::USAGE_RATIO, api, ours.wall / their_time.parse::<f64>()?);
        results.add_ours(report::USAGE_MEMORY, api, ours.memory);
        results.add_ours(report::USAGE_GROWTH, api, tenfold.cpu / ours.cpu);
    }
    Ok(())
}

fn real_record(options: &Options, api: Api) -> Result<Value> {
    let (stage, folder, job) = (Stage::new(options, &[api])?, Scratch::new()?, names("job", 1));
    let _operator = stage.start_with(options, &[&format!("--archive={}", folder.path().display())])?;
    stage.run_jobs(api, &job);
    stage.finish_jobs(&job);
    let pattern = format!("{}/records/*/*/*.jsonl.gz", folder.path().display());
    let file = until("there is a record", || glob::glob(&pattern).ok()?.next()?.ok());
    Ok(serde_json::from_reader(flate2::read::GzDecoder::new(std::fs::File::open(file)?))?)
}

fn fill(root: &Path, record: &Value, attempts: usize) -> Result<()> {
    let (mut random, mut record, files) = (fastrand::Rng::with_seed(1), record.clone(), DAYS * NAMESPACES);
    for file in 0..files {
        let ended = Timestamp::now() - SignedDuration::from_hours(24 * (1 + file / NAMESPACES) as i64);
        let namespace = format!("team-{}", file % NAMESPACES);
        let folder = root.join(format!("records/namespace={namespace}/date={}", ended.strftime("%F")));
        std::fs::create_dir_all(&folder)?;
        let mut lines = GzEncoder::new(Vec::new(), Compression::default());
        for number in (file..attempts).step_by(files) {
            let varied = json!({
                "namespace": namespace,
                "name": format!("job-{number}"),
                "uid": format!("{:032x}", random.u128(..)),
                "applicationId": format!("spark-{:032x}", random.u128(..)),
                "labels": {"team": format!("{}", random.u8(..20))},
                "ended": format!("{ended:.0}"),
                "outcome": if random.u8(..10) == 0 { "failed" } else { "succeeded" },
                "coreSeconds": random.u32(..100_000),
                "gibSeconds": random.u32(..400_000),
            });
            firesteel_testbed::merge(&mut record, varied);
            lines.write_all(format!("{record}\n").as_bytes())?;
        }
        std::fs::write(folder.join("merged_0.jsonl.gz"), lines.finish()?)?;
    }
    Ok(())
}

fn measure(program: &Path, arguments: &[&str]) -> Result<Measured> {
    let scratch = Scratch::new()?;
    let (mut time, file) =
        (Command::new(provision::programs("time")?.join("bin/time")), scratch.path().join("figures"));
    let output =
        stdout_of(time.args(["--format=%e %U %S %M", "--output"]).arg(&file).arg(program).args(arguments), "")?;
    let figures: Vec<f64> =
        std::fs::read_to_string(file)?.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
    Ok(Measured { output, wall: figures[0], cpu: figures[1] + figures[2], memory: figures[3] / 1024.0 })
}
