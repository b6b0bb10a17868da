//! Uploads to Google Cloud Storage.

use crate::Job;

/// The library takes this in place of a private key, and then sends no token.
const KEY: &str = r#"{"private_key": "", "private_key_id": "", "client_email": "", "disable_oauth": true}"#;

/// The environment names an identity too, so that none is ever sought elsewhere.
fn job() -> Job {
    Job::new("gs://jobs/job.py", "fs.gs.").set("storage.root.url=http://SERVER/").env("GOOGLE_BEARER_TOKEN=of-env")
}

#[tokio::test]
async fn the_settings_choose_the_identity() {
    for (conf, expected) in [
        ("", "Bearer of-env"),
        ("auth.type=UNAUTHENTICATED", ""),
        ("/google.cloud.auth.service.account.enable=false auth.null.enable=true", ""),
        ("/google.cloud.auth.service.account.json.keyfile=${env.KEY:-/in/the/pod}", ""),
        ("auth.type=SERVICE_ACCOUNT_JSON_KEYFILE auth.service.account.json.keyfile=FOLDER/key", ""),
    ] {
        let put = job().file("key", KEY).env("KEY=FOLDER/key").set(conf).put().await;
        assert_eq!((&*put.target, put.header("authorization")), ("/jobs/job%2Epy", expected), "{conf}");
    }
    let user = "auth.type=USER_CREDENTIALS auth.client.id=app auth.client.secret=hush auth.refresh.token=again";
    let requests = job().set(user).set("token.server.url=http://SERVER/token").requests().await;
    assert_eq!(requests[0].form(), "client_id=app client_secret=hush grant_type=refresh_token refresh_token=again");
    assert_eq!(requests[1].header("authorization"), "Bearer granted");
}

#[tokio::test]
async fn what_cannot_be_honoured_is_refused_by_its_name() {
    for conf in [
        "auth.service.account.json.keyfile=FOLDER/absent",
        "auth.service.account.json.keyfile=FOLDER/other",
        "auth.service.account.private.key=hush auth.service.account.email=a auth.service.account.private.key.id=1",
        "auth.service.account.keyfile=key.p12",
        "auth.type=WORKLOAD_IDENTITY_FEDERATION_CREDENTIAL_CONFIG_FILE",
        "auth.access.token.provider.impl=a.Provider",
        "auth.impersonation.service.account=a@b",
        "/google.cloud.auth.impersonation.service.account.for.user.ada=a@b",
        "delegation.token.binding=a.Binding",
        "encryption.key=hush",
        "storage.http.headers.x-goog-acl=private",
        "requester.pays.mode=ENABLED",
        "requester.pays.mode=CUSTOM requester.pays.buckets=other,jobs",
    ] {
        job().file("other", r#""hush""#).refuses(conf).await;
    }
}
