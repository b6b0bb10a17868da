//! `ui`, in headless Chromium.

mod attention;
mod history;
mod job;
mod list;
mod server;
mod shared;
mod sizing;

use firesteel_testbed::{Browser, Process, Reply, fetch, until};

use crate::common::user::User;

const ROWS: &str = ".jobs tbody tr";
const FILTER: &str = "[aria-label=Filter]";
const LOG: &str = "[role=log]";

/// A private page.
struct Page {
    process: Process,
    url: String,
    secret: String,
}

impl Page {
    fn start(user: &User) -> Self {
        let process = user.start("ui --port 0");
        process.await_log("until Ctrl-C");
        let log = process.log();
        let (url, secret) = log.split(' ').find_map(|word| word.split_once("/?token=")).unwrap();
        Self { url: url.to_owned(), secret: secret.to_owned(), process }
    }

    /// Starts a browser at the address that `ui` printed, but with this path.
    fn open(&self, path: &str) -> Browser {
        let browser = Browser::start();
        browser.open(&format!("{}{path}?token={}", self.url, self.secret));
        until("the page has taken its secret", || {
            (browser.evaluate("localStorage.token") == *self.secret).then_some(())
        });
        browser
    }

    #[track_caller]
    fn get(&self, path: &str) -> Reply {
        fetch(&format!("{}/api{path}", self.url), &[("authorization", &format!("Bearer {}", self.secret))])
    }
}

fn section(title: &str) -> String {
    format!("section[aria-label='{title}']")
}

#[track_caller]
fn await_words(browser: &Browser, selector: &str, words: &[&str]) -> String {
    browser.await_text(selector, |text| words.iter().all(|word| text.contains(word)))
}

/// Waits until the list has a row for this job with all these words.
#[track_caller]
fn await_row(browser: &Browser, uid: &str, words: &[&str]) -> String {
    await_words(browser, &format!(".jobs tr[data-key='{uid}']"), words)
}

#[track_caller]
fn await_names(browser: &Browser, names: &[&str]) {
    browser.await_text(".jobs tbody a", |text| {
        let mut shown = Vec::from_iter(text.lines());
        shown.sort_unstable();
        shown == names
    });
}

fn focused(browser: &Browser) -> String {
    browser.evaluate("document.activeElement.innerText").as_str().unwrap().to_owned()
}
