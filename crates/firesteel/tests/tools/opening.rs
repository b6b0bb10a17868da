//! `firesteel open`, through a real API server to a scripted kubelet.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use firesteel_testbed::{Pod, PortServer, Scenario, free_port, until};
use serde_json::json;

use crate::common::archive::archived_scenario;
use crate::common::either::{APIS, Api, Retry, name_of};
use crate::common::kubeflow::{connect, schedule};
use crate::common::user::User;
use crate::common::visit::{Visit, dial, fetch, fetch_as};
use crate::common::{scenario, text};

/// Answers as Spark's UI does: it links under `base`, but serves only its own paths, and redirects any other.
fn ui(base: &'static str, title: &'static str) -> impl Fn(TcpStream) + Clone + Send + 'static {
    move |mut stream| {
        let mut lines = BufReader::new(stream.try_clone().unwrap()).lines().map_while(Result::ok);
        while let Some(request) = lines.next() {
            lines.by_ref().take_while(|line| !line.is_empty()).for_each(drop);
            let (status, body) = match request.split(' ').nth(1).unwrap() {
                "/static/webui.css" => ("200 OK".to_owned(), "body {}".to_owned()),
                "/jobs/" | "/executors/" => {
                    ("200 OK".to_owned(), format!(r#"<link href="{base}/static/webui.css"/>{title}"#))
                }
                _ => (format!("302 Found\r\nLocation: https://spark.example{base}/jobs/"), String::new()),
            };
            let _ = write!(stream, "HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
            if request.ends_with("HTTP/1.0") {
                break;
            }
        }
    }
}

fn echo(stream: TcpStream) {
    let _ = std::io::copy(&mut &stream, &mut &stream);
}

/// An HTTP proxy that leads every CONNECT to the scenario's API server. Returns its URL, and counts its connections.
fn http_proxy(scenario: &Scenario, count: Arc<AtomicUsize>) -> String {
    let (listener, server) = (TcpListener::bind("127.0.0.1:0").unwrap(), scenario.control_plane.url.clone());
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            BufReader::new(&client).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).for_each(drop);
            count.fetch_add(1, Ordering::Relaxed);
            let _ = client.write_all(b"HTTP/1.1 200 OK\r\n\r\n");
            let server = dial(&server);
            for (mut from, mut to) in [(client.try_clone().unwrap(), server.try_clone().unwrap()), (server, client)] {
                std::thread::spawn(move || std::io::copy(&mut from, &mut to).and(to.shutdown(Shutdown::Write)));
            }
        }
    });
    url
}

fn server_pod(scenario: &Scenario) -> Pod {
    Pod::new(&scenario.kube, until("there is a server", || scenario.get("pods/c-server")))
}

#[test]
fn a_ui_under_a_prefix_is_awaited_and_keeps_its_address_through_a_retry_until_the_job_ends() {
    let scenario = scenario();
    let (_user, node) = (User::of(&scenario), PortServer::start(scenario.control_plane));
    for api in APIS {
        let conf =
            json!({"sparkConf": {"spark.ui.port": "4055", "spark.ui.proxyRedirectUri": "https://spark.example"}});
        let job = scenario.apply_manifest(&api.with_spec(api.manifest("etl", Retry::Failure), conf.clone(), conf));
        let mut visit = Visit::start(&scenario, "user", &format!("{} --history-url http://past/", name_of(&job)));
        visit.process.await_log("Waiting for the application");
        let first = job.driver(0);
        node.host(&first).run();
        visit.process.await_log("Waiting for Spark to answer on port 4055");
        assert_eq!(visit.stdout(), "");
        node.listen(&first, 4055, ui("/team/etl", "first"));
        let address = visit.address();
        assert!(address.starts_with("http://127.0.0.1:"), "{address}");
        assert!(fetch(&address, "/").contains("location: /team/etl/jobs/\r\n"));
        assert!(fetch(&address, "/team/etl/jobs/").ends_with("first") && fetch(&address, "/jobs/").ends_with("first"));
        assert!(fetch_as(&address, "rebound.example", "/jobs/").contains(" 403 "));

        let (mut kept, mut both) = (dial(&address), String::new());
        let request = "GET /team/etl/static/webui.css HTTP/1.1\r\nHost: localhost\r\n";
        write!(kept, "{request}\r\n{request}Connection: close\r\n\r\n").unwrap();
        kept.shutdown(Shutdown::Write).unwrap();
        kept.read_to_string(&mut both).unwrap();
        assert_eq!(both.matches("body {}").count(), 2, "{both}");

        first.exit(1);
        visit.process.await_log("Spark has stopped");
        assert!(fetch(&address, "/jobs/").contains(" 503 "));
        let second = job.driver(1);
        node.host(&second);
        node.listen(&second, 4055, ui("", "second"));
        second.run();
        until("the next pod answers", || fetch(&address, "/jobs/").ends_with("second").then_some(()));
        second.exit(0);
        let link =
            format!("http://past/history/{}/\n", text(&second.object["metadata"]["labels"]["spark-app-selector"]));
        visit.exits(0, &format!("has ended (Succeeded). Its history: {link}"));
        assert_eq!(visit.stdout(), format!("{address}\n"));

        let mut later = Visit::start(&scenario, "user", &format!("{} --history-url http://past", name_of(&job)));
        later.exits(0, "has ended");
        assert_eq!(later.stdout(), link);
        Visit::start(&scenario, "user", name_of(&job)).exits(1, "set FIRESTEEL_HISTORY_URL or --history-url");
    }
}

