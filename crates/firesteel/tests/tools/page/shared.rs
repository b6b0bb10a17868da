//! The shared page, behind the real oauth2-proxy and an OpenID provider, with the chart's flags and rights.

use firesteel_testbed::{Application, Browser, Container, Fault, LogServer, Proxy, Scenario, SharedPage, fetch, until};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{LOG, await_names, await_words, section};
use crate::common::archive::{Folder, past_attempt};
use crate::common::{kubeflow, scenario, text};
use crate::why_waits::{complain, unschedulable};

const RBAC: &str = "rbac.authorization.k8s.io/v1";
const LOGGED: &str = "Exception in thread \"main\" java.io.IOException: row-4111";

fn grant(scenario: &Scenario, name: &str, subject: Value, resources: &[&str]) {
    let (groups, metadata) = (["", "spark.apache.org", "sparkoperator.k8s.io"], json!({"name": name}));
    let rules = json!([{"apiGroups": groups, "resources": resources, "verbs": ["get", "list"]}]);
    scenario.create(&json!({"apiVersion": RBAC, "kind": "Role", "metadata": metadata, "rules": rules}));
    let role = json!({"kind": "Role", "name": name});
    scenario.create(&json!({"apiVersion": RBAC, "kind": "RoleBinding", "metadata": metadata, "roleRef": role, "subjects": [subject]}));
}

/// Gives a team a job that has failed, one that needs attention, and one that is only in the archive. Every name and
/// label of theirs has the team's word in it.
fn populate<'a>(scenario: &'a Scenario, word: &str, node: &LogServer, archive: &Folder) -> Application<'a> {
    let labels = json!({"labels": {"team": word}});
    let apply = |name: &str| {
        let manifest = kubeflow::application(&format!("{word}-{name}"), json!({}));
        scenario.apply_manifest(&kubeflow::with_metadata(manifest, labels.clone()))
    };
    let (failed, stuck) = (apply("failed"), apply("stuck"));
    let driver = failed.driver(0);
    node.write(node.host(&driver).run(), LOGGED);
    let mut status = Container::Exited(1).status("spark-kubernetes-driver");
    status["state"]["terminated"]["message"] = LOGGED.into();
    driver.set_status(json!({"phase": "Failed", "containerStatuses": [status]}));
    failed.reaches("FAILED");
    unschedulable(&stuck.running_driver(0).add_executor(1), "0/3 nodes are available");

    let warnings = json!([{"object": "pod/old", "reason": "Evicted", "message": "an-old-warning"}]);
    let gone =
        json!({"name": format!("{word}-gone"), "labels": {"team": word}, "node": "a-node", "warnings": warnings});
    archive.add(&past_attempt(&scenario.namespace, Timestamp::now(), 0, gone));
    // This job is older than the namespace, so it was another team's.
    archive.add(&past_attempt(&scenario.namespace, Timestamp::now(), 86_400, json!({"name": "former"})));
    let folder = archive.files(&format!("records/namespace={}/*", scenario.namespace)).remove(0);
    std::fs::write(folder.join(format!("{word}-damaged.1.1.jsonl.gz")), "no gzip").unwrap();
    stuck
}

/// Every route that could tell of the jobs in a namespace.
fn routes(namespace: &str, word: &str) -> Vec<String> {
    let lists = ["/scope", "/jobs", "/jobs?attention=true", "/jobs?since=7d", "/usage", "/usage?by=label:team"];
    let aimed = [
        format!("/jobs?since=7d&namespace={namespace}"),
        format!("/jobs?since=7d&q={word}"),
        format!("/usage?namespace={namespace}"),
    ];
    let jobs = ["failed", "stuck", "gone"].map(|name| format!("/jobs/kubeflow/application/{namespace}/{word}-{name}"));
    let of_jobs = jobs.iter().flat_map(|job| {
        ["", "?attempt=1", "?attempt=9", "/log", "/runs", "/sizing"].map(|rest| format!("{job}{rest}"))
    });
    lists.map(str::to_owned).into_iter().chain(aimed).chain(of_jobs).map(|route| format!("/api{route}")).collect()
}

/// One namespace's name may be the start of another's.
fn with_word_replaced(text: &str, old: &str, new: &str) -> String {
    let ends_word = |character: char| !character.is_ascii_alphanumeric() && character != '-';
    let words = text.split_inclusive(ends_word);
    words
        .map(|word| if word.trim_end_matches(ends_word) == old { word.replace(old, new) } else { word.to_owned() })
        .collect()
}

