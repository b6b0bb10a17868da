//! The figures of a log, and what becomes of a file that is odd, damaged or very large.

use std::io::{Read, repeat};

use firesteel_insight::sizing::{Run, Sizing};
use firesteel_insight::{Editor, ManifestForm};
use firesteel_spark::event_log::{LINE_BYTES, layout};
use firesteel_testbed::{ModelRun, ModelStage};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::replay;

fn skewed() -> ModelRun {
    let task_millis = [vec![2000; 7], vec![50_000]].concat();
    let stages = vec![ModelStage::of(4, 5), ModelStage { task_millis, ..ModelStage::of(0, 0) }];
    ModelRun { started: 1_700_000_000_000, ..ModelRun::new(2, 2, "4g", stages).peaking_at([1000, 1500, 200]) }
}

fn figures(log: impl AsRef<[u8]>) -> Value {
    json!(replay(log.as_ref()).unwrap().unwrap())
}

#[test]
fn a_run_has_its_sums_its_course_and_its_longest_stages() {
    let run = figures(skewed().log());
    assert_eq!([&run["seconds"], &run["slotSeconds"], &run["totals"]["taskSeconds"]], [62.0, 228.0, 84.0]);
    assert_eq!((run["reserved"]["coreHours"].as_f64().unwrap() * 3600.0).round(), 62.0 + 228.0);
    assert_eq!([&run["executor"]["memoryMib"], &run["executor"]["peakProcessMib"]], [4505, 1700]);
    let (longest, timeline) = (&run["stages"][0], &run["timeline"]);
    assert_eq!([&longest["seconds"], &longest["medianTaskSeconds"], &longest["skew"]], [52.0, 2.0, 25.0]);
    assert_eq!([&longest["isSkewed"], &run["stages"][1]["isSkewed"]], [true, false]);
    assert_eq!(timeline["intervalSeconds"], 1.0);
    let at = |second: usize| ["executors", "slots", "tasks"].map(|count| timeline[count][second].as_f64().unwrap());
    assert_eq!([at(4), at(5), at(61)], [[0.0; 3], [2.0, 4.0, 4.0], [2.0, 4.0, 1.0]]);
}

#[test]
fn a_log_as_an_editor_or_another_program_saves_it_has_the_same_figures() {
    let log = skewed().log();
    let sorted =
        log.lines().map(|line| format!(" {}\n\n", serde_json::from_str::<Value>(line).unwrap()).replace("\":", "\": "));
    let unknown = "{\"Event\":\"com.example.Custom\",\"Stage ID\":\"no number\"}\n".repeat(2) + &log;
    for variant in
        [log.replace('\n', "\r\n"), format!("\u{feff}{log}"), log.trim_end().to_owned(), sorted.collect(), unknown]
    {
        assert_eq!(figures(variant), figures(&log));
    }
}

#[test]
fn what_cannot_be_read_is_refused_with_its_cause() {
    let log = skewed().log();
    let error = |log: &[u8]| replay(log).err().unwrap().to_string();
    for (content, words) in [
        (&b"apiVersion: v1\nkind: Pod\n"[..], "is not a Spark event log"),
        (b"{\"name\": \"x\"}", "is not a Spark event log"),
        (b"[\"SparkListenerLogStart\"]\n", "is not a Spark event log"),
        (b"\xff\xfe{\0\"\0E\0", "in UTF-8"),
        (b"ZV\0\0\x05", "compressed with lzf"),
        (b"\x1f\x8b\x08\0", "compressed with gzip"),
        (b"LZ4Block\x20\xff\xff\xff\xff\xff\xff\xff\xff\0\0\0\0", "a block of lz4 is damaged"),
        (b"LZ4Block\x10\x01\0\0\0\x01\0\0\0\0\0\0\0{", "a block of lz4 is damaged"),
        (log.replacen("\"Launch Time\":", "\"Launch Time\":\"hunter2\",\"x\":", 1).as_bytes(), "is damaged at line 7"),
    ] {
        assert!(error(content).contains(words) && !error(content).contains("hunter2"), "{}", error(content));
    }
    let long = |start: &'static str| log.as_bytes().chain(start.as_bytes()).chain(repeat(b'x').take(LINE_BYTES as u64));
    let refused = replay(long("{\"Event\":\"SparkListenerTaskEnd\",")).err().unwrap().to_string();
    assert!(refused.contains("longer than the limit of 32 MiB"), "{refused}");
    let skipped = allocation_counter::measure(|| assert!(replay(long("{\"Event\":\"a.Plan\",")).is_ok()));
    assert!(skipped.bytes_max < 5 << 20, "{skipped:?}");
    assert!(replay(repeat(0)).err().unwrap().to_string().contains("is not a Spark event log"));
}

