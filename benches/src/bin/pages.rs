//! Times the server's pages with many cases and many users.

#[path = "../../../tests/e2e/serve/server.rs"]
mod server;
#[path = "../../../tests/e2e/serve/shop.rs"]
mod shop;

use anyhow::Result;
use br_cases::{Case, Library};
use br_tests::free_port;
use clap::Parser;
use serde_json::json;
use server::Server;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// Records one case, copies it, analyses a change that reaches every copy, and has users ask for pages with no pause.
#[derive(Parser)]
struct Arguments {
    #[arg(long, default_value_t = 10_000, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    cases: u32,
    #[arg(long, default_value_t = 50, value_name = "N")]
    users: u32,
    /// How many times each user goes through the pages
    #[arg(long, default_value_t = 20, value_name = "N")]
    rounds: u32,
}

fn main() -> Result<()> {
    let Arguments { cases, users, rounds } = Arguments::parse();
    let (project, port) = (shop::repository("cheaper"), free_port());
    let target = format!("http://127.0.0.1:{port}");
    let mut server = Server::start(&project, &[shop::BUILD, "--allow-target", &target]);
    let _shop =
        shop::deploy(&mut server.traced_java(&project, "service=shop"), &shop::build(&project, "main", "main"), port);
    server
        .post("/api/cases", json!({"id": "case-0", "title": "A member sees a lower price", "steps": "Open the lamp."}));
    server.post(&shop::record(&server, "case-0", &target, 1), json!({}));
    let library = Library::at(project.outside("data/library"))?;
    let first = library.case("case-0")?;
    for id in (1..cases).map(|number| format!("case-{number}")) {
        library.update(&id, |case| *case = Case { id: id.clone(), ..first.clone() })?;
    }
    server.restart();
    let started = Instant::now();
    let analysis = server.analyse(&project, "cheaper");
    assert_eq!(server.await_end(&analysis, "done")["checks"]["open"], cases);
    println!("The analysis took {:.1} s.", started.elapsed().as_secs_f64());

    let (server, analysis) = (&server, &analysis);
    let timed: Vec<_> = std::thread::scope(|scope| {
        let visits = move |user| {
            (0..rounds).flat_map(move |round| visit(server, analysis, (user * rounds + round) * 7919 % cases))
        };
        let threads = Vec::from_iter((0..users).map(|user| scope.spawn(move || Vec::from_iter(visits(user)))));
        threads.into_iter().flat_map(|thread| thread.join().expect("every page answers")).collect()
    });
    let mut by_page: BTreeMap<&str, Vec<Duration>> = BTreeMap::new();
    for (page, time) in timed {
        [page, "all"].into_iter().for_each(|key| by_page.entry(key).or_default().push(time));
    }
    println!("| Page | Requests | Median | 95th percentile |\n|---|---|---|---|");
    for (page, mut times) in by_page {
        times.sort();
        let [median, high] = [50, 95].map(|percent| times[times.len() * percent / 100].as_millis());
        println!("| {page} | {} | {median} ms | {high} ms |", times.len());
    }
    Ok(())
}

fn visit(server: &Server, analysis: &str, number: u32) -> Vec<(&'static str, Duration)> {
    let (result, page, case) = (&analysis["/api".len()..], number / 50 + 1, format!("case-{number}"));
    let pages = [
        ("analyses", "/".into()),
        ("cases", format!("/cases?page={page}")),
        ("search", format!("/cases?q={number}")),
        ("case", format!("/case?id={case}")),
        ("checklist", format!("{result}?page={page}")),
        ("coverage", format!("{result}/coverage")),
        ("code", format!("{result}/code?path={}&case={case}", shop::PRICES)),
        ("services", "/services".into()),
    ];
    let mut times = Vec::from(pages.map(|(name, path)| (name, time(|| server.page(&path)))));
    let verdict = json!({"case": case, "verdict": "passed"});
    times.push(("verdict", time(|| server.post(&format!("{analysis}/checks"), verdict))));
    times
}

fn time<T>(work: impl FnOnce() -> T) -> Duration {
    let started = Instant::now();
    work();
    started.elapsed()
}