#[test]
fn two_people_with_different_rights_learn_nothing_of_each_others_jobs() {
    let (web, data) = (scenario(), scenario());
    let (node, archive) = (LogServer::start(web.control_plane), Folder(web.scratch.path().join("archive")));
    let (_, datas_job) = (populate(&web, "quartz", &node, &archive), populate(&data, "zircon", &node, &archive));
    let everything = ["sparkapplications", "pods", "pods/log", "events"];
    grant(&web, "reader", json!({"kind": "User", "name": "oidc:reader@example.com"}), &everything);
    grant(&data, "lister", json!({"kind": "Group", "name": "oidc:data"}), &["sparkapplications"]);
    // These are the same names without the cluster's prefixes, which someone else may have.
    grant(&data, "user", json!({"kind": "User", "name": "reader@example.com"}), &everything);
    grant(&web, "group", json!({"kind": "Group", "name": "data"}), &everything);

    let (calls, mount) = (Proxy::start(&web.kube), json!([{"name": "archive", "mountPath": archive.0}]));
    let mut values =
        json!({"namespaces": [web.namespace, data.namespace], "archive": {"url": archive.0}, "volumeMounts": mount});
    values["ui"] = json!({"eventLogDir": web.scratch.path().join("events")});
    let mut page = SharedPage::start(&web.kube, &web.namespace, values, |account| web.command(&calls, account));
    let (reader, lister) = (page.add_visitor("reader", &["web"]), page.add_visitor("lister", &["data"]));

    let browser = Browser::start();
    browser.open(&format!("{}/job/kubeflow/application/{}/quartz-failed", page.url, web.namespace));
    page.provider.sign_in(&browser, "reader");
    await_words(&browser, LOG, &["row-4111"]);
    browser.click("nav a");
    await_names(&browser, &["quartz-failed", "quartz-stuck"]);
    await_words(&browser, "body", &["oidc:reader@example.com", "Needs attention 1", "Running 1", "Failed 1"]);
    browser.assert_readable("shared");
    browser.open(&format!("{}/job/kubeflow/application/{}/zircon-failed", page.url, data.namespace));
    await_words(&browser, "main", &["You may not see this"]);
    browser.click("#scope a");
    await_words(&browser, "body", &["You have signed out"]);

    browser.open(&format!("{}/?since=7d", page.url));
    page.provider.sign_in(&browser, "lister");
    await_names(&browser, &["zircon-failed", "zircon-gone", "zircon-stuck"]);
    browser.click(".jobs a[href$=zircon-failed]");
    await_words(&browser, &section("Log section"), &["It takes the right to get pods/log"]);
    await_words(&browser, &section("Pods"), &["It takes the right to list pods"]);
    await_words(&browser, &section("Why"), &["The exception's text is in the driver's log", "without its pods"]);
    browser.assert_readable("withheld");

    for (token, (own, own_word), (other, word)) in
        [(&reader, (&web, "quartz"), (&data, "zircon")), (&lister, (&data, "zircon"), (&web, "quartz"))]
    {
        // What is said of the other's jobs is what would be said if neither they nor their namespace existed.
        for (route, made_up) in routes(&other.namespace, word).iter().zip(routes("nowhere", "nothing")) {
            // Their own jobs may change between the two requests.
            until(&format!("{route} answers alike"), || {
                let [real, made_up] = [route, &made_up].map(|route| page.get(token, route));
                assert!(!real.body.contains(word), "{route}: {}", real.body);
                let unchanging = |body: &str| body.split("\"since\"").next().unwrap().to_owned();
                let said = (real.status, with_word_replaced(&unchanging(&real.body), &other.namespace, "nowhere"));
                (said == (made_up.status, unchanging(&made_up.body))).then_some(())
            });
        }
        let all = page.get(token, "/api/jobs?since=7d").json();
        assert_eq!((&all["total"], &all["namespaces"]), (&json!(3), &json!([own.namespace])));
        assert_eq!(page.get(token, "/api/usage?by=label:team").json()["items"][0]["group"], own_word);
        let said = String::from_iter(routes(&own.namespace, own_word).iter().map(|route| page.get(token, route).body));
        let of_other_rights = ["row-4111", "0/3 nodes", "an-old-warning", "a-node"].map(|words| said.contains(words));
        assert_eq!(of_other_rights, [token == &reader; 4]);
        assert!(said.contains("Part of the archive is left out") && !said.contains("-damaged"), "{said}");
    }
    // With the pods but not their logs, the copy of a log's end in a pod's status is not shown either.
    grant(&web, "half", json!({"kind": "Group", "name": "oidc:half"}), &["sparkapplications", "pods"]);
    let failed = page.get(&page.add_visitor("half", &["half"]), &routes(&web.namespace, "quartz")[9]);
    assert!(failed.json()["pods"][0].is_object() && !failed.body.contains("row-4111"), "{}", failed.body);

    // Another team's change neither wakes a request that waits, nor moves its revision.
    let watches = calls
        .count(|call| call.is_watch() && !call.path.contains(&web.namespace) && !call.path.contains(&data.namespace));
    assert_eq!(watches, 0);
    let seen = page.get(&reader, "/api/jobs").json();
    let (url, bearer) =
        (format!("{}/api/jobs?after={}", page.url, text(&seen["revision"])), format!("Bearer {reader}"));
    let waiting = std::thread::spawn(move || fetch(&url, &[("authorization", &bearer)]).json());
    datas_job.delete("Background");
    until("its team sees that", || (page.get(&lister, "/api/jobs").json()["total"] == 1).then_some(()));
    assert_eq!(page.get(&reader, "/api/jobs").json(), seen);
    web.apply("quartz-new", json!({"suspend": true}));
    assert_eq!(waiting.join().unwrap()["total"], 3);

    // The right is withdrawn while the list is open, and its end is awaited below.
    browser.click("nav a");
    await_names(&browser, &["zircon-failed", "zircon-gone"]);
    data.kube.delete(&format!("/apis/{RBAC}/namespaces/{}/rolebindings/lister", data.namespace));

    what_a_lesser_right_does_not_show(&page, &web, &reader);
    an_earlier_namespace_of_the_name_takes_rights_in_all(&page, &web, &reader);
    super::sizing::a_shared_page_shows_only_a_jobs_own_log_from_its_own_folder(&page, &web, &reader);
    forgeries_get_nothing(&page, &web, [&reader, &lister]);
    a_script_sees_what_its_account_may(&page, &data);
    calls.fail("POST", "subjectaccessreviews", Fault::Status(500));
    grant(&web, "late", json!({"kind": "Group", "name": "oidc:late"}), &everything);
    let unreviewed = page.get(&page.add_visitor("late", &["late"]), "/api/jobs");
    assert!(unreviewed.status == 503 && !unreviewed.body.contains("quartz"), "{unreviewed:?}");
    calls.heal();

    await_words(&browser, "main", &["There are no jobs that you may list"]);
    assert!(!browser.text("body").contains("zircon"));
    assert_eq!(page.get(&lister, &routes(&data.namespace, "zircon")[9]).status, 403);
    // A session that has ended leads back to the login.
    browser.forget_cookies();
    browser.enter(super::FILTER, "a");
    browser.await_text("h1", |text| text == "Authorize Client");

    page.provider.rotate_key();
    let renewed = page.add_visitor("reader", &[]);
    until("the new key is taken", || (page.get(&renewed, "/api/jobs").status == 200).then_some(()));
    assert_eq!(page.get(&reader, "/api/jobs").status, 401);
}

