//! A kubeconfig that kubectl takes works for the commands and the operator, and goes on working.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};

use base64::prelude::*;
use firesteel_testbed::{Operator, Scenario, kubeconfig, merge, stdout_of, tls, until};
use http::Method;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::common::{firesteel, scenario_without_operator, text};

/// A scenario whose users reach the API server directly, over TLS.
struct Site(Scenario<'static>);

impl Site {
    fn file(&self, name: &str) -> PathBuf {
        self.0.control_plane.file(&format!("{}-{name}", self.0.namespace))
    }

    /// Of a new account that may do anything in the namespace.
    fn token(&self, account: &str) -> String {
        let (scenario, metadata, rbac) = (&self.0, json!({"name": account}), "rbac.authorization.k8s.io/v1");
        scenario.create(&json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}));
        let subjects = json!([{"kind": "ServiceAccount", "name": account}]);
        let role = json!({"kind": "ClusterRole", "name": "cluster-admin"});
        scenario.create(&json!({"apiVersion": rbac, "kind": "RoleBinding", "metadata": metadata, "roleRef": role, "subjects": subjects}));
        let answer =
            scenario.kube.create(&scenario.path(&format!("serviceaccounts/{account}/token")), &json!({"spec": {}}));
        let token = text(&answer["status"]["token"]).to_owned();
        until("the account has its rights", || self.kubectl(&self.kubeconfig(json!({}), json!({"token": token}))).ok());
        token
    }

    /// An administrator's certificate and key, in PEM.
    fn certificate(&self, name: &str, flags: &str) -> [String; 2] {
        self.certificate_on("prime256v1", name, flags)
    }

    fn certificate_on(&self, curve: &str, name: &str, flags: &str) -> [String; 2] {
        let [certificate, key] = ["crt", "key"].map(|ending| self.file(&format!("{name}.{ending}")));
        let files = format!("-out {} -key {}", certificate.display(), key.display());
        // This writes the curve's parameters before the key.
        self.0.control_plane.openssl(&format!("ecparam -genkey -name {curve} -out {}", key.display()));
        let signed = "req -config /dev/null -CA ca.crt -CAkey ca.key -subj /O=system:masters/CN=someone";
        self.0.control_plane.openssl(&format!("{signed} {files} {flags}"));
        [certificate, key].map(|file| std::fs::read_to_string(file).unwrap())
    }

    /// The cluster of a kubeconfig for a gateway to the API server, whose certificate is its own authority.
    fn self_signed_gateway(&self, name: &str, flags: &str) -> Value {
        let [certificate, key] = ["crt", "key"].map(|ending| self.file(&format!("{name}.{ending}")));
        let files = format!("-out {} -keyout {}", certificate.display(), key.display());
        let authority = "-subj /CN=gateway -addext basicConstraints=critical,CA:TRUE";
        let request = "req -config /dev/null -x509 -noenc -newkey ec -pkeyopt ec_paramgen_curve:P-521";
        self.0.control_plane.openssl(&format!("{request} {authority} {files} {flags}"));
        let kube = self.0.kube.clone();
        let port = tls::listen_as(&certificate, &key, move |mut stream| {
            let head = Vec::from_iter(
                BufReader::new(&mut stream).lines().map_while(Result::ok).take_while(|it| !it.is_empty()),
            );
            let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { return Ok(()) };
            let (code, body) = kube.send(Method::GET, path, None).unwrap();
            write!(stream, "HTTP/1.1 {code} \r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len())
        });
        json!({"server": format!("https://127.0.0.1:{port}"), "certificate-authority": certificate})
    }

    /// A user whose plugin gives these credentials in turn, and then the last again.
    fn with_plugin(&self, name: &str, credentials: &[Value]) -> Value {
        let version = "client.authentication.k8s.io/v1";
        let answers = credentials
            .iter()
            .map(|status| format!("{}\n", json!({"apiVersion": version, "kind": "ExecCredential", "status": status})));
        self.0.scratch.write(&format!("{name}.answers"), String::from_iter(answers));
        let script =
            "PATH=/usr/bin:/bin\necho >>\"$0.runs\"\nhead -n \"$(wc -l <\"$0.runs\")\" \"$0.answers\" | tail -n 1\n";
        let plugin = self.0.scratch.write(name, script);
        json!({"exec": {"apiVersion": version, "command": "/bin/sh", "args": [plugin], "interactiveMode": "Never"}})
    }

    fn runs_of(&self, plugin: &str) -> usize {
        std::fs::read(self.0.scratch.path().join(format!("{plugin}.runs"))).unwrap_or_default().len()
    }

    fn kubeconfig(&self, more: Value, user: Value) -> PathBuf {
        let plane = self.0.control_plane;
        let mut cluster = json!({"server": plane.url, "certificate-authority": plane.file("ca.crt")});
        merge(&mut cluster, more);
        self.0.scratch.write(&format!("kubeconfig-{}", fastrand::u64(..)), kubeconfig(cluster, user))
    }

    fn kubectl(&self, kubeconfig: &Path) -> anyhow::Result<String> {
        let path = self.0.path("sparkapplications");
        stdout_of(self.0.control_plane.kubectl().env("KUBECONFIG", kubeconfig).args(["get", "--raw", &path]), "")
    }

    fn list(&self, kubeconfig: &Path) -> anyhow::Result<String> {
        stdout_of(firesteel().env("KUBECONFIG", kubeconfig).args(["list", "-n", &self.0.namespace]), "")
    }

    fn start_operator(&self, user: Value) -> Operator {
        let mut command = firesteel();
        command.env("KUBECONFIG", self.kubeconfig(json!({}), user));
        let flags = ["--namespaces".to_owned(), self.0.namespace.clone()];
        let operator = Operator::start(command, &flags, &self.0.scratch.path().join("operator.log")).unwrap();
        operator.await_ready().unwrap();
        operator
    }

    /// Returns once the API server refuses this user.
    fn await_refusal(&self, user: Value) {
        let file = self.kubeconfig(json!({}), user);
        until("the credential is refused", || {
            self.kubectl(&file).err().filter(|it| it.to_string().contains("logged in"))
        });
    }
}

