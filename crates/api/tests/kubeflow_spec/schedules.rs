//! What a schedule's run is told of its time, and what the schedule's status stores.

use firesteel_api::kubeflow::{APPLICATION, Precision, SCHEDULE, Trigger, UnknownZone};
use firesteel_api::{Form, JobApi, LaunchSettings, Review, annotations};
use firesteel_lifecycle::{
    Conventions, Cron, Hold, LONGEST_HOLD, MESSAGE_LIMIT, Note, Reason, STREAKS_KEPT, ScheduleStatus, Streak,
    SucceededTicks, Symptom, Unserved,
};
use jiff::Timestamp;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::{prepare, prepare_with, read, with_basics};

/// 22:30 UTC on the 30th of June 2025.
const TICK: Timestamp = Timestamp::constant(1_751_322_600, 0);

fn stored(status: &ScheduleStatus) -> Value {
    let Form::Schedule(api) = SCHEDULE.form else { panic!("it is a schedule") };
    api.status(status)
}

fn in_tokyo() -> LaunchSettings {
    let mut settings = LaunchSettings::default();
    (settings.kubeflow.zone, settings.kubeflow.run_name_precision) =
        (Cron::zone("Asia/Tokyo").unwrap(), Precision::Minutes);
    settings
}

fn trigger_of(spec: &Value, status: Value) -> Trigger {
    let metadata = json!({"name": "job", "namespace": "default", "uid": "uid"});
    Trigger::read(&json!({"metadata": metadata, "spec": spec, "status": status})).unwrap()
}

fn advice_on(api: &JobApi, spec: &Value) -> Vec<String> {
    let mut review = Review::default();
    prepare_with(api, &LaunchSettings::default(), spec, |job, findings| job.review(&mut review, findings));
    review.advice.iter().map(ToString::to_string).filter(|advice| advice.contains("stays as it is")).collect()
}

#[test]
fn every_value_is_filled_in_and_both_roles_get_the_variable() {
    const BOTH: &str = "{{SCHEDULED_DATE}} {{SCHEDULED_TIME}}";
    let role = |name: &str| {
        let container = json!({"name": "spark", "env": [{"name": "C", "value": format!("{name} template {BOTH}")}]});
        json!({
            "env": [{"name": "A", "value": format!("{name} env {BOTH}")}],
            "envVars": {"B": format!("{name} envVars {BOTH}")},
            "template": {"spec": {"containers": [container]}},
        })
    };
    let template = with_basics(json!({
        "arguments": [format!("argument {BOTH}")],
        "sparkConf": {"spark.day": format!("spark {BOTH}")},
        "hadoopConf": {"day": format!("hadoop {BOTH}")},
        "driver": role("driver"),
        "executor": role("executor"),
    }));
    let (spec, settings) = (json!({"schedule": "30 7 * * *", "template": template}), in_tokyo());
    let run = prepare_with(&SCHEDULE, &settings, &spec, |job, findings| job.run(TICK, findings)).1.unwrap();
    let (_, launch, findings) = prepare(&APPLICATION, &settings, &run["spec"]);
    let launch = launch.unwrap_or_else(|| panic!("{}", findings.error_summary()));
    let companions = launch.companions.iter().map(|companion| companion.object.to_string());
    let all = String::from_iter(companions.chain([launch.driver.to_string()])).replace('\\', "");
    for place in [
        "argument",
        "spark",
        "hadoop",
        "driver env",
        "driver envVars",
        "driver template",
        "executor env",
        "executor envVars",
        "executor template",
    ] {
        assert!(all.contains(&format!("{place} 2025-07-01 2025-07-01T07:30:00+09:00")), "{place}: {all}");
    }
    let variable = json!({"name": "FIRESTEEL_SCHEDULED_TIME", "value": "2025-07-01T07:30:00+09:00"});
    assert!(launch.driver["spec"]["containers"][0]["env"].as_array().unwrap().contains(&variable));
    assert!(
        all.contains("spark.executorEnv.FIRESTEEL_SCHEDULED_TIME=2025-07-01T07:30:00+09:00") && !all.contains("{{SCH")
    );
}

