//! Logs that real Sparks have just written, and the public ones, beside what the real History Server makes of them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use firesteel_testbed::{HistoryServer, Scratch, provision, stdout_of, upstream_fixture};
use serde_json::{Value, json};

use crate::advise;
use crate::common::{firesteel, real_spark_submit, text};

const VERSIONS: [&str; 2] = ["3.5.10", "4.2.0"];
const LOGS_OF_A_VERSION: usize = 10;

fn visible(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| !path.file_name().unwrap().to_string_lossy().starts_with('.')).collect()
}

fn record(scratch: &Scratch, folder: &Path) {
    let script = scratch.write("records_logs.py", include_str!("records_logs.py"));
    for version in VERSIONS {
        let mut spark = real_spark_submit(version);
        spark.env("SPARK_SCALA_VERSION", if version.starts_with('3') { "2.12" } else { "2.13" });
        // A worker writes into Spark's home.
        let home = scratch.path().join(version);
        std::fs::create_dir(&home).unwrap();
        for part in ["bin", "jars", "python"] {
            std::os::unix::fs::symlink(provision::spark(version).unwrap().join(part), home.join(part)).unwrap();
        }
        spark.env("SPARK_HOME", &home).current_dir(&home);
        assert!(stdout_of(spark.arg(&script).arg(folder), "").unwrap().contains("recorded"));
    }
}

/// The server's figures, under our names for them.
fn totals_of(server: &HistoryServer, path: &str) -> Value {
    let (stages, executors) = (server.get(&format!("{path}/stages")), server.get(&format!("{path}/allexecutors")));
    let stages = Vec::from_iter(
        stages.as_array().unwrap().iter().filter(|it| !["SKIPPED", "PENDING"].contains(&text(&it["status"]))),
    );
    let sum = |field: &str| stages.iter().map(|stage| stage[field].as_u64().unwrap()).sum::<u64>();
    // The server lists a driver that ran no tasks among the executors too.
    let executors = Vec::from_iter(executors.as_array().unwrap().iter().filter(|it| it["totalCores"] != 0));
    json!({
        "tasks": sum("numCompleteTasks") + sum("numFailedTasks") + sum("numKilledTasks"),
        "failedTasks": sum("numFailedTasks"),
        "killedTasks": sum("numKilledTasks"),
        "stages": stages.len(),
        "failedStages": stages.iter().filter(|stage| stage["status"] == "FAILED").count(),
        "executors": executors.len(),
        "runSeconds": sum("executorRunTime") as f64 / 1000.0,
        "cpuSeconds": (sum("executorCpuTime") / 1_000_000) as f64 / 1000.0,
        "gcSeconds": sum("jvmGcTime") as f64 / 1000.0,
        "inputBytes": sum("inputBytes"),
        "outputBytes": sum("outputBytes"),
        "shuffleReadBytes": sum("shuffleReadBytes"),
        "shuffleWriteBytes": sum("shuffleWriteBytes"),
        "spilledFromMemoryBytes": sum("memoryBytesSpilled"),
        "spilledToDiskBytes": sum("diskBytesSpilled"),
    })
}

#[test]
fn totals_are_the_history_servers_in_every_layout_and_codec_and_any_start_of_a_log_can_be_read() {
    let scratch = Scratch::new().unwrap();
    let folder = scratch.path().join("logs");
    std::fs::create_dir(&folder).unwrap();
    record(&scratch, &folder);
    assert_eq!(visible(&folder).len(), VERSIONS.len() * LOGS_OF_A_VERSION);
    for public in
        upstream_fixture("event-logs").iter().flat_map(|all| visible(all)).filter(|it| it.extension().is_some())
    {
        std::fs::copy(&public, folder.join(public.file_name().unwrap())).unwrap();
    }
    let logs = visible(&folder);
    let server = HistoryServer::start("4.2.0", &folder, logs.len(), "-XX:TieredStopAtLevel=1").unwrap();

    let mut by_name = BTreeMap::new();
    for log in &logs {
        let mut ours = advise(log);
        let (id, name) = (text(&ours["applicationId"]).to_owned(), log.file_stem().unwrap().to_string_lossy());
        // Only on YARN has an application several attempts, each with a log.
        let attempt = name.strip_prefix(&format!("{id}_")).map(|number| format!("/{number}")).unwrap_or_default();
        ours["totals"].as_object_mut().unwrap().remove("taskSeconds").unwrap();
        assert_eq!(ours["totals"], totals_of(&server, &format!("/{id}{attempt}")), "{}", log.display());
        assert!(ours["totals"]["tasks"] != 0 && ours["lacksEvents"] == false, "{ours}");
        let name = text(&server.get(&format!("/{id}"))["name"]).to_owned();
        by_name.insert((text(&ours["sparkVersion"]).to_owned(), name), (log, ours));
    }
    for version in VERSIONS {
        let of = |name: &str| &by_name[&(version.to_owned(), name.to_owned())];
        for codec in ["plain", "zstd", "lz4", "snappy"] {
            let ((single, whole), (rolling, _)) = (of(&format!("single-{codec}")), of(&format!("rolling-{codec}")));
            assert_eq!(single.extension().map_or("plain".into(), |it| it.to_string_lossy()), codec);
            assert!(visible(rolling).len() > 2, "{} has not rolled", rolling.display());
            assert_reads_any_start(&scratch, single, whole);
        }
        let (killed, troubled) = (&of("killed").1, &of("troubled").1);
        assert!(killed["finished"] == false && text(&killed["notes"][0]["text"]).contains("cut short"), "{killed}");
        assert!(killed["driver"]["peakProcessMib"].is_null() && killed["executor"].is_null(), "{killed}");
        for figure in ["failedTasks", "failedStages", "spilledToDiskBytes"] {
            assert_ne!(troubled["totals"][figure], 0, "{figure} of {troubled}");
        }
        assert!(troubled["totals"]["executors"] == 2 && troubled["executor"]["heapMib"] == 512, "{troubled}");
        assert!(troubled["driver"]["peakHeapMib"].as_u64() > Some(0), "{troubled}");
    }
}

/// A log that is cut anywhere gives the tasks so far, or says that it has no events yet.
fn assert_reads_any_start(scratch: &Scratch, log: &Path, whole: &Value) {
    let (bytes, mut random) = (std::fs::read(log).unwrap(), fastrand::Rng::with_seed(1));
    let mut lengths = Vec::from_iter((0..8).map(|_| random.usize(..bytes.len())).chain([3, bytes.len() - 1]));
    lengths.sort();
    let tasks = lengths.into_iter().map(|length| {
        let start = scratch.write("start.inprogress", &bytes[..length]);
        let output = firesteel().args(["advise", "-ojson", "--event-log"]).arg(start).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.success() || stderr.contains("has none of a run's events"),
            "{length} of {}: {stderr}",
            log.display()
        );
        serde_json::from_slice::<Value>(&output.stdout).ok().and_then(|read| read["totals"]["tasks"].as_u64())
    });
    let tasks = Vec::from_iter(tasks);
    assert!(tasks.is_sorted() && tasks[9] > Some(0) && tasks[9] <= whole["totals"]["tasks"].as_u64(), "{tasks:?}");
}
