//! Uploads that are named by their content, and so are shared between jobs.

use firesteel_api::convert::code::{Purpose, Shipment};
use firesteel_spark::driver::Host;
use firesteel_spark::hadoop::Settings;
use firesteel_spark::{Conf, Rules};
use firesteel_storage::{Collector, Storage};

#[tokio::test]
async fn a_file_that_changes_before_its_upload_is_not_stored_under_the_old_hash() {
    let folder = tempfile::tempdir().unwrap();
    let build = |byte| std::fs::write(folder.path().join("job.jar"), vec![byte; 2 << 20]).unwrap();
    build(1);
    let shipment = Shipment::new(folder.path().join("shared").to_str());
    let mut collector = Collector::new(folder.path().to_owned(), shipment);
    collector.add(Purpose::Main, "job.jar").unwrap();
    let upload = collector.shipment.finish(&mut serde_json::Value::Null).unwrap().1.remove(0);
    let storage = Storage::new(Settings::new(&Conf::default(), &Host::default(), Rules::V4_2));

    build(2);
    let error = storage.store(&upload, |_| {}).await.unwrap_err().to_string();
    assert!(error.contains("has changed meanwhile") && !storage.has(&upload).await, "{error}");
    build(1);
    storage.store(&upload, |_| {}).await.unwrap();
    assert!(storage.has(&upload).await);
}
