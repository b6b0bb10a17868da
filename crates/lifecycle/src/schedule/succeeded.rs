//! Which of a schedule's ticks have succeeded. This outlives their runs, so that a back-fill can leave them out.

use std::cmp::Reverse;

use jiff::Timestamp;

use crate::cron::Cron;

/// As many as a status message has room for, beside its longest note.
pub const STREAKS_KEPT: usize = 6;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SucceededTicks {
    /// The [fingerprint](Cron::fingerprint) of the cron line whose ticks these are.
    pub cron: String,
    /// The earliest streak comes first.
    pub streaks: Vec<Streak>,
}

/// Consecutive ticks that have all succeeded. Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Streak {
    pub first: Timestamp,
    pub last: Timestamp,
    /// When the newest of its runs was created, or `None` while a back-fill holds them all.
    pub renewed: Option<Timestamp>,
}

impl SucceededTicks {
    /// The streak that has this tick. Another cron line has other ticks between the same two ends, so none counts then.
    pub fn streak_of(&self, cron: &Cron, tick: Timestamp) -> Option<Streak> {
        let streak = self.streaks.iter().find(|streak| (streak.first..=streak.last).contains(&tick));
        streak.filter(|_| self.cron == cron.fingerprint()).copied()
    }

    /// Adds successes, and forgets the streaks that were renewed longest ago. Adding the same ones again changes
    /// nothing, so the status comes to rest.
    pub(crate) fn with(&self, cron: &Cron, added: impl Iterator<Item = Streak>) -> Self {
        let fingerprint = cron.fingerprint();
        let known = self.streaks.iter().copied().filter(|_| self.cron == fingerprint);
        let mut pieces = Vec::from_iter(known.chain(added));
        pieces.sort_by_key(|piece| (piece.first, Reverse(piece.last)));
        let mut streaks = Vec::<Streak>::new();
        for piece in pieces {
            let is_known = streaks.last().is_some_and(|streak| piece.last <= streak.last);
            // A run may be left from an earlier cron line.
            if !is_known && piece.first == piece.last && !cron.has_tick(piece.first) {
                continue;
            }
            let adjoins = |streak: &&mut Streak| {
                piece.first <= streak.last || cron.following_tick(streak.last) == Some(piece.first)
            };
            match streaks.last_mut().filter(adjoins) {
                Some(streak) => {
                    (streak.last, streak.renewed) = (streak.last.max(piece.last), streak.renewed.max(piece.renewed));
                }
                None => streaks.push(piece),
            }
        }
        // Held runs speak for themselves. So the gaps in a back-fill take one place in all, and push nothing else out.
        let (mut streaks, held): (Vec<_>, Vec<_>) = streaks.into_iter().partition(|streak| streak.renewed.is_some());
        streaks.sort_by_key(|streak| Reverse((streak.renewed, streak.first)));
        streaks.truncate(STREAKS_KEPT - 1);
        streaks.extend(held.into_iter().max_by_key(|streak| (streak.last.duration_since(streak.first), streak.first)));
        streaks.sort_by_key(|streak| streak.first);
        if streaks.is_empty() { Self::default() } else { Self { cron: fingerprint, streaks } }
    }
}
