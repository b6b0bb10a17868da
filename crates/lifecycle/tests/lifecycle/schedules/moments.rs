//! The ticks that a date or a time means, also when the clocks change.

use firesteel_lifecycle::{Cron, Moment, time_in};
use jiff::Timestamp;
use jiff::civil::date;
use jiff::tz::TimeZone;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The 15th of November 2025, at 12:10 in Paris. Its clocks skipped 02:00 on 30 March, and repeated it on 26 October.
const NOW: Timestamp = Timestamp::constant(1_763_205_000, 0);

fn in_paris(text: &str) -> (Cron, TimeZone) {
    let zone = Cron::zone("Europe/Paris").unwrap();
    (Cron::parse(text, zone.clone()).unwrap(), zone)
}

#[test]
fn one_tick_is_found_or_the_way_to_name_it() {
    for (text, at, expected) in [
        ("30 0 * * *", "2025-07-01", Ok("2025-07-01T00:30:00+02:00")),
        ("30 0 * * *", " 2025-07-01 00:30", Ok("2025-07-01T00:30:00+02:00")),
        ("30 0 * * *", "2025-06-30T22:30Z", Ok("2025-07-01T00:30:00+02:00")),
        ("30 0 * * *", "2025-07-01T07:30[Asia/Tokyo]", Ok("2025-07-01T00:30:00+02:00")),
        ("30 0 * * *", "2025-07-01T00:31", Err("has no tick; the next one is 2025-07-02T00:30:00+02:00")),
        ("30 0 * * mon", "2025-07-01", Err("has no tick; the next one is 2025-07-07T")),
        ("0 6,18 * * *", "2025-07-01", Err("has 2 ticks, from 2025-07-01T06:00:00+02:00 to 2025-07-01T18:00:00+02:00")),
        ("0 18 * * *", "2025-11-15", Err("is not due yet")),
        ("30 2 * * *", "2025-03-30", Ok("2025-03-30T03:30:00+02:00")),
        ("30 2 * * *", "2025-03-30T02:30", Ok("2025-03-30T03:30:00+02:00")),
        ("30 2 * * *", "2025-03-30T03:30", Ok("2025-03-30T03:30:00+02:00")),
        ("30 2,14 * * *", "2025-03-30", Ok("2025-03-30T14:30:00+02:00")),
        ("@hourly", "2025-03-30T02:00", Err("has no tick; the next one is 2025-03-30T03:00:00+02:00")),
        ("30 2 * * *", "2025-10-26", Ok("2025-10-26T02:30:00+02:00")),
        ("30 2 * * *", "2025-10-26T02:30", Ok("2025-10-26T02:30:00+02:00")),
        ("30 2 * * *", "2025-10-26T02:30+01:00", Err("has no tick")),
        ("*/5 * * * *", "2025-10-26T02:30", Err("give 2025-10-26T02:30:00+02:00 or 2025-10-26T02:30:00+01:00")),
        ("@every 1h", "2025-07-01T00:31:07", Ok("2025-07-01T00:31:07+02:00")),
        ("@every 1h", "2025-07-01", Err("no ticks at fixed times; give a time")),
        ("@every 1h", "2025-03-30T02:30", Err("the clocks skip")),
    ] {
        let (cron, zone) = in_paris(text);
        let found = at.parse::<Moment>().unwrap().tick(&cron, &zone, NOW).map(|tick| time_in(&zone, tick));
        match (&found, expected) {
            (Ok(tick), Ok(expected)) if tick == expected => {}
            (Err(problem), Err(words)) if problem.contains(words) => {}
            _ => panic!("{text} at {at}: {found:?}"),
        }
    }
    for text in
        ["", "yesterday", "2025-02-30", "1969-12-31", "9999-12-31", "2025-07-01T00:30:00.5", "2025-07-01[Mars/X]"]
    {
        assert!(text.parse::<Moment>().is_err(), "{text}");
    }
}

