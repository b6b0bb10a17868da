//! A real S3 server on loopback, whose one identity has static credentials.

use std::process::Command;

use serde_json::json;

use crate::{Process, Scratch, free_port, http_get, provision, until};

pub struct S3 {
    server: Process,
    pub port: u16,
    /// The same files by plain HTTP, so that checking an upload does not rest on the uploader.
    files_port: u16,
    _scratch: Scratch,
}

impl S3 {
    pub const KEY: &str = "key";
    pub const SECRET: &str = "secret";

    pub fn start() -> Self {
        let scratch = Scratch::new().unwrap();
        let identity = json!({"name": "test", "credentials": [{"accessKey": Self::KEY, "secretKey": Self::SECRET}], "actions": ["Admin", "Read", "Write"]});
        let config = scratch.write("s3/config.json", json!({"identities": [identity]}).to_string());
        let (port, files_port) = (free_port(), free_port());
        let mut weed = Command::new(provision::programs("s3").unwrap().join("bin/weed"));
        weed.current_dir(config.parent().unwrap()).arg("server");
        weed.args(
            "-s3 -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -s3.config=config.json -master.telemetry=false".split(' '),
        );
        weed.args("-master.volumeSizeLimitMB=64 -volume.max=20 -s3.port.iceberg=0 -s3.localSocket=s3.sock -filer.localSocket=filer.sock".split(' '));
        weed.args([format!("-s3.port={port}"), format!("-filer.port={files_port}")]);
        let others =
            ["s3.port.grpc", "filer.port.grpc", "master.port", "master.port.grpc", "volume.port", "volume.port.grpc"];
        weed.args(others.map(|flag| format!("-{flag}={}", free_port())));
        let server = Process::start(&mut weed, &scratch.path().join("s3.log")).unwrap();
        until("the S3 server listens", || std::net::TcpStream::connect(("127.0.0.1", port)).ok());
        Self { server, port, files_port, _scratch: scratch }
    }

    /// The variables that point a client here, so that it asks no metadata service for credentials.
    pub fn environment(&self) -> Vec<(&'static str, String)> {
        vec![
            ("AWS_ENDPOINT_URL", format!("http://127.0.0.1:{}", self.port)),
            ("AWS_ACCESS_KEY_ID", Self::KEY.to_owned()),
            ("AWS_SECRET_ACCESS_KEY", Self::SECRET.to_owned()),
        ]
    }

    /// While `meanwhile` runs, the server takes connections and answers none.
    pub fn frozen(&self, meanwhile: impl FnOnce()) {
        self.server.freeze();
        meanwhile();
        self.server.thaw();
    }

    pub fn read(&self, location: &str) -> Option<String> {
        let path = location.replace("s3a://", "/buckets/").replace("//", "/").replace(' ', "%20");
        let (status, response) = http_get(self.files_port, &path)?;
        (status == 200).then(|| response.split_once("\r\n\r\n").unwrap().1.to_owned())
    }
}
