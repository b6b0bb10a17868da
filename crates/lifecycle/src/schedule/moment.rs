//! From a date or a time, as someone types it, to the ticks that it means.

use std::fmt;
use std::str::FromStr;

use jiff::civil::{Date, DateTime};
use jiff::tz::{AmbiguousOffset, TimeZone};
use jiff::{SignedDuration, Timestamp, Zoned};

use crate::cron::Cron;

/// The most ticks in one back-fill. All of their runs stay in the cluster until the last has succeeded.
pub const BACKFILL_LIMIT: usize = 1000;
const SECOND: SignedDuration = SignedDuration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// A day in the schedule's zone.
    Day(Date),
    /// A time in the schedule's zone.
    Local(DateTime),
    Instant(Timestamp),
}

/// The times between two moments, with both included, and the ticks among them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TickRange {
    pub from: Timestamp,
    pub to: Timestamp,
    pub ticks: Vec<Timestamp>,
}

/// A time as RFC 3339 has it, with the offset that the zone has then.
pub fn time_in(zone: &TimeZone, time: Timestamp) -> String {
    time.to_zoned(zone.clone()).strftime("%Y-%m-%dT%H:%M:%S%:z").to_string()
}

impl FromStr for Moment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        // Each of jiff's civil types also parses a longer form, and drops the rest of it.
        let moment = match text.parse() {
            _ if text.contains('[') => text.parse::<Zoned>().ok().map(|time| Self::Instant(time.timestamp())),
            Ok(instant) => Some(Self::Instant(instant)),
            Err(_) if text.contains(['T', 't', ' ']) => text.parse().ok().map(Self::Local),
            Err(_) => text.parse().ok().map(Self::Day),
        };
        let is_usable = |time: DateTime| (1971..9999).contains(&time.year()) && time.subsec_nanosecond() == 0;
        match moment.ok_or("give a date or a time, such as 2026-01-31, 2026-01-31T02:30 or 2026-01-31T02:30+01:00")? {
            moment if is_usable(moment.start_in(&TimeZone::UTC)) => Ok(moment),
            _ => Err("give a time from 1971 to 9998, in whole seconds"),
        }
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Day(date) => date.fmt(f),
            Self::Local(time) => time.fmt(f),
            Self::Instant(time) => time.fmt(f),
        }
    }
}

impl Moment {
    /// The one tick that this means.
    pub fn tick(self, cron: &Cron, zone: &TimeZone, now: Timestamp) -> Result<Timestamp, String> {
        let (first, last) = self.bounds(zone)?;
        let ticks = match (cron, self) {
            (Cron::Every(_), Self::Day(_)) => return Err(format!("{NO_FIXED_TICKS}; give a time, as in {self}T00:00")),
            (Cron::Every(_), _) if first > last => return Err(format!("the clocks skip {self}; give another time")),
            (Cron::Every(_), _) => Vec::from_iter([first].into_iter().chain((last > first).then_some(last))),
            (_, Self::Day(_)) => Vec::from_iter(ticks_between(cron, first, last)),
            (_, _) => {
                let meant = |tick: &Timestamp| [first, last].contains(tick);
                Vec::from_iter(ticks_between(cron, first, last).filter(meant).chain(self.made_up_tick(cron)))
            }
        };
        let shown = |tick: &Timestamp| time_in(zone, *tick);
        match &ticks[..] {
            [] => Err(format!("{self} has no tick{}", next_is(cron, zone, last))),
            [tick] if *tick > now => Err(not_due(zone, *tick)),
            [tick] => Ok(*tick),
            [one, .., other] if matches!(self, Self::Day(_)) => Err(format!(
                "{self} has {} ticks, from {} to {}; give the time of one, or run them all with --from {self} --to {self}",
                ticks.len(),
                shown(one),
                shown(other)
            )),
            [one, .., other] => Err(format!("the clocks repeat {self}; give {} or {}", shown(one), shown(other))),
        }
    }

