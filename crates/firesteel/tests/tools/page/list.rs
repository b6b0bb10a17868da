//! The list of jobs.

use firesteel_testbed::{Browser, Container, Fault, until};
use serde_json::json;

use super::{FILTER, Page, ROWS, await_names, await_row, await_words, focused, section};
use crate::common::user::User;
use crate::common::{kubeflow, scenario, scenario_without_operator};
use crate::plain_jobs;

const LONG_NAME: &str = "a-job-whose-name-has-sixty-two-characters-as-generated-ones-do";

/// Presses Tab until the element with this text has the focus, and returns how many presses that took.
fn tab_to(browser: &Browser, text: &str) -> usize {
    let is_reached = |_: &usize| {
        browser.press(Browser::TAB);
        focused(browser).starts_with(text)
    };
    (1..60).find(is_reached).unwrap_or_else(|| panic!("Tab never reaches {text}"))
}

#[test]
fn the_list_follows_jobs_live_and_draws_only_runs() {
    let scenario = scenario();
    let user = User::of(&scenario);
    let page = Page::start(&user);
    let browser = page.open("/");
    browser.await_text(".empty", |text| text.contains("There are no jobs yet"));
    assert_eq!(browser.evaluate("location.search"), "", "the secret stays in the address bar");
    browser.assert_readable("empty");

    let [(_, apache), (_, other)] = plain_jobs(&scenario);
    let (cluster, long) = (scenario.apply_cluster("standalone", json!({})), scenario.apply(LONG_NAME, json!({})));
    let driver = apache.running_driver(0);
    long.running_driver(0).exit(1);
    await_row(&browser, &apache.uid, &["apache application", "Running"]);
    await_row(&browser, &cluster.uid, &["apache cluster", "0/1 workers"]);
    browser.click_slowly(".jobs a", || {
        // The new row comes first, and so would push the link from under the pointer.
        scenario.apply("0-newest", json!({"suspend": true})).says("spec.suspend");
        user.proxy.intercept(|_| Some(Fault::Status(503)));
        user.proxy.reset_connections();
        browser.await_text("#problems", |text| text.contains("out of date"));
        user.proxy.heal();
        browser.await_text("#problems", str::is_empty);
    });
    browser.await_text(".title", |text| text.contains("Jobs"));
    browser.evaluate("history.back()");

    driver.exit(0);
    // Kubeflow's status does not say when Spark started, so that is unknown once the driver is gone.
    let gone = other.running_driver(0);
    gone.report("Succeeded", Container::Exited(0), Container::Exited(0));
    other.reaches("COMPLETED");
    gone.force_delete().await_gone();
    for number in 0..15 {
        scenario.apply_manifest(&kubeflow::application(&format!("held-{number}"), json!({"suspend": true})));
    }
    browser.await_text("[role=toolbar]", |text| text.contains("Suspended 16") && text.contains("Succeeded 2"));
    let stages = "Object.fromEntries([...document.querySelectorAll('.runs > [data-key]')].map(run => \
        [run.firstChild.innerText, [...run.lastChild.children].map(bar => bar.className.slice(3)).join(' ')]))";
    let drawn = json!({"apache": "queued starting succeeded", "kubeflow": "queued succeeded", LONG_NAME: "queued starting failed"});
    until("only the runs are drawn", || (browser.evaluate(stages) == drawn).then_some(()));
    browser.assert_readable("list");

    browser.enter(FILTER, "failed");
    await_names(&browser, &[LONG_NAME]);
    let background = || browser.evaluate("getComputedStyle(document.body).backgroundColor");
    browser.prefer_color_scheme("light");
    let light = background();
    tab_to(&browser, "Switch theme");
    browser.prefer_color_scheme("dark");
    assert_ne!(background(), light);
    browser.press(Browser::ENTER);
    assert_eq!(background(), light);

    drop(page.process);
    browser.await_text("#problems", |text| text.contains("firesteel ui does not answer"));
}

#[test]
fn a_long_list_is_filtered_as_kubectl_would_is_worked_by_keyboard_and_stays_as_it_was_left() {
    let scenario = scenario_without_operator();
    for number in 0..150 {
        let team = ["web", "webhooks", "data"][[0, 1].iter().position(|it| *it == number).unwrap_or(2)];
        scenario.apply_with(&format!("job-{number:03}"), json!({"metadata": {"labels": {"team": team}}}));
    }
    let user = User::of(&scenario);
    let page = Page::start(&user);
    let (browser, total) = (page.open("/"), section("Jobs") + " p");
    browser.await_text(&total, |text| text.contains("100 of 150 shown"));
    assert_eq!(tab_to(&browser, "Skip to the first job"), 1);
    browser.press(Browser::ENTER);
    let names = browser.text(".jobs tbody a");
    assert_eq!(Some(&*focused(&browser)), names.lines().next());
    browser.press(&format!("{}jk", Browser::DOWN));
    assert_eq!(Some(&*focused(&browser)), names.lines().nth(1));

    browser.press("/team=web");
    await_names(&browser, &["job-000"]);
    browser.enter(FILTER, "team in (web, webhooks) job-");
    await_names(&browser, &["job-000", "job-001"]);
    browser.enter(FILTER, "team in (web");
    await_words(&browser, ".mistake", &["The filter", "is not of the form key=value"]);
    browser.enter(FILTER, "nothing");
    browser.await_text(".empty", |text| text.contains("No job fits"));
    tab_to(&browser, "Clear them");
    browser.press(Browser::ENTER);
    browser.await_text(&total, |text| text.contains("100 of 150 shown"));

    browser.press("team!=web");
    browser.await_text(&total, |text| text.contains("100 of 149 shown"));
    browser.click("[data-action=more]");
    browser.await_text(ROWS, |text| text.matches("job-").count() == 149);
    let name = browser.text(".jobs tbody a").lines().nth(100).unwrap().to_owned();
    assert_eq!(focused(&browser), name);
    let place = "[location.search, document.querySelector('input').value, scrollY, \
        document.querySelectorAll('.jobs a').length, document.activeElement.innerText]";
    let left = browser.evaluate(place);
    assert!(left[2].as_f64() > Some(1000.0), "{left}");
    for way_back in [
        "history.back()",
        "document.querySelector('.title a').click()",
        "location.assign(document.querySelector('.title a').href)",
    ] {
        browser.press(Browser::ENTER);
        browser.await_text("h1", |text| text == name);
        browser.evaluate(way_back);
        browser.await_text(&total, |text| text.contains("149 of 149"));
        assert_eq!(browser.evaluate(place), left, "{way_back}");
    }

    let job = format!("job/apache/application/{}", scenario.namespace);
    for (path, words) in [
        (format!("{job}/job-999"), "has no application named job-999"),
        (format!("{job}/Job_1"), "\"Job_1\" cannot be a name"),
        (format!("#/{job}"), "There is no such page"),
        ("job/apache/schedule/a/b".to_owned(), "has no kind \"schedule\""),
        ("jobs".to_owned(), "There is no such page"),
    ] {
        browser.open(&format!("{}/{path}", page.url));
        browser.await_text("main", |text| text.contains(words) && !text.contains("job-000"));
    }
    browser.assert_readable("mistyped");
}
