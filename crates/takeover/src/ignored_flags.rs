//! The flags of Kubeflow's operator that have no effect here. They are accepted, so that a user can keep its arguments.

use clap::{Arg, ArgMatches, Args, Command, Error, FromArgMatches};

/// The ignored flags in groups, each group with the reason why it has no effect.
pub const FLAGS: [(&[&str], &str); 8] = [
    (
        &[
            "controller-threads",
            "kube-api-qps",
            "kube-api-burst",
            "workqueue-ratelimiter-bucket-qps",
            "workqueue-ratelimiter-bucket-size",
            "workqueue-ratelimiter-max-delay",
        ],
        "the calls in flight are bounded, and the API server's own flow control sets the pace",
    ),
    (&["cache-sync-timeout"], "the operator waits for its first lists however long they take, and /readyz names them"),
    (&["driver-pod-creation-grace-period"], "a live read tells at once whether a driver exists"),
    (
        &["feature-gates"],
        "a default time to live and spark-defaults.conf need no gate, and every edit of a spec reruns the job",
    ),
    (&["secure-metrics", "metric-tls-min-version", "metric-tls-cipher-suites"], "metrics are served without TLS"),
    (&["pprof-bind-address"], "there is no Go runtime to profile"),
    (&["zap-devel", "zap-stacktrace-level", "zap-time-encoding"], "the log has a level and a format, and no more"),
    (
        &[
            "submitter-service-url",
            "submitter-startup-timeout",
            "submitter-request-timeout",
            "submitter-max-retries",
            "submitter-initial-backoff",
            "submitter-tls-enabled",
            "submitter-tls-cert-file",
            "submitter-tls-key-file",
            "submitter-tls-ca-file",
        ],
        "the operator creates drivers itself",
    ),
];

/// The ignored flags that were given, each with the reason why it has no effect.
pub struct Ignored(Vec<(&'static str, &'static str)>);

fn all() -> impl Iterator<Item = (&'static str, &'static str)> {
    FLAGS.into_iter().flat_map(|(names, reason)| names.iter().map(move |name| (*name, reason)))
}

impl Ignored {
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(name, reason)| format!("--{name} has no effect: {reason}."))
    }
}

impl Args for Ignored {
    fn augment_args(command: Command) -> Command {
        command.args(all().map(|(name, _)| Arg::new(name).long(name).num_args(0..=1).hide(true)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Ignored {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, Error> {
        Ok(Self(all().filter(|(name, _)| matches.contains_id(name)).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), Error> {
        Self::from_arg_matches(matches).map(|ignored| *self = ignored)
    }
}
