//! Explains a failure by what the driver's log shows, or showed when the operator read it.

use firesteel_lifecycle::{Diagnosis, Symptom, words};

use super::settings::Setting;
use super::{Explainer, Explanation, WhyCause};
use crate::log::exception::{self, Exception};
use crate::log::missing_script;

impl Explainer<'_> {
    /// The exception that the job died of, unless that only reports other trouble.
    pub(super) fn fatal_exception(&self) -> Option<Explanation> {
        let diagnosis = self.diagnosis.as_ref()?;
        if diagnosis.driver == Some(Symptom::MissingScript) {
            return Some(self.missing_script());
        }
        let class = diagnosis.exception.as_deref().filter(|_| diagnosis.blames_exception())?;
        let text = self.exception().filter(|found| found.class() == Some(class)).map(|found| found.last_cause);
        let place = words::place(diagnosis).map(|place| format!(", {place}")).unwrap_or_default();
        let summary = format!("It died of an exception{place}: {}", text.unwrap_or(class));
        let trace = match self.details.log {
            Some(_) => format!("{} shows the whole trace.", self.details.command("logs")),
            None if self.details.lead().is_some() || self.details.is_log_unknown() => {
                "The exception's text is in the driver's log.".to_owned()
            }
            None => format!("The exception's text went with the driver's log. {}", self.details.way_to_keep_logs()),
        };
        let explanation = Explanation::new(WhyCause::Exception, summary).shown_by(self.status_line());
        Some(explanation.shown_by(self.exception_lines()).remedy(format!("{} {trace}", self.way_to_fix(diagnosis))))
    }

    fn way_to_fix(&self, diagnosis: &Diagnosis) -> String {
        if diagnosis.exception.as_deref() == Some("ModuleNotFoundError") {
            let (files, image) = (self.name(Setting::PythonFiles), self.name(Setting::Image));
            return format!(
                "The driver and the executors both need that module. If it is your own, list it in {files}. \
                 Otherwise install it in the image, set by {image}."
            );
        }
        match diagnosis.file.as_ref().zip(diagnosis.line) {
            Some((file, line)) => format!("Fix the code at {file}, line {line}, or its input."),
            None => "Fix the job's code, its conf or its input.".to_owned(),
        }
    }

    fn missing_script(&self) -> Explanation {
        let exit_code = self.details.job.last_outcome().and_then(|outcome| outcome.exit_code);
        let logged = self.last_words.as_deref().and_then(|log| missing_script(log, exit_code));
        let remedy = format!(
            "Check the path in {}. It must be a URL, or a file in the image or in a volume of the driver.",
            self.name(Setting::MainFile)
        );
        let explanation = Explanation::new(WhyCause::InvalidSpec, "The driver cannot find its Python script.");
        explanation.shown_by(logged.map(|line| format!("log: {line}")).or(self.status_line())).remedy(remedy)
    }

    /// The last exception in the log, for a failure that nothing else explains.
    pub(super) fn logged_exception(&self) -> Option<Explanation> {
        let doubt = "It failed, and the cause is not known for sure. The last exception that it logged is";
        let explanation = Explanation::new(WhyCause::Unknown, format!("{doubt}: {}", self.exception()?.last_cause));
        let remedy = format!("{} shows whether the job went on after that.", self.details.command("logs"));
        Some(explanation.shown_by(self.status_line()).shown_by(self.exception_lines()).remedy(remedy))
    }

    /// The exception that was thrown and its root cause, as evidence.
    pub(super) fn exception_lines(&self) -> Vec<String> {
        let lines = self.exception().into_iter().flat_map(|found| [found.thrown, found.last_cause]);
        lines.map(|line| format!("log: {line}")).collect()
    }

    fn exception(&self) -> Option<Exception<'_>> {
        exception::find(self.last_words.as_deref()?)
    }
}
