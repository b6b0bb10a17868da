//! The page of one job.

use firesteel_testbed::{Browser, Fault, LogServer, until};
use serde_json::json;

use super::{LOG, Page, await_row, await_words, section};
use crate::common::user::User;
use crate::common::{kubeflow, scenario, text};

const MARKUP: &str = "<img src=x onerror=\"document.title='run'\"><b>bold</b>";

fn select(browser: &Browser, selector: &str) -> String {
    let script =
        format!("(getSelection().selectAllChildren(document.querySelector({selector:?})), `${{getSelection()}}`)");
    browser.evaluate(&script).as_str().unwrap().to_owned()
}

#[test]
fn a_jobs_page_has_its_story_as_text_without_its_secrets_and_leaves_the_reader_in_peace() {
    let scenario = scenario();
    let (user, node) = (User::of(&scenario), LogServer::start(scenario.control_plane));
    let conf = json!({"spark.hadoop.fs.s3a.secret.key": "wJalrXUtnFEMI"});
    let spec = json!({"sparkConf": conf, "arguments": ["--db-password", "hunter2-hunter2"]});
    let job = scenario.apply_manifest(&kubeflow::application("story", spec));
    let (driver, wide) = (job.driver(0), "plan ".repeat(1637));
    node.host(&driver).run();
    node.fill(&driver, 30_000);
    node.write(&driver, &format!("{wide}wJalrXUtnFEMI ends\nGET https://me:swordfish@db/?token=abc123"));
    node.write(&driver, "\x1b[31msigning\x1b[0m with wJalr\x1b[1mXUtnFEMI as hunter2-hunter2");
    (1..=201).for_each(|number| drop(driver.add_executor(number)));
    // The API server lists events by name, and these were written in the other order.
    for (name, reason) in [("z", "First"), ("y", "Second"), ("x", "Third")] {
        let about = json!({"kind": "Pod", "namespace": scenario.namespace, "name": driver.name(), "uid": driver.uid()});
        let mut event =
            json!({"metadata": {"name": name}, "involvedObject": about, "type": "Normal", "reason": reason});
        let precise = json!({"eventTime": "2026-01-01T00:00:00.900000Z", "reportingComponent": "a", "reportingInstance": "a", "action": "a"});
        let whole = json!({"lastTimestamp": "2026-01-01T00:00:00Z"});
        firesteel_testbed::merge(&mut event, if reason == "First" { precise } else { whole });
        scenario.kube.create(&scenario.path("events"), &event);
    }
    let about = json!({"kind": "SparkApplication", "namespace": scenario.namespace, "name": "story", "uid": job.uid});
    let launch = json!({"metadata": {"name": "launch"}, "involvedObject": about, "reason": "Submitted", "lastTimestamp": "2026-01-01T00:00:00Z"});
    scenario.kube.create(&scenario.path("events"), &launch);

    let (page, path) = (Page::start(&user), format!("kubeflow/application/{}/story", scenario.namespace));
    let browser = page.open(&format!("/job/{path}"));
    let forward = format!("firesteel open story -n {} --api kubeflow", scenario.namespace);
    await_words(&browser, "main", &["RUNNING", "SparkDriverRunning", &forward, "20 of 202 pods shown"]);
    await_words(&browser, LOG, &["\nsigning with [redacted] as [redacted]", &format!("{wide}[redacted] ends")]);
    assert!(browser.text(&(section("Events") + " td:first-child")).starts_with("Submitted\nFirst\nSecond\nThird"));
    browser.assert_readable("running");
    browser.click("[data-action=allPods]");
    await_words(&browser, &section("Pods"), &["story-driver-exec-201"]);

    let (why, scroll) = (select(&browser, ".reason"), format!("document.querySelector({LOG:?}).scrollTop"));
    browser.evaluate(&format!("{scroll} = 500"));
    node.write(&driver, "a later line");
    await_words(&browser, &section("Log section"), &["Show the new lines"]);
    assert_eq!(browser.evaluate(&format!("[{scroll}, `${{getSelection()}}`]")), json!([500, why]));
    browser.click("[data-action=catchUp]");
    await_words(&browser, LOG, &["a later line"]);
    let lines = select(&browser, LOG);
    node.write(&driver, "the last but one");
    await_words(&browser, &section("Log section"), &["Show the new lines"]);
    assert_eq!(browser.evaluate("`${getSelection()}`"), lines);
    browser.evaluate("getSelection().removeAllRanges()");

    node.hang(&driver, true);
    user.proxy.intercept(|call| call.is("GET", "events").then_some(Fault::Status(500)));
    await_words(&browser, &section("Events"), &["Its events could not be read: "]);
    await_words(&browser, &section("Log section"), &["The log cannot be read: no answer within"]);
    await_words(&browser, &section("Why"), &["It is running", "without its events or its log"]);
    await_words(&browser, &section("Pods"), &["story-driver-exec-201"]);
    node.hang(&driver, false);
    user.proxy.intercept(|call| call.is("GET", "pods").then_some(Fault::Status(403)));
    await_words(&browser, &section("Pods"), &["Its pods could not be read: "]);
    await_words(&browser, &section("Log section"), &["cannot list its pods"]);
    await_words(&browser, &section("Events"), &["SparkDriverRunning"]);
    browser.assert_readable("unread");
    user.proxy.heal();

    node.write(&driver, &format!("Exception in thread \"main\" java.io.IOException: \x1b[31m{MARKUP}"));
    node.exit(&driver, 1);
    await_words(&browser, ".summary", &[&format!("java.io.IOException: {MARKUP}")]);
    let harm = browser.evaluate("[document.querySelectorAll('main img, main b').length, document.title]");
    assert_eq!(harm, json!([0, "story · firesteel"]));
    for route in [format!("/jobs/{path}"), format!("/jobs/{path}/log"), "/jobs".to_owned()] {
        let body = page.get(&route).body;
        let is_shown = |secret: &&str| body.contains(*secret);
        assert_eq!(["XUtnFEMI", "hunter2", "swordfish", "abc123", "[31m"].into_iter().find(is_shown), None, "{route}");
        assert!(body.contains("IOException"), "{body}");
    }
}