#[test]
fn memory_grows_with_neither_tasks_nor_stages() {
    let peak = |tasks, stages| {
        let stage =
            ModelStage { task_millis: (0..tasks).map(|task| 1 + task * 7 % 5000).collect(), ..ModelStage::of(0, 0) };
        let log = ModelRun::new(4, 4, "4g", vec![stage; stages]).log();
        allocation_counter::measure(|| {
            assert_eq!(replay(log.as_bytes()).unwrap().unwrap().totals.tasks, tasks as u64 * stages as u64)
        })
        .bytes_max
    };
    let small = peak(1000, 2);
    assert!(peak(10_000, 2) < small + (16 << 10) && peak(2, 3000) < small + (16 << 10));
}

#[test]
fn a_rolling_log_is_read_in_the_order_of_its_numbers_from_its_last_compacted_file() {
    let rolled = |names: &[&'static str]| {
        let rolled = layout::rolled(names.to_vec(), |name| name);
        (rolled.files.join(" "), rolled.lacks_events)
    };
    let many = Vec::from_iter((1..=11).rev().map(|index| &*format!("events_{index}_a").leak()));
    assert!(matches!(rolled(&many), (names, false) if names.starts_with("events_1_a events_2_a")));
    assert_eq!(
        rolled(&["appstatus_a.inprogress", ".events_1_a.crc", "events_1_a", "events_1_a.zstd"]),
        ("events_1_a".into(), false)
    );
    assert_eq!(rolled(&["events_1_a", "events_3_a"]), ("events_1_a events_3_a".into(), true));
    let compacted =
        ["events_3_a", "events_1_a.compact", "events_2_a.compact", "events_2_a", "events_3_a.compact.inprogress"];
    assert_eq!(rolled(&compacted), ("events_2_a.compact events_3_a".into(), true));
    assert_eq!(layout::rolling_folder("../My.App"), "eventlog_v2___-my_app");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(300) })]

    #[test]
    fn no_number_and_no_order_of_lines_makes_the_reader_or_the_advice_panic(
        swaps in prop::collection::vec((any::<prop::sample::Index>(), "0|-1|1|4294967295|9223372036854775807|-9223372036854775808"), 0..12),
        moves in prop::collection::vec(any::<[prop::sample::Index; 2]>(), 0..4),
    ) {
        let conf = json!({"spark.task.cpus": "1", "spark.executor.memoryOverhead": "512", "spark.sql.shuffle.partitions": "8", "spark.driver.memory": "8192"});
        let mut log = ModelRun { started: 1_700_000_000_000, ..skewed().with_conf(conf) }.log();
        for (place, number) in swaps {
            let starts = Vec::from_iter(log.match_indices(':').map(|(at, _)| at + 1 + usize::from(log[at + 1..].starts_with('"'))));
            let start = *place.get(&Vec::from_iter(starts.into_iter().filter(|at| log[*at..].starts_with(|it: char| it.is_ascii_digit()))));
            let length = log[start..].find(|it: char| !it.is_ascii_digit()).unwrap();
            log.replace_range(start..start + length, &number);
        }
        let mut lines = Vec::from_iter(log.lines());
        for [one, other] in moves {
            let count = lines.len();
            lines.swap(one.index(count), other.index(count));
        }
        if let Ok(Some(log)) = replay(lines.join("\n").as_bytes()) {
            prop_assert!(log.timeline.tasks.len() <= 120 && log.totals.tasks <= 12);
            assert!(Sizing::new(&[Run { attempt: None, log: Ok(log) }], Editor { form: ManifestForm::Flags, spec: &Value::Null }).is_some());
        }
    }

    #[test]
    fn any_bytes_after_a_codecs_mark_are_refused_or_have_no_events(
        mark in prop::sample::select(vec![&b"LZ4Block"[..], b"\x82SNAPPY\0\0\0\0\x01\0\0\0\x01\0\0\0", b"\x28\xb5\x2f\xfd", b""]),
        bytes in prop::collection::vec(prop_oneof![Just(0), 0..32_u8, any::<u8>()], 0..64),
    ) {
        prop_assert!(!matches!(replay(mark.chain(&bytes[..])), Ok(Some(_))));
    }
}
