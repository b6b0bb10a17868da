//! `trigger --at`, and `--from` with `--to`.

use firesteel_testbed::{Application, Fault, Scenario, merge, until};
use serde_json::{Value, json};

use crate::common::archive::archived_scenario;
use crate::common::kubeflow::{applications_in, schedule, with_metadata};
use crate::common::user::{User, exit_code};
use crate::common::{scenario, scenario_without_operator, text};

/// The clocks of Paris skipped 02:30 on the second of these days.
const SPRING: &str = "trigger s --from 2025-03-29 --to 2025-03-31";

/// A schedule with a tick on each day of March. Near that month it is suspended, so that none falls due in a test.
fn daily(more: Value) -> Value {
    let is_spring = (2..=4).contains(&jiff::Zoned::now().month());
    let template = json!({"arguments": ["{{SCHEDULED_DATE}}", "{{SCHEDULED_TIME}}"]});
    let mut spec =
        json!({"schedule": "30 2 * 3 *", "timeZone": "Europe/Paris", "suspend": is_spring, "template": template});
    merge(&mut spec, more);
    schedule("s", spec)
}

fn runs(scenario: &Scenario) -> Vec<Value> {
    scenario.kube.list(&applications_in(&scenario.namespace))
}

/// The last two words of the nth driver's command line.
fn told(scenario: &Scenario, nth: usize) -> String {
    let driver = scenario.driver(nth);
    let words = Vec::from_iter(driver.spark_container()["args"].as_array().unwrap().iter().map(text));
    words[words.len() - 2..].join(" ")
}

/// Waits until the date has a run that has not ended.
fn run_of<'a>(scenario: &'a Scenario, date: &str) -> Application<'a> {
    let is_it = |run: &Value| run["spec"]["arguments"][0] == date && run["status"]["terminationTime"].is_null();
    scenario.application(&until(&format!("{date} has a run"), || runs(scenario).into_iter().find(is_it)))
}

#[test]
fn one_tick_runs_in_the_operators_zone_under_the_operators_name_and_keeps_its_time() {
    let scenario = scenario_without_operator().with_environment(vec![("TZ", "Asia/Tokyo".into())]);
    let scenario = scenario.with_operator(&["--scheduled-spark-application-timestamp-precision=minutes"]);
    let scenario = scenario.with_environment(vec![("TZ", "America/Los_Angeles".into())]);
    let user = User::of(&scenario);
    let retry = json!({"restartPolicy": {"type": "OnFailure", "onFailureRetries": 1, "onFailureRetryInterval": 1}});
    let spec = json!({"timeZone": null, "suspend": true, "concurrencyPolicy": "Forbid", "template": retry});
    let schedule = scenario.apply_manifest(&daily(spec));
    for (line, words) in [
        ("--at 2025-04-01", "has no tick; the next one is 2026-03-01T02:30:00+09:00"),
        ("--at 2999-03-01", "is not due yet"),
        ("--at soon", "give a date or a time"),
        ("--at 2025-03-01 --to 2025-03-02", "cannot be used with"),
        ("--from 2025-03-01 --to 2025-03-02 --parallel 2", "concurrencyPolicy is Forbid"),
    ] {
        user.is_refused(&format!("trigger s {line}"), words);
    }
    let name = user.ok("trigger s --at 2025-03-01");
    assert_eq!((&*name, &user.ok("trigger s --at 2025-02-28T17:30Z --force")), ("s-29012730\n", &name));
    user.is_refused("trigger s --at 2025-03-02", "its run s-29012730 has not ended");
    scenario.driver(0).exit(1);
    scenario.driver(1).exit(0);
    user.ok("wait s-29012730");
    user.ok("rerun s-29012730");
    scenario.driver(2).exit(0);
    assert_eq!([0, 1, 2].map(|nth| told(&scenario, nth)), ["2025-03-01 2025-03-01T02:30:00+09:00"; 3]);
    run_of_name(&scenario, "s-29012730").reaches("COMPLETED");
    user.is_refused("trigger s --at 2025-03-01", "has succeeded already; to run it again, pass --force");
    assert_eq!(user.ok("trigger s --at 2025-03-01 --force"), name);
    scenario.driver(3);

    user.ok("trigger s --force");
    assert!(told(&scenario, 4).ends_with("+09:00") && schedule.status()["lastRun"].is_null());
}

fn run_of_name<'a>(scenario: &'a Scenario, name: &str) -> Application<'a> {
    scenario.application(&scenario.kube.get(&format!("{}/{name}", applications_in(&scenario.namespace))).unwrap())
}

