//! Headless Chromium, driven through WebDriver.

use std::path::Path;
use std::process::Command;

use base64::prelude::*;
use http::Method;
use serde_json::{Value, json};

use crate::{Kube, Process, Scratch, free_port, is_root, kubeconfig, poll, provision, until};

pub struct Browser {
    /// The Kubernetes client is reused, since WebDriver needs only JSON over HTTP.
    client: Kube,
    session: String,
    driver: Process,
    _scratch: Scratch,
}

impl Browser {
    pub const TAB: &str = "\u{e004}";
    pub const ENTER: &str = "\u{e007}";

    pub fn start() -> Self {
        let (scratch, port) = (Scratch::new().unwrap(), free_port());
        let mut command = Command::new(provision::browser().unwrap());
        command.arg(format!("--port={port}")).env("HOME", scratch.path()).env("TMPDIR", scratch.path());
        let driver = Process::start(&mut command, &scratch.path().join("driver.log")).unwrap();
        let address =
            scratch.write("address", kubeconfig(json!({"server": format!("http://127.0.0.1:{port}")}), json!({})));
        let client = Kube::connect(Some(&address), None).unwrap();
        until("the browser's driver answers", || client.send(Method::GET, "/status", None).ok());
        let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
            --disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1280,900";
        let only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";
        let flags = flags.split_whitespace().chain([only_loopback]).chain(is_root().then_some("--no-sandbox"));
        let wanted = json!({"goog:chromeOptions": {"args": Vec::from_iter(flags)}});
        let started = client.create("/session", &json!({"capabilities": {"alwaysMatch": wanted}}));
        let session = format!("/session/{}", started["value"]["sessionId"].as_str().unwrap());
        Self { client, session, driver, _scratch: scratch }
    }

    #[track_caller]
    fn command(&self, path: &str, body: Value) -> Value {
        self.client.create(&format!("{}/{path}", self.session), &body)["value"].take()
    }

    pub fn open(&self, url: &str) {
        self.command("url", json!({"url": url}));
    }

    #[track_caller]
    pub fn evaluate(&self, expression: &str) -> Value {
        self.command("execute/sync", json!({"script": format!("return {expression}"), "args": []}))
    }

    /// The text of every element that the selector finds, joined by newlines.
    pub fn text(&self, selector: &str) -> String {
        let texts =
            format!("[...document.querySelectorAll({})].map(one => one.innerText).join('\\n')", json!(selector));
        self.evaluate(&texts).as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn await_text(&self, selector: &str, holds: impl Fn(&str) -> bool) -> String {
        let text = poll(crate::wait::PATIENCE, || Some(self.text(selector)).filter(|text| holds(text)));
        text.unwrap_or_else(|| panic!("{selector} never showed what was wanted; the page says:\n{}", self.text("body")))
    }

    /// Types the keys into the element that has the focus.
    pub fn press(&self, keys: &str) {
        let strokes = keys.chars().flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key})));
        self.command(
            "actions",
            json!({"actions": [{"type": "key", "id": "keyboard", "actions": Vec::from_iter(strokes)}]}),
        );
    }

    /// Keeps the mouse's button down on the first element that the selector finds, while `meanwhile` runs.
    pub fn click_slowly(&self, selector: &str, meanwhile: impl FnOnce()) {
        let area = self.evaluate(&format!("document.querySelector({}).getBoundingClientRect()", json!(selector)));
        let [x, y] = ["x", "y"].map(|axis| area[axis].as_f64().unwrap() as u32 + 4);
        let act = |actions: Value| {
            self.command("actions", json!({"actions": [{"type": "pointer", "id": "mouse", "actions": actions}]}))
        };
        act(json!([{"type": "pointerMove", "x": x, "y": y}, {"type": "pointerDown", "button": 0}]));
        meanwhile();
        act(json!([{"type": "pointerUp", "button": 0}]));
    }

    pub fn prefer_color_scheme(&self, scheme: &str) {
        let features = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
        self.command("goog/cdp/execute", json!({"cmd": "Emulation.setEmulatedMedia", "params": features}));
    }

    /// Saves a screenshot, if `FIRESTEEL_SCREENSHOTS` names a folder for it.
    pub fn take_screenshot(&self, name: &str) {
        if let Some(folder) = std::env::var_os("FIRESTEEL_SCREENSHOTS") {
            let picture = self.client.get(&format!("{}/screenshot", self.session)).unwrap();
            let picture = BASE64_STANDARD.decode(picture["value"].as_str().unwrap()).unwrap();
            std::fs::write(Path::new(&folder).join(name).with_extension("png"), picture).unwrap();
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.client.send(Method::DELETE, &self.session, None);
        self.driver.kill_group();
    }
}
