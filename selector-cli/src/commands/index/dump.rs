//! `br-select index dump`. Two checkouts that hold the same records print the same text.

use anyhow::{Result, ensure};
use br_index::{Fact, Input, Project, Record, Store, TaskIndex};
use br_selector::config::Config;
use br_selector::task::{Ending, Loaded, Records};
use serde_json::{Value, json};
use std::io::Write;
use std::process::ExitCode;

pub fn run(project: &Project, config: &Config, wanted: Option<String>, out: &mut dyn Write) -> Result<ExitCode> {
    let mut is_found = false;
    for store in Store::all(project) {
        let loaded = Loaded::read(&store, project, config)?;
        let task = &loaded.index.context.task;
        if !task.is_empty() && wanted.as_ref().is_none_or(|wanted| wanted == task) {
            is_found = true;
            lines(&Records::union(vec![loaded.into()]).index).try_for_each(|line| writeln!(out, "{line}"))?;
        }
    }
    let of_task = wanted.map(|task| format!(" for the task `{task}`")).unwrap_or_default();
    ensure!(is_found, "nothing is recorded{of_task} in {}", project.root.display());
    Ok(ExitCode::SUCCESS)
}

fn hex(digest: u64) -> String {
    format!("{digest:016x}")
}

fn lines(index: &TaskIndex) -> impl Iterator<Item = Value> {
    let head = json!({"kind": "task", "version": 1, "task": index.context.task, "module": index.context.module});
    let classes = index.classes.iter().map(|class| {
        let (name, digest) = (class.name.replace('/', "."), hex(br_classfile::digest(&class.bytes)));
        json!({"kind": "class", "id": class.id, "name": name, "blocks": class.blocks, "digest": digest})
    });
    let facts = index.facts.iter().enumerate().map(|(id, fact)| match fact {
        Fact::Input(input, digest) => {
            let view =
                if let Input::File(_, view) = input { format!(" ({view:?})").to_lowercase() } else { String::new() };
            json!({"kind": "fact", "id": id, "input": format!("{input}{view}"), "digest": hex(*digest)})
        }
        Fact::Reflected(class, facet) => json!({"kind": "fact", "id": id, "class": class, "saw": facet.to_string()}),
        Fact::Unseen(peer) => json!({"kind": "fact", "id": id, "peer": peer.to_string()}),
    });
    let inventory = index.inventory.iter().map(|(unit, inventory)| {
        json!({"kind": "inventory", "class": unit.replace('/', "."), "outline": hex(inventory.outline), "tests": inventory.tests})
    });
    let tests = index.tests.iter().map(|(id, test)| {
        json!({
            "kind": "test",
            "id": id,
            "name": test.name.to_string(),
            "always": test.tagged_always,
            "probation": test.probation,
            "owed": test.owed,
            "records": Value::from_iter(test.records.iter().map(record)),
        })
    });
    [head].into_iter().chain(classes).chain(facts).chain(inventory).chain(tests)
}

fn record(record: &Record) -> Value {
    let at = std::time::UNIX_EPOCH + std::time::Duration::from_millis(record.at);
    json!({
        "outcome": Ending::from(record.outcome),
        "at": humantime::format_rfc3339_millis(at).to_string(),
        "seconds": record.micros as f64 / 1e6,
        "executions": record.executions,
        "executed": Value::from_iter(&record.executed),
        "inherited": Value::from_iter(&record.inherited),
        "facts": Value::from_iter(&record.facts),
        "producers": record.producers,
        "feeders": record.feeders,
        "watched": record.watched,
    })
}
