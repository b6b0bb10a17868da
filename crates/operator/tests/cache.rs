//! Guarantee G4: however the watch and our own calls interleave, the cache never goes back in time.

use firesteel_operator::cache::{Cache, Cached, Key, Observation};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[derive(Clone, Debug, PartialEq)]
struct Thing {
    job: Key,
    version: u64,
}

impl Cached for Thing {
    fn job(&self) -> &Key {
        &self.job
    }
}

fn job() -> Key {
    Key::new("namespace", "job")
}

/// One object's every version: the nth entry says whether it exists as of version n + 1.
#[derive(Default)]
struct Server(Vec<bool>);

impl Server {
    fn observation(&self, version: usize) -> Observation<Thing> {
        let value = self.0[version - 1].then(|| Thing { job: job(), version: version as u64 });
        Observation { id: Key::new("namespace", "thing"), version: version as u64, value }
    }

    fn list(&self, version: usize) -> Vec<Observation<Thing>> {
        Vec::from_iter(Some(self.observation(version)).filter(|observation| observation.value.is_some()))
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(2000) })]

    #[test]
    fn the_cache_shows_the_newest_version_that_it_was_told_of(steps in proptest::collection::vec((0..7u8, 0..3usize), 0..40)) {
        let (mut server, mut cache) = (Server(vec![false]), Cache::default());
        cache.relist(&None, 1, Vec::new());
        let (mut watched, mut newest) = (1, 1);
        for (step, delay) in steps {
            // An answer may take so long that the object has changed again.
            let answered = server.0.len().saturating_sub(delay).max(1);
            match step {
                0 => server.0.push(true),
                1 => server.0.push(!server.0[server.0.len() - 1]),
                2 if watched < server.0.len() => {
                    watched += 1;
                    cache.observe(&None, server.observation(watched));
                }
                3 => cache.advance(&None, watched as u64),
                4 => {
                    cache.learn(server.observation(answered));
                    newest = newest.max(answered);
                }
                // A live list can mark as deleted only what the cache holds.
                5 if server.0[answered - 1] || cache.of_job(&job()).next().is_some() => {
                    cache.learn_list(&job(), answered as u64, server.list(answered), |_| true);
                    newest = newest.max(answered);
                }
                6 => {
                    watched = watched.max(answered);
                    cache.relist(&None, watched as u64, server.list(watched));
                }
                _ => {}
            }
            newest = newest.max(watched);
            prop_assert_eq!(cache.of_job(&job()).next().cloned(), server.observation(newest).value);
        }
    }
}

#[test]
fn a_relist_reports_what_vanished_even_after_a_restore_from_backup() {
    let (server, mut cache) = (Server(vec![true; 9]), Cache::default());
    cache.relist(&None, 9, server.list(9));
    let changes = cache.relist(&None, 3, server.list(3));
    assert_eq!(changes[0].after.as_ref().map(|thing| thing.version), Some(3));
    let changes = cache.relist(&None, 4, Vec::new());
    assert!(changes.len() == 1 && changes[0].before.is_some() && changes[0].after.is_none());
    assert_eq!(cache.jobs_in(&None).count(), 0);
}
