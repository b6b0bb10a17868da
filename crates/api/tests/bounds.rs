//! Guarantee G9: reading and preparing any object that the API server can store costs in proportion to its size.
//!
//! Work is counted in allocations, which unlike time are the same on every machine.
#![allow(clippy::unwrap_used)]

use firesteel_api::kueue::{Admission, QUEUE_LABEL};
use firesteel_api::{Context, JOB_APIS, LaunchSettings};
use firesteel_objects::json::text;
use firesteel_objects::{Findings, RawObject};
use firesteel_spark::redact::Redactor;
use firesteel_testbed::bulky::{self, Bulky};

const MIB: u64 = 1 << 20;

/// Does all that the operator does with a job that is queued and then refused. Returns any bound that this exceeds.
fn overruns(Bulky { story, mut object }: Bulky) -> Option<String> {
    let api = JOB_APIS.iter().find(|api| api.resource.describes(text(&object["apiVersion"]), text(&object["kind"])));
    object["metadata"]["labels"][QUEUE_LABEL] = "team".into();
    let (api, json) = (api.unwrap(), object.to_string());
    let (size, settings) = (json.len() as u64, LaunchSettings { kueue: true, ..LaunchSettings::default() });
    let (mut cached, mut made) = (None, 0);
    let cost = allocation_counter::measure(|| {
        let mut application = api.read(serde_json::from_str::<RawObject>(&json).unwrap(), &settings);
        let context = Context { api, object: &application, admission: Admission::Wanted, settings: &settings };
        if let Ok(objects) = context.objects(&mut Findings::default()) {
            let driver = objects.last().filter(|_| api.application().is_some());
            // Neither the Workload nor the driver is a companion.
            made = objects.iter().filter(|object| object["kind"] != "Workload").count() - usize::from(driver.is_some());
            Redactor::of_launch(&application.parsed_spec(), driver).clean(&json);
        }
        application.abridge();
        cached = Some(application);
    });
    let bounds = [
        ("bytes at once", cost.bytes_max, (2 * MIB + 1000 * size).min(40 * MIB)),
        ("bytes in all", cost.bytes_total, (8 * MIB + 2000 * size).min(128 * MIB)),
        ("allocations", cost.count_total, (50_000 + 20 * size).min(1_000_000)),
        ("bytes in the cache", cost.bytes_current.unsigned_abs(), MIB / 8),
        ("companions", made as u64, 100),
    ];
    let (what, found, bound) = bounds.into_iter().find(|(_, found, bound)| found > bound)?;
    Some(format!("{story}, of {size} bytes, takes {found} {what}, above {bound}"))
}

#[test]
fn the_worst_known_objects_stay_within_bounds() {
    assert_eq!(Vec::from_iter(bulky::worst().into_iter().filter_map(overruns)), [""; 0]);
}

/// Set `FIRESTEEL_SEEDS` to try more objects.
#[test]
fn seeded_objects_of_every_kind_stay_within_bounds() {
    let seeds = std::env::var("FIRESTEEL_SEEDS").map_or(150, |count| count.parse().unwrap());
    assert_eq!(Vec::from_iter((0..seeds).map(bulky::generate).filter_map(overruns)), [""; 0]);
}
