//! What the private page's server answers, and to whom.

use std::io::{Read, Write};

use firesteel_testbed::{fetch, until};
use serde_json::json;

use super::Page;
use crate::common::user::User;
use crate::common::{scenario_without_operator, text};

#[test]
fn the_server_answers_only_reads_with_its_secret_on_loopback_and_within_its_scope() {
    let scenario = scenario_without_operator();
    let (user, old) = (User::of(&scenario), scenario.apply("old", json!({})));
    let (page, other) = (Page::start(&user), Page::start(&user));
    let address = page.url.strip_prefix("http://").unwrap();
    assert!(address.starts_with("127.0.0.1:") && page.secret.len() == 32);

    let job = format!("/jobs/apache/application/{}/old", scenario.namespace);
    let wrong = [other.secret.clone(), page.secret[1..].to_owned(), String::new()].map(|it| format!("Bearer {it}"));
    for path in ["/scope", "/jobs", &job, &format!("{job}/log"), &format!("{job}/runs"), "/usage", "/none"] {
        let url = format!("{}/api{path}", page.url);
        let replies = wrong.iter().map(|it| fetch(&url, &[("authorization", it)])).chain([fetch(&url, &[])]);
        replies.for_each(|it| assert!(it.status == 401 && it.body.contains("the address that"), "{path}: {it:?}"));
    }
    assert_eq!(page.get(&job).json()["name"], "old");

    let status = |line: &str, host: &str| {
        let (mut stream, mut response) = (std::net::TcpStream::connect(address).unwrap(), String::new());
        let headers = format!("Host: {host}\r\nAuthorization: Bearer {}\r\nConnection: close", page.secret);
        write!(stream, "{line} HTTP/1.1\r\n{headers}\r\n\r\n").unwrap();
        stream.read_to_string(&mut response).unwrap();
        response[9..12].to_owned()
    };
    for host in [address, "localhost:9000", "LOCALHOST", "[::1]:1"] {
        assert_eq!(status("GET /api/jobs", host), "200");
    }
    for host in ["evil.example", "localhost.evil.example:80", "127.0.0.1.evil.example", "localhost:80@evil.example", ""]
    {
        assert_eq!([status("GET /", host), status("GET /api/jobs", host)], ["403", "403"], "{host}");
    }
    assert_eq!(status("DELETE /api/jobs", address), "405");
    assert!(fetch(&page.url, &[]).headers["content-security-policy"].to_str().unwrap().contains("default-src 'self'"));
    for (path, status, words) in [
        ("/jobs/apache/application/default/job", 404, "Start it with -A"),
        ("/jobs?staus=failed", 400, "unknown field `staus`"),
        ("/jobs?status=broken", 400, "status: use one of pending"),
        ("/jobs?kind=pod", 400, "kind: use one of application"),
        ("/jobs?limit=1001", 400, "limit: give 1 to 1000"),
        ("/jobs?since=yesterday", 400, "since: give an age"),
        (&format!("{job}?attempt=0"), 400, "count from 1"),
        (&format!("{job}?attempt=5"), 404, "Attempt 5 of the application named old is not known"),
        ("/usage", 404, "no archive"),
    ] {
        let reply = page.get(path);
        assert!(reply.status == status && reply.body.contains(words), "{path}: {reply:?}");
    }
    for (flags, words) in [
        (format!("--port {}", address.rsplit(':').next().unwrap()), "choose another --port"),
        ("--address 0.0.0.0".to_owned(), "must be able to tell who is asking"),
        ("--address :: --oidc-groups-claim groups".to_owned(), "--oidc-issuer-url"),
        ("--oidc-issuer-url http://login.example --oidc-client-id page".to_owned(), "must start with https://"),
    ] {
        user.is_refused(&format!("ui {flags}"), words);
    }

    ["a", "b"].into_iter().for_each(|name| drop(scenario.apply(name, json!({}))));
    let first = until("all are listed", || Some(page.get("/jobs?limit=2").json()).filter(|all| all["total"] == 3));
    let rest = page.get(&format!("/jobs?limit=2&continue={}", text(&first["continue"]))).json();
    let mut names = [&first["items"][0], &first["items"][1], &rest["items"][0]].map(|job| text(&job["name"]));
    names.sort_unstable();
    assert_eq!((names, rest["continue"].is_null()), (["a", "b", "old"], true));
    let seen = page.get("/jobs?q=old").json();
    old.delete("Background");
    assert_eq!(page.get(&format!("/jobs?q=old&after={}", text(&seen["revision"]))).json()["items"], json!([]));
}
