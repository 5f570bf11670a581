//! A real S3 server on this machine.

use super::{clone, dump};
use crate::shop;
use br_index::Store;
use br_tests::{Project, binary};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

const BUCKET: &str = "records";
const KEY: &str = "tests-only";
const PUSHERS: u32 = 16;

/// The endpoint and the keys are always given, so that nothing looks for them anywhere else.
pub fn point_at(project: &mut Project, port: u16) {
    let variables = [
        ("BR_SELECT_STORE", &*format!("s3://{BUCKET}/shop")),
        ("AWS_ENDPOINT_URL", &format!("http://127.0.0.1:{port}")),
        ("AWS_ACCESS_KEY_ID", KEY),
        ("AWS_SECRET_ACCESS_KEY", KEY),
        ("NO_PROXY", "127.0.0.1"),
    ];
    project.variables.extend(variables.map(|(name, value)| (name.into(), value.into())));
}

struct Server(Child);

impl Server {
    fn start(project: &mut Project) -> Self {
        let port = br_tests::free_port();
        let data = project.outside("minio");
        std::fs::create_dir_all(data.join(BUCKET)).unwrap();
        let mut command = Command::new(br_tests::tool("minio").join("minio"));
        command.args(["server", "--quiet", "--address", &format!("127.0.0.1:{port}")]).arg(&data);
        command.envs([
            ("MINIO_ROOT_USER", KEY),
            ("MINIO_ROOT_PASSWORD", KEY),
            ("MINIO_BROWSER", "off"),
            ("MINIO_UPDATE", "off"),
        ]);
        let server = Self(command.env("HOME", project.outside("")).stdout(Stdio::null()).spawn().unwrap());
        let is_ready = || {
            let (mut connection, mut answer) = (TcpStream::connect(("127.0.0.1", port))?, String::new());
            connection.write_all(b"GET /minio/health/cluster HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n")?;
            connection.read_to_string(&mut answer).map(|_| answer.contains("200 OK"))
        };
        let started = Instant::now();
        while !is_ready().unwrap_or(false) {
            assert!(started.elapsed() < Duration::from_secs(120), "the S3 server did not start");
            std::thread::sleep(Duration::from_millis(100));
        }
        point_at(project, port);
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// A clone with a record that no other has, which is known by its number of executions.
fn pusher(origin: &Project, number: u32) -> Project {
    let checkout = clone(origin, "pusher");
    let mut index = Store::all(&br_index::Project::at(origin.root.clone()))[0].load().unwrap();
    let (id, mut test) = index.tests.pop_first().unwrap();
    test.records[0].executions = 1000 + number;
    index.tests.insert(format!("{id}-{number}"), test);
    // Bulk, so that there is a middle to be killed in.
    let mut random = fastrand::Rng::with_seed(0);
    index.context.class_path.push((0..500_000).map(|_| random.alphanumeric()).collect());
    Store::of_task(&br_index::Project::at(checkout.root.clone()), "test").unwrap().save(&index).unwrap();
    checkout
}

/// Starts all pushers at once, kills every other one at some point, and checks what a fresh clone then gets.
fn push_together(origin: &Project) {
    let checkouts: Vec<Project> = (0..PUSHERS).map(|number| pusher(origin, number)).collect();
    let start =
        |checkout: &Project| checkout.command(binary()).args(["index", "push"]).stderr(Stdio::null()).spawn().unwrap();
    let mut pushers: Vec<Child> = checkouts.iter().map(start).collect();
    // One dies for each that finishes, so that they die at every stage.
    for pair in pushers.chunks_mut(2) {
        pair[1].kill().unwrap();
        assert!(pair[0].wait().unwrap().success());
    }
    let finished: Vec<bool> = pushers.iter_mut().map(|pusher| pusher.wait().unwrap().success()).collect();
    assert!(finished.contains(&false), "no pusher was killed in time");

    let fresh = clone(origin, "fresh");
    fresh.br_select(&["index", "pull"]).succeeds();
    let pulled = dump(&fresh);
    for (number, _) in finished.iter().enumerate().filter(|(_, is_finished)| **is_finished) {
        assert!(pulled.contains(&format!("\"executions\":{}", 1000 + number)), "push {number} is lost");
    }
}

#[test]
#[ignore]
fn concurrent_pushers_lose_no_finished_record_in_a_bucket_or_a_folder() {
    let mut origin = Project::new(shop::FIXTURE);
    let _server = Server::start(&mut origin);
    origin.wrap(&["run", "--push"], &["test"]).succeeds();
    clone(&origin, "colleague").run(&["test"]).succeeds().runs(&[]).forks(0);
    push_together(&origin);

    origin.br_select(&["index", "prune", "--remote", "--keep=0"]).succeeds();
    clone(&origin, "late").br_select(&["index", "pull"]).succeeds().remarks("no recent push");
    origin.variables.insert("AWS_SECRET_ACCESS_KEY".into(), "hunter2".into());
    let refused = origin.br_select(&["index", "push"]).exits(2).remarks("403");
    assert!(!refused.stderr.contains("hunter2"), "{refused}");

    super::with_store(&mut origin);
    push_together(&origin);
}
