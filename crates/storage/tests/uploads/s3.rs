//! Where an upload to S3 goes, and how it is protected.

use crate::{Job, TWO_PARTS};

const CUSTOMER_KEY: &str = "MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIzNDU2Nzg5MDE=";

fn proxied() -> Job {
    Job::s3().set("proxy.host=127.0.0.1 proxy.port=PORT endpoint=http://store.test")
}

#[tokio::test]
async fn the_settings_endpoint_wins_over_the_environments() {
    let other = crate::Server::start();
    let url = format!("http://127.0.0.1:{}", other.port);
    let job = Job::s3()
        .env(&format!("AWS_ENDPOINT_URL_S3={url} AWS_ENDPOINT_URL={url} AWS_ENDPOINT={url} AWS_SKIP_SIGNATURE=true"));
    let put = job.put().await;
    assert_eq!((&*put.target, &*put.signer()), ("/jobs/up/job.py", "ID us-east-2 s3"));
    assert!(other.take().is_empty());
}

#[tokio::test]
async fn the_bucket_is_in_the_host_unless_path_style_is_on() {
    assert_eq!(proxied().put().await.target, "http://jobs.store.test/up/job.py");
    assert_eq!(proxied().set("path.style.access=true").put().await.target, "http://store.test/jobs/up/job.py");
    let put = proxied()
        .set("endpoint=s3.fr-par.store.test connection.ssl.enabled=false proxy.username=a proxy.password=%41@")
        .put()
        .await;
    assert_eq!((&*put.signer(), put.header("proxy-authorization")), ("ID fr-par s3", "Basic YTolNDFA"));
}

#[tokio::test]
async fn the_region_is_learnt_from_the_store_before_a_large_body_is_sent() {
    let in_paris = |job: Job| {
        job.server.answer(|request| {
            (!request.signer().contains("eu-west-3"))
                .then(|| (301, "x-amz-bucket-region: eu-west-3\r\n", String::new()))
        });
        job
    };
    for (bytes, expected) in [
        (5, "PUT 301, PUT 200"),
        (1 << 20, "HEAD 301, HEAD 200, PUT 200"),
        (TWO_PARTS, "POST 301, POST 200, PUT 200, PUT 200, POST 200"),
    ] {
        let requests = in_paris(Job { bytes, ..Job::s3() }).requests().await;
        let seen: Vec<_> = requests.iter().map(|request| format!("{} {}", request.method, request.status)).collect();
        assert_eq!(seen.join(", "), expected);
    }
    in_paris(Job::s3().set("cross.region.access.enabled=false"))
        .is_refused("eu-west-3; name it in fs.s3a.endpoint.region")
        .await;

    let job = Job::s3();
    let body = "<Error><Code>AuthorizationHeaderMalformed</Code><Region>garage</Region></Error>";
    job.server.answer(|request| (!request.signer().contains("garage")).then(|| (400, "", body.to_owned())));
    assert_eq!(job.put().await.signer(), "ID garage s3");
}

#[tokio::test]
async fn encryption_is_asked_for_under_either_name_and_by_bucket() {
    for (conf, expected) in [
        ("", ["", "", ""]),
        ("encryption.algorithm=AES256", ["AES256", "", ""]),
        ("server-side-encryption-algorithm=sse-kms", ["aws:kms", "", ""]),
        ("encryption.algorithm=DSSE-KMS encryption.key=K", ["aws:kms:dsse", "K", ""]),
        ("encryption.algorithm=AES256 bucket.jobs.encryption.algorithm=", ["", "", ""]),
        ("encryption.algorithm=AES256 bucket.other.encryption.algorithm=CSE-KMS", ["AES256", "", ""]),
        (
            "encryption.algorithm=AES256 bucket.jobs.server-side-encryption-algorithm=SSE-KMS \
             bucket.jobs.server-side-encryption.key=K encryption.context=a=1,b=2",
            ["aws:kms", "K", "eyJhIjoiMSIsImIiOiIyIn0="],
        ),
    ] {
        let put = Job::s3().set(conf).put().await;
        let sent =
            ["", "-aws-kms-key-id", "-context"].map(|name| put.header(&format!("x-amz-server-side-encryption{name}")));
        assert_eq!(sent, expected, "{conf}");
    }
}

#[tokio::test]
async fn each_header_goes_on_the_requests_that_take_it_and_is_signed() {
    let common = "acl.default=BucketOwnerFullControl create.storage.class=standard_ia requester.pays.enabled=true \
                  client.s3.custom.headers=x-team=shop";
    let job = Job { bytes: TWO_PARTS, ..Job::s3() }.set(common).set("encryption.algorithm=SSE-KMS");
    let names = ["x-amz-acl", "x-amz-storage-class", "x-amz-server-side-encryption", "x-amz-request-payer", "x-team"];
    let requests = job.requests().await;
    assert_eq!(
        names.map(|name| requests[0].header(name)),
        ["bucket-owner-full-control", "STANDARD_IA", "aws:kms", "requester", "shop"]
    );
    assert!(names.iter().all(|name| requests[0].header("authorization").contains(name)));
    for later in &requests[1..] {
        assert_eq!(names.map(|name| later.header(name)), ["", "", "", "requester", "shop"]);
    }
    let requests = job.set(&format!("encryption.algorithm=SSE-C encryption.key={CUSTOMER_KEY}")).requests().await;
    assert!(
        requests[..3].iter().all(|request| request.header("x-amz-server-side-encryption-customer-key") == CUSTOMER_KEY)
    );
}

#[tokio::test]
async fn what_cannot_be_honoured_is_refused_by_its_name() {
    for conf in [
        "encryption.algorithm=CSE-KMS",
        "bucket.jobs.encryption.algorithm=hush",
        "encryption.algorithm=SSE-C",
        "encryption.key=hush encryption.algorithm=SSE-C",
        "encryption.key=hush encryption.algorithm=AES256",
        "acl.default=Everyone",
        "bucket.jobs.accesspoint.arn=arn:aws:s3:eu-west-1:1:accesspoint/a",
        "accesspoint.required=true",
        "access.grants.enabled=true",
        "delegation.token.binding=a.Binding",
        "signing-algorithm=S3SignerType",
        "http.signer.enabled=true",
        "s3.client.factory.impl=a.Factory",
        "impl=com.amazon.ws.emr.hadoop.fs.EmrFileSystem",
        "security.credential.provider.path=jceks://file/keys",
        "/hadoop.security.credential.provider.path=jceks://file/keys",
        "endpoint=http://ID:hush@SERVER",
        "endpoint.region=eu/west",
        "endpoint.fips=true",
        "connection.timeout=soon",
        "access.key=é",
        "secret.key=hush${env.UNSET}",
    ] {
        Job::s3().refuses(conf).await;
    }
    let mut job = Job::s3();
    job.host.spark_conf_files.insert("core-site.xml".to_owned(), "<configuration>".to_owned());
    job.is_refused("core-site.xml is not valid XML").await;
    let usual = "impl=org.apache.hadoop.fs.s3a.S3AFileSystem access.grants.enabled=false committer.name=${unread}";
    Job::s3().set(usual).put().await;
}

#[tokio::test]
async fn a_refusal_does_not_repeat_the_requests_secrets() {
    let job = Job::s3().set("session.token=hush");
    job.server.answer(|request| {
        let token = request.header("x-amz-security-token");
        Some((400, "", format!("<Error><Code>ExpiredToken</Code><Token-0>{token}</Token-0></Error>")))
    });
    job.is_refused("ExpiredToken").await;
}
