//! Writing, reading, merging and removing records.

use std::io::{Read, Write};
use std::sync::Arc;
use std::sync::atomic::AtomicIsize;

use firesteel_insight::attempt::{AttemptRecord, AttemptSummary, FORMAT, Lack, Outcome};
use firesteel_storage::archive::{Archive, Damage, LogBudget, LogCopy, LogLimits, Query};
use futures::TryStreamExt;
use jiff::{SignedDuration, Timestamp};
use object_store::memory::InMemory;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt};

use crate::store::Crashing;

const DAY: SignedDuration = SignedDuration::from_hours(24);

fn noon() -> Timestamp {
    "2026-01-10T12:00:00Z".parse().unwrap()
}

/// An archive whose store takes so many changes, and then none.
fn archive(files: &Arc<InMemory>, changes: isize) -> Archive {
    let store = Crashing { files: files.clone(), changes_left: Arc::new(AtomicIsize::new(changes)) };
    Archive::in_store(Arc::new(store), Path::from("root"), "memory:")
}

fn record(name: &str, days_ago: i32, lacks: &[Lack]) -> AttemptRecord {
    let summary = AttemptSummary {
        format: FORMAT,
        namespace: "team".to_owned(),
        name: name.to_owned(),
        uid: format!("uid-of-{name}"),
        attempt: 1,
        started: Some(noon() - 9 * DAY),
        ended: noon() - days_ago * DAY,
        outcome: Outcome::Failed,
        lacks: lacks.iter().copied().collect(),
        ..AttemptSummary::default()
    };
    AttemptRecord { summary, ..AttemptRecord::default() }
}

async fn write(archive: &Archive, record: AttemptRecord, log: &str, may_exist: bool) -> anyhow::Result<()> {
    let mut copy = LogCopy::new(LogLimits { start: 0, end: 1 << 20 }, LogBudget::new(usize::MAX));
    copy.push(log.as_bytes()).await;
    archive.write(&mut archive.entry(record, copy.finish(None, None), Vec::new())?, may_exist).await
}

async fn read(archive: &Archive, query: Query) -> (Vec<AttemptRecord>, Vec<Damage>) {
    let days: Vec<_> = archive.records(query, |_| true).await.unwrap().try_collect().await.unwrap();
    let (records, damaged): (Vec<_>, Vec<_>) = days.into_iter().map(|day| (day.items, day.damaged)).unzip();
    let mut records = records.concat();
    records.sort_by_key(|record| record.summary.name.clone());
    (records, damaged.concat())
}

/// Each record's name and log.
async fn contents(archive: &Archive) -> Vec<String> {
    let mut all = Vec::new();
    for record in read(archive, Query::default()).await.0 {
        let mut text = format!("{}: ", record.summary.name);
        archive.log(&record.summary, &record.log.unwrap()).await.unwrap().read_to_string(&mut text).unwrap();
        all.push(text);
    }
    all
}

async fn names(files: &InMemory, folder: &str) -> Vec<String> {
    files.list(Some(&Path::from(folder))).map_ok(|file| file.location.to_string()).try_collect().await.unwrap()
}