fn data([certificate, key]: &[String; 2]) -> Value {
    json!({"client-certificate-data": BASE64_STANDARD.encode(certificate), "client-key-data": BASE64_STANDARD.encode(key)})
}

/// As `base64` prints it.
fn wrapped(pem: &[u8]) -> String {
    BASE64_STANDARD
        .encode(pem)
        .as_bytes()
        .chunks(76)
        .map(|line| format!("{}\n", str::from_utf8(line).unwrap()))
        .collect()
}

/// A proxy of either protocol that leads to `server`, whatever it is asked for. Returns its address.
fn start_proxy(server: String) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let serve = |mut client: TcpStream, server: String| -> std::io::Result<u64> {
        let mut head = [0; 1024];
        let _ = client.read(&mut head)?;
        if head[0] == 5 {
            client.write_all(&[5, 0])?;
            let _ = client.read(&mut head)?;
            client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
        } else {
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        }
        let mut upstream = TcpStream::connect(server)?;
        let (mut from, mut to) = (client.try_clone()?, upstream.try_clone()?);
        std::thread::spawn(move || std::io::copy(&mut from, &mut to));
        std::io::copy(&mut upstream, &mut client)
    };
    std::thread::spawn(move || {
        for (client, server) in listener.incoming().flatten().zip(std::iter::repeat(server)) {
            std::thread::spawn(move || serve(client, server));
        }
    });
    address
}

