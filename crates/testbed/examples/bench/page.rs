//! The shared page with ten thousand running jobs and fifty visitors, behind oauth2-proxy.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Sender, channel};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use firesteel_testbed::{Browser, Kube, SharedPage, collection_of};
use http::Method;
use serde_json::{Value, json};

use crate::Options;
use crate::api::{Api, Progress};
use crate::population::{APPLICATIONS, populate_over};
use crate::report::{self, Results, percentile};
use crate::stage::{EVENTUALLY, NAMESPACE, Stage, names, text};

const TEAMS: usize = 20;
const VISITORS: usize = 50;
/// One visitor in so many may see every namespace.
const ONE_ON_CALL_IN: usize = 5;
/// The page's script pauses this long between two requests.
const PAUSE: Duration = Duration::from_millis(500);
const BETWEEN_CHANGES: Duration = Duration::from_millis(100);
const RBAC: &str = "rbac.authorization.k8s.io/v1";
const FILTER: &str = "job-00012";
/// Gives the milliseconds until the new table is laid out.
const TYPE: &str = "(text => new Promise(resolve => {
    const [input, jobs, start] = [document.querySelector('input'), document.querySelector('section[aria-label=Jobs]'), performance.now()];
    input.value = text;
    input.dispatchEvent(new Event('input'));
    new MutationObserver(() => resolve((document.body.offsetHeight, performance.now() - start))).observe(jobs, {attributes: true});
}))";

/// What a visitor reports: the seconds until their first list, and when their list became empty.
enum News {
    First(f64),
    Emptied(Instant),
}

pub fn run(options: &Options, api: Api, results: &mut Results) -> Result<()> {
    let teams = names("team", TEAMS);
    let stage = populate_over(options, api, Progress::Running, &teams)?;
    let kube = &stage.plane.kube;
    let rules = json!([{"apiGroups": ["*"], "resources": ["sparkapplications", "pods"], "verbs": ["list"]}]);
    let role = json!({"apiVersion": RBAC, "kind": "ClusterRole", "metadata": {"name": "reader"}, "rules": rules});
    kube.create(&collection_of(&role, ""), &role);
    bind(kube, "ClusterRoleBinding", "oncall");
    teams[1..].iter().for_each(|team| drop(bind(kube, "RoleBinding", team)));
    for run in 0..options.runs {
        let (binding, start) = (bind(kube, "RoleBinding", &teams[0]), Instant::now());
        let page = SharedPage::start(kube, &format!("page-{run}"), json!({}), |_| {
            let mut command = Command::new(&options.firesteel);
            command.env_clear().env("KUBECONFIG", stage.plane.kubeconfig());
            command
        });
        results.add_ours(report::PAGE_START, api, start.elapsed().as_secs_f64());
        Visit { options, api, stage: &stage, page: &page, teams: &teams, is_over: AtomicBool::new(false) }
            .measure(&binding, results)?;
        results.add_ours(report::PAGE_MEMORY, api, page.process.peak_mebibytes());
    }
    Ok(())
}

/// Lets the group of this name read, in the namespace of that name or in all. Returns the binding's path.
fn bind(kube: &Kube, kind: &str, group: &str) -> String {
    let (role, subjects) =
        (json!({"kind": "ClusterRole", "name": "reader"}), json!([{"kind": "Group", "name": format!("oidc:{group}")}]));
    let binding =
        json!({"apiVersion": RBAC, "kind": kind, "metadata": {"name": group}, "roleRef": role, "subjects": subjects});
    kube.create(&collection_of(&binding, group), &binding);
    format!("{}/{group}", collection_of(&binding, group))
}

struct Visit<'a> {
    options: &'a Options,
    api: Api,
    stage: &'a Stage,
    page: &'a SharedPage,
    teams: &'a [String],
    is_over: AtomicBool,
}

