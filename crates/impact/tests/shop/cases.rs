//! Runs a file of cases. `cases.txt` describes the format.

use crate::fixture::{Fixture, beside_tests, completed};
use br_impact::Impact;
use std::collections::BTreeSet;

pub fn custom() -> Vec<String> {
    vec!["shop.Command".into()]
}

fn old_version(fixture: &Fixture, edit: &str) -> (String, Option<String>) {
    let edit = edit.replace("\\n", "\n");
    let find = |name: &str| {
        let found = fixture.files.iter().find(|(path, _)| path == name || path.ends_with(&format!("/{name}")));
        found.unwrap_or_else(|| panic!("there is no {name}"))
    };
    if let Some(name) = edit.strip_prefix("added ") {
        return (find(name).0.clone(), None);
    }
    let (name, texts) = edit.split_once(": ").unwrap();
    if let Some(path) = name.strip_prefix("deleted ") {
        return (path.into(), Some(completed(path, texts)));
    }
    let ((path, text), (was, is)) = (find(name), texts.split_once("=>").unwrap());
    assert!(text.contains(is.trim()), "{name} has no `{is}`");
    (path.clone(), Some(text.replacen(is.trim(), was.trim(), 1)))
}

fn summary(impact: &Impact) -> BTreeSet<String> {
    let endpoints = impact.endpoints.iter().map(|affected| match (affected.is_removed, affected.by_branch) {
        (true, _) => format!("-{}", affected.endpoint.name),
        (_, true) => affected.endpoint.name.clone(),
        (_, false) => format!("!{}", affected.endpoint.name),
    });
    endpoints.chain(impact.unanalysed.iter().map(|it| format!("?{}", it.file.rsplit('/').next().unwrap()))).collect()
}

pub fn check(fixture: &Fixture, file: &str) {
    let all = br_impact::endpoints(&fixture.project, &custom()).unwrap();
    let cases = std::fs::read_to_string(beside_tests(file)).unwrap();
    let (mut failures, mut count) = (vec![], 0);
    for case in cases.split("\n== ").skip(1) {
        let (title, rest) = case.split_once('\n').unwrap();
        let (edits, expected) = rest.split_once("\n->").unwrap();
        fixture.set_base(&Vec::from_iter(edits.lines().map(|edit| old_version(fixture, edit))));
        let impact = br_impact::analyse(&fixture.project, "HEAD", &custom()).unwrap();
        let mut lines = expected.lines();
        let items = lines.next().unwrap_or_default().split(',').map(str::trim).filter(|item| !item.is_empty());
        let expand = |item: &str| match item.split_once("all of ") {
            Some((mark, module)) => {
                Vec::from_iter(all.iter().filter(|it| it.module == module).map(|it| format!("{mark}{}", it.name)))
            }
            None => vec![item.into()],
        };
        let (wanted, found): (BTreeSet<String>, _) = (items.flat_map(expand).collect(), summary(&impact));
        let paths =
            impact.endpoints.iter().map(|it| Vec::from_iter(it.path.iter().map(|step| &*step.name)).join(" > "));
        let facts = paths.map(|path| format!("path {path}"));
        let facts: Vec<String> =
            facts.chain(impact.changed.iter().map(|it| format!("lines {} {:?}", it.source_path, it.lines))).collect();
        if wanted != found || !lines.all(|line| line.is_empty() || facts.iter().any(|fact| fact == line)) {
            let (missed, needless) =
                (Vec::from_iter(wanted.difference(&found)), Vec::from_iter(found.difference(&wanted)));
            failures.push(format!(
                "{title}\n  missed {missed:?}\n  needless {needless:?}\n  {}",
                facts[facts.len().saturating_sub(4)..].join("\n  ")
            ));
        }
        count += 1;
    }
    assert!(count > 0 && failures.is_empty(), "{} of {count} cases failed:\n{}", failures.len(), failures.join("\n"));
}