    /// The ticks from this moment to `end`. If `end` is today's date, those that are not due yet are left out.
    pub fn ticks_to(self, end: Self, cron: &Cron, zone: &TimeZone, now: Timestamp) -> Result<TickRange, String> {
        if matches!(cron, Cron::Every(_)) {
            return Err(format!("{NO_FIXED_TICKS}; run single times with --at, or give the schedule a cron line"));
        }
        let from = self.made_up_tick(cron).into_iter().fold(self.bounds(zone)?.0, Ord::min);
        let to = end.made_up_tick(cron).into_iter().fold(end.bounds(zone)?.1, Ord::max);
        if from > to {
            return Err(format!("{self} is after {end}; give the earlier one first"));
        }
        let last = if end == Self::Day(zone.to_datetime(now).date()) { now } else { to };
        let ticks = Vec::from_iter(ticks_between(cron, from, last).take(BACKFILL_LIMIT + 1));
        match (ticks.iter().find(|tick| **tick > now), ticks.get(BACKFILL_LIMIT - 1..)) {
            (Some(early), _) => Err(not_due(zone, *early)),
            (_, Some([last, _])) => Err(format!(
                "the range has more than the limit of {BACKFILL_LIMIT} ticks; split it, and begin with --to {}",
                time_in(zone, *last)
            )),
            _ if ticks.is_empty() => Err(format!("no tick was due from {self} to {end}{}", next_is(cron, zone, last))),
            _ => Ok(TickRange { from, to, ticks }),
        }
    }

    /// The tick that stands in for this time, if the clocks skip it.
    fn made_up_tick(self, cron: &Cron) -> Option<Timestamp> {
        if let Self::Local(time) = self { cron.made_up_for(time) } else { None }
    }

    fn start_in(self, zone: &TimeZone) -> DateTime {
        match self {
            Self::Day(date) => date.into(),
            Self::Local(time) => time,
            Self::Instant(time) => zone.to_datetime(time),
        }
    }

    /// The first and the last second that this covers. For a time that the clocks skip, the last comes first.
    fn bounds(self, zone: &TimeZone) -> Result<(Timestamp, Timestamp), String> {
        let bounds = match self {
            Self::Day(date) => {
                let start = |date: Date| Some(instants_of(date.into(), zone)?.0);
                start(date).zip(date.tomorrow().ok().and_then(start).and_then(|end| end.checked_sub(SECOND).ok()))
            }
            Self::Local(time) => instants_of(time, zone),
            Self::Instant(time) => Some((time, time)),
        };
        bounds.ok_or_else(|| format!("{self} is out of range"))
    }
}

const NO_FIXED_TICKS: &str = "an @every schedule counts from each start, so it has no ticks at fixed times";

fn instants_of(time: DateTime, zone: &TimeZone) -> Option<(Timestamp, Timestamp)> {
    let ambiguous = zone.to_ambiguous_timestamp(time);
    let (earlier, later) = (ambiguous.earlier().ok()?, ambiguous.later().ok()?);
    if matches!(ambiguous.offset(), AmbiguousOffset::Gap { .. }) {
        let change = zone.following(earlier).next()?.timestamp();
        return Some((change, change.checked_sub(SECOND).ok()?));
    }
    Some((earlier, later))
}

fn ticks_between(cron: &Cron, first: Timestamp, last: Timestamp) -> impl Iterator<Item = Timestamp> {
    let start = first.checked_sub(SECOND).ok().and_then(|before| cron.following_tick(before));
    std::iter::successors(start, |tick| cron.following_tick(*tick)).take_while(move |tick| *tick <= last)
}

fn next_is(cron: &Cron, zone: &TimeZone, after: Timestamp) -> String {
    cron.following_tick(after).map(|next| format!("; the next one is {}", time_in(zone, next))).unwrap_or_default()
}

fn not_due(zone: &TimeZone, tick: Timestamp) -> String {
    format!("the tick {} is not due yet; give an earlier time", time_in(zone, tick))
}
