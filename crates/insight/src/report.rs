//! All that is shown of one job, with its secrets cut out.

use firesteel_lifecycle::{MESSAGE_LIMIT, RaisedMemory};
use firesteel_objects::text::one_line;
use firesteel_objects::{Event, Versioned, names};
use jiff::Timestamp;
use serde::Serialize;

use crate::attempt::{AttemptRecord, AttemptSummary, Lack, Warning};
use crate::{Explanation, JobDetails, JobStatus, Overview, Step, timeline, why};

const LOG_LINES: usize = 200;
const RUNS_LISTED: usize = 20;

/// A job in full. `status -o json` and `why -o json` print its JSON.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    #[serde(flatten)]
    pub overview: Overview,
    /// The explanations, with the most telling first.
    pub why: Vec<Explanation>,
    pub timeline: Vec<Step>,
    /// The driver comes first, and then the pods that are not running.
    pub pods: Vec<PodLine>,
    pub events: Vec<EventLine>,
    pub log: Option<Vec<String>>,
    pub spark_ui: Option<SparkUi>,
    /// The attempt's page in a Spark History Server.
    pub history_url: Option<String>,
    /// The number of the attempt that is shown.
    pub attempt: Option<i64>,
    /// The profile that the attempt or the service was started under.
    pub profile: Option<String>,
    /// The sizes that retries have given the job, in place of its spec's.
    pub raised_memory: Option<RaisedMemory>,
    /// That attempt's record in the archive.
    pub record: Option<Box<AttemptRecord>>,
    /// The job's attempts in the archive, oldest first.
    pub archived_attempts: Vec<AttemptLine>,
    /// The other jobs of this name that were found in the archive.
    pub namesakes: Vec<AttemptLine>,
    /// A schedule's runs, newest first.
    pub runs: Vec<Overview>,
    /// What could not be read.
    pub gaps: Vec<String>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AttemptLine {
    pub api: &'static str,
    pub uid: String,
    pub attempt: i64,
    pub status: JobStatus,
    pub cause: Option<String>,
    pub started: Option<Timestamp>,
    pub ended: Timestamp,
}

#[derive(Debug, Serialize)]
pub struct PodLine {
    pub name: String,
    pub role: String,
    pub status: String,
    pub node: String,
}

#[derive(Debug, Serialize)]
pub struct EventLine {
    pub at: Option<Timestamp>,
    pub r#type: String,
    pub reason: String,
    pub object: String,
    pub count: i64,
    pub message: String,
}

#[derive(Debug, Serialize)]
pub struct SparkUi {
    /// The URL of the UI's Ingress.
    pub url: Option<String>,
    /// The command that forwards the UI's port.
    pub command: String,
    pub port: u16,
}

impl Report {
    pub fn new(details: &JobDetails) -> Self {
        let secrets = details.secrets();
        let (overview, archived) = (details.overview(), &details.archived);
        let past = archived.record.as_ref().filter(|_| details.is_past);
        let mut written = Vec::from_iter(&details.events);
        written.sort_by_key(|event| event.version());
        let mut events = Vec::from_iter(written.into_iter().map(EventLine::new));
        let is_new =
            |warning: &&Warning| events.iter().all(|it| (&it.object, &it.reason) != (&warning.object, &warning.reason));
        let expired = Vec::from_iter(archived.record.iter().flat_map(|record| &record.warnings).filter(is_new));
        events.extend(expired.into_iter().map(EventLine::of_warning));
        // Most events have only whole seconds, so within one they stay in the order in which they were written.
        events.sort_by_key(|event| event.at.map(Timestamp::as_second));
        put_launches_first(&mut events);
        let gaps = details.gaps.iter().map(|gap| gap.text.clone());
        let mut report = Self {
            why: why::explain(details, overview.status),
            timeline: match past {
                Some(record) => timeline::of_attempt(&record.summary),
                None => timeline(&details.job, &overview),
            },
            history_url: history_url(details, &overview),
            attempt: details.job.latest_attempt(),
            profile: details.job.profile().map(|profile| profile.name.clone()),
            raised_memory: details.job.raised_memory(),
            record: archived.record.clone(),
            archived_attempts: archived.attempts.iter().map(AttemptLine::new).collect(),
            namesakes: archived.namesakes.iter().map(AttemptLine::new).collect(),
            runs: details.runs.all.iter().take(RUNS_LISTED).cloned().collect(),
            pods: pod_lines(details),
            log: details.log.as_ref().map(|log| log[log.len().saturating_sub(LOG_LINES)..].to_vec()),
            spark_ui: SparkUi::new(details),
            gaps: gaps.chain(archived.record.as_deref().and_then(lacks)).collect(),
            events,
            overview,
        };
        report.free_texts().for_each(|text| *text = secrets.clean(text));
        // Lines are shortened only after redaction, since half a secret would not be recognized.
        let explained = report.why.iter_mut().flat_map(|one| one.evidence.iter_mut().chain([&mut one.summary]));
        explained.for_each(|line| *line = one_line(line, MESSAGE_LIMIT));
        report
    }

