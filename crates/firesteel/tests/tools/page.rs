//! `ui`, in headless Chromium.

use std::io::{Read, Write};

use firesteel_testbed::{Browser, Container, Fault, LogServer, Process, until};
use serde_json::json;

use crate::common::user::User;
use crate::common::{kubeflow, scenario, scenario_without_operator};
use crate::plain_jobs;

const MARKUP: &str = "<img src=x onerror=\"document.title='run'\"><b>bold</b>";
const ROWS: &str = ".jobs tbody tr";

/// With its address.
fn serve(user: &User) -> (Process, String) {
    let ui = user.start("ui --port 0");
    ui.await_log("until Ctrl-C");
    let address = ui.log().split(' ').find_map(|word| word.strip_prefix("http://")).unwrap().to_owned();
    (ui, address)
}

fn request(address: &str, line: &str, host: &str) -> String {
    let (mut stream, mut response) = (std::net::TcpStream::connect(address).unwrap(), String::new());
    write!(stream, "{line} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n").unwrap();
    stream.read_to_string(&mut response).unwrap();
    response
}

/// Presses Tab until the element with this text has the focus.
fn tab_to(browser: &Browser, text: &str) {
    let is_reached = |_: &u32| {
        browser.press(Browser::TAB);
        browser.evaluate("document.activeElement.innerText").as_str().unwrap().starts_with(text)
    };
    assert!((0..60).any(|press| is_reached(&press)), "Tab never reaches {text}");
}

#[test]
fn the_page_follows_jobs_live_and_is_used_by_keyboard() {
    let scenario = scenario();
    let (user, browser) = (User::of(&scenario), Browser::start());
    let (ui, address) = serve(&user);
    browser.open(&format!("http://{address}"));
    browser.await_text(".empty", |text| text.contains("There are no jobs yet"));
    browser.take_screenshot("empty");

    let [(_, apache), (_, other)] = plain_jobs(&scenario);
    scenario.apply_cluster("standalone", json!({}));
    scenario.apply_manifest(&kubeflow::schedule("yearly", json!({"schedule": "@yearly"})));
    other.driver(0).bind().report("Pending", Container::Waiting("ErrImagePull"), Container::Running);
    let driver = apache.running_driver(0);
    let has_row = |text: &str, words: [&str; 2]| text.lines().any(|row| words.iter().all(|word| row.contains(word)));
    let rows = [
        ["application\tapache", "Running"],
        ["standalone", "cluster"],
        ["yearly", "Scheduled"],
        ["Starting", "ErrImagePull"],
    ];
    browser.await_text(ROWS, |text| rows.iter().all(|words| has_row(text, *words)));
    driver.exit(0);
    browser.await_text(ROWS, |text| has_row(text, ["application\tapache", "Succeeded"]));
    let stages = "[...document.querySelector('.track[title^=Succeeded]').children].map(bar => bar.className)";
    assert_eq!(browser.evaluate(stages), json!(["in-queued", "in-starting", "in-succeeded"]));
    browser.take_screenshot("jobs");

    browser.press("/nothing");
    browser.await_text(".empty", |text| text.contains("No job fits"));
    tab_to(&browser, "Clear them");
    browser.press(Browser::ENTER);
    tab_to(&browser, "Starting");
    browser.press(Browser::ENTER);
    browser.await_text(ROWS, |text| text.lines().count() == 1);
    tab_to(&browser, "kubeflow");
    browser.press(Browser::ENTER);
    browser.await_text(".reason", |text| text.contains("the image apache/spark:4.2.0 cannot be pulled"));
    other.delete("Background");
    browser.await_text("[role=status]", |text| text.contains("does not exist"));
    browser.evaluate("history.back()");
    browser.await_text(".empty", |text| text.contains("No job fits"));

    let background = || browser.evaluate("getComputedStyle(document.body).backgroundColor");
    browser.prefer_color_scheme("light");
    let light = background();
    tab_to(&browser, "Switch theme");
    browser.prefer_color_scheme("dark");
    assert_ne!(background(), light);
    browser.press(Browser::ENTER);
    assert_eq!(background(), light);

    user.proxy.intercept(|_| Some(Fault::Status(503)));
    user.proxy.reset_connections();
    browser.await_text("#problems", |text| text.contains("out of date"));
    user.proxy.heal();
    browser.await_text("#problems", str::is_empty);
    drop(ui);
    browser.await_text("#problems", |text| text.contains("firesteel ui does not answer"));
    browser.take_screenshot("error");
}

#[test]
fn a_click_is_not_lost_to_news_that_comes_while_the_button_is_down() {
    let scenario = scenario();
    let (user, browser, job) = (User::of(&scenario), Browser::start(), scenario.apply("job", json!({})));
    let (_ui, address) = serve(&user);
    browser.open(&format!("http://{address}"));
    browser.await_text(ROWS, |text| text.contains("Starting"));
    browser.click_slowly(".jobs a", || {
        job.running_driver(0);
        // News is in order, and the banner is drawn at once.
        user.proxy.intercept(|_| Some(Fault::Status(503)));
        user.proxy.reset_connections();
        browser.await_text("#problems", |text| text.contains("out of date"));
        user.proxy.heal();
        browser.await_text("#problems", str::is_empty);
    });
    browser.await_text("h1", |text| text == "job");
}