#[test]
fn the_command_builds_the_run_that_the_operator_would() {
    let settings = in_tokyo();
    for (schedule, zone, time) in [
        ("30 * * * *", "Local", "2025-07-01T07:30:00+09:00"),
        ("30 * * * *", "UTC", "2025-06-30T22:30:00+00:00"),
        ("CRON_TZ=America/New_York 30 * * * *", "UTC", "2025-06-30T18:30:00-04:00"),
        ("TZ=Europe/Paris @every 1h", "", "2025-07-01T00:30:00+02:00"),
    ] {
        let template = with_basics(json!({"arguments": ["{{SCHEDULED_TIME}}"]}));
        let spec = json!({"schedule": schedule, "timeZone": zone, "template": template});
        let (object, run, _) = prepare_with(&SCHEDULE, &settings, &spec, |job, findings| job.run(TICK, findings));
        let (run, conventions) = (run.unwrap(), object.job.schedule().unwrap().conventions.clone());
        let trigger =
            trigger_of(&spec, stored(&ScheduleStatus { is_valid: Some(true), conventions, ..Default::default() }));
        let by_hand = trigger.run_at(TICK, trigger.zone.as_ref().unwrap(), None);
        assert_eq!((&run["spec"]["arguments"][0], &run["metadata"]["name"]), (&json!(time), &json!("job-29188710")));
        assert_eq!((&by_hand["spec"], &by_hand["metadata"]["name"]), (&run["spec"], &run["metadata"]["name"]));
        assert_eq!(trigger.run_now(TICK).unwrap()["spec"], run["spec"]);
    }
}

#[test]
fn the_command_does_not_guess_the_operators_zone() {
    let spec = |argument: &str| json!({"schedule": "@daily", "suspend": true, "template": {"arguments": [argument]}});
    let conventions = Conventions { zone: Some(String::new()), ..Conventions::default() };
    for (status, unknown) in [
        (Value::Null, UnknownZone::NotStored),
        (json!({"scheduleState": "Scheduled", "nextRun": "2025-07-01T15:00:00Z"}), UnknownZone::NotStored),
        (stored(&ScheduleStatus { is_valid: Some(true), conventions, ..Default::default() }), UnknownZone::Nameless),
    ] {
        assert_eq!(trigger_of(&spec("{{SCHEDULED_DATE}}"), status.clone()).run_now(TICK), Err(unknown));
        assert!(trigger_of(&spec("no date"), status).run_now(TICK).is_ok());
    }
}

#[test]
fn a_placeholder_that_would_stay_as_it_is_gets_a_warning() {
    let in_template = |more: Value| advice_on(&SCHEDULE, &json!({"schedule": "@daily", "template": with_basics(more)}));
    for (written, meant) in [
        ("{{SCHEDULE_DATE}}", "DATE"),
        ("{{ SCHEDULED_TIME }}", "TIME"),
        ("{{scheduled_date}}", "DATE"),
        ("{SCHEDULED_DATE}", "DATE"),
        ("{{SCHEDULED_DATE}", "DATE"),
        ("{{FIRESTEEL_SCHEDULED_TIME}}", "TIME"),
    ] {
        let expected = format!(
            "spec.template.arguments[1]: {written:?} is no placeholder, and stays as it is; did you mean {{{{SCHEDULED_{meant}}}}}?"
        );
        assert_eq!(in_template(json!({"arguments": ["a", format!("day={written}/é")]})), [expected]);
    }
    let meant =
        ["{\"day\":{{SCHEDULED_DATE}}}", "${SCHEDULED_DATE}", "${env:FIRESTEEL_SCHEDULED_TIME}", "{{APP_ID}}", "{{"];
    assert_eq!(in_template(json!({"arguments": meant})), [""; 0]);
    assert!(in_template(json!({"sparkConf": {"spark.{{SCHEDULED_DATE}}": "a"}}))[0].contains("in a key"));
    for api in firesteel_api::JOB_APIS.into_iter().filter(|api| api.resource != SCHEDULE.resource) {
        let advice = advice_on(api, &json!({"sparkConf": {"spark.day": "{{SCHEDULED_DATE}}"}}));
        assert!(advice[0].starts_with("spec.sparkConf[\"spark.day\"]: ") && advice[0].contains("only a Scheduled"));
    }
}

