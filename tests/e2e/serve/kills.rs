//! Analyses that are cancelled or take too long, and a server that is killed.

use super::server::{Server, send, until};
use super::shop;
use br_tests::Project;
use serde_json::json;
use std::sync::Mutex;

/// A branch whose build waits in a child process while the file `hold` exists.
fn held() -> Project {
    let project = shop::repository("cheaper");
    let wait = format!(
        "(while [ -e '{}' ]; do sleep 0.1; done) & echo \"child $! waits\"; wait",
        project.outside("hold").display()
    );
    shop::add_branch(&project, "held", "build", &format!("{wait}\n{}", project.read("build")));
    std::fs::write(project.outside("hold"), "").unwrap();
    project
}

/// The id of the build's child, from the live log.
fn waiting_child(server: &Server, analysis: &str) -> String {
    let log = || server.page(&format!("{analysis}/log"));
    until("the build waits", || log().contains(" waits"));
    log().split("child ").nth(1).unwrap().split(' ').next().unwrap().into()
}

fn await_death(project: &Project, process: &str) {
    until("the child is gone", || {
        project
            .execute("ps", &["-o", "stat=", "-p", process])
            .stdout
            .trim()
            .chars()
            .next()
            .is_none_or(|state| state == 'Z')
    });
}

#[test]
fn analyses_queue_and_leave_no_process_when_cancelled_or_late() {
    let project = held();
    let mut server = Server::start(&project, &[shop::BUILD]);
    let [first, second] = [(); 2].map(|()| server.analyse(&project, "held"));
    let child = waiting_child(&server, &first);
    assert_eq!([&server.get(&first)["state"], &server.get(&second)["state"]], ["building", "queued"]);
    for analysis in [&second, &first] {
        assert_eq!(server.post(&format!("{analysis}/cancel"), json!({}))["state"], "cancelled");
    }
    await_death(&project, &child);

    server.command.arg("--timeout=5s");
    server.restart();
    let late = server.analyse(&project, "held");
    server.await_end(&late, "timeout");
    await_death(&project, &waiting_child(&server, &late));
    assert_eq!([&server.get(&first)["state"], &server.get(&second)["state"]], ["cancelled"; 2]);
}

#[test]
fn a_kill_loses_nothing_that_was_acknowledged() {
    let project = held();
    let mut server = Server::start(&project, &[shop::BUILD]);
    let analyses = ["held", "cheaper"].map(|branch| server.analyse(&project, branch));
    let child = waiting_child(&server, &analyses[0]);
    server.restart();
    await_death(&project, &child);
    std::fs::remove_file(project.outside("hold")).unwrap();
    analyses.iter().for_each(|analysis| _ = server.await_end(analysis, "done"));

    let (url, token) = (server.url.clone(), format!("Bearer {}", server.token));
    let (comments, acknowledged) = (format!("{}/comments", analyses[1]), Mutex::new(vec![]));
    for round in 1..=5 {
        let write = |writer: usize| {
            for number in 0.. {
                let (text, path) = (format!("{round}-{writer}-{number}"), ["/api/cases", &comments][writer % 2]);
                let body = json!({"id": text, "text": text, "path": shop::PRICES, "line": 5}).to_string();
                let headers = [("authorization", &*token), ("content-type", "application/json")];
                let Ok(answer) = send("POST", &format!("{url}{path}"), &headers, body.as_bytes()) else { break };
                assert_eq!(answer.status(), 201, "{}", answer.body());
                acknowledged.lock().unwrap().push((writer.is_multiple_of(2), text));
            }
        };
        let goal = acknowledged.lock().unwrap().len() + 30;
        std::thread::scope(|scope| {
            (0..4).for_each(|writer| _ = scope.spawn(move || write(writer)));
            until("some writes are through", || acknowledged.lock().unwrap().len() >= goal);
            server.process.0.kill().unwrap();
        });
        server.restart();
    }
    let comments = server.page(&comments);
    for (is_case, text) in acknowledged.into_inner().unwrap() {
        match is_case {
            true => assert_eq!(server.get(&format!("/api/cases/{text}"))["id"], text),
            false => assert!(comments.contains(&format!("\"{text}\"")), "the comment {text} is lost"),
        }
    }
}
