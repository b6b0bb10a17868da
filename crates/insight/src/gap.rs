//! The parts of a job's details that could not be read, or may not be shown.

use std::fmt;

use firesteel_objects::text::one_line;
use serde::Serialize;

use crate::JobDetails;

const TEXT_LIMIT: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Section {
    Pods,
    Events,
    Log,
    Runs,
    /// Whatever went wrong in the search of the archive, or in falling back on it.
    Archive,
}

#[derive(Clone, Debug)]
pub struct Gap {
    pub section: Section,
    pub text: String,
}

impl Gap {
    pub fn unread(section: Section, what: &str, error: impl fmt::Display) -> Self {
        Self { section, text: one_line(&format!("Its {what} could not be read: {error:#}"), TEXT_LIMIT) }
    }
}

impl JobDetails {
    /// Whether the log may exist, though it is not among the details.
    pub(crate) fn is_log_unknown(&self) -> bool {
        self.log.is_none() && self.gaps.iter().any(|gap| matches!(gap.section, Section::Log | Section::Pods))
    }

    /// Forgets all that the gap's section would tell, so that no explanation can pass it on either.
    pub fn withhold(&mut self, gap: &Gap) {
        let (section, record) = (gap.section, self.archived.record.as_deref_mut());
        match section {
            Section::Pods => {
                (self.pods, self.sets) = (None, Vec::new());
                record.into_iter().for_each(|record| (record.node, record.failed_executors) = (None, Vec::new()));
            }
            Section::Events => {
                self.events.clear();
                record.into_iter().for_each(|record| record.warnings.clear());
            }
            Section::Log => {
                self.log = None;
                // Under FallbackToLogsOnError, a container's termination message is the end of its log.
                let statuses = self.pods.iter_mut().flatten().map(|pod| &mut pod.status);
                let all =
                    statuses.flat_map(|it| it.container_statuses.iter_mut().chain(&mut it.init_container_statuses));
                let ends = all.flat_map(|one| one.state.terminated.iter_mut().chain(&mut one.last_state.terminated));
                ends.for_each(|end| end.message.clear());
            }
            Section::Runs => self.runs = Default::default(),
            Section::Archive => {}
        }
        self.gaps.retain(|other| other.section != section);
        self.gaps.push(gap.clone());
        self.runs.last_failure.iter_mut().for_each(|run| run.withhold(gap));
    }
}
