//! Settings that refer to a Secret. Only the driver's pod can read one, so an upload must do without.

use std::collections::BTreeSet;

use crate::conf::Conf;
use crate::secret_reference::START;

/// The job's own Hadoop settings, without the credentials that are in a Secret. The rest of such an identity goes too,
/// since half of the job's keys with half of the user's would be nobody's.
///
/// Any other setting in a Secret gives way to one of `others`. If there is none it stays, and is refused when it is
/// read: without its endpoint or its encryption key, a file would go to the wrong place or unprotected.
pub fn for_this_machine(conf: &Conf, others: &Conf) -> Conf {
    let own = || conf.under("spark.hadoop.");
    let hidden = own().filter(|(_, value)| value.contains(START));
    let identities = BTreeSet::from_iter(hidden.filter_map(|(key, _)| identity_of(key)));
    let is_usable = |(key, value): &(&str, &str)| match identity_of(key) {
        Some(identity) => !identities.contains(&identity),
        None => !(value.contains(START) && others.contains(key)),
    };
    own().filter(is_usable).collect()
}

/// The store, and the bucket or account in it, whose credentials this setting is a part of.
fn identity_of(key: &str) -> Option<(&str, &str)> {
    if let Some(name) = key.strip_prefix("fs.s3a.") {
        let scope = ["access.key", "secret.key", "session.token"].iter().find_map(|part| name.strip_suffix(part))?;
        return Some(("s3", scope));
    }
    if let Some(name) = key.strip_prefix("fs.azure.") {
        let parts = ["account.key", "account.auth.type", "account.oauth", "sas."];
        let account = name.split_once(".dfs.").or(name.split_once(".blob."));
        let account = account.and_then(|(before, _)| before.rsplit('.').next()).unwrap_or_default();
        return parts.iter().any(|part| name.starts_with(part)).then_some(("azure", account));
    }
    ["fs.gs.auth.", "google.cloud.auth."].iter().any(|prefix| key.starts_with(prefix)).then_some(("google", ""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_identity_that_is_in_a_secret_goes_and_an_endpoint_only_for_another() {
        let kept = [
            ("fs.azure.account.key.other.dfs.core.windows.net", "key"),
            ("fs.gs.storage.root.url", "${secret:a/b}"),
            ("fs.s3a.access.key", "id"),
        ];
        let dropped = [
            ("fs.azure.account.auth.type.lake.dfs.core.windows.net", "OAuth"),
            ("fs.azure.account.oauth2.client.secret.lake.dfs.core.windows.net", "${secret:a/b}"),
            ("fs.gs.auth.type", "USER_CREDENTIALS"),
            ("fs.gs.auth.client.secret", "${secret:a/b}"),
            ("fs.s3a.endpoint", "https://${secret:a/b}"),
        ];
        let conf = kept.iter().chain(&dropped).map(|(key, value)| (format!("spark.hadoop.{key}"), *value)).collect();
        assert_eq!(for_this_machine(&conf, &Conf::from_iter([("fs.s3a.endpoint", "here")])), Conf::from_iter(kept));
    }
}
