//! An OpenID provider that none of us wrote: oidc-provider-mock, which is built on Authlib. It lets anyone in by name.

use std::process::Command;

use serde_json::Value;

use crate::namespaces::NODE_ADDRESS;
use crate::web::{CLIENT, send};
use crate::{Browser, ControlPlane, Process, Scratch, free_port, provision, until};

const FORM: (&str, &str) = ("content-type", "application/x-www-form-urlencoded");

pub struct OpenIdProvider {
    pub issuer: String,
    /// Where the test itself reaches it.
    url: String,
    server: Process,
    _scratch: Scratch,
}

impl OpenIdProvider {
    pub fn start() -> Self {
        Self::start_at(None, free_port())
    }

    /// A provider that the test node's pods reach over TLS, with a certificate of the control plane's authority.
    pub fn start_on(node: &ControlPlane) -> Self {
        Self::start_at(Some(node), free_port())
    }

    /// Starts again at the same address, with a new signing key and no users.
    pub fn rotate_key(&mut self) {
        self.server.kill_group();
        self.server.await_exit();
        *self = Self::start_at(None, self.url.rsplit(':').next().unwrap().parse().unwrap());
    }

    fn start_at(node: Option<&ControlPlane>, port: u16) -> Self {
        let (scratch, python) = (Scratch::new().unwrap(), provision::python_environment("openid").unwrap());
        let python = python.join("bin/python");
        let mut command = node.map_or_else(|| Command::new(&python), |node| node.command_inside(&python));
        command.env("AUTHLIB_INSECURE_TRANSPORT", "1").arg("-m");
        command
            .args("uvicorn --factory oidc_provider_mock:app --interface=wsgi".split(' '))
            .arg(format!("--port={port}"));
        let (issuer, url) = match node.and_then(|node| node.site().namespaces.as_ref()) {
            Some(inside) => {
                command.args(["--host=0.0.0.0", "--ssl-certfile=server.crt", "--ssl-keyfile=server.key"]);
                (format!("https://{NODE_ADDRESS}:{port}"), format!("https://127.0.0.1:{}", inside.relay(port).unwrap()))
            }
            None => (format!("http://127.0.0.1:{port}"), format!("http://127.0.0.1:{port}")),
        };
        let server = Process::start(&mut command, &scratch.path().join("provider.log")).unwrap();
        until("the OpenID provider answers", || send(CLIENT.get(format!("{url}/jwks"))).ok());
        Self { issuer, url, server, _scratch: scratch }
    }

    pub fn add_user(&self, name: &str, claims: &Value) {
        let request = CLIENT.put(format!("{}/users/{name}", self.url)).header("content-type", "application/json");
        assert_eq!(send(request.body(claims.to_string())).unwrap().status, 204);
    }

    /// Goes through the provider's login as a client of this id, and returns the user's ID token.
    pub fn id_token(&self, name: &str, client: &str) -> String {
        let common = format!("client_id={client}&redirect_uri=http://127.0.0.1/");
        let login =
            CLIENT.post(format!("{}/oauth2/authorize?{common}&response_type=code&scope=openid+email", self.url));
        let reply = send(login.header(FORM.0, FORM.1).body(format!("sub={name}"))).unwrap();
        let code = reply.headers["location"].to_str().unwrap().split_once("code=").unwrap().1;
        let exchange = CLIENT.post(format!("{}/oauth2/token", self.url)).header(FORM.0, FORM.1);
        let body = format!("{common}&client_secret=any&grant_type=authorization_code&code={code}");
        send(exchange.body(body)).unwrap().json()["id_token"].as_str().unwrap().to_owned()
    }

    /// Fills in the login form that the browser has been sent to.
    pub fn sign_in(&self, browser: &Browser, name: &str) {
        browser.await_text("h1", |text| text == "Authorize Client");
        browser.evaluate("document.querySelector('input').focus()");
        browser.press(&format!("{name}{}", Browser::ENTER));
    }
}

impl Drop for OpenIdProvider {
    fn drop(&mut self) {
        // Inside a node, the server is a child of the process that entered the namespaces.
        self.server.kill_group();
    }
}
