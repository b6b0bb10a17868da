//! Turns a job's spec into its objects.
//!
//! Each function adds every error and warning to `findings`, with the job's secrets cut out.

use firesteel_lifecycle::{AppliedProfile, Job, RaisedMemory, Refusal};
use firesteel_objects::Findings;
use firesteel_spark::redact::Redactor;
use jiff::Timestamp;
use serde_json::Value;

use crate::fallbacks;
use crate::job_api::{Context, Form, NextAttempt};
use crate::kueue::{Admission, Request};
use crate::launch::Launch;
use crate::part::Parts;
use crate::review::{Review, advice};

impl Context<'_> {
    /// The driver of an application's attempt, and its companions.
    pub fn launch(self, attempt: i64, findings: &mut Findings) -> Result<Launch, Refusal> {
        self.reviewed_launch(attempt, self.raised_memory(findings), &mut Review::default(), findings)
    }

    pub(crate) fn reviewed_launch(
        self,
        attempt: i64,
        memory: RaisedMemory,
        review: &mut Review,
        findings: &mut Findings,
    ) -> Result<Launch, Refusal> {
        let (Form::Application(api), Job::Application(job)) = (self.api.form, &self.object.job) else {
            return Err(self.has_no("driver"));
        };
        let with_fallbacks = fallbacks::settings(self);
        let context = Context { settings: with_fallbacks.as_ref().unwrap_or(self.settings), ..self };
        let launch = api.launch(context, NextAttempt { job, id: attempt, memory }, review, findings);
        if let Some((sizes, max_mib)) = review.memory.zip(job.policy.restart.memory.max_mib.filter(|mib| *mib > 0)) {
            sizes.warn_of_ceiling(max_mib, &mut review.advice);
        }
        self.redacted(self.judged(launch, review), findings)
    }

    /// The parts of a long-running service.
    pub fn parts(self, findings: &mut Findings) -> Result<Parts, Refusal> {
        let Form::Service(api) = self.api.form else { return Err(self.has_no("parts")) };
        let review = &mut Review::default();
        let parts = api.parts(self, review, findings);
        self.redacted(self.judged(parts, review), findings)
    }

    /// A schedule's run for this tick.
    pub fn run(self, tick: Timestamp, findings: &mut Findings) -> Result<Value, Refusal> {
        let Form::Schedule(api) = self.api.form else { return Err(self.has_no("runs")) };
        self.redacted(api.run(self, tick, &mut Review::default(), findings), findings)
    }

    /// What the job asks of Kueue for this attempt, before anything is granted.
    pub fn request(self, attempt: i64) -> Result<Option<Request>, Refusal> {
        let (asking, findings) = (Self { admission: Admission::Wanted, ..self }, &mut Findings::default());
        match self.api.form {
            Form::Application(_) => Ok(asking.launch(attempt, findings)?.request),
            Form::Service(_) => Ok(asking.parts(findings)?.request),
            Form::Schedule(_) => Ok(None),
        }
    }

    /// All that a new job of any form would create, in order. For a schedule, that is one run.
    pub fn objects(self, findings: &mut Findings) -> Result<Vec<Value>, Refusal> {
        self.review(&mut Review::default(), findings)
    }

    /// Like [`Self::objects`], but also fills in `review`, even if the job is refused.
    pub fn review(self, review: &mut Review, findings: &mut Findings) -> Result<Vec<Value>, Refusal> {
        let objects = self.reviewed_objects(review, findings);
        advice::literal_secrets(&self.object.parsed_spec(), &mut review.advice);
        crate::kubeflow::warn_of_placeholders(self, &mut review.advice);
        self.redact(&mut review.advice);
        self.redacted(objects, findings)
    }

    fn reviewed_objects(self, review: &mut Review, findings: &mut Findings) -> Result<Vec<Value>, Refusal> {
        let (request, objects) = match self.api.form {
            Form::Application(_) => {
                let Launch { companions, driver, request, .. } =
                    self.reviewed_launch(0, RaisedMemory::default(), review, findings)?;
                (request, Vec::from_iter(companions.into_iter().map(|companion| companion.object).chain([driver])))
            }
            Form::Service(api) => {
                let Parts { parts, request } = api.parts(self, review, findings)?;
                (request, Vec::from_iter(parts.into_iter().map(|part| part.object)))
            }
            Form::Schedule(api) => (None, vec![api.run(self, Timestamp::UNIX_EPOCH, review, findings)?]),
        };
        Ok(request.map(|request| request.workload).into_iter().chain(objects).collect())
    }

    /// Tells a job that is over a maximum from one that is invalid, since no API has that difference.
    fn judged<T>(self, built: Result<T, Refusal>, review: &Review) -> Result<T, Refusal> {
        built.map_err(|refusal| match self.settings.profile.as_ref().filter(|_| review.is_over_maximum) {
            Some(profile) => Refusal::OverMaximum(refusal.problem().to_owned(), AppliedProfile::named(&profile.name)),
            None => refusal,
        })
    }

    fn has_no(self, what: &str) -> Refusal {
        Refusal::Unlaunchable(format!("a {} has no {what}", self.api.resource.kind))
    }

    fn redact(self, findings: &mut Findings) {
        if findings.iter().next().is_some() {
            let spec = self.object.parsed_spec();
            Redactor::of(&spec).and_defaults(&self.settings.site.defaults, &spec).clean_findings(findings);
        }
    }

    fn redacted<T>(self, built: Result<T, Refusal>, findings: &mut Findings) -> Result<T, Refusal> {
        self.redact(findings);
        built.map_err(|refusal| match refusal {
            Refusal::InvalidSpec(_) => Refusal::InvalidSpec(findings.error_summary()),
            Refusal::Unlaunchable(_) => Refusal::Unlaunchable(findings.error_summary()),
            Refusal::OverMaximum(_, profile) => Refusal::OverMaximum(findings.error_summary(), profile),
            other => other,
        })
    }
}
