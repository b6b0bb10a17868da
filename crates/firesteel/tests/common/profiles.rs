//! A file of profiles that a running operator follows.

use firesteel_testbed::{Application, Scenario, merge};
use serde_json::{Value, json};

use super::either::name_of;
use super::user::User;

/// Puts a new file in place as the kubelet does, by swapping a link to its folder.
pub fn publish(scenario: &Scenario, version: &str, content: &str) {
    let folder = scenario.scratch.path();
    scenario.scratch.write(&format!("{version}/profiles.yaml"), content);
    std::os::unix::fs::symlink(version, folder.join("next")).unwrap();
    std::fs::rename(folder.join("next"), folder.join("data")).unwrap();
}

pub fn for_all(name: &str, mut profile: Value) -> String {
    merge(&mut profile, json!({"name": name, "namespaces": ["*"]}));
    json!({"profiles": [profile]}).to_string()
}

pub fn flag(scenario: &Scenario) -> String {
    format!("--profiles={}/data/profiles.yaml", scenario.scratch.path().display())
}

pub fn start<'a>(scenario: Scenario<'a>, content: &str) -> Scenario<'a> {
    publish(&scenario, "1", content);
    let flag = flag(&scenario);
    scenario.with_operator(&[&flag])
}

pub fn reload(scenario: &Scenario, content: &str) {
    publish(scenario, "2", content);
    scenario.operator().process.await_log("the profiles are reloaded");
}

pub fn profile_of(user: &User, job: &Application) -> Value {
    user.json(&format!("status {}", name_of(job)))["profile"].take()
}
