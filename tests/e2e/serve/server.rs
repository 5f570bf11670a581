//! A running server, and a client of it. The load benchmark uses this too.

use br_tests::{Project, binary, free_port};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use ureq::http::{Request, Response};

/// It is killed when it is dropped.
pub struct Running(pub Child);

impl Running {
    /// With the first line that it prints.
    pub fn start(command: &mut Command) -> (Self, String) {
        let mut process = Self(command.stdout(Stdio::piped()).spawn().unwrap());
        let line = BufReader::new(process.0.stdout.take().unwrap()).lines().next().expect("the program starts");
        (process, line.unwrap())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub struct Server {
    pub url: String,
    pub token: String,
    pub agent_token: String,
    pub process: Running,
    pub command: Command,
}

pub fn add_token(project: &Project, arguments: &[&str]) -> String {
    let data = format!("--data={}", project.outside("data").display());
    project.br_select(&[&["serve", "token", "add", &data], arguments].concat()).exits(0).stdout.trim().into()
}

pub fn send(method: &str, url: &str, headers: &[(&str, &str)], body: &[u8]) -> Result<Response<String>, ureq::Error> {
    let client = ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0).proxy(None).build();
    let request = Request::builder().method(method).uri(url);
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    let (parts, mut body) = client.new_agent().run(request.body(body)?)?.into_parts();
    Ok(Response::from_parts(parts, body.read_to_string()?))
}

#[track_caller]
pub fn until(what: &str, mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < Duration::from_secs(240), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

impl Server {
    /// It may build the project, and keeps its data beside it.
    pub fn start(project: &Project, options: &[&str]) -> Self {
        let (token, agent_token) = (add_token(project, &["team"]), add_token(project, &["services", "--agent"]));
        // Not port 0, so that agents find it again after a restart.
        let port = free_port();
        let mut command = project.command(binary());
        command.args(["serve", &format!("--port={port}"), "--data"]).arg(project.outside("data")).args(options);
        command.arg("--allow-repository").arg(&project.root);
        let (process, _) = Running::start(&mut command);
        Self { url: format!("http://127.0.0.1:{port}"), token, agent_token, process, command }
    }

    /// After a kill.
    pub fn restart(&mut self) {
        _ = self.process.0.kill();
        _ = self.process.0.wait();
        self.process = Running::start(&mut self.command).0;
    }

    pub fn send(&self, method: &str, path: &str, body: &[u8]) -> Response<String> {
        let headers = [("authorization", &*format!("Bearer {}", self.token)), ("content-type", "application/json")];
        send(method, &format!("{}{path}", self.url), &headers, body).unwrap()
    }

    #[track_caller]
    pub fn page(&self, path: &str) -> String {
        let answer = self.send("GET", path, b"");
        assert_eq!(answer.status(), 200, "{path}: {}", answer.body());
        answer.into_body()
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        serde_json::from_str(&self.page(path)).unwrap()
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Value {
        let answer = self.send("POST", path, body.to_string().as_bytes());
        assert!(answer.status().is_success(), "{path}: {}", answer.body());
        serde_json::from_str(answer.body()).unwrap()
    }

    /// Returns the analysis's path in the API.
    #[track_caller]
    pub fn analyse(&self, project: &Project, branch: &str) -> String {
        format!(
            "/api/analyses/{}",
            self.post("/api/analyses", json!({"repository": project.root, "branch": branch}))["id"]
        )
    }

    #[track_caller]
    pub fn await_end(&self, analysis: &str, state: &str) -> Value {
        until("it ends", || {
            ["done", "failed", "cancelled", "timeout"].iter().any(|end| self.get(analysis)["state"] == *end)
        });
        let ended = self.get(analysis);
        assert_eq!(ended["state"], state, "{ended} {}", self.get(&format!("{analysis}/log")));
        ended
    }

    /// `java`, with an agent that reports here.
    pub fn traced_java(&self, project: &Project, options: &str) -> Command {
        let (agent, mut java) = (project.br_select(&["agent-path"]).exits(0).stdout, project.command("java"));
        java.arg(format!("-agentpath:{}={options},server={}", agent.trim(), self.url));
        java.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]).env("BR_SELECT_TOKEN", &self.agent_token);
        java
    }
}
