//! Slow and silent stores. The timeouts are cut to 0.5 s or less, so that a few seconds outlast them.

use firesteel_insight::attempt::AttemptRecord;
use firesteel_storage::archive::Archive;

use crate::Job;

fn archive(job: Job, timeout: &str) -> (Archive, Job) {
    let job = job.env(&format!(
        "AWS_ENDPOINT_URL=http://SERVER AWS_ACCESS_KEY_ID=ID AWS_SECRET_ACCESS_KEY=hush AWS_TIMEOUT={timeout}"
    ));
    (Archive::open_with("s3://history/spark", &job.host.environment).unwrap(), job)
}

/// The body takes over 6 s, and the longest silence that is allowed is 4.5 s.
#[tokio::test]
async fn an_upload_that_moves_outlasts_the_timeout() {
    let job = Job { bytes: 9 << 20, ..Job::s3() }.set("connection.timeout=500");
    job.server.slow_down();
    let requests = job.requests().await;
    let puts: Vec<_> = requests.iter().filter(|request| request.method == "PUT").map(|put| put.body.len()).collect();
    assert_eq!(puts, [job.bytes]);
}

#[tokio::test]
async fn a_silent_store_is_given_up() {
    let job = Job::s3().set("connection.timeout=50ms");
    job.server.answer(|_| Some((0, "", String::new())));
    job.is_refused("nothing was sent or received").await;
}

#[tokio::test]
async fn the_archive_goes_by_the_environment_and_has_the_same_client() {
    let (archive, job) = archive(Job::s3().env("AWS_REGION=eu-west-1"), "200ms");
    let record: AttemptRecord = serde_json::from_str(include_str!("../archive/format-1.jsonl")).unwrap();
    let entry = || archive.entry(record.clone(), None, Vec::new()).unwrap();
    job.server.answer(|_| Some((0, "", String::new())));
    let error = archive.write(&mut entry(), false).await.unwrap_err().to_string();
    assert!(error.contains("nothing was sent or received"), "{error}");
    let put = job.server.take().pop().unwrap();
    assert!(put.target.starts_with("/history/spark/records/"), "{}", put.target);
    assert_eq!(put.signer(), "ID eu-west-1 s3");
}
