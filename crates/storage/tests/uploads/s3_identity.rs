//! Who an upload to S3 is signed as.

use crate::Job;

const VARIABLES: &str = "AWS_ACCESS_KEY_ID=ENV AWS_SECRET_ACCESS_KEY=hush AWS_SESSION_TOKEN=of-env";
const SIMPLE: &str = "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider";
const ANONYMOUS: &str = "org.apache.hadoop.fs.s3a.AnonymousAWSCredentialsProvider";
const ROLE: &str = "org.apache.hadoop.fs.s3a.auth.AssumedRoleCredentialProvider";
const PROFILE: &str = "com.amazonaws.auth.profile.ProfileCredentialsProvider";
const CHAIN: &str = "software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider";

fn listing(providers: &[&str]) -> Job {
    Job::s3().set(&format!("aws.credentials.provider={}", providers.join(",")))
}

fn without_keys() -> Job {
    Job::new("s3a://jobs/up/job.py", "fs.s3a.").set("endpoint=http://SERVER")
}

/// The key and the session token of the upload.
async fn identity(job: Job) -> String {
    let put = job.put().await;
    format!("{} {}", put.signer().split(' ').next().unwrap(), put.header("x-amz-security-token")).trim().to_owned()
}

#[tokio::test]
async fn the_first_provider_with_credentials_signs() {
    for (job, expected) in [
        (listing(&[SIMPLE, ANONYMOUS]), "ID"),
        (listing(&[SIMPLE, ANONYMOUS]).set("access.key="), ""),
        (listing(&[ANONYMOUS, SIMPLE]), ""),
        (listing(&[SIMPLE, "a.Custom"]).set("session.token=unused"), "ID"),
        (listing(&["com.amazonaws.auth.EnvironmentVariableCredentialsProvider", SIMPLE]).env(VARIABLES), "ENV of-env"),
        (listing(&["a.Custom"]).set(&format!("aws.credentials.provider.mapping=a.Custom={SIMPLE}")), "ID"),
        (listing(&[ANONYMOUS]).set(&format!("bucket.jobs.aws.credentials.provider={SIMPLE}")), "ID"),
        (Job::s3().set("session.token=own"), "ID own"),
        (Job::s3().env(VARIABLES), "ID"),
        (without_keys().env(VARIABLES), "ENV of-env"),
        (Job::s3().set("bucket.jobs.access.key=short bucket.jobs.fs.s3a.access.key=long"), "long"),
        (Job::s3().set("access.key=${env.KEY}").env("KEY=filled"), "filled"),
        // Hadoop assumes a role only if its provider is listed.
        (Job::s3().set("assumed.role.arn=arn:role"), "ID"),
    ] {
        assert_eq!(identity(job).await, expected);
    }
    listing(&["a.Custom", SIMPLE]).is_refused("fs.s3a.aws.credentials.provider: \"a.Custom\" needs").await;
    without_keys().is_refused("fs.s3a.aws.credentials.provider: no provider has credentials").await;
}

#[tokio::test]
async fn a_role_is_assumed_once_with_the_listed_keys() {
    let conf = "assumed.role.arn=arn:role assumed.role.external.id=x assumed.role.policy={} assumed.role.session.duration=1h \
                assumed.role.sts.endpoint=http://SERVER/own/sts assumed.role.sts.endpoint.region=eu-west-1";
    let job = listing(&[ROLE]).set(conf);
    job.try_upload().await.unwrap().remove_uploads(|problem| panic!("{problem}")).await;
    let [sts, put, delete] = &job.server.take()[..] else { panic!("not three requests") };
    assert_eq!((&*sts.target, &*sts.signer()), ("/own/sts", "ID eu-west-1 sts"));
    assert_eq!(
        sts.form(),
        "Action=AssumeRole DurationSeconds=3600 ExternalId=x Policy={} RoleArn=arn:role RoleSessionName=ada-l Version=2011-06-15"
    );
    for request in [put, delete] {
        assert_eq!((&*request.signer(), request.header("x-amz-security-token")), ("ROLE us-east-2 s3", "of-role"));
    }
}