#[test]
fn what_kubectl_takes_works() {
    let site = Site(scenario_without_operator());
    site.0.apply("visible", json!({}));
    let (token, old) = (site.token("user"), site.certificate("old", "-x509v1"));
    site.0.control_plane.openssl(&format!("x509 -in {0} -text -out {0}.txt", site.file("old.crt").display()));
    assert!(std::fs::read_to_string(site.file("old.crt.txt")).unwrap().contains("Version: 1 "));
    let file = |name: &str, text: String| site.0.scratch.write(name, text);
    let (address, authority) =
        (&site.0.control_plane.url["https://".len()..], std::fs::read(site.0.control_plane.file("ca.crt")).unwrap());
    // Nothing listens there, so only the proxy can have carried the call.
    let proxied = |scheme: &str| json!({"server": "https://127.0.0.1:1", "proxy-url": format!("{scheme}://{}", start_proxy(address.to_owned()))});
    let (plain, by_token) = (json!({}), json!({"token": token}));
    let oidc = json!({"name": "oidc", "config": {"id-token": token, "client-id": "a", "idp-issuer-url": "https://127.0.0.1:1"}});
    let mut beside_plugin = site.with_plugin("unused", &[json!({"token": "wrong"})]);
    beside_plugin["token"] = token.as_str().into();
    let cases = [
        ("a token file with a newline", plain.clone(), json!({"tokenFile": file("lf", format!("{token}\n"))})),
        ("a token file from Windows", plain.clone(), json!({"tokenFile": file("crlf", format!("{token}\r\n"))})),
        ("a token file beside a stale token", plain.clone(), json!({"token": "stale", "tokenFile": "lf"})),
        ("a token beside a missing file", plain.clone(), json!({"token": token, "tokenFile": "missing"})),
        ("a token beside a plugin", plain.clone(), beside_plugin),
        ("a version 1 certificate", plain.clone(), data(&old)),
        (
            "that as files",
            plain.clone(),
            json!({"client-certificate": site.file("old.crt"), "client-key": site.file("old.key")}),
        ),
        (
            "that from a plugin",
            plain.clone(),
            site.with_plugin("old", &[json!({"clientCertificateData": old[0], "clientKeyData": old[1]})]),
        ),
        ("a P-521 key", plain.clone(), data(&site.certificate_on("secp521r1", "large", "-days 1"))),
        ("an OIDC provider", plain.clone(), json!({"auth-provider": oidc})),
        (
            "wrapped base64",
            json!({"certificate-authority": null, "certificate-authority-data": wrapped(&authority)}),
            json!({"client-certificate-data": wrapped(old[0].as_bytes()), "client-key-data": wrapped(old[1].as_bytes())}),
        ),
        (
            "empty fields",
            json!({"certificate-authority-data": "", "tls-server-name": "", "proxy-url": ""}),
            json!({"token": token, "tokenFile": "", "client-certificate": "", "client-key-data": "", "username": "", "password": "", "as": ""}),
        ),
        ("no verification", json!({"certificate-authority": null, "insecure-skip-tls-verify": true}), by_token.clone()),
        (
            "another name",
            json!({"server": site.0.control_plane.url.replace("127.0.0.1", "localhost"), "tls-server-name": "kubernetes.default.svc"}),
            by_token.clone(),
        ),
        ("an HTTP proxy", proxied("http"), by_token.clone()),
        ("a SOCKS proxy", proxied("socks5"), by_token),
    ];
    let failures = cases.into_iter().filter_map(|(case, cluster, user)| {
        let kubeconfig = site.kubeconfig(cluster, user);
        assert!(site.kubectl(&kubeconfig).expect(case).contains("visible"));
        site.list(&kubeconfig)
            .map(|table| assert!(table.contains("visible")))
            .err()
            .map(|error| format!("{case}: {error}"))
    });
    assert_eq!(Vec::from_iter(failures), [""; 0]);
}