#[test]
fn a_range_includes_both_ends_and_is_bounded() {
    for (text, from, to, expected) in [
        ("30 2 * * *", "2025-03-29", "2025-03-31", Ok(3)),
        ("30 2 * * *", "2025-03-28T02:30", "2025-03-30T02:30", Ok(3)),
        ("30 2 * * *", "2025-03-30T02:30", "2025-03-30T02:30", Ok(1)),
        ("30 2 * * *", "2025-10-25", "2025-10-27", Ok(3)),
        ("@hourly", "2025-03-30", "2025-03-30", Ok(23)),
        ("@hourly", "2025-10-26", "2025-10-26", Ok(25)),
        ("*/30 * * * *", "2025-03-30T02:15", "2025-03-30T03:30", Ok(2)),
        ("*/30 * * * *", "2025-03-30T01:00", "2025-03-30T02:15", Ok(2)),
        ("@hourly", "2025-11-15", "2025-11-15", Ok(13)),
        ("@hourly", "2025-11-15", "2025-11-16", Err("the tick 2025-11-15T13:00:00+01:00 is not due yet")),
        ("@hourly", "2025-01-01", "2025-02-11T15:00", Ok(1000)),
        (
            "@hourly",
            "2025-01-01",
            "2025-11-01",
            Err("limit of 1000 ticks; split it, and begin with --to 2025-02-11T15:00"),
        ),
        ("@daily", "2025-07-02", "2025-07-01", Err("give the earlier one first")),
        ("@monthly", "2025-07-02", "2025-07-09", Err("no tick was due")),
        ("@every 24h", "2025-07-01", "2025-07-02", Err("no ticks at fixed times")),
    ] {
        let (cron, zone) = in_paris(text);
        let found = from.parse::<Moment>().unwrap().ticks_to(to.parse().unwrap(), &cron, &zone, NOW);
        match (found.map(|range| range.ticks.len()), expected) {
            (Ok(count), Ok(expected)) if count == expected => {}
            (Err(problem), Err(words)) if problem.contains(words) => {}
            (found, _) => panic!("{text} from {from} to {to}: {found:?}"),
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(60) })]

    /// These zones change their clocks at midnight, just before it, and by half an hour.
    #[test]
    fn a_daily_schedule_has_each_date_once_and_every_tick_of_the_operator(
        zone in "America/Santiago|America/Nuuk|Australia/Lord_Howe|Europe/Paris",
        hour in "0|2|23",
        minute in 0..60,
    ) {
        let zone = Cron::zone(&zone).unwrap();
        let cron = Cron::parse(&format!("{minute} {hour} * * *"), zone.clone()).unwrap();
        let (first, last) = (date(2024, 3, 1), date(2024, 11, 1));
        let range = Moment::Day(first).ticks_to(Moment::Day(last), &cron, &zone, NOW).unwrap();
        let days = std::iter::successors(Some(first), |day| day.tomorrow().ok()).take_while(|day| *day <= last);
        prop_assert!(range.ticks.iter().map(|tick| zone.to_datetime(*tick).date()).eq(days));
        let regular = std::iter::successors(Some(range.ticks[0]), |tick| cron.next_after(*tick));
        prop_assert!(regular.take_while(|tick| *tick <= range.to).all(|tick| range.ticks.binary_search(&tick).is_ok()));
    }

    #[test]
    fn any_text_is_refused_or_reads_back(text in r"(19|20|99)[0-9]{2}-[01][0-9]-[0-3][0-9]([T é][0-2][0-9]:30(Z|[+-]0[0-9]:00)?)?") {
        if let Ok(moment) = text.parse::<Moment>() {
            prop_assert_eq!(moment.to_string().parse(), Ok(moment));
            let (cron, zone) = in_paris("30 * * * *");
            prop_assert!(moment.tick(&cron, &zone, NOW).map_or(true, |tick| cron.has_tick(tick) && tick <= NOW));
        }
    }
}
