//! Reads the times that a person or a client, and not the API server, has written.

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};
use serde::{Deserialize, Deserializer};

/// A client may write any year, and one that is out of our range must not make the whole object unreadable.
pub(crate) fn if_in_range<'de, D: Deserializer<'de>>(reader: D) -> Result<Option<Timestamp>, D::Error> {
    Ok(Option::<String>::deserialize(reader)?.and_then(|time| time.parse().ok()))
}

/// Reads a length of time, in which a day has 24 hours.
pub fn age(text: &str) -> Option<SignedDuration> {
    let span = text.trim().parse::<Span>().ok()?;
    span.to_duration(SpanRelativeTo::days_are_24_hours()).ok().filter(|age| !age.is_negative())
}

/// Reads a time, or how long ago that was. A date or a time with no zone is in UTC, as the archive's days are.
pub fn moment(text: &str, now: Timestamp) -> Result<Timestamp, &'static str> {
    let in_utc = |time: DateTime| TimeZone::UTC.to_timestamp(time).ok();
    let ago = || Some(now.checked_sub(age(text)?).unwrap_or(Timestamp::MIN));
    let civil = || in_utc(text.parse().ok().or_else(|| Some(text.parse::<Date>().ok()?.into()))?);
    ago()
        .or_else(|| text.parse().ok())
        .or_else(civil)
        .ok_or("give an age such as 12h, 7d or 4w, or a date such as 2026-01-31")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_moment_is_an_age_a_date_or_a_time() {
        let now = "2026-02-07T00:00Z".parse().unwrap();
        for (text, hours) in [("12h", 12), ("7d", 168), ("4w", 672), ("1d12h", 36), (" 90m ", 1)] {
            assert_eq!(age(text).map(|age| age.as_hours()), Some(hours), "{text}");
        }
        for text in ["7d", "2026-01-31", "2026-01-31T00:00", "2026-01-31T01:00+01:00"] {
            assert_eq!(moment(text, now), Ok("2026-01-31T00:00Z".parse().unwrap()), "{text}");
        }
        for text in ["", "7", "-1d", "1mo", "yesterday", "2026-02-30"] {
            assert!(moment(text, now).is_err(), "{text}");
        }
    }
}
