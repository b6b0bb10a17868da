//! `usage`, and the manual's queries for Spark SQL and DuckDB, on the same archive.

use std::process::Command;

use firesteel_testbed::{Scratch, provision, stdout_of};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::common::archive::Folder;
use crate::common::markdown::Page;
use crate::common::{firesteel, project_file, real_spark_submit, text};

/// A record in the stored format, with figures that differ by its number.
pub fn record(number: usize, ended: Timestamp) -> Value {
    let mut record: Value =
        serde_json::from_str(include_str!("../../../storage/tests/archive/format-1.jsonl")).unwrap();
    let varied = json!({
        "name": format!("job-{number}"),
        "uid": format!("uid-{}", number / 2),
        "attempt": number % 2 + 1,
        "ended": ended,
        "outcome": if number.is_multiple_of(3) { "failed" } else { "succeeded" },
        "coreSeconds": 1800.0 * (number + 1) as f64,
        "gibSeconds": 3600,
    });
    firesteel_testbed::merge(&mut record, varied);
    record
}

/// Twelve attempts of the last day in two namespaces, one older attempt, and one record that a merge has left twice.
fn archive(scratch: &Scratch) -> Folder {
    let folder = Folder(scratch.path().join("archive"));
    for number in 0..13 {
        let mut record = record(
            number,
            Timestamp::now() - SignedDuration::from_hours(if number == 12 { 999 } else { 2 * number as i64 + 1 }),
        );
        record["namespace"] = json!(if number < 4 { "007" } else { "team" });
        record["labels"] = [json!({"team": "web"}), json!({"team": "=cmd|'x'!A1"}), json!({})][number / 2 % 3].clone();
        folder.add(&record);
    }
    let twice = folder.files("records/*/*/job-5.*").remove(0);
    std::fs::copy(&twice, twice.with_file_name("merged_0.jsonl.gz")).unwrap();
    folder
}

fn usage(folder: &Folder, flags: &str) -> String {
    stdout_of(
        firesteel().args(["usage", "--since=7d"]).args(flags.split_whitespace()).env("FIRESTEEL_ARCHIVE", &folder.0),
        "",
    )
    .unwrap()
}

#[test]
fn usage_adds_up_by_namespace_or_label_in_each_format_and_names_a_damaged_file() {
    let scratch = Scratch::new().unwrap();
    let folder = archive(&scratch);
    let table = Vec::from_iter(usage(&folder, "").lines().map(|row| Vec::from_iter(row.split_whitespace()).join(" ")));
    assert_eq!(table[1..], ["team 4 8 2 34.00 25% 8.00 25% 0.00", "007 2 4 2 5.00 50% 4.00 50% 0.00"]);
    let csv = usage(&folder, "--by label:team -o csv -n team -l team!=web");
    assert_eq!(
        Vec::from_iter(csv.lines().skip(1)),
        [",2,4,0,17.0,4.0,0.0,0.0,0.0,4", "'=cmd|'x'!A1,1,2,1,9.5,2.0,0.0,0.526316,0.5,2"]
    );
    assert_eq!(usage(&folder, "--until 10d -o csv").lines().count(), 1);

    let bad = folder.files("records/*/*/job-0.*").remove(0);
    std::fs::write(&bad, "damaged").unwrap();
    let output = firesteel().args(["usage", "-ojson", "--archive"]).arg(&folder.0).output().unwrap();
    let sums: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((&sums["items"][1]["attempts"], &sums["damaged"]), (&json!(3), &json!([bad])));
    assert!(output.status.success() && String::from_utf8_lossy(&output.stderr).contains(&*bad.to_string_lossy()));
    for (flags, words) in [
        ("usage", "give --archive"),
        ("usage --archive hdfs://a/b", "s3://BUCKET"),
        ("operator --archive-retention 90m", "at least a day"),
    ] {
        let stderr = firesteel().args(flags.split(' ')).output().unwrap().stderr;
        assert!(String::from_utf8_lossy(&stderr).contains(words), "{flags}");
    }
}

#[test]
fn spark_sql_and_duckdb_read_the_archive_as_the_manual_shows_and_agree_with_usage() {
    let scratch = Scratch::new().unwrap();
    let folder = archive(&scratch);
    let sums: Value = serde_json::from_str(&usage(&folder, "-o json")).unwrap();
    let figures =
        |row: &Value| ["runs", "attempts", "failures", "coreHours", "gibHours"].map(|key| row[key].as_f64().unwrap());
    let wanted = Vec::from_iter(
        sums["items"].as_array().unwrap().iter().map(|row| (text(&row["group"]).to_owned(), figures(row))),
    );

    let page = Page::read(&project_file("docs/tasks/keep-history.md"));
    let blocks = Vec::from_iter(
        page.blocks_in("sql")
            .map(|block| block.replace("s3a://", "s3://").replace("s3://history/spark", &folder.0.to_string_lossy())),
    );
    let [of_duckdb, of_spark, query] = &blocks[..] else { panic!("the page has other SQL than before") };
    let script = |engine: &str, run: &str, view: &str| {
        let lines = format!(
            "{engine}\nfor statement in sys.argv[1].split(';')[:-1]:\n    rows = {run}\nprint(json.dumps([list(row) for row in rows]))"
        );
        (scratch.write("query.py", format!("import json, sys\n{lines}")), format!("{view}{query}"))
    };
    let rows = |mut command: Command, (file, sql)| {
        let printed =
            stdout_of(command.current_dir(scratch.path()).arg::<std::path::PathBuf>(file).arg::<String>(sql), "")
                .unwrap();
        let rows: Vec<(String, f64, f64, f64, f64, f64)> =
            serde_json::from_str(printed.lines().last().unwrap()).unwrap();
        Vec::from_iter(
            rows.into_iter()
                .map(|(group, runs, attempts, failures, cores, gib)| (group, [runs, attempts, failures, cores, gib])),
        )
    };
    let duckdb = Command::new(provision::python_environment("duckdb").unwrap().join("bin/python"));
    assert_eq!(rows(duckdb, script("import duckdb", "duckdb.execute(statement).fetchall()", of_duckdb)), wanted);
    let mut spark = real_spark_submit("4.2.0");
    spark.args(["--master=local[1]", "--conf=spark.ui.enabled=false", "--conf=spark.sql.shuffle.partitions=1"]);
    let session = "from pyspark.sql import SparkSession\nspark = SparkSession.builder.getOrCreate()";
    assert_eq!(rows(spark, script(session, "spark.sql(statement).collect()", of_spark)), wanted);
}