fn what_a_lesser_right_does_not_show(page: &SharedPage, team: &Scenario, reader: &str) {
    let job = team.apply_manifest(&kubeflow::application("quartz-mount", json!({})));
    let executor = job.running_driver(0).add_executor(7);
    executor.bind().report("Pending", Container::Waiting("ContainerCreating"), Container::Running);
    executor.set_status(json!({"startTime": "2026-01-01T00:00:00Z"}));
    complain(team, &executor, r#"MountVolume.SetUp failed for volume "keys" : secret "vault-keys" not found"#);
    let route = format!("/api/jobs/kubeflow/application/{}/quartz-mount", team.namespace);
    until("the list says why", || page.get(reader, "/api/jobs").body.contains("vault-keys").then_some(()));
    let without_events = page.add_visitor("half", &["half"]);
    for route in ["/api/jobs", "/api/jobs?attention=true", &route] {
        let reply = page.get(&without_events, route);
        assert!(reply.status == 200 && !reply.body.contains("vault-keys"), "{reply:?}");
    }

    grant(team, "logs", json!({"kind": "Group", "name": "oidc:logs"}), &["sparkapplications", "pods/log"]);
    let without_pods = page.add_visitor("logs", &["logs"]);
    let [told, untold] = [reader, &without_pods].map(|token| page.get(token, &format!("{route}/log?executor=99")));
    assert!(told.body.contains('7') && untold.status == 404 && !untold.body.contains('7'), "{told:?} {untold:?}");
    for route in ["/api/jobs?since=7d&namespace=..%2F", "/api/usage?namespace=a%2Fb"] {
        assert_eq!(page.get(reader, route).status, 400, "{route}");
    }
}

fn an_earlier_namespace_of_the_name_takes_rights_in_all(page: &SharedPage, team: &Scenario, reader: &str) {
    let metadata = json!({"name": team.namespace});
    let rules = json!([{"apiGroups": ["*"], "resources": ["sparkapplications"], "verbs": ["list"]}]);
    team.kube.create(&format!("/apis/{RBAC}/clusterroles"), &json!({"metadata": metadata, "rules": rules}));
    let (role, group) =
        (json!({"kind": "ClusterRole", "name": team.namespace}), json!({"kind": "Group", "name": "oidc:all"}));
    let binding = json!({"metadata": metadata, "roleRef": role, "subjects": [group]});
    team.kube.create(&format!("/apis/{RBAC}/clusterrolebindings"), &binding);
    // The last of these may read logs in this namespace alone.
    let (everywhere, mixed) = (page.add_visitor("all", &["all"]), page.add_visitor("mixed", &["all", "logs"]));
    let job = format!("/api/jobs/kubeflow/application/{}/former", team.namespace);
    for route in [format!("/api/jobs?since=7d&namespace={}", team.namespace), format!("{job}/runs"), job] {
        let told =
            [&*everywhere, reader, &mixed].map(|token| page.get(token, &route).body.contains(r#""name":"former""#));
        assert_eq!(told, [true, false, false], "{route}");
    }
}

fn forgeries_get_nothing(page: &SharedPage, team: &Scenario, [reader, other]: [&str; 2]) {
    let part = |token: &str, at: usize| token.split('.').nth(at).unwrap().to_owned();
    let tokens = [
        [part(other, 0), part(reader, 1), part(other, 2)].join("."),
        format!("eyJhbGciOiJub25lIn0.{}.", part(reader, 1)),
        page.provider.id_token("reader", "another-client"),
        "reader@example.com".to_owned(),
    ];
    let bearers = tokens.map(|token| format!("Bearer {token}"));
    let names = ["x-forwarded-user", "x-forwarded-email", "x-auth-request-email", "x-remote-user", "impersonate-user"];
    let plain = Vec::from(names.map(|name| (name, "reader@example.com")));
    let forgeries = Vec::from_iter(bearers.iter().map(|it| vec![("authorization", &**it)]).chain([plain, Vec::new()]));
    for url in [&page.url, &page.direct_url] {
        for route in routes(&team.namespace, "quartz") {
            for headers in &forgeries {
                let reply = fetch(&format!("{url}{route}"), headers);
                assert!(reply.status == 401 && !reply.body.contains("quartz"), "{route} {headers:?}: {reply:?}");
            }
        }
    }
    assert!(fetch(&page.url, &[]).headers["location"].to_str().unwrap().starts_with(&page.provider.issuer));
    let refused = page.get(&page.add_visitor("root", &["system:masters"]), "/api/jobs");
    assert!(refused.status == 403 && refused.body.contains("system:masters"), "{refused:?}");
}

fn a_script_sees_what_its_account_may(page: &SharedPage, team: &Scenario) {
    let subject = json!({"kind": "ServiceAccount", "name": "default", "namespace": team.namespace});
    grant(team, "script", subject, &["sparkapplications", "pods/log"]);
    let issued = team.kube.create(&team.path("serviceaccounts/default/token"), &json!({"spec": {}}));
    let token = text(&issued["status"]["token"]);
    until("it sees its team's job", || (page.get(token, "/api/jobs").json()["total"] == 1).then_some(()));
    assert_eq!(page.get(token, &routes(&team.namespace, "zircon")[12]).body, format!("{LOGGED}\n"));
}
