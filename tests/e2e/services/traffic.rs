//! The recording proxy, and replays.

use super::{Service, built, curl, json};
use br_tests::Project;

fn entries(project: &Project, case: &str) -> Vec<String> {
    let shown = json(project.br_select(&["case", "show", case, "--json"]));
    shown["requests"]
        .as_array()
        .unwrap()
        .iter()
        .map(|request| format!("{} {}", request["name"], request["status"]))
        .collect()
}

#[test]
#[ignore]
fn traffic_is_stored_without_credentials_and_replayed_with_fresh_ones() {
    let mut project = built();
    let service = Service::start(&project, "shop", 0);
    let target = service.url("");
    let proxy = project.br_select(&["case", "start", "login", "--target", &target]).exits(0).stdout.trim().to_string();
    project.br_select(&["case", "start", "login", "--target", &target]).exits(2).remarks("is being recorded already");
    let answer = curl(&project, &["--data", "password=first-secret", &format!("{proxy}/login")]);
    assert!(answer.contains(&format!("{proxy}/account")) && answer.contains("visit=first-secret\r\n"), "{answer}");
    assert!(
        curl(&project, &["--cookie", "visit=first-secret; br_select=ours", &format!("{proxy}/account")])
            .contains(" 200 ")
    );
    // Neither another tester's request, nor one that the proxy refuses, is part of the case.
    curl(&project, &[&service.url("/tier/1")]);
    assert!(curl(&project, &["-H", "Host: rebound.example", &format!("{proxy}/tier/2")]).contains(" 403 "));
    assert!(curl(&project, &["-X", "POST", &format!("{proxy}/.br-select/stop/guess")]).contains(" 403 "));
    project.br_select(&["case", "stop"]).exits(0);
    let recorded = entries(&project, "login");
    assert_eq!(recorded, [r#""POST /login" 303"#, r#""GET /account" 200"#]);
    let case = br_cases::Library::at(project.root.join(".br-select/cases")).unwrap().case("login").unwrap();
    assert_eq!(case.traffic.value[0].body.as_deref(), Some(&b"password={{secret:password}}"[..]));
    assert!(!format!("{case:?}").contains("first-secret"));

    curl(&project, &["--data", "second-secret", &service.url("/rotate")]);
    let replay = ["case", "replay", "login", "--target", &target];
    project.br_select(&replay).exits(2).remarks("BR_SELECT_SECRET_PASSWORD");
    project.variables.insert("BR_SELECT_SECRET_PASSWORD".into(), "first-secret".into());
    project.br_select(&replay).exits(1).remarks("got 401 and not 303");
    assert_eq!(entries(&project, "login"), recorded);
    project.variables.insert("BR_SELECT_SECRET_PASSWORD".into(), "second-secret".into());
    project.br_select(&replay).exits(0);
    assert_eq!(entries(&project, "login"), recorded);

    // As Windows saves it, with a request to another host and a path that looks like one.
    let entry = |url: &str, status: u16| {
        format!(r#"{{"request":{{"method":"GET","url":"{url}"}},"response":{{"status":{status}}}}}"#)
    };
    let all = [
        entry("https://shop.example/tier/1", 200),
        entry("https://ads.example/tier/2", 200),
        entry("https://shop.example//ads.example/", 401),
    ];
    project.write("a b.har", &format!("\u{feff}{{\"log\":{{\"entries\":[{}]}}}}\r\n", all.join(",\r\n")));
    project
        .br_select(&["case", "replay", "har", "--har", "a b.har", "--target", &target])
        .remarks("//ads.example/ got");
    project.write("a b.har", &format!("{{\"log\":{{\"entries\":[{},{},{}]}}}}", all[0], all[1], all[0]));
    project.br_select(&["case", "replay", "har", "--har", "a b.har", "--target", &target]).exits(0);
    assert_eq!(entries(&project, "har"), [r#""GET /tier/1" 200"#; 2]);
    project.write("a b.har", &"[".repeat(100_000));
    project
        .br_select(&["case", "replay", "har", "--har", "a b.har", "--target", &target])
        .exits(2)
        .remarks("as a HAR file");

    project.br_select(&["case", "run", "har", "--", "sh", "-c", &format!("curl -s {target}/tier/2; exit 3")]).exits(3);
    assert_eq!(entries(&project, "har").len(), 2);
    project.br_select(&["case", "run", "idle", "--", "true"]).exits(2).remarks("no traced service reported");
}