    fn free_texts(&mut self) -> impl Iterator<Item = &mut String> {
        let explained = self.why.iter_mut().flat_map(|one| one.evidence.iter_mut().chain([&mut one.summary]));
        explained
            .chain([&mut self.overview.message])
            .chain(self.overview.attention.as_mut().map(|attention| &mut attention.message))
            .chain(self.timeline.iter_mut().map(|step| &mut step.message))
            .chain(self.events.iter_mut().map(|event| &mut event.message))
            .chain(self.log.iter_mut().flatten())
    }
}

fn history_url(details: &JobDetails, overview: &Overview) -> Option<String> {
    let id = overview.application_id.as_ref().filter(|id| names::is_label_value(id))?;
    Some(format!("{}/history/{id}/", details.history_url.as_ref()?.trim_end_matches('/')))
}

fn lacks(record: &AttemptRecord) -> Option<String> {
    let lacks = &record.summary.lacks;
    let named = lacks.iter().filter(|lack| **lack != Lack::WholeLog || !lacks.contains(&Lack::Log));
    let words = Vec::from_iter(named.map(|lack| lack.in_words())).join("; ");
    (!words.is_empty()).then(|| format!("Its record in the archive lacks: {words}."))
}

impl AttemptLine {
    fn new(attempt: &AttemptSummary) -> Self {
        let Overview { api, uid, status, cause, .. } = Overview::of_attempt(attempt);
        Self { api, uid, attempt: attempt.attempt, status, cause, started: attempt.started, ended: attempt.ended }
    }
}

fn pod_lines(details: &JobDetails) -> Vec<PodLine> {
    let mut pods = Vec::from_iter(details.pods());
    pods.sort_by_key(|pod| (pod.is_worker(), pod.status_word() == "Running", pod.name().len(), pod.name()));
    let lines = pods.into_iter().map(|pod| PodLine {
        name: pod.name().to_owned(),
        role: pod.role().to_owned(),
        status: pod.status_word().to_owned(),
        node: pod.spec.node_name.clone(),
    });
    lines.collect()
}

impl EventLine {
    fn of_warning(warning: &Warning) -> Self {
        let Warning { at, object, reason, message, count } = warning.clone();
        Self { at, r#type: "Warning".to_owned(), reason, object, count, message }
    }

    fn new(event: &Event) -> Self {
        let object = &event.involved_object;
        Self {
            at: event.last_seen(),
            r#type: event.r#type.clone(),
            reason: event.reason.clone(),
            object: format!("{}/{}", object.kind.to_lowercase(), object.name),
            count: event.count(),
            message: event.message.clone(),
        }
    }
}

/// The operator tells of a launch once the pod exists, so the scheduler may have been quicker to tell of the pod.
fn put_launches_first(events: &mut [EventLine]) {
    const OF_A_LAUNCH: [&str; 4] =
        ["Submitted", "DriverRequested", "SparkApplicationAdded", "SparkApplicationSubmitted"];
    for second in events.chunk_by_mut(|one, next| one.at.map(Timestamp::as_second) == next.at.map(Timestamp::as_second))
    {
        let mut first_of_pods = 0;
        for at in 0..second.len() {
            if OF_A_LAUNCH.contains(&&*second[at].reason) {
                second[first_of_pods..=at].rotate_right(1);
                first_of_pods += 1;
            } else if !second[at].object.starts_with("pod/") {
                first_of_pods = at + 1;
            }
        }
    }
}

impl SparkUi {
    fn new(details: &JobDetails) -> Option<Self> {
        let lead = details.lead().filter(|lead| lead.status_word() == "Running")?;
        let ports = lead.spec.containers.iter().flat_map(|container| &container.ports);
        let mut declared = ports.filter(|port| matches!(&*port.name, "spark-ui" | "web"));
        let declared = declared.find_map(|port| u16::try_from(port.container_port).ok());
        let port = declared.unwrap_or(if lead.role() == "master" { 8080 } else { 4040 });
        Some(Self {
            url: details
                .manifest()
                .ui_address()
                .filter(|url| url.starts_with("http://") || url.starts_with("https://")),
            command: details.hints.for_job("open", &details.job),
            port,
        })
    }
}