#[test]
fn a_self_signed_server_is_trusted_exactly_when_kubectl_trusts_it() {
    let site = Site(scenario_without_operator());
    site.0.apply("visible", json!({}));
    let named = "-addext subjectAltName=IP:127.0.0.1";
    let good = site.self_signed_gateway("good", named);
    let mut other = site.self_signed_gateway("other", named);
    other["certificate-authority"] = good["certificate-authority"].clone();
    let expired = format!("{named} -not_before 20200101000000Z -not_after 20210101000000Z");
    for (case, cluster, is_trusted) in [
        ("the certificate that is named", good, true),
        ("another certificate", other, false),
        ("an expired one", site.self_signed_gateway("expired", &expired), false),
        ("one for another host", site.self_signed_gateway("misnamed", "-addext subjectAltName=DNS:elsewhere"), false),
    ] {
        let kubeconfig = site.kubeconfig(cluster, json!({"token": "any"}));
        for answer in [site.kubectl(&kubeconfig), site.list(&kubeconfig)] {
            let (is_ok, said) = (answer.is_ok(), answer.unwrap_or_else(|error| error.to_string()));
            assert!(
                is_ok == is_trusted && said.contains(if is_ok { "visible" } else { "certificate" }),
                "{case}: {said}"
            );
        }
    }
}

#[test]
fn a_command_runs_a_plugin_once_and_once_more_if_its_answer_is_refused() {
    let site = Site(scenario_without_operator());
    let (good, stale) = (json!({"token": site.token("user")}), json!({"token": "stale"}));
    for (plugin, answers, works, runs) in [
        ("good", vec![good.clone()], true, 1),
        ("late", vec![stale.clone(), good], true, 2),
        ("bad", vec![stale], false, 2),
    ] {
        let listed = site.list(&site.kubeconfig(json!({}), site.with_plugin(plugin, &answers)));
        assert_eq!((listed.is_ok(), site.runs_of(plugin)), (works, runs), "{plugin}: {listed:?}");
    }
}

#[test]
fn a_credential_that_cannot_be_had_is_named_and_not_shown() {
    let site = Site(scenario_without_operator());
    let mut missing = site.with_plugin("absent", &[]);
    merge(&mut missing["exec"], json!({"command": "no-such-plugin", "installHint": "Install it from the wiki"}));
    let mismatch = [site.certificate("one", "-days 1")[0].clone(), site.certificate("two", "-days 1")[1].clone()];
    for (user, words) in [
        (missing, "no-such-plugin is not installed. Install it from the wiki"),
        (site.with_plugin("odd", &[json!({"tken": "canary"})]), "printed no ExecCredential"),
        (json!({"tokenFile": "missing"}), "missing cannot be read"),
        (data(&mismatch), "does not belong to the client certificate"),
    ] {
        let error = site.list(&site.kubeconfig(json!({}), user)).unwrap_err().to_string();
        assert!(error.contains(words) && !error.contains("canary"), "{error}");
    }
}

#[test]
fn the_operator_renews_a_plugins_token_that_has_no_expiry() {
    let site = Site(scenario_without_operator());
    let tokens = ["first", "second"].map(|account| json!({"token": site.token(account)}));
    let _operator = site.start_operator(site.with_plugin("plugin", &tokens));
    site.0.kube.delete(&site.0.path("serviceaccounts/first"));
    site.await_refusal(tokens[0].clone());
    site.0.apply("job", json!({})).driver(0);
    assert_eq!(site.runs_of("plugin"), 2);
}

#[test]
fn the_operator_renews_a_plugins_certificate() {
    let site = Site(scenario_without_operator());
    let soon = (Timestamp::now() + SignedDuration::from_secs(8)).strftime("%Y%m%d%H%M%SZ");
    let certificates =
        [site.certificate("first", &format!("-not_after {soon}")), site.certificate("second", "-days 1")];
    let answers = certificates
        .each_ref()
        .map(|[certificate, key]| json!({"clientCertificateData": certificate, "clientKeyData": key}));
    let _operator = site.start_operator(site.with_plugin("plugin", &answers));
    site.await_refusal(data(&certificates[0]));
    site.0.apply("job", json!({})).driver(0);
    assert_eq!(site.runs_of("plugin"), 2);
}
