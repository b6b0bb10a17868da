//! The copy of a log: its cap, its share of memory, and its secrets.

use std::io::Read;

use firesteel_insight::attempt::LogGap;
use firesteel_spark::redact::{BulkRedactor, Redactor};
use firesteel_storage::archive::{LogBudget, LogCopy, LogFile, LogLimits};

const LIMITS: LogLimits = LogLimits { start: 200 << 10, end: 300 << 10 };

fn text_of(file: &LogFile) -> Vec<u8> {
    let mut text = Vec::new();
    flate2::read::MultiGzDecoder::new(file.content()).read_to_end(&mut text).unwrap();
    text
}

async fn copy_of(log: &[u8], budget: &LogBudget, random: &mut fastrand::Rng) -> LogCopy {
    let (mut copy, mut rest) = (LogCopy::new(LIMITS, budget.clone()), log);
    while !rest.is_empty() {
        copy.push(rest.split_off(..random.usize(..300 << 10).min(rest.len())).unwrap()).await;
    }
    copy
}

#[tokio::test]
async fn any_log_in_any_pieces_is_kept_whole_or_as_its_start_and_its_end() {
    for seed in 0..16 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (length, line) = ([0, 9, 256 << 10, 900 << 10][seed as usize % 4], [80, 1 << 20][random.usize(..2)]);
        let log =
            Vec::from_iter((1..=length).map(|at| if at % line == 0 { b'\n' } else { 200 + (at / 5000 % 50) as u8 }));
        let copy = copy_of(&log, &LogBudget::new(usize::MAX), &mut random).await;
        assert!(log.ends_with(&copy.tail(1000)) && copy.tail(1000).len() >= length.min(1000));
        let file = copy.finish(None, None).unwrap();
        let text = text_of(&file);
        match text.iter().position(|byte| *byte == b'[') {
            None => assert!(text == log && file.gap.is_none() && length < LIMITS.start + LIMITS.end, "seed {seed}"),
            Some(gap) => {
                let end = text[gap..].splitn(2, |byte| *byte == b'\n').nth(1).unwrap();
                assert!(
                    log.starts_with(&text[..gap]) && log.ends_with(end) && file.gap == Some(LogGap::Cap),
                    "seed {seed}"
                );
                assert!((100 << 10..=LIMITS.start).contains(&gap) && (200 << 10..500 << 10).contains(&end.len()));
            }
        }
    }
}

#[tokio::test]
async fn logs_that_wait_together_shrink_and_then_give_way_and_their_memory_comes_back() {
    let (mut random, budget) = (fastrand::Rng::with_seed(1), LogBudget::new(600 << 10));
    let log = Vec::from_iter((0..400 << 10).map(|_| random.u8(..)));
    let mut files = Vec::new();
    for _ in 0..3 {
        files.push(copy_of(&log, &budget, &mut random).await.finish(None, None));
    }
    assert_eq!(
        Vec::from_iter(files.iter().map(|file| Some(file.as_ref()?.gap))),
        [Some(None), Some(Some(LogGap::Cap)), None]
    );
    files.clear();
    assert_eq!(copy_of(&log, &budget, &mut random).await.finish(None, None).unwrap().gap, None);
}

#[tokio::test]
async fn the_specs_secrets_are_cut_from_every_block() {
    let spec = serde_json::json!({"sparkConf": {"spark.a.password": "hunter2-a", "spark.b.token": "2-a-and-more"}});
    let (log, budget) = ("login with hunter2-a-and-more failed\n".repeat(8000), LogBudget::new(usize::MAX));
    let copy = copy_of(log.as_bytes(), &budget, &mut fastrand::Rng::with_seed(1)).await;
    let file = copy.finish(None, BulkRedactor::new(&Redactor::of(&spec)).as_ref()).unwrap();
    assert!(text_of(&file) == "login with [redacted] failed\n".repeat(8000).as_bytes());
}

#[tokio::test]
async fn a_secret_of_many_lines_is_cut_out_wherever_a_block_ends() {
    let key = String::from_iter((0..30).map(|line| format!("private-part-{line}\n")));
    let spec = serde_json::json!({"sparkConf": {"spark.signing.secret": key}});
    let copy = copy_of(key.repeat(600).as_bytes(), &LogBudget::new(usize::MAX), &mut fastrand::Rng::with_seed(1)).await;
    let text = text_of(&copy.finish(None, BulkRedactor::new(&Redactor::of(&spec)).as_ref()).unwrap());
    assert!(!String::from_utf8(text).unwrap().contains("private"));
}

#[tokio::test]
async fn a_copy_that_broke_off_anywhere_is_completed_by_its_ending_with_no_line_twice() {
    for seed in 0..40 {
        let (mut random, budget) = (fastrand::Rng::with_seed(seed), LogBudget::new(usize::MAX));
        let (count, kinds) = ([3, 300, 9000][seed as usize % 3], [1, 2, usize::MAX][random.usize(..3)]);
        let lines = Vec::from_iter((0..count).map(|number| format!("{:079}\n", number % kinds)));
        let (log, ending) = (lines.concat(), lines[count - random.usize(1..=count.min(2000))..].concat());
        let read = log.len() - random.usize(..=log.len()) / [1, 8][random.usize(..2)];
        let mut last = LogCopy::new(LogLimits { start: 0, ..LIMITS }, budget.clone());
        last.push(ending.as_bytes()).await;
        let copy = copy_of(&log.as_bytes()[..read], &budget, &mut random).await;
        assert!(kinds < usize::MAX || copy.reaches(&last) == (read == log.len()), "seed {seed}");
        let is_all_kept = kinds == usize::MAX && read < LIMITS.end;
        let text = String::from_utf8(text_of(&copy.end_with(last).finish(None, None).unwrap())).unwrap();
        let (start, end) = text.split_once("[firesteel: part of the log is left out here]\n").unwrap();
        let before_ending = &log[..log.len() - ending.len()];
        assert!(end == ending && before_ending.starts_with(start) && start.len() % 80 == 0, "seed {seed}");
        assert!(start.len() + end.len() <= LIMITS.start + LIMITS.end, "seed {seed}");
        assert!(!is_all_kept || start.len() == before_ending.len().min(read / 80 * 80), "seed {seed}");
    }
}
