//! Tells a run its time, through placeholders in the template and a variable in the pods.

use firesteel_lifecycle::time_in;
use firesteel_objects::Findings;
use firesteel_objects::finding::{closest, quoted};
use firesteel_objects::json::as_object;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::Value;

use crate::job_api::{Context, Form};
use crate::kubeflow::conf::Map;

const DATE: &str = "{{SCHEDULED_DATE}}";
const TIME: &str = "{{SCHEDULED_TIME}}";
/// The settings that give the driver and the executors their variable.
const VARIABLES: [&str; 2] =
    ["spark.kubernetes.driverEnv.FIRESTEEL_SCHEDULED_TIME", "spark.executorEnv.FIRESTEEL_SCHEDULED_TIME"];
/// Longer text in braces is not taken for a try at a placeholder.
const LONGEST_NAME: usize = 48;

/// Writes the time into a run's spec, so that every attempt and every copy of the run has the same.
pub fn fill(spec: &mut Value, time: Timestamp, zone: &TimeZone) {
    let time = time_in(zone, time);
    fill_texts(spec, &time);
    let conf = spec.as_object_mut().map(|spec| spec.entry("sparkConf").or_insert(Value::Null));
    // Anything else is left for the run's own checks to refuse.
    if let Some(conf) = conf.filter(|conf| conf.is_null() || conf.is_object()) {
        as_object(conf).extend(VARIABLES.map(|key| (key.to_owned(), time.as_str().into())));
    }
}

/// Fills in a pod template from a file, which is read only at the launch. A job that is no run has no time.
pub fn with_time_of_run(mut pod: Value, spark_conf: &Map) -> Value {
    // Any job can set this key, and a long value would be copied to every placeholder.
    let time = spark_conf.as_ref().and_then(|conf| conf.get(VARIABLES[0]));
    if let Some(time) = time.filter(|time| time.len() <= LONGEST_NAME) {
        fill_texts(&mut pod, time);
    }
    pod
}

fn fill_texts(value: &mut Value, time: &str) {
    match value {
        Value::String(text) if text.contains("{{") => {
            *text = text.replace(DATE, time.split('T').next().unwrap_or_default()).replace(TIME, time);
        }
        Value::Array(items) => items.iter_mut().for_each(|item| fill_texts(item, time)),
        Value::Object(fields) => fields.values_mut().for_each(|field| fill_texts(field, time)),
        _ => {}
    }
}

/// Whether a template shows any sign of needing its time.
pub fn are_used_in(template: &Value) -> bool {
    let text = template.to_string();
    [DATE, TIME].iter().any(|placeholder| text.contains(placeholder))
}

/// Warns of each placeholder that would reach Spark as it is written.
pub fn warn_of_placeholders(context: Context, advice: &mut Findings) {
    let (spec, is_schedule) = (context.object.parsed_spec(), matches!(context.api.form, Form::Schedule(_)));
    Search { is_schedule, path: vec![], advice }.look_in(&spec);
}

enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

struct Search<'a> {
    is_schedule: bool,
    path: Vec<Step<'a>>,
    advice: &'a mut Findings,
}

impl<'a> Search<'a> {
    fn look_in(&mut self, value: &'a Value) {
        match value {
            Value::String(text) => self.check(text, false),
            Value::Array(items) => {
                items.iter().enumerate().for_each(|(index, item)| self.enter(Step::Index(index), item))
            }
            Value::Object(fields) => fields.iter().for_each(|(key, field)| self.enter(Step::Key(key), field)),
            _ => {}
        }
    }

    fn enter(&mut self, step: Step<'a>, value: &'a Value) {
        let key = if let Step::Key(key) = step { key } else { "" };
        self.path.push(step);
        self.check(key, true);
        self.look_in(value);
        self.path.pop();
    }

    /// One warning is enough for a text, and bounds the work on one that has thousands of mistakes.
    fn check(&mut self, text: &str, is_key: bool) {
        let problem = tries_in(text).find_map(|(written, meant)| match (self.is_schedule, written == meant) {
            (false, _) => Some(format!(
                "{} stays as it is, since only a ScheduledSparkApplication fills in {meant}; write the value itself",
                quoted(written)
            )),
            (true, false) => {
                Some(format!("{} is no placeholder, and stays as it is; did you mean {meant}?", quoted(written)))
            }
            (true, true) => is_key.then(|| format!("{meant} stays as it is in a key; only values are filled in")),
        });
        if let Some(problem) = problem {
            let steps = self.path.iter().map(|step| match step {
                Step::Key(key) if key.len() <= LONGEST_NAME && key.chars().all(|c| c.is_ascii_alphanumeric()) => {
                    format!(".{key}")
                }
                Step::Key(key) => format!("[{}]", quoted(key)),
                Step::Index(index) => format!("[{index}]"),
            });
            self.advice.warn(format!("spec{}", String::from_iter(steps)), problem);
        }
    }
}

/// Whatever in the text looks like a placeholder, each with the one that it probably means.
fn tries_in(text: &str) -> impl Iterator<Item = (&str, &'static str)> {
    let names = [DATE, TIME].map(|placeholder| placeholder.trim_matches(['{', '}']));
    text.match_indices('{').filter_map(move |(open, _)| {
        let (before, rest) = (&text[..open], &text[open + 1..]);
        let length = rest.bytes().take(LONGEST_NAME).position(|byte| matches!(byte, b'{' | b'}'))?;
        let (name, after) = rest.split_at(length);
        let (is_doubled, name) = (before.ends_with('{'), name.trim().to_uppercase());
        let closing = after.bytes().take(1 + usize::from(is_doubled)).take_while(|byte| *byte == b'}').count();
        // Single braces have many uses, and after a dollar sign they name a variable.
        let is_a_try = match is_doubled {
            true => name.contains("SCHEDULED_") || closest(&name, names).is_some(),
            false => names.contains(&&*name) && !before.ends_with('$'),
        };
        let written = &text[open - usize::from(is_doubled)..open + 1 + length + closing];
        let is_time = || closest(&name, names).map_or(name.contains("TIME"), |name| name == names[1]);
        (is_a_try && closing > 0).then(|| (written, if is_time() { TIME } else { DATE }))
    })
}
