//! One page that needs no script and no other file.

use super::summary;
use super::tables::{self, Table};
use super::text::share;
use crate::results::{Commit, Fate, Findings, Mutant, Results};
use askama::Template;

const REASONS: usize = 30;
/// The plot, in the units of the SVG's view box.
const WIDTH: f64 = 900.0;
const HEIGHT: f64 = 200.0;
const WIDEST_BAR: f64 = 40.0;
/// Keeps a bar with nothing selected in sight.
const LEAST_HEIGHT: f64 = 2.0;

#[derive(Template)]
#[template(path = "report.html")]
struct Page {
    build: String,
    sentences: Vec<String>,
    has_misses: bool,
    charts: Vec<Chart>,
    tables: Vec<Table>,
}

struct Chart {
    title: &'static str,
    /// A style, and what it means.
    legend: &'static [(&'static str, &'static str)],
    bars: Vec<Bar>,
}

struct Bar {
    x: f64,
    width: f64,
    height: f64,
    style: &'static str,
    text: String,
}

pub fn page(results: &Results) -> askama::Result<String> {
    let commits = results.commits.iter().filter(|commit| commit.run().is_some() || commit.breakage().is_some());
    let charts = [
        chart(
            "Share of executions run, per commit, oldest first",
            &[("strong", "verified"), ("weak", "not verified"), ("miss", "would miss"), ("void", "does not build")],
            commits.map(commit_bar).collect(),
        ),
        chart(
            "Share of executions selected, per mutant",
            &[("strong", "killed or stopped"), ("weak", "survived"), ("miss", "would miss"), ("void", "not judged")],
            results.mutants.iter().map(mutant_bar).collect(),
        ),
    ];
    let tables = [tables::findings(results), tables::totals(results, REASONS), tables::details(results)];
    let page = Page {
        build: results.subject.build.join(" "),
        sentences: summary::sentences(results),
        has_misses: results.has_misses(),
        charts: charts.into_iter().filter(|chart| !chart.bars.is_empty()).collect(),
        tables: tables.into_iter().flatten().collect(),
    };
    page.render()
}

/// A share, a style and a text.
type Point = (f64, &'static str, String);

fn style(findings: &Findings, is_tested: bool) -> &'static str {
    match findings.missed.is_empty() {
        false => "miss",
        true if is_tested => "strong",
        true => "weak",
    }
}

fn commit_bar(commit: &Commit) -> Point {
    let text = format!("{}\n{}", commit.subject, commit.describe());
    let Some(run) = commit.run() else { return (1.0, "void", text) };
    (share(run.executions_run, run.executions), commit.findings().map_or("weak", |found| style(found, true)), text)
}

fn mutant_bar(mutant: &Mutant) -> Point {
    match mutant.outcome {
        Fate::NotJudged => (1.0, "void", mutant.describe()),
        fate => {
            let selected = share(mutant.executions_selected, mutant.executions);
            (selected, style(&mutant.findings, fate != Fate::Survived), mutant.describe())
        }
    }
}

fn chart(title: &'static str, legend: &'static [(&str, &str)], points: Vec<Point>) -> Chart {
    let step = (WIDTH / points.len() as f64).min(WIDEST_BAR);
    let bar = |(at, (share, style, text)): (usize, Point)| {
        // A miss often comes with nothing selected, and must stand out all the same.
        let least = if style == "miss" { HEIGHT / 20.0 } else { LEAST_HEIGHT };
        Bar {
            x: (at as f64 + 0.1) * step,
            width: step * 0.8,
            height: (share * HEIGHT).clamp(least, HEIGHT),
            style,
            text,
        }
    };
    Chart { title, legend, bars: points.into_iter().enumerate().map(bar).collect() }
}