#[test]
fn a_run_that_starts_late_gets_its_tick_names_those_missed_and_outranks_earlier_ones() {
    let scenario = scenario_without_operator();
    let pod = json!({"metadata": {"labels": {"day": "{{SCHEDULED_DATE}}"}}});
    let conf = json!({"spark.kubernetes.driver.podTemplateFile": scenario.scratch.write("pod.json", pod.to_string())});
    scenario.add_flags(&["--template-dir", &scenario.scratch.path().to_string_lossy()]);
    let schedule = scenario.apply_manifest(&daily(json!({"suspend": false, "template": {"sparkConf": conf}})));
    schedule.set_status(
        json!({"scheduleState": "Scheduled", "lastRun": "2025-03-01T01:30:00Z", "nextRun": "2025-03-02T01:30:00Z"}),
    );
    scenario.start_operator();
    assert_eq!(told(&scenario, 0), "2025-03-02 2025-03-02T02:30:00+01:00");
    assert_eq!(scenario.driver(0).object["metadata"]["labels"]["day"], "2025-03-02");
    assert!(text(&schedule.event("TicksMissed")["message"]).contains("--from 2025-03-03T01:30:00Z --to "));

    // An earlier tick's success does not hide this one's failure, and its own repetition ends that.
    let (user, late) = (User::of(&scenario), "s-1740879000000000000");
    scenario.driver(0).exit(1);
    run_of_name(&scenario, late).reaches("FAILED");
    let earlier = user.ok("trigger s --at 2025-03-01");
    scenario.driver(1).exit(0);
    run_of_name(&scenario, earlier.trim()).reaches("COMPLETED");
    user.learns("s", "runs-failed", &[&format!("Its last run, {late}, failed")]);
    assert_eq!(user.json("list --kind schedule")["items"][0]["status"], "Failing");
    user.ok(&format!("rerun {late}"));
    scenario.driver(2).exit(0);
    let repeated = run_of_name(&scenario, late).reaches("COMPLETED").current().unwrap();
    assert_eq!(repeated["metadata"]["annotations"]["firesteel.dev/triggered"], "true");
    assert_eq!(user.json("list --kind schedule")["items"][0]["status"], "Scheduled");
}

#[test]
fn a_backfill_carries_on_after_a_failure_and_an_interruption_and_repeats_no_success() {
    let scenario = scenario();
    let user = User::of(&scenario);
    let limits =
        json!({"successfulRunHistoryLimit": 0, "failedRunHistoryLimit": 0, "template": {"timeToLiveSeconds": 0}});
    let schedule = scenario.apply_manifest(&daily(limits));
    let next = schedule.reaches("Scheduled").status()["nextRun"].take();
    user.proxy.fail_once("POST", "sparkapplications", Fault::LoseReply);
    let mut first = user.start(&format!("{SPRING} --parallel 2"));
    let [one, two] = ["2025-03-29", "2025-03-30"].map(|date| run_of(&scenario, date).driver(0));
    assert_eq!(runs(&scenario).len(), 2);
    one.exit(0);
    let three = run_of(&scenario, "2025-03-31").driver(0);
    two.exit(1);
    first.await_log("[2/3] 2025-03-30T03:30:00+02:00 failed. For the cause: firesteel why s-1743298200000000000");
    first.interrupt();
    assert_eq!(exit_code(&mut first), 130);
    assert!(first.log().contains("1 failed, 1 running. The runs that have started go on."), "{}", first.log());
    let forecast = user.ok(&format!("{SPRING} --dry-run"));
    let fates = Vec::from_iter(forecast.lines().map(|line| &line[26..35]));
    assert_eq!((fates, runs(&scenario).len()), (vec!["has succe", "would run", "is runnin"], 3));

    let mut second = user.start(SPRING);
    run_of(&scenario, "2025-03-30").driver(0).exit(1);
    three.exit(0);
    assert_eq!(exit_code(&mut second), 1);
    assert!(second.log().contains("s: 3 ticks: 1 succeeded, 1 had succeeded before, 1 failed."), "{}", second.log());

    let mut third = user.start(SPRING);
    run_of(&scenario, "2025-03-30").driver(0).exit(0);
    assert_eq!(exit_code(&mut third), 0);
    until("the limits apply", || runs(&scenario).is_empty().then_some(()));
    assert_eq!((&*user.ok(SPRING), scenario.driver_count()), ("s: 3 ticks: 3 had succeeded before.\n", 5));
    assert_eq!((&schedule.status()["nextRun"], &schedule.status()["lastRun"]), (&next, &Value::Null));

    let mut forced = user.start(&format!("{SPRING} --force --parallel 1 --stop-on-failure"));
    run_of(&scenario, "2025-03-29").driver(0).exit(1);
    assert_eq!((exit_code(&mut forced), runs(&scenario).len()), (1, 1));
    assert!(user.ok("trigger s --abandon").ends_with(": 1.\n"));
    until("the limits apply", || runs(&scenario).is_empty().then_some(()));
}

