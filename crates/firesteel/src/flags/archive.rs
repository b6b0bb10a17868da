//! The flags that name the archive, and say how far back to look in it.

use anyhow::{Context, Result};
use firesteel_storage::archive::Archive;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};

#[derive(clap::Args)]
pub struct ArchiveFlag {
    /// The archive of past attempts: a folder, or an s3://, gs:// or abfss:// URL. Its credentials come from the
    /// environment
    #[arg(long, value_name = "URL", env = "FIRESTEEL_ARCHIVE", hide_env_values = true)]
    archive: Option<String>,
}

impl ArchiveFlag {
    /// An empty variable counts as unset.
    pub fn location(&self) -> Option<&str> {
        self.archive.as_deref().filter(|location| !location.is_empty())
    }

    pub fn open(&self) -> Result<Option<Archive>> {
        self.location().map(Archive::open).transpose().context("--archive")
    }

    /// The flag as advice must repeat it, which it need not if the environment has the same value.
    pub fn for_hints(&self) -> String {
        let given = self.location().filter(|it| std::env::var("FIRESTEEL_ARCHIVE").ok().as_deref() != Some(it));
        given.and_then(|location| Some(format!(" --archive {}", shlex::try_quote(location).ok()?))).unwrap_or_default()
    }
}

/// Reads a length of time, in which a day has 24 hours.
pub fn age(text: &str) -> Option<SignedDuration> {
    let span = text.trim().parse::<Span>().ok()?;
    span.to_duration(SpanRelativeTo::days_are_24_hours()).ok().filter(|age| !age.is_negative())
}

/// Reads a time, or how long ago that was. A date or a time with no zone is in UTC, as the archive's days are.
pub fn moment(text: &str) -> Result<Timestamp, &'static str> {
    let in_utc = |time: DateTime| TimeZone::UTC.to_timestamp(time).ok();
    let ago = || Some(Timestamp::now().checked_sub(age(text)?).unwrap_or(Timestamp::MIN));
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
        for (text, hours) in [("12h", 12), ("7d", 168), ("4w", 672), ("1d12h", 36), (" 90m ", 1)] {
            assert_eq!(age(text).map(|age| age.as_hours()), Some(hours), "{text}");
        }
        for text in ["2026-01-31", "2026-01-31T00:00", "2026-01-31T01:00+01:00"] {
            assert_eq!(moment(text), Ok("2026-01-31T00:00Z".parse().unwrap()), "{text}");
        }
        for text in ["", "7", "-1d", "1mo", "yesterday", "2026-02-30"] {
            assert!(moment(text).is_err(), "{text}");
        }
    }
}
