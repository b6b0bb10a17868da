//! Explains retries with more memory, and gives the lines that would make them unnecessary.

use firesteel_lifecycle::{Ceiling, MemorySetting, MemoryVerdict, RaisedMemory, words};

use super::{Explainer, Explanation, WhyCause};
use crate::JobStatus;

impl Explainer<'_> {
    fn memory_verdict(&self) -> Option<&MemoryVerdict> {
        self.details.job.last_outcome()?.memory_verdict.as_deref()
    }

    /// That the job runs with more memory than its manifest gives it, or is about to.
    pub(super) fn memory_raised(&self) -> Option<Explanation> {
        // A job that was ended during its back-off never got the next sizes.
        let goes_on = self.details.is_past || !matches!(self.status, JobStatus::Failed | JobStatus::Killed);
        let verdict = self.memory_verdict().filter(|_| goes_on);
        let raised = verdict.and_then(|verdict| verdict.next).or(self.details.job.raised_memory())?;
        let times = if raised.retries == 1 { "once".to_owned() } else { format!("{} times", raised.retries) };
        let had = match self.status {
            JobStatus::Succeeded => "succeeded with",
            _ if verdict.is_some_and(|verdict| verdict.next.is_some()) && self.details.is_past => "was retried with",
            JobStatus::Failed | JobStatus::Killed | JobStatus::Deleted | JobStatus::Superseded => "had",
            _ => "gets",
        };
        let summary = format!("It {had} more memory than it asks for, after running out {times}.");
        let sentence = verdict.filter(|verdict| verdict.next.is_some()).and_then(words::memory_verdict);
        let evidence = sentence.unwrap_or_else(|| format!("raised to {}", words::raised_sizes(raised)));
        let explanation = Explanation::new(WhyCause::MemoryRaised, summary).shown_by([format!("status: {evidence}")]);
        // The sizes of an attempt that ran out again are not worth keeping.
        let ran_out_again = self.details.job.last_outcome().and_then(MemorySetting::that_ran_out).is_some()
            && verdict.is_none_or(|verdict| verdict.next.is_none());
        let remedy = format!("Each new run starts small again. To start at this size, {}.", self.way_to_set(raised));
        Some(if ran_out_again { explanation } else { explanation.remedy(remedy) })
    }

    /// That the job ran out of memory, and its retries could not give it more.
    pub(super) fn memory_not_raised(&self) -> Option<Explanation> {
        let Some(verdict) = self.memory_verdict() else { return self.left_to_restart_policy() };
        let summary = words::memory_verdict(verdict).filter(|_| verdict.next.is_none())?;
        let by_hand = self.way_to_set(verdict.denied.unwrap_or_default());
        let remedy = match verdict.ceiling? {
            Ceiling::MaxMemory => {
                format!("Raise firesteel.dev/max-memory, which counts the overhead too. Or {by_hand}.")
            }
            Ceiling::Maximum | Ceiling::Enforced => {
                "Make the job need less, as with more partitions or fewer cores an executor, or ask the administrator \
                 to change the profile."
                    .to_owned()
            }
            Ceiling::Unseen => {
                "Move the memory settings from the job's code or conf files into its manifest.".to_owned()
            }
            Ceiling::Retries | Ceiling::Kueue | Ceiling::Unknown => format!("To try more, {by_hand}."),
        };
        Some(Explanation::new(WhyCause::MemoryNotRaised, summary).shown_by(self.status_line()).remedy(remedy))
    }

    fn left_to_restart_policy(&self) -> Option<Explanation> {
        let retries = self.details.job.application()?.policy.restart.memory;
        MemorySetting::that_ran_out(self.details.job.last_outcome()?)?;
        let summary =
            "Its profile's memory retries only enlarge the retries of its own restart policy, which has none left.";
        let remedy = "If the job is safe to repeat, give it the annotation firesteel.dev/memory-retries.";
        (retries.budget > 0 && !retries.is_own && self.status == JobStatus::Failed)
            .then(|| Explanation::new(WhyCause::MemoryNotRaised, summary).shown_by(self.status_line()).remedy(remedy))
    }

    /// A sentence for a job that died for memory and got no retry for that.
    pub(super) fn way_to_retry(&self) -> &'static str {
        let has_none = self.details.job.application().is_some_and(|job| job.policy.restart.memory.budget == 0);
        let Some(outcome) = self.details.job.last_outcome() else { return "" };
        let ran_out = MemorySetting::that_ran_out(outcome).is_some();
        match self.memory_verdict() {
            Some(verdict) if verdict.ran_out.is_none() && (ran_out || outcome.diagnosis.is_none()) => {
                " Its memory retries did not act. They need the operator to find this in the driver's log within 30 s, \
                 with the right to get pods/log."
            }
            None if has_none && ran_out && !self.details.is_past => {
                " The annotation firesteel.dev/memory-retries retries such a job with more."
            }
            _ => "",
        }
    }

    fn way_to_set(&self, sizes: RaisedMemory) -> String {
        let lines =
            sizes.sizes().map(|(setting, mib)| self.details.editor().edit(setting.key(), format!("{mib}m")).in_words());
        Vec::from_iter(lines).join(", and ")
    }
}
