//! The API server's time, with which every stored time is compared.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use jiff::fmt::rfc2822::DateTimeParser;
use jiff::{SignedDuration, Timestamp};

/// The local clock, with the smallest correction that makes it agree with the API server's `Date` headers.
#[derive(Clone, Default)]
pub struct Clock {
    offset_millis: Arc<AtomicI64>,
}

impl Clock {
    pub fn now(&self) -> Timestamp {
        let (own, offset) = (Timestamp::now(), self.offset_millis.load(Ordering::Relaxed));
        own.checked_add(SignedDuration::from_millis(offset)).unwrap_or(own)
    }

    /// Corrects the clock from a response's `Date` header. `sent` and `received` are by the local clock.
    pub(crate) fn set(&self, date: &[u8], sent: Timestamp, received: Timestamp) {
        let Ok(date) = DateTimeParser::new().parse_timestamp(date) else { return };
        // The server read its clock between `sent` and `received`, and rounded down to a whole second.
        let least = date.as_millisecond() - received.as_millisecond();
        let most = date.as_millisecond() + 1000 - sent.as_millisecond();
        let nearest = |offset: i64| Some(offset.min(most).max(least));
        let _ = self.offset_millis.fetch_update(Ordering::Relaxed, Ordering::Relaxed, nearest);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_offset_moves_only_as_far_as_an_answer_demands() {
        let (clock, at) = (Clock::default(), |millis: i64| Timestamp::from_millisecond(millis).unwrap());
        for (date, sent, offset) in [
            ("Thu, 01 Jan 1970 00:00:10 GMT", 10_500, 0),
            ("Thu, 01 Jan 1970 00:10:10 GMT", 10_500, 599_400),
            ("Thu, 01 Jan 1970 00:10:11 GMT", 11_000, 599_900),
            ("no date", 0, 599_900),
            ("Thu, 01 Jan 1970 00:00:10 GMT", 70_500, -59_500),
        ] {
            clock.set(date.as_bytes(), at(sent), at(sent + 100));
            assert_eq!(clock.offset_millis.load(Ordering::Relaxed), offset, "{date}");
        }
    }
}
