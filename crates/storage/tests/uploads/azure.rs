//! Uploads to Azure.

use crate::Job;

const OAUTH: &str = "account.auth.type=OAuth account.oauth2.client.id=app account.oauth2.msi.tenant=tenant \
                     account.oauth.provider.type=org.apache.hadoop.fs.azurebfs.oauth2.";

/// The environment names an identity too, so that none is ever sought elsewhere.
fn job() -> Job {
    let job =
        Job::new("abfs://box@team.dfs.test/up/job.py", "fs.azure.").set("abfs.endpoint=SERVER always.use.https=false");
    job.env("AZURE_STORAGE_TOKEN=of-env")
}

#[tokio::test]
async fn the_settings_key_wins_over_the_environment() {
    assert_eq!(job().put().await.header("authorization"), "Bearer of-env");
    for conf in ["account.key=a2V5", "account.key=! account.key.team.dfs.test=a2V5"] {
        let put = job().set(conf).put().await;
        assert_eq!(put.target, "/team/box/up/job.py");
        assert!(put.header("authorization").starts_with("SharedKey team:"));
    }
}

#[tokio::test]
async fn the_most_specific_sas_token_is_sent_and_never_shown() {
    let job = job().set("account.auth.type.team.dfs.test=SAS account.key=a2V5 sas.fixed.token=sig=general");
    let job = job.set("sas.fixed.token.box.team.dfs.test=?sv=1&sig=hush%2B");
    let put = job.put().await;
    assert_eq!((&*put.target, put.header("authorization")), ("/team/box/up/job.py?sv=1&sig=hush%2B", ""));
    let storage = job.try_upload().await.unwrap();
    job.server.take();
    job.server.answer(|_| Some((403, "", String::new())));
    job.is_refused("403").await;
    let warnings = std::cell::RefCell::new(String::new());
    storage.remove_uploads(|problem| warnings.borrow_mut().push_str(problem)).await;
    let read = storage.read(job.destination).await.unwrap_err();
    for message in [warnings.take(), read] {
        assert!(message.contains("403") && !message.contains("hush"), "{message}");
    }
}

#[tokio::test]
async fn oauth_asks_the_named_service_as_hadoop_does() {
    let client = format!("{OAUTH}ClientCredsTokenProvider account.oauth2.client.secret.team.dfs.test=hush");
    for (conf, target, form) in [
        (
            format!("{client} account.oauth2.client.endpoint=http://SERVER/t/oauth2/token"),
            "/t/oauth2/token",
            "client_id=app client_secret=hush grant_type=client_credentials resource=https://storage.azure.com/",
        ),
        (
            format!("{client} account.oauth2.client.endpoint=http://SERVER/t/oauth2/v2.0/token"),
            "/t/oauth2/v2.0/token",
            "client_id=app client_secret=hush grant_type=client_credentials scope=https://storage.azure.com/.default",
        ),
        (
            format!(
                "{OAUTH}WorkloadIdentityTokenProvider account.oauth2.msi.authority=http://SERVER/ account.oauth2.token.file=FOLDER/jwt"
            ),
            "/tenant/oauth2/v2.0/token",
            "client_assertion=proof client_assertion_type=urn:ietf:params:oauth:client-assertion-type:jwt-bearer \
             client_id=app grant_type=client_credentials scope=https://storage.azure.com/.default",
        ),
        (
            format!(
                "{OAUTH}MsiTokenProvider account.oauth2.msi.endpoint=http://SERVER/token account.oauth2.msi.tenant="
            ),
            "/token?api-version=2018-02-01&resource=https%3A%2F%2Fstorage.azure.com%2F&client_id=app",
            "",
        ),
    ] {
        let requests = job().file("jwt", "proof\n").set(&conf).requests().await;
        assert_eq!((&*requests[0].target, &*requests[0].form()), (target, form));
        assert_eq!(requests[1].header("authorization"), "Bearer granted");
    }
    let job = job().set(&client);
    job.is_refused("it needs fs.azure.account.oauth2.client.endpoint").await;
    job.server.answer(|_| Some((401, "", r#"{"error": "invalid_client", "echo": "hush"}"#.to_owned())));
    job.set("account.oauth2.client.endpoint=http://SERVER/token").is_refused("401 Unauthorized invalid_client").await;
}

#[tokio::test]
async fn the_customers_key_is_sent_if_the_settings_name_it() {
    let key = "MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIzNDU2Nzg5MDE=";
    assert_eq!(job().env(&format!("AZURE_STORAGE_ENCRYPTION_KEY={key}")).put().await.header("x-ms-encryption-key"), "");
    let job = job()
        .set(&format!("encryption.encoded.client-provided-key.team.dfs.test={key} /fs.permissions.umask-mode=022"));
    assert_eq!(job.put().await.header("x-ms-encryption-key"), key);
}

#[tokio::test]
async fn what_cannot_be_honoured_is_refused_by_its_name() {
    for conf in [
        "account.auth.type.team.dfs.test=Custom",
        "account.auth.type=SAS",
        "account.auth.type.team.dfs.test=OAuth account.oauth.provider.type=of.another.Type",
        "account.oauth.provider.type=a.Provider account.auth.type=OAuth",
        "sas.token.provider.type=a.Provider account.auth.type=SAS sas.fixed.token=sig=hush",
        "sas.fixed.token=sig=hush",
        "sas.fixed.token=hush account.auth.type=SAS",
        "account.keyprovider.team.dfs.test=a.ShellDecryptionKeyProvider",
        "account.key=hush!",
        "enable.delegation.token=true",
        "encryption.context.provider.type.team.dfs.test=a.Provider",
        "encryption.encoded.client-provided-key.team.dfs.test=hush",
        "/fs.permissions.umask-mode=077",
    ] {
        job().refuses(conf).await;
    }
}
