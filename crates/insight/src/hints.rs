//! Command lines for advice, which the user can paste as they are.

use crate::job_view::JobView;

/// How the user runs this program.
#[derive(Clone, Debug)]
pub struct Hints {
    /// Either `firesteel` or `kubectl spark`.
    pub program: &'static str,
    /// The flags that chose the cluster, each quoted for a shell and with a space in front.
    pub cluster_flags: String,
    /// The flag that chose the archive, in the same form.
    pub archive_flag: String,
}

impl Default for Hints {
    fn default() -> Self {
        Self { program: "firesteel", cluster_flags: String::new(), archive_flag: String::new() }
    }
}

impl Hints {
    /// A command line that means this job and no other.
    pub fn for_job(&self, command: &str, job: &JobView) -> String {
        let kind = if job.kind.is_application() { String::new() } else { format!("{}/", job.kind.noun()) };
        let line = format!("{command} {kind}{} -n {} --api {}", job.name(), job.namespace(), job.kind.api_name());
        if Self::looks(command) { self.looking(&line) } else { self.line(&line) }
    }

    /// A command line that reads the archive too.
    pub fn looking(&self, arguments: &str) -> String {
        self.line(&format!("{arguments}{}", self.archive_flag))
    }

    /// Whether the command is one of those that take an archive and an attempt.
    pub(crate) fn looks(command: &str) -> bool {
        matches!(command.split(' ').next(), Some("status" | "why" | "logs"))
    }

    pub fn line(&self, arguments: &str) -> String {
        format!("{} {arguments}{}", self.program, self.cluster_flags)
    }

    pub fn kubectl(&self, arguments: &str) -> String {
        format!("kubectl {arguments}{}", self.cluster_flags)
    }
}