#[tokio::test]
async fn a_role_that_cannot_be_assumed_does_not_fall_back_to_the_keys() {
    let job = listing(&[ROLE, SIMPLE]).set("assumed.role.arn=arn:role");
    job.server.answer(|request| {
        (request.target == "/sts").then(|| (403, "", "<Error><Code>AccessDenied</Code></Error>".into()))
    });
    job.is_refused("fs.s3a.assumed.role.arn: cannot assume the role: 127.0.0.1 answered 403 Forbidden AccessDenied")
        .await;
    listing(&[ROLE]).is_refused("fs.s3a.assumed.role.arn: ").await;
    job.refuses(&format!("assumed.role.credentials.provider={ROLE}")).await;
}

#[tokio::test]
async fn profiles_give_keys_and_roles() {
    let credentials = "\u{feff}[default]\r\naws_access_key_id = DEFAULT\r\naws_secret_access_key = hush\r\n\
                       [team]\r\naws_access_key_id=TEAM\r\naws_secret_access_key=hush\r\naws_session_token=a=\r\n";
    let config = "[profile admin]\nrole_arn=arn:role\nsource_profile=team\n[profile loop]\nrole_arn=a\nsource_profile=loop\n\
                  [profile sso]\nsso_session=a\n[profile tool]\ncredential_process=tool hush\n";
    let with = |provider, profile: &str| {
        listing(&[provider, SIMPLE])
            .file(".aws/credentials", credentials)
            .file(".aws/config", config)
            .env(&format!("AWS_PROFILE={profile}"))
    };
    assert_eq!(identity(with(PROFILE, "")).await, "DEFAULT");
    assert_eq!(identity(with(CHAIN, "team")).await, "TEAM a=");
    assert_eq!(identity(with(PROFILE, "absent")).await, "ID");
    let hadoops = with("org.apache.hadoop.fs.s3a.auth.ProfileAWSCredentialsProvider", "default");
    assert_eq!(
        identity(hadoops.set("auth.profile.name=team auth.profile.file=FOLDER/.aws/credentials")).await,
        "TEAM a="
    );
    let signers: Vec<_> = with(PROFILE, "admin").requests().await.iter().map(|request| request.signer()).collect();
    assert_eq!(signers, ["TEAM us-east-1 sts", "ROLE us-east-2 s3"]);
    for (profile, property) in [("sso", "sso_session"), ("tool", "credential_process"), ("loop", "role_arn")] {
        with(PROFILE, profile).is_refused(&format!("{property} of the AWS profile {profile}: ")).await;
    }
}

#[tokio::test]
async fn a_pods_own_identity_is_used_where_hadoop_would_use_it() {
    let web = |job: Job| job.file("jwt", "proof\n").env("AWS_ROLE_ARN=arn:role AWS_WEB_IDENTITY_TOKEN_FILE=FOLDER/jwt");
    let requests = web(listing(&[CHAIN])).requests().await;
    assert!(requests[0].form().starts_with("Action=AssumeRoleWithWebIdentity RoleArn=arn:role"));
    assert!(requests[0].form().ends_with("WebIdentityToken=proof") && requests[1].signer().starts_with("ROLE "));
    web(without_keys()).is_refused("DefaultCredentialsProvider for a profile or a web identity").await;

    let job = without_keys().file("proof", "proof\n");
    job.server.answer(|request| {
        let keys = r#"{"AccessKeyId": "POD", "SecretAccessKey": "hush", "Token": "of-pod"}"#;
        (request.header("authorization") == "proof").then(|| (200, "", keys.to_owned()))
    });
    let job = job.env(
        "AWS_CONTAINER_CREDENTIALS_FULL_URI=http://SERVER/role AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE=FOLDER/proof",
    );
    assert_eq!(identity(job).await, "POD of-pod");
}
