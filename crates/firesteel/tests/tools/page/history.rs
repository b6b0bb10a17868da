//! With an archive, the page reaches back in time.

use firesteel_testbed::{Browser, LogServer, until};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::{LOG, Page, await_names, await_row, await_words, section};
use crate::common::archive::{archived_scenario, past_attempt};
use crate::common::either::{Api, Retry, name_of};
use crate::common::user::User;
use crate::common::{kubeflow, text};

#[test]
fn a_deleted_job_has_every_attempt_its_whole_log_and_its_earlier_runs_and_counts_in_usage() {
    let (scenario, archive) = archived_scenario();
    let (user, node) = (User::of(&scenario), LogServer::start(scenario.control_plane));
    let page = Page::start(&user);
    let mut manifest = Api::Kubeflow.manifest("etl", Retry::Failure);
    manifest["metadata"]["labels"] = json!({"team": "web"});
    let job = scenario.apply_manifest(&manifest);
    let name = name_of(&job);
    let browser = page.open(&format!("/job/kubeflow/application/{}/{name}", scenario.namespace));
    for (nth, words) in
        ["token=abc123456\nException in thread \"main\" java.io.IOException: full", "done"].iter().enumerate()
    {
        let driver = job.driver(nth);
        node.host(&driver).run();
        node.fill(&driver, 500_000);
        node.write(&driver, words);
        node.exit(&driver, 1 - nth as i32);
    }
    archive.record(&job, 2);
    for days in 1..=24 {
        let ended = Timestamp::now() - SignedDuration::from_hours(24 * days);
        let failure = json!({"name": name, "labels": {"team": "data"}, "outcome": "failed", "cause": "out-of-memory"});
        let run = if days % 7 == 0 { failure } else { json!({"name": name, "labels": {"team": "web"}}) };
        archive.add(&past_attempt(&scenario.namespace, ended, 600 + 40 * (days * 7 % 13), run));
    }
    await_words(&browser, ".title", &["Succeeded"]);
    job.delete("Background");
    await_words(&browser, ".title", &["Succeeded", "Deleted"]);

    browser.click("nav a");
    await_words(&browser, ".empty", &["There are no jobs"]);
    browser.enter("[aria-label=Period]", "1d");
    await_names(&browser, &[name]);
    await_row(&browser, &job.uid, &["deleted", "Succeeded"]);
    browser.enter("[aria-label=Period]", "30d");
    await_words(&browser, "[role=toolbar]", &["Succeeded 22", "Failed 3"]);
    browser.assert_readable("archived");

    browser.click(&format!(".jobs tr[data-key='{}'] a", job.uid));
    await_words(
        &browser,
        &section("Runs"),
        &["Attempt 1 of this job", "IOException", "out of memory", "10 of 26 shown"],
    );
    assert_eq!(
        browser.evaluate("['.plot a', '.plot .in-failed'].map(it => document.querySelectorAll(it).length)"),
        json!([26, 4])
    );
    browser.click(&format!("{} tr[data-key='{} 1'] a", section("Runs"), job.uid));
    await_words(&browser, "main", &["attempt 1", "java.io.IOException: full", "The last 200 lines"]);
    assert!(!browser.text(LOG).contains("line 000000042 "));
    browser.enter("[aria-label='Search the log']", "LINE 00000004");
    await_words(&browser, &section("Log section"), &["1 of 10", "The whole log, 5,002 lines"]);
    browser.evaluate("document.querySelector('[aria-label=\"Search the log\"]').focus()");
    browser.press(&Browser::ENTER.repeat(2));
    assert!(
        browser.evaluate("document.querySelector('mark').nextSibling.data").as_str().unwrap().starts_with("2 of task")
    );
    browser.enter("[aria-label='Search the log']", "line 000004000");
    let is_in_view = "(({top}, log) => top > log.top && top < log.bottom)(\
        ...['mark', '[role=log]'].map(it => document.querySelector(it).getBoundingClientRect()))";
    until("the match is in view", || (browser.evaluate(is_in_view) == true).then_some(()));
    browser.assert_readable("attempt");
    let file = browser.download("[data-action=download]", &format!("{name}-attempt-1.log"));
    assert_eq!(file, archive.log(&archive.record(&job, 1)).replace("abc123456", "[redacted]"));

    browser.click("nav a[href='/usage']");
    browser.enter("[aria-label='Group by']", "label");
    await_words(&browser, ".usage", &["web", "data"]);
    let of_command = user.json("usage --since 30d --by label:team");
    assert_eq!(page.get("/usage?by=label:team").json()["items"], of_command["items"]);
    let bars =
        "[...document.querySelectorAll('.usage .track')].map(track => [...track.children].map(bar => bar.className))";
    assert_eq!(browser.evaluate(bars)[1], json!(["in-failed"]));
    browser.assert_readable("usage");

    // A time to live takes the failed run, and the schedule must not then look well.
    let template = json!({"timeToLiveSeconds": 1});
    let schedule = scenario
        .apply_manifest(&kubeflow::schedule("often", json!({"template": template, "concurrencyPolicy": "Forbid"})));
    let end_run = |nth: usize, code: i32| {
        let name =
            scenario.driver(nth).bind().run().exit(code).object["metadata"]["ownerReferences"][0]["name"].clone();
        let listed = || page.get(&format!("/jobs?q={}", text(&name))).json()["total"].take();
        let runs = || scenario.kube.list(&kubeflow::applications_in(&scenario.namespace));
        until("the run is gone", || {
            (runs().iter().all(|it| it["metadata"]["name"] != name) && listed() == 0).then_some(())
        });
        name
    };
    let is_failing = || page.get("/jobs?kind=schedule").json()["items"][0]["status"] == "Failing";
    let first = end_run(2, 1);
    let runs = page.get(&format!("/jobs/kubeflow/schedule/{}/often/runs", scenario.namespace)).json();
    assert!(
        runs["items"].as_array().unwrap().iter().any(|run| run["name"] == first && run["status"] == "Failed"),
        "{runs}"
    );
    schedule.until("it is failing", || is_failing().then_some(()));
    // Nor must that failure outlast a success that has gone the same way.
    end_run(3, 0);
    schedule.until("it is well again", || (!is_failing()).then_some(()));
}