#[test]
fn a_connect_server_carries_many_connections_while_one_is_not_read_and_is_followed_until_it_is_deleted() {
    const FLOOD: usize = 1 << 30;
    let scenario = scenario();
    let (user, node) = (User::of(&scenario), PortServer::start(scenario.control_plane));
    let server =
        scenario.apply_manifest(&connect("c", json!({"sparkConf": {"spark.connect.grpc.binding.port": "15055"}})));
    let (pod, flooded, port) = (server_pod(&scenario), Arc::new(AtomicUsize::new(0)), free_port());
    let sent = flooded.clone();
    node.host(&pod);
    node.listen(&pod, 4040, ui("", "sessions"));
    node.listen(&pod, 15055, move |mut stream: TcpStream| {
        let mut first = [0];
        if stream.peek(&mut first).is_ok() && first != *b"F" {
            return echo(stream);
        }
        while sent.fetch_add(1 << 16, Ordering::Relaxed) < FLOOD && stream.write_all(&[0; 1 << 16]).is_ok() {}
    });
    pod.run();
    let mut visit = Visit::start(&scenario, "user", &format!("c --port {port}"));
    let address = visit.address();
    assert_eq!(address, format!("sc://127.0.0.1:{port}"));
    assert!(fetch(&visit.ui_address(), "/jobs/").ends_with("sessions"));

    let (mut unread, before) = (dial(&address), visit.process.anonymous_mebibytes());
    unread.write_all(b"F").unwrap();
    unread.read_exact(&mut [0]).unwrap();
    let round_trip = |seed: u64, length: usize| {
        let (connection, mut bytes, mut back) = (dial(&address), vec![0; length], vec![0; length]);
        fastrand::Rng::with_seed(seed).fill(&mut bytes[1..]);
        std::thread::scope(|scope| {
            scope
                .spawn(|| (&connection).write_all(&bytes).and_then(|()| connection.shutdown(Shutdown::Write)).unwrap());
            (&connection).read_exact(&mut back).unwrap();
        });
        assert!(bytes == back, "seed {seed}");
    };
    std::thread::scope(|scope| (0..24).for_each(|seed| _ = scope.spawn(move || round_trip(seed, 100 << 10))));
    round_trip(24, 16 << 20);
    let grown = visit.process.anonymous_mebibytes() - before;
    assert!(flooded.load(Ordering::Relaxed) < FLOOD / 8 && grown < 40.0, "{flooded:?} bytes took {grown} MiB");

    user.ok("suspend c");
    pod.await_terminating();
    pod.force_delete();
    visit.process.await_log("(Suspended). `firesteel resume connect/c");
    user.ok("resume c");
    let pod = server_pod(&scenario);
    node.host(&pod);
    node.listen(&pod, 15055, echo);
    pod.run();
    until("it forwards again", || (visit.process.log().matches("Forwarding").count() == 2).then_some(()));
    round_trip(25, 1000);
    std::io::copy(&mut unread, &mut std::io::sink()).expect("the connection to the old pod is closed");
    server.delete("Background");
    visit.exits(1, "the connect c was deleted");
}

