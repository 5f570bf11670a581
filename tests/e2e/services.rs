//! Traced services, their cases, and the impact of a change.

mod failsafe;
mod library;
mod tracing;
mod traffic;

use br_tests::{Outcome, Project, binary, free_port};
use serde_json::Value;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};

/// A running copy of the `traced` fixture.
struct Service {
    process: Child,
    port: u16,
}

fn built() -> Project {
    let project = Project::new("fixtures/traced");
    let class_path = ["dependency:build-classpath", "-DincludeScope=compile", "-Dmdep.outputFile=target/class-path"];
    project.maven(&[&["compile", "-Dmaven.compiler.release=17"][..], &class_path].concat()).succeeds();
    project
}

impl Service {
    fn start(project: &Project, name: &str, downstream: u16) -> Self {
        Self::start_on(Path::new("java"), project, name, downstream)
    }

    fn start_on(java: &Path, project: &Project, name: &str, downstream: u16) -> Self {
        let agent = format!("-agentpath:{}=service={name}", project.br_select(&["agent-path"]).exits(0).stdout.trim());
        let class_path = format!("target/classes:{}", project.read("target/class-path"));
        let options = [&agent, "-Xverify:all", "-XX:TieredStopAtLevel=1", "-cp", &class_path, "traced.Main"];
        let mut process =
            project.command(java).args(options).arg(downstream.to_string()).stdout(Stdio::piped()).spawn().unwrap();
        let port = BufReader::new(process.stdout.take().unwrap()).lines().next().expect("the service starts");
        Self { process, port: port.unwrap().parse().unwrap() }
    }

    fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    /// Records a case by a script that fetches each path.
    fn record(&self, project: &Project, id: &str, paths: &[&str]) {
        let urls: Vec<String> = paths.iter().map(|path| self.url(path)).collect();
        let urls = urls.iter().map(String::as_str);
        project
            .br_select(
                &["case", "run", id, "--", "curl", "--fail", "--silent"].into_iter().chain(urls).collect::<Vec<_>>(),
            )
            .exits(0);
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

fn json(outcome: Outcome) -> Value {
    serde_json::from_str(&outcome.exits(0).stdout).unwrap()
}

/// The status and the headers of an answer.
fn curl(project: &Project, arguments: &[&str]) -> String {
    project.execute("curl", &[&["--silent", "--include", "--noproxy", ""], arguments].concat()).exits(0).stdout
}

fn ids(cases: &Value) -> Vec<&str> {
    cases.as_array().unwrap().iter().map(|case| case["id"].as_str().unwrap()).collect()
}

#[test]
#[ignore]
fn the_example_recommends_by_branch_by_statement_and_across_repositories() {
    let mut project = Project::empty("demo");
    let path = format!("{}:{}", binary().parent().unwrap().display(), std::env::var("PATH").unwrap());
    project.variables.extend(
        [("ORDERS_PORT", free_port().to_string()), ("STOCK_PORT", free_port().to_string()), ("PATH", path)]
            .map(|(k, v)| (k.into(), v)),
    );
    let shown =
        project.execute(Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/services/demo"), &[]).exits(0).stdout;
    let part = |heading: &str| shown.split("\n== ").find(|part| part.starts_with(heading)).unwrap();
    for (heading, expected) in [
        ("By traffic", &["GET /orders/delivery/lamp in orders (200", "      stock.api.Stock#daysToShip in stock"][..]),
        ("The members'", &["1 of 5 cases", "member-price", "GET /orders/gift/{item} (http): untested"]),
        ("An SQL", &["1 affected endpoint", "1 of 5 cases", "catalogue"]),
        ("The provider's", &["1 of 5 cases", "bulk-delivery", "→ GET /orders/delivery/lamp in orders"]),
    ] {
        expected.iter().for_each(|text| assert!(part(heading).contains(text), "no `{text}` in {}", part(heading)));
    }
}
