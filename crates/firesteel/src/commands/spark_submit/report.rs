//! Prints progress in the fields and phrases of Spark's own report, which workflow schedulers parse.

use firesteel_client::drivers::Progress;
use firesteel_lifecycle::{Ending, words};
use firesteel_objects::Pod;
use firesteel_objects::pod::{ContainerState, ContainerStatus};
use firesteel_spark::driver::Submission;
use jiff::Timestamp;

use crate::terminal::output::tell;

pub struct Job {
    name: String,
    app_id: String,
    pub submission_id: String,
    container: String,
}

impl Job {
    pub fn new(submission: &Submission, pod: &Pod, container: &str) -> Self {
        Self {
            name: submission.conf.get("spark.app.name").unwrap_or_default().replace('\n', " "),
            app_id: submission.identity.app_id.clone(),
            submission_id: format!("{}:{}", pod.metadata.namespace, pod.metadata.name),
            container: container.to_owned(),
        }
    }

    pub fn state_changed(&self, pod: &Pod) {
        tell(format_args!("State changed, new state: {}", describe(pod, &self.container)));
    }

    pub fn show(&self, progress: Progress) {
        match progress {
            Progress::Changed(pod) => self.state_changed(pod),
            Progress::Tick(pod) => self.phase(pod),
            Progress::Blocked(reason) => tell(reason),
            Progress::Warning(problem) => tell(format_args!("warning: {problem}")),
        }
    }

    pub fn conclude(&self, pod: &Pod, ending: &Ending) {
        self.finished(pod);
        let words = words::ending(ending);
        match (ending.is_success(), &ending.stop) {
            (false, Some(_)) => tell(format_args!("error: Spark was stopped while it ran. {words}")),
            (false, None) => tell(format_args!("error: {words}")),
            (true, _) if ending.is_close_call => tell(format_args!("warning: {words}")),
            (true, _) => {}
        }
    }

    fn phase(&self, pod: &Pod) {
        tell(format_args!("Application status for {} (phase: {})", self.app_id, pod.status.phase));
    }

    pub fn deployed(&self) {
        let Self { name, app_id, submission_id, .. } = self;
        tell(format_args!(
            "Deployed Spark application {name} with application ID {app_id} and submission ID {submission_id} into Kubernetes"
        ));
    }

    fn finished(&self, pod: &Pod) {
        let Self { name, app_id, submission_id, container } = self;
        self.phase(pod);
        tell(format_args!("Container final statuses:{}", containers(pod, container)));
        tell(format_args!(
            "Application {name} with application ID {app_id} and submission ID {submission_id} finished"
        ));
    }
}

pub fn describe(pod: &Pod, spark_container: &str) -> String {
    let Pod { metadata, spec, status, .. } = pod;
    let mut labels = Vec::from_iter(metadata.labels.iter().map(|(key, value)| format!("{key} -> {value}")));
    labels.sort();
    let volumes = Vec::from_iter(spec.volumes.iter().map(|volume| &*volume.name));
    let described = [
        ("pod name", metadata.name.clone()),
        ("namespace", metadata.namespace.clone()),
        ("labels", labels.join(", ")),
        ("pod uid", metadata.uid.clone()),
        ("creation time", time(metadata.creation_timestamp)),
        ("service account name", spec.service_account_name.clone()),
        ("volumes", volumes.join(", ")),
        ("node name", spec.node_name.clone()),
        ("start time", time(status.start_time)),
        ("phase", status.phase.clone()),
        ("container status", containers(pod, spark_container)),
    ];
    lines("\t", &described)
}

/// Spark's container comes last, since schedulers take the last exit code for the job's.
fn containers(pod: &Pod, spark_container: &str) -> String {
    let mut statuses = Vec::from_iter(&pod.status.container_statuses);
    statuses.sort_by_key(|status| status.name == spark_container);
    statuses.into_iter().map(container).collect()
}

fn container(status: &ContainerStatus) -> String {
    let started = ("container started at", time(status.state.started_at()));
    let (state, details) = match &status.state {
        ContainerState { running: Some(_), .. } => ("running", vec![started]),
        ContainerState { terminated: Some(exit), .. } => {
            let finished = ("container finished at", time(exit.finished_at));
            let (code, reason) =
                (("exit code", exit.exit_code.to_string()), ("termination reason", exit.reason.clone()));
            ("terminated", vec![started, finished, code, reason])
        }
        ContainerState { waiting: Some(report), .. } => ("waiting", vec![("pending reason", report.reason.clone())]),
        _ => ("", Vec::new()),
    };
    let identity = vec![
        ("container name", status.name.clone()),
        ("container image", status.image.clone().unwrap_or_default()),
        ("container state", state.to_owned()),
    ];
    lines("\t\t", &[identity, details].concat())
}

fn time(time: Option<Timestamp>) -> String {
    time.map(|time| time.to_string()).unwrap_or_default()
}

fn lines(indent: &str, fields: &[(&str, String)]) -> String {
    fields
        .iter()
        .map(|(name, value)| format!("\n{indent} {name}: {}", if value.is_empty() { "N/A" } else { value }))
        .collect()
}
