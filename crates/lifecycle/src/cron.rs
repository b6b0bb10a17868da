//! When a schedule is due, in the dialect of robfig/cron v3.

use std::time::Duration;

use firesteel_objects::names;
use jiff::civil::{Date, DateTime};
use jiff::tz::{AmbiguousOffset, TimeZone};
use jiff::{SignedDuration, Timestamp};

const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: [&str; 7] = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
/// The search must reach from one 29 February to the next, even across a year such as 2100, which has none.
const DAYS_SEARCHED: usize = 9 * 366;
const LONGEST_TEXT: usize = 1000;
const SECOND: SignedDuration = SignedDuration::from_secs(1);
const EVERY_HOUR: u64 = (1 << 24) - 1;

#[derive(Clone, Debug, PartialEq)]
pub enum Cron {
    /// A fixed interval, counted from the start of the previous run.
    Every(SignedDuration),
    Calendar(Calendar),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Calendar {
    minutes: Field,
    hours: Field,
    days: Field,
    months: Field,
    weekdays: Field,
    zone: TimeZone,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Field {
    bits: u64,
    /// The field has a `*` or a `?` with no step.
    is_open: bool,
}

impl Cron {
    /// Parses a cron expression. `zone` applies unless the text starts with `CRON_TZ=` or `TZ=`.
    pub fn parse(text: &str, zone: TimeZone) -> Result<Self, String> {
        if text.len() > LONGEST_TEXT {
            return Err(format!("is longer than {LONGEST_TEXT} bytes"));
        }
        let mut words: Vec<_> = text.split_whitespace().collect();
        let named = Self::zone_named_in(text);
        let zone = named.map_or(Ok(zone), Self::zone)?;
        words.drain(..usize::from(named.is_some()));
        let fields = match words[..] {
            ["@every", interval] => return every(interval).map(Self::Every),
            ["@yearly" | "@annually"] => ["0", "0", "1", "1", "*"],
            ["@monthly"] => ["0", "0", "1", "*", "*"],
            ["@weekly"] => ["0", "0", "*", "*", "0"],
            ["@daily" | "@midnight"] => ["0", "0", "*", "*", "*"],
            ["@hourly"] => ["0", "*", "*", "*", "*"],
            [minute, hour, day, month, weekday] => [minute, hour, day, month, weekday],
            _ => return Err("needs five fields, as in \"30 2 * * mon\", or a form such as @daily or @every 1h".into()),
        };
        let calendar = Calendar {
            minutes: Field::parse(fields[0], "minute", 0, 59, &[])?,
            hours: Field::parse(fields[1], "hour", 0, 23, &[])?,
            days: Field::parse(fields[2], "day of the month", 1, 31, &[])?,
            months: Field::parse(fields[3], "month", 1, 12, &MONTHS)?,
            weekdays: Field::parse(fields[4], "weekday", 0, 6, &WEEKDAYS)?,
            zone,
        };
        calendar.next_after(Timestamp::UNIX_EPOCH).ok_or("names a day that no such month has")?;
        Ok(Self::Calendar(calendar))
    }

    /// The name after a leading `CRON_TZ=` or `TZ=`.
    pub fn zone_named_in(text: &str) -> Option<&str> {
        text.split_whitespace().next().and_then(|word| word.strip_prefix("CRON_TZ=").or(word.strip_prefix("TZ=")))
    }

    pub fn zone(name: &str) -> Result<TimeZone, String> {
        TimeZone::get(name).map_err(|_| format!("{name:?} is not a time zone; use a name such as Europe/Paris or UTC"))
    }

    pub fn next_after(&self, time: Timestamp) -> Option<Timestamp> {
        match self {
            Self::Every(interval) => Timestamp::from_second(time.as_second().checked_add(interval.as_secs())?).ok(),
            Self::Calendar(calendar) => calendar.next_after(time),
        }
    }

    /// The next tick that someone can ask for. Unlike [`Self::next_after`], it gives one to a day whose times the
    /// clocks all skip, since that date could otherwise never be run. An interval has no fixed ticks.
    pub fn following_tick(&self, time: Timestamp) -> Option<Timestamp> {
        const DAY: SignedDuration = SignedDuration::from_hours(24);
        let Self::Calendar(calendar) = self else { return None };
        let (regular, zone) = (calendar.next_after(time)?, &calendar.zone);
        let changes = zone.following(time.checked_sub(DAY).ok()?).map(|change| change.timestamp());
        let days = changes
            .take_while(|change| change.duration_since(regular) < DAY)
            .filter_map(|change| Some(zone.to_offset(change.checked_sub(SECOND).ok()?).to_datetime(change).date()));
        days.filter_map(|day| Some(calendar.made_up_on(day)?.1)).filter(|tick| *tick > time).chain([regular]).min()
    }

    /// The tick that stands in for a local time that the clocks skip.
    pub(crate) fn made_up_for(&self, local: DateTime) -> Option<Timestamp> {
        let Self::Calendar(calendar) = self else { return None };
        calendar.made_up_on(local.date()).filter(|(skipped, _)| *skipped == local).map(|(_, tick)| tick)
    }

    /// Whether a run can stand for this time. With an interval, any time will do.
    pub fn has_tick(&self, time: Timestamp) -> bool {
        let following = || self.following_tick(time.checked_sub(SECOND).ok()?);
        matches!(self, Self::Every(_)) || following() == Some(time)
    }

    /// A short text that changes when the ticks do. It is a stored format.
    pub fn fingerprint(&self) -> String {
        let Self::Calendar(Calendar { minutes, hours, days, months, weekdays, zone }) = self else {
            return "every".to_owned();
        };
        let fields = [minutes, hours, days, months, weekdays].map(|field| format!("{} {} ", field.bits, field.is_open));
        let text = fields.concat() + Self::name_of(zone).unwrap_or("UTC");
        names::hex_digest(text.as_bytes())[..8].to_owned()
    }

    /// A zone's name, which is empty if it has none. UTC goes by many names, and gives `None`.
    pub fn name_of(zone: &TimeZone) -> Option<&str> {
        let start = Timestamp::UNIX_EPOCH;
        let is_utc = zone.to_offset(start).is_zero() && zone.following(start).next().is_none();
        (!is_utc).then(|| zone.iana_name().unwrap_or_default())
    }

    /// The tick to wait for. `stored` was computed earlier, perhaps from another cron expression, so it counts only as
    /// far as this expression agrees. `previous` is the start of the last run, or else the schedule's creation.
    pub(crate) fn due(&self, stored: Option<Timestamp>, previous: Timestamp, now: Timestamp) -> Option<Timestamp> {
        let upcoming = self.next_after(now.max(previous))?;
        let Some(stored) = stored else { return Some(upcoming) };
        Some(match self {
            Self::Every(_) => stored.min(upcoming).max(self.next_after(previous)?),
            Self::Calendar(_) => {
                let is_tick = self.next_after(stored.checked_sub(SECOND).ok()?) == Some(stored);
                if is_tick && stored > previous { stored.min(upcoming) } else { upcoming }
            }
        })
    }
}

/// Reads an interval in Go's form, such as `1h30m`. Fractions of a second are dropped.
fn every(text: &str) -> Result<SignedDuration, String> {
    const CENTURY: Duration = Duration::from_secs(100 * 366 * 86_400);
    let parsed = text.parse::<kube_core::Duration>().ok().filter(|interval| !interval.is_negative());
    let interval = parsed.map(Duration::from).filter(|interval| *interval <= CENTURY);
    let seconds = interval.and_then(|interval| i64::try_from(interval.as_secs()).ok());
    let invalid = || format!("{text:?} is not an interval; use one such as 90s or 1h30m, of up to 100 years");
    seconds.map(|seconds| SignedDuration::from_secs(seconds.max(1))).ok_or_else(invalid)
}

impl Field {
    fn parse(text: &str, name: &str, least: u8, most: u8, words: &[&str]) -> Result<Self, String> {
        let value = |word: &str| {
            let by_name = words.iter().zip(least..).find(|(known, _)| known.eq_ignore_ascii_case(word));
            let number = by_name.map(|(_, number)| number).or(word.parse().ok());
            number
                .filter(|number| (least..=most).contains(number))
                .ok_or(format!("{word:?} is not a valid {name}; use {least} to {most}"))
        };
        let mut field = Self::default();
        for item in text.split(',').filter(|item| !item.is_empty()) {
            let (range, step) = item.split_once('/').map_or((item, None), |(range, step)| (range, Some(step)));
            let is_all = matches!(range, "*" | "?");
            let (first, last) = match range.split_once('-') {
                _ if is_all => (least, most),
                Some((first, last)) => (value(first)?, value(last)?),
                None if step.is_some() => (value(range)?, most),
                None => (value(range)?, value(range)?),
            };
            let step = step.map_or(Some(1), |step| step.parse::<usize>().ok().filter(|step| *step > 0));
            let step = step
                .filter(|_| first <= last)
                .ok_or(format!("the {name} {item:?} needs a rising range and a step above 0"))?;
            field.bits |= (first..=last).step_by(step).map(|number| 1 << number).sum::<u64>();
            field.is_open |= is_all && step == 1;
        }
        Some(field).filter(|field| field.bits != 0).ok_or(format!("the {name} is empty"))
    }

    fn has(self, number: i8) -> bool {
        self.bits >> number & 1 == 1
    }
}

impl Calendar {
    fn next_after(&self, time: Timestamp) -> Option<Timestamp> {
        // Start three hours early. Clocks go back by less than that, so no earlier local time can still lie ahead.
        let start = self.zone.to_datetime(time).checked_sub(SignedDuration::from_hours(3)).ok()?;
        let days = std::iter::successors(Some(start.date()), |day| day.tomorrow().ok()).take(DAYS_SEARCHED);
        let hours = days.filter(|day| self.runs_on(*day)).flat_map(|day| (0..24).map(move |hour| (day, hour)));
        let hours = hours.filter(|(day, hour)| self.hours.has(*hour) && (*day, *hour) >= (start.date(), start.hour()));
        let minutes = |(day, hour): (Date, i8)| {
            (0..60).filter(|minute| self.minutes.has(*minute)).map(move |minute| day.at(hour, minute, 0, 0))
        };
        let mut repeat = None;
        for [first, second] in hours.flat_map(minutes).map(|local| self.ticks_at(local)) {
            if first > Some(time) {
                return first.into_iter().chain(repeat).min();
            }
            repeat = repeat.or(second.filter(|second| *second > time));
        }
        repeat
    }

    /// If the clocks skip all of a day's times, the first of them and the tick that stands in for it on that day.
    fn made_up_on(&self, date: Date) -> Option<(DateTime, Timestamp)> {
        let hours = (0..24).filter(|hour| self.hours.has(*hour));
        let mut times = hours.flat_map(|hour| {
            (0..60).filter(|minute| self.minutes.has(*minute)).map(move |minute| date.at(hour, minute, 0, 0))
        });
        let first = times.clone().next().filter(|_| self.runs_on(date))?;
        if times.any(|local| self.ticks_at(local)[0].is_some()) {
            return None;
        }
        let skipped = self.zone.to_ambiguous_timestamp(first);
        let mut choices = [skipped.later(), skipped.earlier()].into_iter().flatten();
        Some((first, choices.find(|tick| self.zone.to_datetime(*tick).date() == date)?))
    }

    fn runs_on(&self, date: Date) -> bool {
        let (day, weekday) = (self.days.has(date.day()), self.weekdays.has(date.weekday().to_sunday_zero_offset()));
        self.months.has(date.month())
            && if self.days.is_open || self.weekdays.is_open { day && weekday } else { day || weekday }
    }

    /// The instants at which a local time is due. A time that the clocks skip has none. A time that they repeat is due
    /// twice if the schedule runs in every hour, and otherwise once.
    fn ticks_at(&self, local: DateTime) -> [Option<Timestamp>; 2] {
        let offsets = match self.zone.to_ambiguous_timestamp(local).offset() {
            AmbiguousOffset::Unambiguous { offset } => [Some(offset), None],
            AmbiguousOffset::Gap { .. } => [None, None],
            AmbiguousOffset::Fold { before, after } => [Some(before), (self.hours.bits == EVERY_HOUR).then_some(after)],
        };
        offsets.map(|offset| offset?.to_timestamp(local).ok())
    }
}
