//! Command lines for advice, which the user can paste as they are.

use crate::job_view::JobView;

/// How the user runs this program.
#[derive(Clone, Debug)]
pub struct Hints {
    /// Either `firesteel` or `kubectl spark`.
    pub program: &'static str,
    /// The flags that chose the cluster, each quoted for a shell and with a space in front.
    pub cluster_flags: String,
}

impl Default for Hints {
    fn default() -> Self {
        Self { program: "firesteel", cluster_flags: String::new() }
    }
}

impl Hints {
    /// A command line that means this job and no other.
    pub fn for_job(&self, command: &str, job: &JobView) -> String {
        let kind = if job.kind.is_application() { String::new() } else { format!("{}/", job.kind.noun()) };
        self.line(&format!("{command} {kind}{} -n {} --api {}", job.name(), job.namespace(), job.kind.api_name()))
    }

    pub fn line(&self, arguments: &str) -> String {
        format!("{} {arguments}{}", self.program, self.cluster_flags)
    }

    pub fn kubectl(&self, arguments: &str) -> String {
        format!("kubectl {arguments}{}", self.cluster_flags)
    }
}