fn gzipped(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[tokio::test]
async fn a_record_is_replaced_only_by_a_richer_one_whichever_day_either_names() {
    for (first_day, second_day, may_exist) in [(0, 0, false), (0, 0, true), (3, 0, true)] {
        let archive = archive(&Arc::default(), isize::MAX);
        write(&archive, record("a", first_day, &[Lack::Executors, Lack::Job]), "poor", may_exist).await.unwrap();
        write(&archive, record("a", second_day, &[Lack::Spec]), "other", may_exist).await.unwrap();
        let mut cheaper = record("a", second_day, &[Lack::Executors]);
        cheaper.summary.core_seconds -= 1.0;
        write(&archive, cheaper, "fewer executors", may_exist).await.unwrap();
        assert_eq!(contents(&archive).await, ["a: poor"]);
        write(&archive, record("a", second_day, &[Lack::Job]), "richer", may_exist).await.unwrap();
        write(&archive, record("a", second_day, &[Lack::Executors, Lack::Job]), "poor again", may_exist).await.unwrap();
        assert_eq!(contents(&archive).await, ["a: richer"]);
    }
}

#[tokio::test]
async fn a_write_that_is_cut_off_leaves_no_record_without_its_log_and_a_merged_record_is_not_written_again() {
    let files = Arc::default();
    assert!(write(&archive(&files, 1), record("a", 2, &[]), "log", false).await.is_err());
    let archive = archive(&files, isize::MAX);
    assert_eq!(contents(&archive).await, [""; 0]);
    for name in ["a", "b"] {
        write(&archive, record(name, 2, &[]), "log", true).await.unwrap();
    }
    archive.tidy(noon(), None).await;
    let before = names(&files, "root").await;
    write(&archive, record("a", 0, &[]), "again", true).await.unwrap();
    assert_eq!(names(&files, "root").await, before);
}

#[tokio::test]
async fn a_crash_at_any_point_of_a_merge_or_a_removal_loses_and_doubles_nothing() {
    let days = [("a", 0), ("b", 0), ("c", 1), ("d", 1), ("e", 1), ("f", 3), ("g", 3), ("x", 4), ("y", 4)];
    let kept = Vec::from_iter(days[..7].iter().map(|(name, _)| format!("{name}: {name}")));
    for changes in 0.. {
        let files = Arc::default();
        let whole = archive(&files, isize::MAX);
        for (name, days_ago) in days {
            write(&whole, record(name, days_ago, &[]), name, false).await.unwrap();
        }
        let has_crashed = !archive(&files, changes).tidy(noon(), Some(3 * DAY)).await.errors.is_empty();
        let after_crash = contents(&whole).await;
        assert!(after_crash.starts_with(&kept) && after_crash.len() <= days.len(), "{changes}: {after_crash:?}");

        assert!(whole.tidy(noon(), Some(3 * DAY)).await.errors.is_empty());
        assert_eq!(contents(&whole).await, kept, "after {changes} changes");
        // Today's two files stay, and each finished day has one, so that even a plain reader counts nothing twice.
        assert_eq!([names(&files, "root/records").await.len(), names(&files, "root/logs").await.len()], [4, 7]);
        if !has_crashed {
            return assert!(changes > 10, "only {changes} changes were needed");
        }
    }
}

#[tokio::test]
async fn a_damaged_file_spoils_only_itself_is_named_and_is_left_as_it_is() {
    let line = |name: &str| serde_json::to_string(&record(name, 2, &[])).unwrap();
    let whole = gzipped(&format!("{}\n{}\n", line("lost"), line("also-lost")));
    for (content, problem) in [
        (b"not gzip".to_vec(), "not whole gzipped text"),
        (Vec::new(), "not whole gzipped text"),
        (whole[..whole.len() - 6].to_vec(), "not whole gzipped text"),
        (gzipped(&format!("{}\n{{\"hunter2\"\n", line("lost"))), "line 2 is not a record"),
        (gzipped(r#"{"format":2,"ended":"in another form"}"#), "only a later release"),
        (gzipped(&line("lost").replace("team", "other")), "another namespace"),
        (gzipped(&" ".repeat(5 << 20)), "longer than the limit"),
    ] {
        let (files, bad) = (Arc::<InMemory>::default(), "records/namespace=team/date=2026-01-08/bad.jsonl.gz");
        let archive = archive(&files, isize::MAX);
        files.put(&Path::from(format!("root/{bad}")), content.into()).await.unwrap();
        for name in ["a", "b"] {
            write(&archive, record(name, 2, &[]), name, false).await.unwrap();
        }
        let tidied = archive.tidy(noon(), None).await;
        let (records, damaged) = read(&archive, Query::default()).await;
        assert_eq!((records.len(), &damaged, names(&files, "root/records").await.len()), (2, &tidied.damaged, 2));
        let told = damaged[0].to_string();
        assert!(
            told.starts_with(&format!("memory:/{bad} ")) && told.contains(problem) && !told.contains("hunter2"),
            "{told}"
        );
    }
}

#[tokio::test]
async fn a_record_of_the_first_format_is_read_whole_and_later_fields_survive_a_merge() {
    let first = include_str!("format-1.jsonl");
    let later = first
        .replace(r#""attempt":2"#, r#""attempt":3,"new":[1]"#)
        .replace(r#""outcome":"failed""#, r#""outcome":"new""#);
    let (files, folder) = (Arc::<InMemory>::default(), "root/records/namespace=team/date=2026-01-08");
    for (name, text) in [("a", format!("\u{feff}{}\r\n\r\n", first.trim())), ("b", later)] {
        files.put(&Path::from(format!("{folder}/{name}.jsonl.gz")), gzipped(&text).into()).await.unwrap();
    }
    let archive = archive(&files, isize::MAX);
    archive.tidy(noon(), None).await;
    let (records, _) = read(&archive, Query::default()).await;
    assert_eq!(serde_json::json!(records[0]), serde_json::from_str::<serde_json::Value>(first).unwrap());
    assert_eq!(records[1].summary.outcome, Outcome::Unknown);
    let (merged, mut text) = (files.get(&Path::from(&*names(&files, folder).await[0])).await.unwrap(), String::new());
    flate2::read::GzDecoder::new(&merged.bytes().await.unwrap()[..]).read_to_string(&mut text).unwrap();
    assert!(text.contains(r#""new":[1]"#));
}

#[tokio::test]
async fn any_name_uid_and_text_stay_inside_their_folder_and_read_back() {
    let pieces = ["..", "/", "a", ".", "merged_", "\n", "\"", "%2F", "é", "#1", " ", &"x".repeat(120)];
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut text = || String::from_iter((0..random.usize(1..5)).map(|_| pieces[random.usize(..pieces.len())]));
        let (folder, mut odd) = (tempfile::tempdir().unwrap(), record(&text(), 0, &[]));
        (odd.summary.uid, odd.summary.message, odd.spec) = (text(), text(), Some(text()));
        let archive = Archive::open(&folder.path().join("a #1").to_string_lossy()).unwrap();
        write(&archive, odd.clone(), "log", true).await.unwrap();
        let (records, damaged) = read(&archive, Query::in_namespace("team")).await;
        assert_eq!((AttemptRecord { log: None, ..records[0].clone() }, damaged), (odd, vec![]), "seed {seed}");
    }
}

#[tokio::test]
async fn a_record_cannot_lead_its_reader_to_the_log_of_another_namespace() {
    let archive = archive(&Arc::default(), isize::MAX);
    write(&archive, record("a", 0, &[]), "private", false).await.unwrap();
    let mut found = read(&archive, Query::default()).await.0.remove(0);
    found.summary.namespace = "other".to_owned();
    assert!(archive.log(&found.summary, &found.log.unwrap()).await.is_err());
}