#[test]
fn a_job_that_is_deleted_says_so_wherever_one_has_scrolled_and_is_not_taken_for_its_successor() {
    let scenario = scenario();
    let (user, job) = (User::of(&scenario), scenario.apply("job", json!({})));
    let (page, driver) = (Page::start(&user), job.running_driver(0));
    let browser = page.open(&format!("/job/apache/application/{}/job", scenario.namespace));
    browser.resize(390, 400);
    await_words(&browser, "main", &["nothing is known to be wrong", "RunningHealthy"]);
    browser.evaluate("scrollTo(0, 100000)");
    job.delete("Background");
    await_words(&browser, ".title", &["Deleted"]);
    assert_eq!(
        browser.evaluate("[scrollY > 400, document.querySelector('.title').getBoundingClientRect().top]"),
        json!([true, 0])
    );
    assert!(!browser.text("main").contains("nothing is known") && !browser.text(".title").contains("Running"));
    browser.assert_readable("deleted");

    driver.force_delete().await_gone();
    scenario.apply("job", json!({})).running_driver(0);
    await_words(&browser, &section("Why"), &["Another has its name now"]);
    browser.click(".title [role=status] a");
    await_words(&browser, ".title", &["Running"]);
}

#[test]
fn a_schedule_has_its_line_its_zone_its_runs_and_its_next_run_by_the_visitors_clock() {
    let scenario = scenario();
    let yearly = json!({"schedule": "30 2 1 1 *", "timeZone": "Europe/Paris"});
    let (user, schedule) = (User::of(&scenario), scenario.apply_manifest(&kubeflow::schedule("nightly", yearly)));
    schedule.reaches("Scheduled");
    for (nth, code) in [0, 1].into_iter().enumerate() {
        user.ok("trigger nightly");
        scenario.driver(nth).bind().run().exit(code);
    }
    let page = Page::start(&user);
    let browser = page.open("/");
    browser.set_time_zone("Asia/Tokyo");
    browser.open(&page.url);
    // Half past two in Paris is half past ten in Tokyo.
    let row = await_row(&browser, &schedule.uid, &["Failing", "30 2 1 1 *", "10:30:00"]);
    assert!(!row.contains(":00Z"), "{row}");
    browser.click(&format!(".jobs tr[data-key='{}'] a", schedule.uid));
    await_words(&browser, &section("Overview"), &["30 2 1 1 *", "Europe/Paris", "10:30:00", "(Asia/Tokyo), in "]);
    await_words(&browser, &section("Runs"), &["Succeeded", "Failed", "exit code 1"]);
    browser.assert_readable("schedule");
    let failed = until("the run has failed", || user.json("list --status failed")["items"].get(0).cloned());
    browser.click(&format!("{} tr[data-key^='{}'] a", section("Runs"), text(&failed["uid"])));
    await_words(&browser, ".title", &[text(&failed["name"]), "Failed"]);
    assert!(user.ok("status nightly").contains("Europe/Paris"));
}
