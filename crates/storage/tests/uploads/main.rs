//! Uploads, against a server on loopback that notes each request.
//!
//! Every job names that server as its endpoint or its proxy, and has an environment of its own.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod azure;
mod by_hash;
mod google;
mod links;
mod s3;
mod s3_identity;
mod secrets;
mod server;

use firesteel_spark::driver::{Host, Upload};
use firesteel_spark::hadoop::Settings;
use firesteel_spark::{Conf, Rules};
use firesteel_storage::Storage;
use server::{Request, Server};

/// Large enough to go up in two parts.
const TWO_PARTS: usize = (10 << 20) + 1;

struct Job {
    server: Server,
    destination: &'static str,
    prefix: &'static str,
    conf: Conf,
    host: Host,
    bytes: usize,
    folder: tempfile::TempDir,
}

impl Job {
    fn new(destination: &'static str, prefix: &'static str) -> Self {
        let (server, folder) = (Server::start(), tempfile::tempdir().unwrap());
        let host = Host { user: "ada l".to_owned(), ..Host::default() };
        Self { server, destination, prefix, conf: Conf::default(), host, bytes: 5, folder }
            .env("AWS_EC2_METADATA_DISABLED=true AWS_ENDPOINT_URL_STS=http://SERVER/sts HOME=FOLDER")
    }

    fn s3() -> Self {
        Self::new("s3a://jobs/up/job.py", "fs.s3a.").set("endpoint=http://SERVER access.key=ID secret.key=hush")
    }

    fn fill(&self, text: &str) -> String {
        let text = text.replace("SERVER", &format!("127.0.0.1:{}", self.server.port));
        text.replace("=PORT", &format!("={}", self.server.port)).replace("FOLDER", self.folder.path().to_str().unwrap())
    }

    /// Takes `KEY=VALUE` words. A key gets the connector's prefix, unless it starts with a slash.
    fn set(mut self, pairs: &str) -> Self {
        for (key, value) in self.fill(pairs).split_whitespace().map(|pair| pair.split_once('=').unwrap()) {
            let key = key.strip_prefix('/').map_or_else(|| format!("{}{key}", self.prefix), str::to_owned);
            self.conf.set(format!("spark.hadoop.{key}"), value);
        }
        self
    }

    fn env(mut self, pairs: &str) -> Self {
        for (name, value) in self.fill(pairs).split_whitespace().map(|pair| pair.split_once('=').unwrap()) {
            self.host.environment.insert(name.to_owned(), value.to_owned());
        }
        self
    }

    fn file(self, name: &str, text: &str) -> Self {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, self.fill(text)).unwrap();
        self
    }

    async fn try_upload(&self) -> Result<Storage, String> {
        let path = self.folder.path().join("job.py").to_str().unwrap().to_owned();
        std::fs::write(&path, vec![b'x'; self.bytes]).unwrap();
        let mut storage = Storage::new(Settings::new(&self.conf, &self.host, Rules::V4_2));
        let uploaded = storage.upload(&[Upload { path, destination: self.destination.to_owned() }], |_| {}).await;
        uploaded.map(|()| storage).map_err(|error| format!("{error:#}"))
    }

    /// The requests of an upload that succeeds.
    async fn requests(&self) -> Vec<Request> {
        self.try_upload().await.unwrap();
        self.server.take()
    }

    /// The request that stored the file.
    async fn put(&self) -> Request {
        let last = self.requests().await.pop().unwrap();
        assert_eq!((&*last.method, last.body.len()), ("PUT", self.bytes));
        last
    }

    /// Checks that the error has these words and no secret, and that nothing was stored.
    async fn is_refused(&self, words: &str) {
        let error = self.try_upload().await.err().unwrap_or_else(|| panic!("no refusal with {words}"));
        assert!(error.contains(words) && !error.contains("hush"), "{words} is not in: {error}");
        assert!(self.server.take().iter().all(|request| request.method != "PUT" || request.status != 200));
    }

    /// Checks that the first of these settings is refused by its name.
    async fn refuses(self, pairs: &str) {
        let key = pairs.split_once('=').unwrap().0;
        let key = key.strip_prefix('/').map_or_else(|| format!("{}{key}", self.prefix), str::to_owned);
        self.set(pairs).is_refused(&format!("{key}: ")).await;
    }
}
