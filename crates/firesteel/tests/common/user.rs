//! Someone who runs the everyday commands, with rights in one namespace and no others.

use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use firesteel_testbed::{Process, Proxy, Scenario, poll, until};
use http::Method;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

/// Bounds a hang, and says nothing of speed.
const HANG: Duration = Duration::from_secs(300);

pub struct User<'a> {
    pub scenario: &'a Scenario<'a>,
    pub proxy: Proxy,
    name: String,
}

pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl<'a> User<'a> {
    pub fn of(scenario: &'a Scenario<'a>) -> Self {
        let groups = ["", "apps", "authorization.k8s.io", "spark.apache.org", "sparkoperator.k8s.io"];
        Self::with_rules(scenario, "user", json!([{"apiGroups": groups, "resources": ["*"], "verbs": ["*"]}]))
    }

    pub fn with_rules(scenario: &'a Scenario<'a>, name: &str, rules: Value) -> Self {
        let (rbac, metadata) = ("rbac.authorization.k8s.io/v1", json!({"name": name}));
        scenario.create(&json!({"apiVersion": rbac, "kind": "Role", "metadata": metadata, "rules": rules}));
        let (role, subjects) = (json!({"kind": "Role", "name": name}), json!([{"kind": "User", "name": name}]));
        scenario.create(&json!({"apiVersion": rbac, "kind": "RoleBinding", "metadata": metadata, "roleRef": role, "subjects": subjects}));
        let wanted = json!({"namespace": scenario.namespace, "verb": "get", "group": "spark.apache.org", "resource": "sparkapplications"});
        let review = json!({"spec": {"user": name, "resourceAttributes": wanted}});
        let ask =
            || scenario.kube.call(Method::POST, "/apis/authorization.k8s.io/v1/subjectaccessreviews", Some(&review));
        until("the user has its rights", || ask().unwrap().filter(|answer| answer["status"]["allowed"] == true));
        Self { scenario, proxy: Proxy::start(&scenario.kube), name: name.to_owned() }
    }

    /// `line` is split at spaces, and gets the scenario's namespace.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.scenario.command(&self.proxy, &self.name);
        command.args(line.split(' ')).args(["-n", &self.scenario.namespace]).current_dir(self.scenario.scratch.path());
        command
    }

    pub fn run(&self, line: &str) -> Outcome {
        let mut command = self.command(line);
        let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // A command that should have been refused may follow a job for ever.
        let (id, limit, (has_ended, end)) =
            (Pid::from_child(&child), HANG.max(self.scenario.patience), channel::<()>());
        std::thread::spawn(move || {
            (end.recv_timeout(limit) == Err(RecvTimeoutError::Timeout)).then(|| kill_process(id, Signal::KILL))
        });
        let output = child.wait_with_output().unwrap();
        drop(has_ended);
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(output.status.code().is_some(), "{line} did not exit by itself:\n{stderr}");
        Outcome { code: output.status.code().unwrap(), stdout, stderr }
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        let outcome = self.run(line);
        assert_eq!(outcome.code, 0, "{line}: {}", outcome.stderr);
        outcome.stdout
    }

    #[track_caller]
    pub fn is_refused(&self, line: &str, words: &str) {
        let Outcome { code, stderr, .. } = self.run(line);
        assert!(code != 0 && stderr.contains(words), "{line} gave {code}: {stderr}");
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} -o json"))).unwrap()
    }

    pub fn start(&self, line: &str) -> Process {
        static STARTED: AtomicUsize = AtomicUsize::new(0);
        let log = self.scenario.scratch.path().join(format!("command-{}.log", STARTED.fetch_add(1, Ordering::Relaxed)));
        Process::start(&mut self.command(line), &log).unwrap()
    }

    /// Waits until `why` puts this cause first, and then wants all of `words` in what it prints.
    /// It must find the same causes when all that the operator has written is in other words.
    #[track_caller]
    pub fn learns(&self, job: &str, cause: &str, words: &[&str]) -> String {
        let first = || self.json(&format!("why {job}"))["why"][0]["cause"].take();
        let is_found = poll(self.scenario.patience, || (first() == cause).then_some(())).is_some();
        let text = self.ok(&format!("why {job}"));
        assert!(
            is_found && words.iter().all(|word| text.contains(word)),
            "wanted {cause} with {words:?}, but:\n{text}"
        );
        let causes = || {
            let mut answer = self.json(&format!("why {job}"));
            Vec::from_iter(answer["why"].as_array_mut().unwrap().iter_mut().map(|one| one["cause"].take()))
        };
        // The job may move on between the two.
        let mut both = Default::default();
        poll(self.scenario.patience, || {
            self.proxy.rewrite(reword);
            let reworded = causes();
            self.proxy.heal();
            both = (reworded, causes());
            (both.0 == both.1).then_some(())
        });
        assert_eq!(both.0, both.1, "the wording changed the diagnosis of:\n{text}");
        text
    }
}

/// Puts words that would mislead in place of the operator's, in a status or an event.
fn reword(object: &mut Value) {
    if super::text(&object["involvedObject"]["apiVersion"]).contains("spark") {
        reword_messages(object);
    } else if super::text(&object["apiVersion"]).contains("spark") {
        object.get_mut("status").into_iter().for_each(reword_messages);
    }
}

fn reword_messages(value: &mut Value) {
    const MISLEADING: &str = "It was killed, disrupted or OOMKilled (ImagePullBackOff): exceeded quota.";
    let reworded = |line: &str| match line.split_once(": ") {
        Some(("Facts v2" | "Counts as", _)) => line.to_owned(),
        Some(("Note", _)) => format!("Note: {MISLEADING}"),
        _ => MISLEADING.to_owned(),
    };
    for (key, value) in value.as_object_mut().into_iter().flatten() {
        match (key.as_str(), value) {
            ("message" | "errorMessage" | "reason", Value::String(text)) => {
                *text = Vec::from_iter(text.lines().map(reworded)).join("\n");
            }
            // This one is the kubelet's.
            ("lastObservedDriverStatus", _) => {}
            (_, Value::Array(items)) => items.iter_mut().for_each(reword_messages),
            (_, value) => reword_messages(value),
        }
    }
}

#[track_caller]
pub fn exit_code(process: &mut Process) -> i32 {
    let status = poll(HANG, || process.exit_status());
    assert!(status.is_some(), "it did not exit:\n{}", process.log_tail());
    status.unwrap().code().unwrap()
}