#[test]
fn a_jobs_page_has_its_story_as_text_and_without_its_secrets() {
    let scenario = scenario();
    let (user, node, browser) = (User::of(&scenario), LogServer::start(scenario.control_plane), Browser::start());
    let conf = json!({"spark.hadoop.fs.s3a.secret.key": "wJalrXUtnFEMI"});
    let spec = json!({"sparkConf": conf, "arguments": ["--db-password", "hunter2-hunter2"]});
    let job = scenario.apply_manifest(&kubeflow::application("story", spec));
    let driver = job.driver(0);
    node.write(
        node.host(&driver).run(),
        "signing with wJalrXUtnFEMI as hunter2-hunter2\nGET https://me:swordfish@db/?token=abc123",
    );
    driver.add_executor(1).run();
    let (_ui, address) = serve(&user);
    let path = format!("kubeflow/application/{}/story", scenario.namespace);
    browser.prefer_color_scheme("dark");
    browser.open(&format!("http://{address}/#/job/{path}"));
    let forward = format!("firesteel open story -n {} --api kubeflow", scenario.namespace);
    let parts =
        ["RUNNING", "story-driver-exec-1", "SparkDriverRunning", "signing with [redacted] as [redacted]", &forward];
    browser.await_text("main", |text| parts.iter().all(|part| text.contains(part)));

    node.write(&driver, &format!("Exception in thread \"main\" java.io.IOException: {MARKUP}"));
    node.exit(&driver, 1);
    browser.await_text(".summary", |text| text.ends_with(MARKUP));
    assert_eq!(
        browser.evaluate("[document.querySelectorAll('main img, main b').length, document.title]"),
        json!([0, "story · firesteel"])
    );
    browser.take_screenshot("job");
    let answers =
        [format!("GET /api/jobs/{path}"), "GET /api/jobs".to_owned()].map(|line| request(&address, &line, "localhost"));
    for secret in ["wJalrXUtnFEMI", "hunter2", "swordfish", "abc123"] {
        assert!(answers.iter().all(|answer| answer.contains("story") && !answer.contains(secret)), "{answers:?}");
    }
}

#[test]
fn the_server_answers_only_reads_on_loopback_by_its_own_name_and_within_its_scope() {
    let scenario = scenario_without_operator();
    let user = User::of(&scenario);
    let (_ui, address) = serve(&user);
    assert!(address.starts_with("127.0.0.1:"));
    let status = |line: &str, host: &str| request(&address, line, host)[9..12].to_owned();
    for host in [&address, "localhost:9000", "LOCALHOST", "[::1]:1"] {
        assert_eq!(status("GET /", host), "200");
    }
    for host in ["evil.example", "localhost.evil.example:80", "127.0.0.1.evil.example", "localhost:80@evil.example", ""]
    {
        assert_eq!([status("GET /", host), status("GET /api/jobs", host)], ["403", "403"], "{host}");
    }
    assert_eq!(status("DELETE /api/jobs", &address), "405");
    assert_eq!(status("GET /api/jobs/apache/application/default/job", &address), "404");
    assert!(request(&address, "GET /", &address).contains("content-security-policy: default-src 'self'"));
    user.is_refused(&format!("ui --port {}", address.rsplit(':').next().unwrap()), "choose another --port");

    let news = |since: &serde_json::Value| -> serde_json::Value {
        let answer = request(&address, &format!("GET /api/jobs?since={since}"), &address);
        serde_json::from_str(answer.split_once("\r\n\r\n").unwrap().1).unwrap()
    };
    let old = scenario.apply("old", json!({}));
    let seen =
        until("it is listed", || Some(news(&json!(0))).filter(|all| all["jobs"][0].is_object()))["revision"].take();
    old.delete("Background");
    let delta = news(&seen);
    assert_eq!((&delta["isWhole"], &delta["jobs"], &delta["deleted"]), (&json!(false), &json!([]), &json!([old.uid])));
}

#[test]
fn a_long_list_comes_a_hundred_rows_at_a_time_and_the_filter_reaches_all_of_it() {
    let scenario = scenario_without_operator();
    (0..150).for_each(|number| drop(scenario.apply(&format!("job-{number:03}"), json!({}))));
    let (user, browser) = (User::of(&scenario), Browser::start());
    let (_ui, address) = serve(&user);
    browser.open(&format!("http://{address}"));
    browser.await_text("[aria-label=Jobs] p", |text| text.contains("100 of 150 shown"));
    let first = browser.text(ROWS);
    let hidden = (0..150).map(|number| format!("job-{number:03}")).find(|name| !first.contains(name)).unwrap();
    browser.evaluate("document.querySelector('[data-key=more]').click()");
    browser.await_text(ROWS, |text| text.lines().count() == 150);
    browser.press(&format!("/{hidden}"));
    browser.await_text(ROWS, |text| text.lines().count() == 1 && text.contains(&hidden));
}
