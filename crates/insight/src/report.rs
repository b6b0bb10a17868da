//! All that is shown of one job, with its secrets cut out.

use firesteel_lifecycle::{MESSAGE_LIMIT, one_line};
use firesteel_spark::json::{items, text};
use firesteel_spark::redact::Redactor;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::pods::time;
use crate::{BriefPod, Dossier, Explanation, Overview, Step, WirePod, timeline, why};

const LOG_LINES: usize = 200;
const PODS_LISTED: usize = 200;

/// Its JSON is what `status -o json` and `why -o json` print.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    #[serde(flatten)]
    pub overview: Overview,
    /// The most telling first.
    pub why: Vec<Explanation>,
    pub timeline: Vec<Step>,
    /// The driver first, and then those that are not running.
    pub pods: Vec<PodLine>,
    pub events: Vec<EventLine>,
    pub log: Option<Vec<String>>,
    pub spark_ui: Option<SparkUi>,
    /// What could not be read.
    pub gaps: Vec<String>,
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
    /// Of its Ingress.
    pub url: Option<String>,
    /// Forwards its port.
    pub command: String,
    pub port: u16,
}

impl Report {
    pub fn new(dossier: &Dossier) -> Self {
        let secrets = Redactor::of(&dossier.object["spec"]);
        let briefs =
            Vec::from_iter(dossier.pods().filter_map(|pod| WirePod::deserialize(pod.0).ok()).map(BriefPod::from));
        let briefs = dossier.pods.as_ref().map(|_| Vec::from_iter(&briefs));
        let overview = Overview::new(&dossier.subject, briefs.as_deref());
        let mut events = Vec::from_iter(dossier.events.iter().map(EventLine::new));
        events.sort_by_key(|event| event.at);
        let mut report = Self {
            why: why::explain(dossier, overview.status),
            timeline: timeline(&dossier.subject, &overview),
            pods: pod_lines(dossier),
            log: dossier.log.as_ref().map(|log| log[log.len().saturating_sub(LOG_LINES)..].to_vec()),
            spark_ui: SparkUi::new(dossier),
            gaps: dossier.gaps.clone(),
            events,
            overview,
        };
        report.free_texts().for_each(|text| *text = secrets.clean(text));
        // Only now, since half a secret would not be recognized.
        let explained = report.why.iter_mut().flat_map(|one| one.evidence.iter_mut().chain([&mut one.summary]));
        explained.for_each(|line| *line = one_line(line, MESSAGE_LIMIT));
        report
    }

    fn free_texts(&mut self) -> impl Iterator<Item = &mut String> {
        let explained = self.why.iter_mut().flat_map(|one| one.evidence.iter_mut().chain([&mut one.summary]));
        explained
            .chain([&mut self.overview.message])
            .chain(self.timeline.iter_mut().map(|step| &mut step.message))
            .chain(self.events.iter_mut().map(|event| &mut event.message))
            .chain(self.log.iter_mut().flatten())
    }
}

fn pod_lines(dossier: &Dossier) -> Vec<PodLine> {
    let mut pods = Vec::from_iter(dossier.pods());
    pods.sort_by_key(|pod| (pod.is_worker(), pod.condition() == "Running", pod.name().len(), pod.name()));
    let lines = pods.into_iter().take(PODS_LISTED).map(|pod| PodLine {
        name: pod.name().to_owned(),
        role: pod.role().to_owned(),
        status: pod.condition().to_owned(),
        node: text(&pod.0["spec"]["nodeName"]).to_owned(),
    });
    lines.collect()
}

impl EventLine {
    fn new(event: &Value) -> Self {
        let times = [&event["series"]["lastObservedTime"], &event["lastTimestamp"], &event["eventTime"]];
        let object = &event["involvedObject"];
        Self {
            at: times.into_iter().find_map(time),
            r#type: text(&event["type"]).to_owned(),
            reason: text(&event["reason"]).to_owned(),
            object: format!("{}/{}", text(&object["kind"]).to_lowercase(), text(&object["name"])),
            count: event["series"]["count"].as_i64().or(event["count"].as_i64()).unwrap_or(1),
            message: text(&event["message"]).to_owned(),
        }
    }
}

impl SparkUi {
    fn new(dossier: &Dossier) -> Option<Self> {
        let lead = dossier.lead().filter(|lead| lead.condition() == "Running")?;
        let ports = items(&lead.0["spec"]["containers"]).iter().flat_map(|container| items(&container["ports"]));
        let declared = ports.filter(|port| matches!(text(&port["name"]), "spark-ui" | "web"));
        let declared = declared.filter_map(|port| u16::try_from(port["containerPort"].as_u64()?).ok()).next();
        let port = declared.unwrap_or(if lead.role() == "master" { 8080 } else { 4040 });
        let ingress = &dossier.object["spec"]["driverServiceIngressList"][0]["ingressSpec"];
        let scheme = if ingress["tls"].is_array() { "https" } else { "http" };
        let of_spec = ingress["rules"][0]["host"].as_str().map(|host| format!("{scheme}://{host}"));
        let of_status = dossier.object["status"]["driverInfo"]["webUIIngressAddress"].as_str().map(str::to_owned);
        let namespace = &dossier.subject.application.namespace;
        Some(Self {
            url: of_status.or(of_spec).filter(|url| url.starts_with("http://") || url.starts_with("https://")),
            command: format!("kubectl port-forward -n {namespace} pod/{} {port}", lead.name()),
            port,
        })
    }
}
