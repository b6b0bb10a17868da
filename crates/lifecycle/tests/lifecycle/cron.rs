//! The cron dialect, and what happens when the clocks change.

use firesteel_lifecycle::Cron;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The next three ticks after a time, in UTC and without the year.
fn ticks(text: &str, after: &str) -> String {
    let cron = Cron::parse(text, TimeZone::UTC).unwrap();
    let all = std::iter::successors(Some(format!("{after}:00Z").parse().unwrap()), |tick| cron.next_after(*tick));
    Vec::from_iter(all.skip(1).take(3).map(|tick: Timestamp| tick.strftime("%m-%d %H:%M").to_string())).join(", ")
}

#[test]
fn each_form_gives_its_ticks() {
    // The 1st of January 2026 is a Thursday.
    for (text, expected) in [
        ("*/20 * * * *", "01-01 00:20, 01-01 00:40, 01-01 01:00"),
        ("50/5 3 ? * *", "01-01 03:50, 01-01 03:55, 01-02 03:50"),
        ("0 9-17/4,23 * * *", "01-01 09:00, 01-01 13:00, 01-01 17:00"),
        (" 0  0 * FEB-mar Sun ", "02-01 00:00, 02-08 00:00, 02-15 00:00"),
        ("0 0 3 * mon", "01-03 00:00, 01-05 00:00, 01-12 00:00"),
        ("0 0 */10 * fri", "01-02 00:00, 01-09 00:00, 01-11 00:00"),
        ("0 0 31 * *", "01-31 00:00, 03-31 00:00, 05-31 00:00"),
        ("0 0 29 2 *", "02-29 00:00, 02-29 00:00, 02-29 00:00"),
        ("@hourly", "01-01 01:00, 01-01 02:00, 01-01 03:00"),
        ("@midnight", "01-02 00:00, 01-03 00:00, 01-04 00:00"),
        ("@weekly", "01-04 00:00, 01-11 00:00, 01-18 00:00"),
        ("@monthly", "02-01 00:00, 03-01 00:00, 04-01 00:00"),
        ("@annually", "01-01 00:00, 01-01 00:00, 01-01 00:00"),
        ("@every 1.5h60000ms", "01-01 01:31, 01-01 03:02, 01-01 04:33"),
        ("CRON_TZ=Asia/Kolkata @daily", "01-01 18:30, 01-02 18:30, 01-03 18:30"),
    ] {
        assert_eq!(ticks(text, "2026-01-01T00:00"), expected, "{text}");
    }
    assert_eq!(Cron::parse("@every 1ms", TimeZone::UTC), Ok(Cron::Every(SignedDuration::from_secs(1))));
}

#[test]
fn a_skipped_time_does_not_run_and_a_repeated_one_runs_once_unless_every_hour_does() {
    // Sydney's clocks go from 03:00 back to 02:00 on the 5th of April, and skip 02:00 on the 4th of October.
    for (fields, after, expected) in [
        ("30 2 * * *", "2026-10-02T00:00", "10-02 16:30, 10-04 15:30, 10-05 15:30"),
        ("30 2 * * *", "2026-04-03T00:00", "04-03 15:30, 04-04 15:30, 04-05 16:30"),
        ("30 * * * *", "2026-04-04T15:00", "04-04 15:30, 04-04 16:30, 04-04 17:30"),
        ("30 * * * *", "2026-10-03T15:00", "10-03 15:30, 10-03 16:30, 10-03 17:30"),
    ] {
        assert_eq!(ticks(&format!("TZ=Australia/Sydney {fields}"), after), expected, "{fields}");
    }
}

#[test]
fn what_is_wrong_is_named() {
    for (text, cause) in [
        ("", "five fields"),
        ("0 0 0 * * *", "five fields"),
        ("60 * * * *", "\"60\" is not a valid minute; use 0 to 59"),
        ("* * * * 7", "not a valid weekday"),
        ("* * 0 * *", "not a valid day of the month"),
        ("* 5-3 * * *", "rising range"),
        ("*/0 * * * *", "step above 0"),
        (", * * * *", "minute is empty"),
        ("0 0 30 feb *", "no such month"),
        ("@every 5", "not an interval"),
        ("@every 1d", "not an interval"),
        ("@every 999999h", "100 years"),
        ("TZ=Mars/Olympus @daily", "not a time zone"),
        (&"1,".repeat(600), "longer than"),
    ] {
        assert!(Cron::parse(text, TimeZone::UTC).unwrap_err().contains(cause), "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(300) })]

    #[test]
    fn any_text_is_refused_or_gives_rising_ticks(
        text in r"(TZ=America/Santiago )?(@every [0-9.]{0,4}[hmsµ]{0,2}|((\*|\?|[0-9]|1?[0-9]-[12]?[0-9]|may|é)(/[0-9])?(,[1-6])? ){5})",
        start in any::<i32>(),
    ) {
        let start = Timestamp::from_second(start.into()).unwrap();
        if let Ok(cron) = Cron::parse(&text, TimeZone::UTC) {
            let tick = cron.next_after(start).unwrap();
            prop_assert!(tick > start && cron.next_after(tick) > Some(tick));
        }
    }

    #[test]
    fn no_matching_minute_is_passed_over(minute in 0..60i8, step in 1..24i8, weekday in 0..7i8, start in 0..i32::MAX) {
        let cron = Cron::parse(&format!("{minute} */{step} * * {weekday}"), TimeZone::UTC).unwrap();
        let mut hours = (0..).map(|hour| Timestamp::from_second(i64::from(start) / 3600 * 3600 + hour * 3600 + i64::from(minute) * 60).unwrap());
        let expected = hours.find(|time| {
            let local = TimeZone::UTC.to_datetime(*time);
            time.as_second() > start.into() && local.hour() % step == 0 && local.weekday().to_sunday_zero_offset() == weekday
        });
        prop_assert_eq!(cron.next_after(Timestamp::from_second(start.into()).unwrap()), expected);
    }
}

#[test]
fn the_longest_interval_is_a_century() {
    assert_eq!(
        ["878400h", "878401h"].map(|span| Cron::parse(&format!("@every {span}"), TimeZone::UTC).is_ok()),
        [true, false]
    );
}

#[test]
fn the_longest_text_has_1000_bytes() {
    let padded = |length| Cron::parse(&format!("{:length$}", "@hourly"), TimeZone::UTC);
    assert!(padded(1000).is_ok() && padded(1001).is_err());
}