impl Visit<'_> {
    fn measure(&self, binding: &str, results: &mut Results) -> Result<()> {
        let group_of = |nth: usize| if nth % ONE_ON_CALL_IN == 1 { "oncall" } else { &self.teams[nth % TEAMS] };
        let tokens =
            Vec::from_iter((0..VISITORS).map(|nth| self.page.add_visitor(&format!("v{nth}"), &[group_of(nth)])));
        self.page.add_visitor("newcomer", &["oncall"]);
        let (browser, (sender, news)) = (Browser::start(), channel());
        browser.open(&self.page.url);
        self.stage.await_quiet();
        let watches = self.watches();
        std::thread::scope(|scope| {
            tokens
                .iter()
                .map(|token| (token, sender.clone()))
                .for_each(|(token, sender)| drop(scope.spawn(move || self.watch_list(token, &sender))));
            scope.spawn(|| self.change_jobs());
            let mut add = |measure: &str, value: f64| results.add_ours(measure, self.api, value);
            let measured = (|| {
                let firsts = news
                    .iter()
                    .take(VISITORS)
                    .filter_map(|it| if let News::First(wait) = it { Some(wait) } else { None });
                add(report::PAGE_CROWD, firsts.fold(0.0, f64::max));
                self.page.provider.sign_in(&browser, "newcomer");
                let total = format!("of {} shown", self.options.size(APPLICATIONS));
                browser.await_text("[aria-label=Jobs] p", |text| text.contains(&total));
                add(
                    report::PAGE_FIRST_VIEW,
                    browser.evaluate("performance.now()").as_f64().context("no time")? / 1000.0,
                );
                let typed =
                    (1..=FILTER.len()).map(|length| browser.evaluate(&format!("{TYPE}('{}')", &FILTER[..length])));
                let times: Option<Vec<f64>> = typed.map(|time| time.as_f64()).collect();
                add(report::PAGE_KEYSTROKE, percentile(&times.context("the page has no filter")?, 0.5));

                self.stage.plane.kube.delete(binding);
                let (withdrawn, cpu) = (Instant::now(), self.page.process.cpu_time());
                if let News::Emptied(at) = news.recv_timeout(EVENTUALLY)? {
                    add(report::PAGE_WITHDRAWAL, (at - withdrawn).as_secs_f64());
                }
                add(report::PAGE_CPU, (self.page.process.cpu_time() - cpu).div_duration_f64(withdrawn.elapsed()));
                add(report::PAGE_WATCHES, self.watches() - watches);
                Ok(())
            })();
            self.is_over.store(true, Ordering::Relaxed);
            measured
        })
    }

    /// Asks as the page's script does.
    fn watch_list(&self, token: &str, news: &Sender<News>) {
        let (start, mut last) = (Instant::now(), Value::Null);
        while !self.is_over.load(Ordering::Relaxed) {
            let list = self.page.get(token, &format!("/api/jobs?after={}", text(&last["revision"]))).json();
            match (last.is_null(), list["total"] == 0) {
                (true, true) => panic!("a visitor sees no job"),
                (true, false) => drop(news.send(News::First(start.elapsed().as_secs_f64()))),
                (false, true) => return drop(news.send(News::Emptied(Instant::now()))),
                (false, false) => {}
            }
            last = json!({"revision": list["revision"]});
            sleep(PAUSE);
        }
    }

    /// Relabels the newest jobs in turn, which are on every visitor's first page.
    fn change_jobs(&self) {
        let jobs = names("job", self.options.size(APPLICATIONS) - 1);
        let newest = jobs.iter().zip(self.teams.iter().cycle()).skip(jobs.len().saturating_sub(2 * TEAMS));
        for (job, team) in newest.cycle().take_while(|_| !self.is_over.load(Ordering::Relaxed)) {
            let path = format!("{}/{job}", self.api.jobs().replace(NAMESPACE, team));
            self.stage
                .plane
                .kube
                .patch(&path, &json!({"metadata": {"labels": {"turn": fastrand::u32(..).to_string()}}}));
            sleep(BETWEEN_CHANGES);
        }
    }

    /// The API server's own count of open watches on jobs and pods. One may be between two of its requests, so the most
    /// of a few counts is taken.
    fn watches(&self) -> f64 {
        let count = |_| {
            let metrics = self.stage.plane.kube.send(Method::GET, "/metrics", None).unwrap().1;
            let is_counted = |line: &&str| {
                line.starts_with("apiserver_longrunning_requests{")
                    && line.contains("verb=\"WATCH\"")
                    && ["spark", "\"pods\""].iter().any(|name| line.contains(name))
            };
            metrics
                .lines()
                .filter(is_counted)
                .map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap())
                .sum()
        };
        (0..3).map(count).fold(0.0, f64::max)
    }
}