#[test]
fn what_cannot_work_is_said_at_once_and_a_wait_can_be_given_up() {
    let scenario = scenario();
    let (_user, node) = (User::of(&scenario), PortServer::start(scenario.control_plane));
    let reads =
        json!({"apiGroups": ["", "spark.apache.org"], "resources": ["pods", "sparkapplications"], "verbs": ["*"]});
    let creates = json!({"apiGroups": [""], "resources": ["pods/portforward"], "verbs": ["create"]});
    let _reader = User::with_rules(&scenario, "reader", json!([reads, creates]));
    let job = scenario.apply("dark", json!({"sparkConf": {"spark.ui.enabled": "false"}}));
    let driver = job.driver(0);
    Visit::start(&scenario, "reader", "dark").exits(1, "ask for get and create on pods/portforward");
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    Visit::start(&scenario, "user", &format!("dark -p {port}")).exits(1, &format!("cannot listen on port {port}"));
    Visit::start(&scenario, "user", "dark --timeout 0").exits(124, "Waiting for the application dark to run");
    let mut impatient = Visit::start(&scenario, "user", "dark");
    impatient.process.await_log("Waiting");
    impatient.process.interrupt();
    impatient.exits(130, "The application dark goes on.");
    node.host(&driver).run();
    Visit::start(&scenario, "user", "dark").exits(1, "spark.ui.enabled is false");
    scenario.apply("invalid", json!({"sparkConf": {"spark.driver.memory": "lots"}}));
    Visit::start(&scenario, "user", "invalid --history-url http://past").exits(1, "`firesteel why invalid");
}

#[test]
fn a_cluster_gives_its_master_a_schedule_its_run_and_a_deleted_job_its_link() {
    let (scenario, archive) = archived_scenario();
    let (user, node) = (User::of(&scenario), PortServer::start(scenario.control_plane));
    let (usual, occupied) = (free_port(), TcpListener::bind("127.0.0.1:0").unwrap());
    let conf = json!({"spec": {"sparkConf": {"spark.master.ui.port": usual.to_string()}}});
    let master = scenario.apply_cluster("small", conf).members("master", 1).remove(0);
    node.listen(node.host(&master).run(), usual, ui("", "master"));
    let proxied = Arc::<AtomicUsize>::default();
    let mut visit = Visit::start_through(Some(&http_proxy(&scenario, proxied.clone())), &scenario, "user", "small");
    assert_eq!(visit.address(), format!("http://127.0.0.1:{usual}"));
    // Each forwarded connection uses up one to the API server, so the idle ones soon run out.
    let before = proxied.load(Ordering::Relaxed);
    assert!((0..10).all(|_| fetch(&visit.address(), "/jobs/").ends_with("master")));
    assert!(proxied.load(Ordering::Relaxed) > before);
    visit.process.interrupt();
    visit.exits(0, "until Ctrl-C");

    let port = occupied.local_addr().unwrap().port();
    let spec = json!({"schedule": "@yearly", "template": {"sparkConf": {"spark.ui.port": port.to_string()}}});
    scenario.apply_manifest(&schedule("nightly", spec));
    Visit::start(&scenario, "user", "nightly").exits(1, "`firesteel trigger schedule/nightly");
    let run = user.ok("trigger nightly");
    let driver = scenario.driver(0);
    node.listen(node.host(&driver).run(), port, ui("", "run"));
    let visit = Visit::start(&scenario, "user", "nightly");
    assert!(fetch(&visit.address(), "/jobs/").ends_with("run") && visit.process.log().contains(run.trim()));

    let job = Api::Apache.apply(&scenario, "gone", Retry::Never);
    job.running_driver(0).exit(0);
    let id = archive.record(&job, 1)["applicationId"].take();
    job.delete("Background");
    job.await_gone();
    let flags = format!("{} --history-url http://past --archive {}", name_of(&job), archive.0.display());
    assert_eq!(Visit::start(&scenario, "user", &flags).address(), format!("http://past/history/{}/", text(&id)));
}