#[test]
fn a_time_to_live_waits_for_the_schedule_and_for_a_hold() {
    let hold = annotations::hold_text(Hold { from: TICK, to: TICK, is_forced: false });
    for (marks, seconds) in [
        (json!({}), [Some(0), None]),
        (json!({annotations::TICK: TICK}), [Some(0), Some(3)]),
        (json!({annotations::TICK: TICK, annotations::BACKFILL: hold}), [Some(LONGEST_HOLD.as_secs()), Some(3)]),
    ] {
        let run = json!({"metadata": {"annotations": marks}, "spec": {"timeToLiveSeconds": 0}});
        let run = read(&APPLICATION, &LaunchSettings::default(), run);
        let policy = &run.job.application().unwrap().policy;
        assert_eq!([policy.time_to_live, policy.final_state_shown_for].map(|time| Some(time?.as_secs())), seconds);
    }
}

#[test]
fn a_status_with_none_of_the_schedules_own_facts_reads_and_is_written_as_it_was() {
    let status = json!({
        "scheduleState": "Scheduled",
        "reason": r#"Facts v2: {"starting":["2025-06-30T22:30:00Z",7]}"#,
        "lastRun": "2025-06-29T22:30:00Z",
        "lastRunName": "job-1751236200000000000",
        "nextRun": "2025-06-30T22:30:00Z",
        "pastSuccessfulRunNames": ["job-1751236200000000000"],
    });
    let object = read(&SCHEDULE, &LaunchSettings::default(), json!({"status": status}));
    let read = &object.job.schedule().unwrap().status;
    assert_eq!((read.starting, stored(read)), (Some(Unserved { tick: TICK, version: 7 }), status));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(100) })]

    #[test]
    fn the_fullest_status_fits_and_reads_back(second in 1_000_000_000..9_000_000_000i64, is_held: bool, note in "[a-z]{470,480}") {
        let time = Timestamp::from_second(second).unwrap();
        let streak = Streak { first: time, last: time, renewed: (!is_held).then_some(time) };
        let status = ScheduleStatus {
            is_valid: Some(true),
            note: Some(Note::new(Reason::SkippedTick, Some(Symptom::OutOfMemory), &note)),
            starting: Some(Unserved { tick: time, version: u64::MAX }),
            conventions: Conventions { zone: Some("America/Argentina/ComodRivadavia".into()), precision: Precision::Seconds },
            last_success: Some(time),
            last_failure: Some(time),
            succeeded: SucceededTicks { cron: "01234567".into(), streaks: vec![streak; STREAKS_KEPT] },
            ..ScheduleStatus::default()
        };
        let written = stored(&status);
        prop_assert!(written["reason"].as_str().unwrap().len() <= MESSAGE_LIMIT);
        let object = read(&SCHEDULE, &LaunchSettings::default(), json!({"status": written}));
        prop_assert_eq!(&object.job.schedule().unwrap().status, &status);
    }

    #[test]
    fn a_hold_reads_back(from: i32, to: i32, is_forced: bool) {
        let [from, to] = [from, to].map(|second| Timestamp::from_second(second.into()).unwrap());
        let hold = Hold { from, to, is_forced };
        prop_assert_eq!(annotations::hold(&annotations::hold_text(hold)), Some(hold));
    }

    #[test]
    fn a_text_either_gets_a_warning_or_is_left_with_no_placeholder(text in r"(\{|\}|\{\{|\}\}|é|SCHEDULED_DATE|\{\{SCHEDULED_TIME\}\}){0,8}") {
        let spec = json!({"schedule": "@daily", "timeZone": "UTC", "template": with_basics(json!({"arguments": [text]}))});
        let filled = trigger_of(&spec, Value::Null).run_now(TICK).unwrap()["spec"]["arguments"][0].to_string();
        prop_assert!(!filled.contains("{SCHEDULED_DATE}") || !advice_on(&SCHEDULE, &spec).is_empty(), "{filled}");
        prop_assert!(!filled.contains("SCHEDULED_TIME"));
    }
}
