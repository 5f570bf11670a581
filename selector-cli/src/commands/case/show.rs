//! Prints cases and their calls.

use super::current_project;
use crate::text::{age, duration, plain};
use anyhow::{Result, ensure};
use br_cases::{Case, Library, Node};
use serde_json::json;
use std::io::Write;

const JSON_VERSION: u32 = 1;

pub fn list(library: &Library, json: bool, out: &mut dyn Write) -> Result<()> {
    let cases = library.cases()?;
    let outdated = br_cases::outdated(library, &cases, &br_impact::class_folders(&current_project()?)?)?;
    let services = |case: &Case| case.recordings.keys().cloned().collect::<Vec<_>>();
    if json {
        let describe = |(case, why): (&Case, &Option<String>)| {
            let title = &case.description.value.title;
            json!({ "id": case.id, "title": title, "services": services(case), "entries": case.entries(), "recordAgain": why })
        };
        let cases: Vec<_> = cases.iter().zip(&outdated).map(describe).collect();
        return Ok(writeln!(out, "{:#}", json!({ "version": JSON_VERSION, "cases": cases }))?);
    }
    if cases.is_empty() {
        writeln!(out, "There is no case in {}. Record one with `br-select case start`.", library.folder.display())?;
    }
    for (case, why) in cases.iter().zip(outdated) {
        let recorded = case.recordings.values().map(|recording| recording.at).max();
        let recorded =
            recorded.map_or("not recorded".into(), |at| format!("{}, {}", services(case).join(", "), age(at)));
        writeln!(
            out,
            "{} ({})",
            plain(format!("{}  {}", case.id, case.description.value.title).trim_end()),
            plain(&recorded)
        )?;
        why.map_or(Ok(()), |why| writeln!(out, "  record again: {}", plain(&why)))?;
    }
    Ok(())
}

pub fn case(library: &Library, case: &Case, request: Option<String>, json: bool, out: &mut dyn Write) -> Result<()> {
    let mut trees = br_cases::trees(library, case)?;
    if let Some(id) = request {
        trees.retain(|tree| tree.span.as_ref().is_some_and(|span| span.request == id || span.trace == id));
        ensure!(!trees.is_empty(), "{} has no request {id}", case.id);
    }
    let title = &case.description.value.title;
    if json {
        return Ok(writeln!(
            out,
            "{:#}",
            json!({ "version": JSON_VERSION, "id": case.id, "title": title, "requests": trees })
        )?);
    }
    writeln!(out, "{}", plain(format!("{}  {title}", case.id).trim_end()))?;
    trees.iter().try_for_each(|tree| print(tree, 0, out))
}

fn print(node: &Node, depth: usize, out: &mut dyn Write) -> Result<()> {
    let details = match &node.span {
        Some(span) => {
            let status = (span.status != 0).then(|| span.status.to_string());
            let ids = [("request", &span.request), ("trace", &span.trace)].into_iter();
            let ids = ids.filter(|(_, id)| depth == 0 && !id.is_empty()).map(|(kind, id)| format!("{kind} {id}"));
            let facts: Vec<_> = status.into_iter().chain([duration(span.micros)]).chain(ids).collect();
            format!(" in {} ({})", span.service, facts.join(", "))
        }
        None => format!(":{}", node.lines.iter().map(u16::to_string).collect::<Vec<_>>().join(",")),
    };
    writeln!(out, "{}{}", "  ".repeat(depth + 1), plain(&format!("{}{details}", node.name)))?;
    node.children.iter().try_for_each(|child| print(child, depth + 1, out))
}