#[test]
fn two_commands_at_once_start_each_tick_once_and_one_at_a_time_under_replace() {
    let scenario = scenario();
    let user = User::of(&scenario);
    let labels = json!({"labels": {"example.com/one-at-a-time": "a"}});
    scenario
        .apply_manifest(&with_metadata(daily(json!({"concurrencyPolicy": "Replace"})), labels))
        .reaches("Scheduled");
    let mut commands = [user.start(SPRING), user.start(SPRING)];
    for (nth, date) in ["2025-03-29", "2025-03-30", "2025-03-31"].into_iter().enumerate() {
        commands.iter().for_each(|command| command.await_log(&format!("[{}/3] {date}", nth + 1)));
        assert!(told(&scenario, nth).starts_with(date));
        scenario.driver(nth).exit(0).force_delete();
    }
    assert_eq!((commands.each_mut().map(exit_code), scenario.driver_count()), ([0, 0], 3));
}

#[test]
fn replace_spares_a_backfills_run_and_the_regular_tick_then_goes_before_the_next() {
    let scenario = scenario();
    let user = User::of(&scenario);
    let yearly = daily(json!({"schedule": "@yearly", "suspend": false, "concurrencyPolicy": "Replace"}));
    let schedule = scenario.apply_manifest(&yearly);
    let mut command = user.start("trigger s --from 2020-01-01 --to 2021-01-01");
    let first = scenario.driver(0);
    schedule.set_status(json!({"lastRun": "2023-12-31T23:00:00Z", "nextRun": "2024-12-31T23:00:00Z"}));
    schedule.says("That is a back-fill's run").event("RunWaiting");
    first.exit(0);
    command.await_log("Waiting for s-1735686000000000000 to end");
    scenario.driver(1).exit(0);
    scenario.driver(2).exit(0);
    assert_eq!(exit_code(&mut command), 0);
    assert_eq!([0, 1, 2].map(|nth| told(&scenario, nth)[..4].to_owned()), ["2020", "2025", "2021"]);
    let kept = json!(["s-1735686000000000000", "s-1609455600000000000"]);
    schedule
        .until("one run of each kind is kept", || (schedule.status()["pastSuccessfulRunNames"] == kept).then_some(()));
}

#[test]
fn commands_that_have_all_chosen_to_replace_a_failed_run_make_one_new_run() {
    const AT: &str = "trigger s --at 2025-03-29";
    let scenario = scenario();
    let user = User::of(&scenario);
    scenario.apply_manifest(&daily(json!({})));
    user.ok(AT);
    let failed = run_of(&scenario, "2025-03-29");
    failed.driver(0).exit(1);
    failed.reaches("FAILED");
    // The first command's delete, and then another's create, arrive after a second command has replaced the run.
    user.proxy.fail_once("DELETE", "sparkapplications", Fault::Postpone);
    user.is_refused(AT, "cannot delete the earlier run");
    user.proxy.intercept(|call| (call.method == "POST" && !call.query.contains("dryRun")).then_some(Fault::Postpone));
    user.is_refused(AT, "cannot create the run");
    user.proxy.intercept(|_| None);
    user.ok(AT);
    let run = run_of(&scenario, "2025-03-29");
    assert_eq!(user.proxy.deliver_postponed(), [409, 409]);
    assert!(run.current().is_some() && runs(&scenario).len() == 1);
}

#[test]
fn the_archive_shows_a_success_and_one_that_cannot_be_read_starts_nothing() {
    let (scenario, archive) = archived_scenario();
    let user = User::of(&scenario);
    let schedule = scenario.apply_manifest(&daily(json!({})));
    user.ok("trigger s --at 2025-03-29");
    let run = run_of(&scenario, "2025-03-29");
    run.driver(0).exit(0);
    assert_eq!(archive.record(&run, 1)["tick"], "2025-03-29T01:30:00Z");
    schedule.delete("Background");
    run.await_gone();

    scenario.apply_manifest(&daily(json!({})));
    user.is_refused("trigger s --at 2025-03-29", "has succeeded already");
    user.is_refused("trigger s --at 2025-03-30 --archive missing", "cannot tell which ticks have succeeded");
    std::fs::write(&archive.files("records/*/*/*.gz")[0], "damaged").unwrap();
    let outcome = user.run(SPRING);
    assert!(outcome.code == 2 && outcome.stderr.contains("cannot tell which ticks"), "{}", outcome.stderr);
    assert_eq!(runs(&scenario).len(), 0);
    user.ok("trigger s --at 2025-03-29 --force");
    user.ok("trigger s --at 2025-03-30 --archive=");
}
