//! Tests the readers of an old release's version and of the reasons to exclude.

use firesteel_takeover::event_filter::EventFilter;
use firesteel_takeover::values::Version;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(200) })]

    #[test]
    fn a_version_is_its_three_numbers_whatever_follows(numbers: [u32; 3], start in "v?", rest in "([-+@_].{0,8})?") {
        let [major, minor, patch] = numbers;
        prop_assert_eq!(format!("{start}{major}.{minor}.{patch}{rest}").parse(), Ok(Version(numbers)));
        let too_short = format!("{start}{major}.{minor}{rest}");
        prop_assert!(too_short.parse::<Version>().is_err());
    }

    #[test]
    fn an_expression_has_no_effect_on_its_neighbours(junk in r"[()\[\]{}|*?\\é,]{0,6}", reason in "[A-Z][a-z]{1,8}") {
        let filter = EventFilter::new(true, &format!("{junk}, {reason} ,{junk}"));
        let longer = format!("{reason}Again");
        prop_assert!(!filter.lets_through(&reason) && filter.lets_through(&longer));
    }
}
