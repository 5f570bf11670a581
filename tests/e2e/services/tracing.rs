//! A case follows its work, and no other.

use super::{Service, built, curl, json};
use br_tests::{Project, older_jdk};
use serde_json::Value;

const HOPS: [&str; 8] = ["execute", "submit", "schedule", "thread", "common", "async", "stage", "virtual"];
const CLIENTS: [&str; 6] = ["connection", "jdk", "apache4", "apache5", "okhttp", "webclient"];

/// Each way from a request down to a call, with the lines that this call ran.
fn ways(node: &Value, above: &str) -> Vec<String> {
    let here = format!("{above}/{}", node["name"].as_str().unwrap());
    let below = node["children"].as_array().unwrap().iter().flat_map(|child| ways(child, &here));
    [format!("{here} {}", node["lines"])].into_iter().chain(below).collect()
}

fn requests(project: &Project, case: &str) -> Vec<Vec<String>> {
    let shown = json(project.br_select(&["case", "show", case, "--json"]));
    shown["requests"].as_array().unwrap().iter().map(|request| ways(request, "")).collect()
}

#[track_caller]
fn assert_each_reaches(project: &Project, case: &str, count: usize, steps: &[&str]) {
    let requests = requests(project, case);
    assert_eq!(requests.len(), count, "{requests:#?}");
    for ways in requests {
        assert!(ways.iter().any(|way| steps.iter().all(|step| way.contains(step))), "no way by {steps:?} in {ways:#?}");
    }
}

#[test]
fn work_is_followed_across_threads_and_services_and_cases_do_not_mix() {
    let project = built();
    let back = Service::start(&project, "back", 0);
    let front = Service::start(&project, "front", back.port);
    let paths = |prefix: &str, kinds: &[&str], rest: &str| {
        kinds.iter().map(|kind| format!("/{prefix}/{kind}{rest}")).collect::<Vec<_>>()
    };
    let record = |service: &Service, id: &str, paths: &[String]| {
        service.record(&project, id, &paths.iter().map(String::as_str).collect::<Vec<_>>())
    };

    record(&front, "hops", &paths("hop", &HOPS, "/1"));
    assert_each_reaches(&project, "hops", HOPS.len(), &["Hops.take/task", "Tiers.price"]);
    record(&front, "clients", &paths("client", &CLIENTS, ""));
    assert_each_reaches(&project, "clients", CLIENTS.len(), &["Clients.call", "GET /leaf", "Leaf.reached"]);
    // A library caught what `fail` threw, and the recursion is deeper than a tree may grow.
    front.record(&project, "recover", &["/recover"]);
    assert_each_reaches(&project, "recover", 1, &["Faults.recover/Faults.after"]);
    assert_each_reaches(&project, "recover", 1, &["Tiers.price"]);

    // Tagged by the client itself, 50 at once, and then each alone.
    let path = |case: usize| format!("/hop/{}/{}", HOPS[case % HOPS.len()], case % 3);
    let send = |prefix: &str, case| {
        assert!(
            curl(&project, &["-H", &format!("baggage: a=b,br-case={prefix}{case}"), &front.url(&path(case))])
                .contains(" 200 ")
        );
    };
    std::thread::scope(|scope| (0..50).for_each(|case| _ = scope.spawn(move || send("together", case))));
    (0..50).for_each(|case| send("alone", case));
    front.record(&project, "last", &["/leaf"]);
    let calls = |case: String| {
        // Which thread completes a stage, and so how many tasks lie between, is a matter of timing.
        let ways = requests(&project, &case).concat().into_iter().filter(|way| !way.ends_with("null"));
        ways.map(|way| way.replace("/task", "")).collect::<std::collections::BTreeSet<_>>()
    };
    (0..50).for_each(|case| assert_eq!(calls(format!("together{case}")), calls(format!("alone{case}"))));

    // Java 17 has no virtual threads, and other code in its pools and clients.
    let older = Service::start_on(format!("{}/bin/java", older_jdk()).as_ref(), &project, "older", back.port);
    record(&older, "older hops", &paths("hop", &HOPS[..HOPS.len() - 1], "/1"));
    assert_each_reaches(&project, "older hops", HOPS.len() - 1, &["Hops.take/task", "Tiers.price"]);
    record(&older, "older clients", &paths("client", &CLIENTS[..2], ""));
    assert_each_reaches(&project, "older clients", 2, &["Clients.call", "Leaf.reached"]);
}
