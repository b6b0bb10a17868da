//! The stored form of a record.

use firesteel_api::LaunchSettings;
use firesteel_api::kubeflow::APPLICATION;
use firesteel_lifecycle::{Attempt, Cause, Entry, MemorySetting, Note, RaisedMemory, Reason, Record, State};
use jiff::Timestamp;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::{read, with_basics};

#[test]
fn the_released_forms_of_the_revision_and_the_submission_id_stand() {
    let status =
        json!({"applicationState": {"state": "RUNNING"}, "submissionID": "abcdefe3-1c26-8a18-8000-281000600201"});
    let job = read(
        &APPLICATION,
        &LaunchSettings::default(),
        json!({"spec": with_basics(json!({"arguments": ["a"]})), "status": status}),
    )
    .job
    .application()
    .unwrap()
    .clone();
    let record = job.record.unwrap();
    assert_eq!((job.revision, record.launched.revision), (Some(3_810_272_929), Some(3_810_272_929)));
    assert_eq!(
        record.attempt,
        Attempt { id: 5, restarts: 4, failures: 3, scheduling_failures: 2, disruptions: 1, ..Attempt::default() }
    );
}

#[test]
fn the_submission_id_of_format_2_holds_its_generation_only_for_that_job_at_that_generation() {
    let status =
        json!({"applicationState": {"state": "RUNNING"}, "submissionID": "7692c38c-709a-9842-8000-014080030100"});
    for (uid, generation, known) in [("one", 7, Some(7)), ("one", 8, None), ("restored", 7, None)] {
        let object = json!({"metadata": {"uid": uid, "generation": generation}, "status": status});
        let job = read(&APPLICATION, &LaunchSettings::default(), object);
        let record = job.job.record().unwrap();
        assert_eq!((record.launched.revision, record.launched.generation), (Some(3_810_272_929), known));
        assert_eq!(record.attempt, Attempt { id: 5, restarts: 4, failures: 3, disruptions: 1, ..Attempt::default() });
        let written = APPLICATION.status_format().unwrap().statuses(&job, record).next().unwrap();
        assert_eq!(written["submissionID"] == status["submissionID"], uid == "one");
    }
}

#[test]
fn a_typed_clients_round_trip_is_no_edit_and_a_change_of_meaning_is() {
    let revision = |more| {
        read(&APPLICATION, &LaunchSettings::default(), json!({"spec": with_basics(more)}))
            .job
            .application()
            .unwrap()
            .revision
    };
    let sidecar = |sidecar| revision(json!({"driver": {"sidecars": [sidecar]}}));
    let written = json!({"resources": {"limits": {"cpu": 0.5, "memory": "1024Mi"}}, "ports": [{"containerPort": 1}], "env": [{"name": "A", "value": ""}], "tty": false});
    let retyped = json!({"resources": {"limits": {"cpu": "500m", "memory": "1Gi"}}, "ports": [{"containerPort": 1, "protocol": "TCP"}], "env": [{"name": "A"}]});
    assert_eq!(sidecar(written), sidecar(retyped));
    for edit in [
        json!({"sparkConf": {"a": ""}}),
        json!({"arguments": [""]}),
        json!({"executor": {"deleteOnTermination": false}}),
    ] {
        assert_ne!(revision(edit), revision(json!({})));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(200) })]

    #[test]
    fn counters_and_notes_come_back_from_a_status_whatever_their_text(
        (id, restarts, failures, scheduling_failures, disruptions) in (0..1i64 << 22, 0..512i64, 0..8191i64, 0..1i64 << 40, 0..255i64),
        revision in any::<u32>(),
        sizes in any::<[u32; 7]>(),
        message in "(é|a|\nNote: b|Counts as: disruption|Note: |Facts v2: ){1,4}",
        note in proptest::option::of("(a|é|Note: a){1,3}"),
    ) {
        let mut record = Record::starting_at(Entry::new(0, State::SchedulingFailure, Timestamp::UNIX_EPOCH, &message));
        let memory = MemorySetting::ALL.into_iter().zip(sizes).fold(RaisedMemory { retries: revision, ..Default::default() }, |all, (setting, mib)| all.with(setting, mib));
        record.attempt = Attempt { id, restarts, failures, scheduling_failures, disruptions, earlier_launches: id, earlier_drivers: failures, memory };
        record.current.cause = Some(Cause::Refused);
        (record.launched.revision, record.note) = (Some(revision), note.map(|text| Note::new(Reason::ApiError, None, &text)));
        let application = read(&APPLICATION, &LaunchSettings::default(), json!({}));
        let status = APPLICATION.status_format().unwrap().statuses(&application, &record).next().unwrap();
        let back = read(&APPLICATION, &LaunchSettings::default(), json!({"status": status})).job.record().unwrap().clone();
        prop_assert_eq!((back.attempt, back.launched.revision, &back.note), (record.attempt, Some(revision), &record.note));
        prop_assert_eq!(APPLICATION.status_format().unwrap().statuses(&application, &back).next().unwrap(), status);
    }

}
