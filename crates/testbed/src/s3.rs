//! A real S3 server on loopback or inside a test node, whose one identity has static credentials.

use std::process::Command;

use serde_json::json;

use crate::namespaces::{NODE_ADDRESS, Namespaces};
use crate::process::http_exchange;
use crate::{ControlPlane, Process, Scratch, free_port, http_get, provision, until};

pub struct S3 {
    server: Process,
    host: &'static str,
    pub port: u16,
    /// The same files by plain HTTP, so that checking an upload does not rest on the uploader.
    files_port: u16,
    _scratch: Scratch,
}

impl S3 {
    pub const KEY: &str = "key";
    pub const SECRET: &str = "secret";

    pub fn start() -> Self {
        Self::start_in(None, Self::SECRET)
    }

    /// A server that only the test node's pods can reach, with this secret key.
    pub fn start_on(node: &ControlPlane, secret: &str) -> Self {
        Self::start_in(Some(node.site().namespaces.as_ref().expect("a test node")), secret)
    }

    fn start_in(node: Option<&Namespaces>, secret: &str) -> Self {
        let scratch = Scratch::new().unwrap();
        let identity = json!({"name": "test", "credentials": [{"accessKey": Self::KEY, "secretKey": secret}], "actions": ["Admin", "Read", "Write"]});
        let config = scratch.write("s3/config.json", json!({"identities": [identity]}).to_string());
        let (port, files_port) = (free_port(), free_port());
        let (program, folder) = (provision::programs("s3").unwrap().join("bin/weed"), config.parent().unwrap());
        let mut weed = node.map_or_else(|| Command::new(&program), |inside| inside.command(&program));
        weed.current_dir(folder).env("FOLDER", folder).arg("server");
        weed.args(node.map(|_| "-s3.ip.bind=0.0.0.0"));
        weed.args(
            "-s3 -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -s3.config=config.json -master.telemetry=false".split(' '),
        );
        weed.args("-master.volumeSizeLimitMB=64 -volume.max=20 -s3.port.iceberg=0 -s3.localSocket=s3.sock -filer.localSocket=filer.sock".split(' '));
        weed.args([format!("-s3.port={port}"), format!("-filer.port={files_port}")]);
        let others =
            ["s3.port.grpc", "filer.port.grpc", "master.port", "master.port.grpc", "volume.port", "volume.port.grpc"];
        weed.args(others.map(|flag| format!("-{flag}={}", free_port())));
        let server = Process::start(&mut weed, &scratch.path().join("s3.log")).unwrap();
        let reach = |port| node.map_or(port, |inside| inside.relay(port).unwrap());
        let (outside_port, files_port) = (reach(port), reach(files_port));
        until("the S3 server answers", || http_get(outside_port, "/status"));
        let host = if node.is_some() { NODE_ADDRESS } else { "127.0.0.1" };
        Self { server, host, port, files_port, _scratch: scratch }
    }

    pub fn url(&self) -> String {
        format!("http://{}:{}", self.host, self.port)
    }

    /// The variables that point a client here, so that it asks no metadata service for credentials.
    pub fn environment(&self) -> Vec<(&'static str, String)> {
        vec![
            ("AWS_ENDPOINT_URL", self.url()),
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

    pub fn write(&self, location: &str, content: &str) {
        let (path, length) = (location.replace("s3a://", "/buckets/"), content.len());
        let request = format!("PUT {path} HTTP/1.0\r\nContent-Length: {length}\r\n\r\n{content}");
        until("the S3 server takes the file", || {
            http_exchange(self.files_port, &request).filter(|(status, _)| *status == 201)
        });
    }

    pub fn read(&self, location: &str) -> Option<String> {
        let path = location.replace("s3a://", "/buckets/").replace("//", "/").replace(' ', "%20");
        let (status, response) = http_get(self.files_port, &path)?;
        (status == 200).then(|| response.split_once("\r\n\r\n").unwrap().1.to_owned())
    }
}

impl Drop for S3 {
    fn drop(&mut self) {
        // Inside a node, the server is a child of the process that entered the namespaces.
        self.server.kill_group();
    }
}
