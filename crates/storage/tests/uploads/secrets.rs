//! Settings that refer to a Secret, which only the driver can read.

use crate::Job;

const OWN_KEYS: &str = "AWS_ACCESS_KEY_ID=OWN AWS_SECRET_ACCESS_KEY=own";

#[tokio::test]
async fn keys_in_a_secret_give_way_to_the_users_own_and_are_never_mixed_with_them() {
    for settings in [
        "access.key=${secret:s3/id} secret.key=${secret:s3/key}",
        "secret.key=${secret:s3/key}",
        "session.token=${secret:s3/token}",
        "secret.key=${secret:s3/key} bucket.jobs.access.key=JOBS bucket.jobs.secret.key=${secret:s3/key}",
    ] {
        let put = Job::s3().set(settings).env(OWN_KEYS).put().await;
        assert!(put.header("authorization").contains("Credential=OWN/"), "{settings}");
    }
    let put = Job::s3().set("bucket.other.secret.key=${secret:s3/key}").env(OWN_KEYS).put().await;
    assert!(put.header("authorization").contains("Credential=ID/"));
    Job::s3().set("secret.key=${secret:s3/key}").is_refused("no provider has credentials").await;
}

#[tokio::test]
async fn a_protection_in_a_secret_is_refused_and_not_left_out() {
    let job = Job::s3().set("encryption.algorithm=SSE-KMS encryption.key=${secret:s3/kms}");
    job.is_refused("fs.s3a.encryption.key: it refers to a Secret").await;
}
