//! The verdicts as JSON. Within a version, fields may only be added.

use br_selector::{Cause, Selection, Verdict};
use serde::Serialize;
use std::io::{self, Write};

const VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'d> {
    version: u32,
    run: &'d str,
    tasks: Vec<Task<'d>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Task<'t> {
    task: &'t str,
    tests: Vec<Test<'t>>,
    unknown_tests_in: Vec<OpenClass<'t>>,
}

#[derive(Serialize)]
struct Test<'t> {
    id: &'t str,
    name: String,
    class: String,
    method: &'t str,
    run: bool,
    cause: Cause,
    reason: &'t str,
    executions: u32,
    seconds: f64,
}

#[derive(Serialize)]
struct OpenClass<'c> {
    class: String,
    reason: &'c str,
}

/// With no `selections`, all tests run.
pub fn write(selections: Option<&[Selection]>, out: &mut dyn Write) -> io::Result<()> {
    let run = match selections {
        None => "all",
        Some(selections) if !selections.iter().any(super::has_work) => "none",
        Some(_) => "some",
    };
    let document = Document { version: VERSION, run, tasks: selections.unwrap_or_default().iter().map(task).collect() };
    serde_json::to_writer_pretty(&mut *out, &document)?;
    writeln!(out)
}

fn task(selection: &Selection) -> Task<'_> {
    let open = selection.open.iter();
    let open = open.map(|(class, reason)| OpenClass { class: class.replace('/', "."), reason: &reason.text });
    let tests = selection.existing().map(|(_, verdict)| test(verdict));
    Task { task: &selection.task, tests: tests.collect(), unknown_tests_in: open.collect() }
}

fn test(verdict: &Verdict) -> Test<'_> {
    Test {
        id: &verdict.id,
        name: verdict.name.to_string(),
        class: verdict.name.class.replace('/', "."),
        method: &verdict.name.method,
        run: verdict.runs(),
        cause: verdict.reason.cause,
        reason: &verdict.reason.text,
        executions: verdict.executions,
        seconds: verdict.micros as f64 / 1e6,
    }
}
