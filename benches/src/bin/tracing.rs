//! The throughput of the example's `orders` service with no agent, under OpenTelemetry's and under br-select's, and
//! its memory under br-select's.

use anyhow::{Context, Result, ensure};
use br_tests::{Project, binary, copy_folder};
use clap::Parser;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

const OPEN_TELEMETRY: &str = "io.opentelemetry.javaagent:opentelemetry-javaagent:2.34.0";
const CONNECTIONS: usize = 8;
/// Few enough that every request's trace is stored.
const REQUESTS_OF_A_CASE: usize = 500;
/// The heap is all there from the start, so that what grows is outside it.
const FIXED_HEAP: [&str; 3] = ["-Xms256m", "-Xmx256m", "-XX:+AlwaysPreTouch"];
const TURN: Duration = Duration::from_secs(3);

#[derive(Parser)]
struct Arguments {
    #[arg(long, default_value_t = 40)]
    warm_up_seconds: u64,
    /// How often the services take turns, for three seconds each
    #[arg(long, default_value_t = 7)]
    rounds: usize,
}

struct Service {
    name: &'static str,
    process: Child,
    port: u16,
    rates: Vec<f64>,
    served: usize,
}

fn main() -> Result<()> {
    let (arguments, project) = (Arguments::parse(), Project::empty("orders"));
    copy_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/services/orders"), &project.root);
    let fetch =
        ["dependency:copy", &format!("-Dartifact={OPEN_TELEMETRY}"), "-Dmdep.stripVersion", "-DoutputDirectory=."];
    project.maven(&[&["package", "-Dmaven.test.skip"][..], &fetch].concat()).succeeds();
    let ours =
        format!("-agentpath:{}=service=orders", project.execute(binary(), &["agent-path"]).exits(0).stdout.trim());
    let exporters = ["traces", "metrics", "logs"].map(|signal| format!("-Dotel.{signal}.exporter=none"));
    let theirs = [&["-javaagent:opentelemetry-javaagent.jar".into()], &exporters[..]].concat();

    let mut both = Service::start(&project, "both", &[&theirs[..], std::slice::from_ref(&ours)].concat())?;
    both.load(Duration::from_millis(200))?;
    std::thread::sleep(Duration::from_secs(1));
    let shown = project.br_select(&["case", "show", &format!("{}-0-0", both.port)]).exits(0).stdout;
    ensure!(shown.contains(", trace ") && shown.contains("Prices.cents"), "the agents do not work together:\n{shown}");
    drop(both);

    let mut services = vec![];
    for (name, options) in [("None", vec![]), ("OpenTelemetry", theirs), ("br-select", vec![ours])] {
        let mut service = Service::start(&project, name, &options)?;
        service.load(Duration::from_secs(arguments.warm_up_seconds))?;
        services.push(service);
    }
    for turn in 0..arguments.rounds * services.len() {
        let service = &mut services[turn % 3];
        let rate = service.load(TURN)?;
        service.rates.push(rate);
    }
    services.iter_mut().for_each(|service| service.rates.sort_by(f64::total_cmp));
    let median = |service: &Service| service.rates[service.rates.len() / 2];
    println!("| Agent | Requests a second | Range | Lost |\n|---|---|---|---|");
    for service @ Service { name, rates, .. } in &services {
        let (rate, lost) = (median(service), 100.0 * (1.0 - median(service) / median(&services[0])));
        println!("| {name} | {rate:.0} | {:.0} to {:.0} | {lost:.0}% |", rates[0], rates[rates.len() - 1]);
    }

    println!("\n| Requests traced | Memory of the process |\n|---|---|");
    let traced = &mut services[2];
    for mark in [traced.served, traced.served + 1_000_000] {
        while traced.served < mark {
            traced.load(TURN)?;
        }
        let kilobytes = project.execute("ps", &["-o", "rss=", "-p", &traced.process.id().to_string()]).exits(0).stdout;
        println!("| {} | {:.0} MB |", traced.served, kilobytes.trim().parse::<f64>()? / 1e3);
    }
    Ok(())
}

impl Service {
    fn start(project: &Project, name: &'static str, options: &[String]) -> Result<Self> {
        let port = br_tests::free_port();
        let mut java = project.command("java");
        java.args(FIXED_HEAP).args(options).args(["-jar", "target/orders-1.jar"]).env("ORDERS_PORT", port.to_string());
        let mut service = Self { name, process: java.stdout(Stdio::null()).spawn()?, port, rates: vec![], served: 0 };
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            ensure!(service.process.try_wait()?.is_none(), "the service did not start under {name}");
            std::thread::sleep(Duration::from_millis(100));
        }
        Ok(service)
    }

    /// Requests a second.
    fn load(&mut self, time: Duration) -> Result<f64> {
        let began = Instant::now();
        let client = |number: usize| {
            let (mut connection, mut count) = (None, 0);
            while count == 0 || began.elapsed() < time {
                let stream = connection
                    .take()
                    .map_or_else(|| TcpStream::connect(("127.0.0.1", self.port)).map(BufReader::new), Ok)?;
                let case = format!("{}-{number}-{}", self.port, self.served + count / REQUESTS_OF_A_CASE);
                (connection, count) = (request(stream, &case)?, count + 1);
            }
            anyhow::Ok(count)
        };
        let counts: Result<usize> = std::thread::scope(|scope| {
            let clients: Vec<_> = (0..CONNECTIONS).map(|number| scope.spawn(move || client(number))).collect();
            clients.into_iter().map(|client| client.join().ok().context("a client panicked")?).sum()
        });
        let count = counts?;
        self.served += count;
        Ok(count as f64 / began.elapsed().as_secs_f64())
    }
}

/// Returns the connection if the server keeps it open.
fn request(mut stream: BufReader<TcpStream>, case: &str) -> Result<Option<BufReader<TcpStream>>> {
    let text = format!("GET /orders/price/lamp?tier=1 HTTP/1.1\r\nHost: localhost\r\nbaggage: br-case={case}\r\n\r\n");
    stream.get_mut().write_all(text.as_bytes())?;
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        ensure!(stream.read_line(&mut head)? > 0, "the service hung up");
    }
    ensure!(head.starts_with("HTTP/1.1 200"), "the service answered {head}");
    let body = if head.contains("chunked") { &b"4\r\n2375\r\n0\r\n\r\n"[..] } else { b"2375" };
    let mut answer = vec![0; body.len()];
    stream.read_exact(&mut answer)?;
    ensure!(answer == body, "the service gave a wrong price");
    Ok((!head.contains("Connection: close")).then_some(stream))
}

impl Drop for Service {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
