//! Taking over what the real operators, and our own releases, left behind.
//! `docs/internals/testing.md` says how that was recorded.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod apache;
#[path = "../common/mod.rs"]
mod common;
mod kubeflow;
mod profiles;
mod replay;
mod states;
mod upgrade;

use std::path::PathBuf;
use std::sync::LazyLock;

use firesteel_testbed::{Call, ControlPlane, Pod, Scenario};

/// Under upstream's CRDs, which a migration leaves in place, if they are at hand.
fn scenario() -> Scenario<'static> {
    static SHARED: LazyLock<ControlPlane> = LazyLock::new(|| {
        let of_upstream =
            |all: PathBuf| ["apache/crds", "kubeflow/crds"].map(|crds| common::documents_in(&all.join(crds))).concat();
        let crds = std::env::var_os("UPSTREAM_FIXTURES").map(PathBuf::from).map_or_else(common::our_crds, of_upstream);
        ControlPlane::start(&(crds + &common::kueue_crds())).unwrap()
    });
    Scenario::new(&SHARED, &common::binary())
}

/// Once everything is taken over, a restart has nothing more to write.
#[track_caller]
fn assert_at_rest(scenario: &Scenario) {
    scenario.settle();
    scenario.kill_operator();
    let known = scenario.proxy.calls().len();
    scenario.start_operator();
    scenario.settle();
    // The creates of the job that `settle` runs name nothing, and any other would show as a second driver.
    let is_of_another = |call: &Call| call.is_write() && call.method != "POST" && !call.path.contains("probe-");
    assert_eq!(
        Vec::from_iter(
            scenario.proxy.calls()[known..].iter().filter(|call| is_of_another(call)).map(|call| &call.path)
        ),
        [""; 0]
    );
}

/// A driver that has been taken over holds its result, though it succeeds and is deleted with no operator running.
#[track_caller]
fn succeed_unseen(scenario: &Scenario, driver: &Pod) {
    scenario.kill_operator();
    assert!(driver.exit(0).force_delete().current().is_some(), "its result is lost");
    scenario.start_operator();
    driver.await_gone();
}
