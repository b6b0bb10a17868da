//! Headless Chromium, driven through WebDriver.

use std::path::Path;
use std::process::Command;

use base64::prelude::*;
use http::Method;
use serde_json::{Value, json};

use crate::namespaces::NODE_ADDRESS;
use crate::{ControlPlane, Kube, Process, Scratch, free_port, is_root, kubeconfig, poll, provision, until};

pub struct Browser {
    /// The Kubernetes client is reused, since WebDriver needs only JSON over HTTP.
    client: Kube,
    session: String,
    driver: Process,
    scratch: Scratch,
}

impl Browser {
    pub const TAB: &str = "\u{e004}";
    pub const ENTER: &str = "\u{e007}";
    pub const DOWN: &str = "\u{e015}";

    pub fn start() -> Self {
        Self::start_with(None, "EXCLUDE 127.0.0.1", &[])
    }

    /// A browser inside the test node, for which `host` is at this address. It takes the node's own certificates.
    pub fn start_on(node: &ControlPlane, host: &str, address: &str) -> Self {
        let hosts = format!("MAP {host} {address}, EXCLUDE {NODE_ADDRESS}");
        Self::start_with(Some(node), &hosts, &["--ignore-certificate-errors"])
    }

    /// It reaches no host but those of `hosts`, which are rules for its resolver.
    fn start_with(node: Option<&ControlPlane>, hosts: &str, more_flags: &[&str]) -> Self {
        let (scratch, port, program) = (Scratch::new().unwrap(), free_port(), provision::browser().unwrap());
        let mut command = node.map_or_else(|| Command::new(&program), |node| node.command_inside(&program));
        command.arg(format!("--port={port}")).env("HOME", scratch.path()).env("TMPDIR", scratch.path());
        let driver = Process::start(&mut command, &scratch.path().join("driver.log")).unwrap();
        let inside = node.and_then(|node| node.site().namespaces.as_ref());
        let port = inside.map_or(port, |inside| inside.relay(port).unwrap());
        let address =
            scratch.write("address", kubeconfig(json!({"server": format!("http://127.0.0.1:{port}")}), json!({})));
        let client = Kube::connect(Some(&address), None).unwrap();
        until("the browser's driver answers", || client.send(Method::GET, "/status", None).ok());
        let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
            --disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1280,900";
        let hosts = format!("--host-resolver-rules={hosts}, MAP * ~NOTFOUND");
        let flags = flags.split_whitespace().chain([&*hosts]).chain(more_flags.iter().copied());
        let flags = Vec::from_iter(flags.chain(is_root().then_some("--no-sandbox")));
        let wanted = json!({"goog:chromeOptions": {"args": flags}});
        let started = client.create("/session", &json!({"capabilities": {"alwaysMatch": wanted}}));
        let session = format!("/session/{}", started["value"]["sessionId"].as_str().unwrap());
        Self { client, session, driver, scratch }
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

    /// Clicks the first element that the selector finds, once there is one.
    #[track_caller]
    pub fn click(&self, selector: &str) {
        let found = format!("document.querySelector({})", json!(selector));
        let is_there = poll(crate::wait::PATIENCE, || (self.evaluate(&format!("!!{found}")) == true).then_some(()));
        assert!(is_there.is_some(), "there is no {selector}; the page says:\n{}", self.text("body"));
        self.evaluate(&format!("({found}.focus({{preventScroll: true}}), {found}.click())"));
    }

    /// Gives an input or a select this value, as a person would.
    #[track_caller]
    pub fn enter(&self, selector: &str, value: &str) {
        let found = format!("document.querySelector({})", json!(selector));
        self.evaluate(&format!("({found}.value = {}, {found}.dispatchEvent(new Event('input')))", json!(value)));
    }

    /// Clicks what the selector finds, and returns the text of the file of this name that the browser then saves.
    pub fn download(&self, selector: &str, name: &str) -> String {
        self.devtools("Browser.setDownloadBehavior", json!({"behavior": "allow", "downloadPath": self.scratch.path()}));
        self.click(selector);
        until("the file is saved", || {
            std::fs::read_to_string(self.scratch.path().join(name)).ok().filter(|it| !it.is_empty())
        })
    }

    fn devtools(&self, method: &str, parameters: Value) {
        self.command("goog/cdp/execute", json!({"cmd": method, "params": parameters}));
    }

    pub fn prefer_color_scheme(&self, scheme: &str) {
        let features = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
        self.devtools("Emulation.setEmulatedMedia", features);
    }

    pub fn set_time_zone(&self, zone: &str) {
        self.devtools("Emulation.setTimezoneOverride", json!({"timezoneId": zone}));
    }

    pub fn resize(&self, width: u32, height: u32) {
        let metrics = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.devtools("Emulation.setDeviceMetricsOverride", metrics);
    }

    pub fn forget_cookies(&self) {
        self.devtools("Network.clearBrowserCookies", json!({}));
    }

    /// Asserts that the page can be read at 1280 px and at 390 px: nothing lies beyond an edge, and no two labels of an
    /// axis touch. If `FIRESTEEL_SCREENSHOTS` names a folder, it gets a picture at each width in each theme.
    #[track_caller]
    pub fn assert_readable(&self, name: &str) {
        const FAULTS: &str = "[
            ...[document.documentElement, ...document.querySelectorAll('section, td')]
                .filter(one => one.scrollWidth > one.clientWidth + 1),
            ...[...document.querySelectorAll('.axis')].filter(axis => [...axis.children]
                .map(label => label.getBoundingClientRect()).filter(box => box.width > 0)
                .some((box, at, all) => at > 0 && box.left < all[at - 1].right + 4)),
        ].map(one => `${one.tagName}: ${one.innerText.slice(0, 60)}`)";
        for width in [390, 1280] {
            self.resize(width, 800);
            if let Some(folder) = std::env::var_os("FIRESTEEL_SCREENSHOTS") {
                self.take_screenshots(&Path::new(&folder).join(name), width);
            }
            assert_eq!(self.evaluate(FAULTS), json!([]), "{name} at {width} px");
        }
    }

    fn take_screenshots(&self, stem: &Path, width: u32) {
        let height = self.evaluate("document.documentElement.scrollHeight").as_u64().unwrap();
        self.resize(width, height.min(2400) as u32);
        for theme in ["dark", "light"] {
            self.prefer_color_scheme(theme);
            let picture = self.client.get(&format!("{}/screenshot", self.session)).unwrap();
            let picture = BASE64_STANDARD.decode(picture["value"].as_str().unwrap()).unwrap();
            std::fs::write(format!("{}-{width}-{theme}.png", stem.display()), picture).unwrap();
        }
        self.resize(width, 800);
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.client.send(Method::DELETE, &self.session, None);
        self.driver.kill_group();
    }
}
