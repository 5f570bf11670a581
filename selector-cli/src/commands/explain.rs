//! `br-select explain`.

use super::{Window, Workspace};
use crate::text::{age, count, duration, plain};
use anyhow::{Result, ensure};
use br_index::{Fact, Input, Outcome, Record, TaskIndex};
use br_selector::config::Pattern;
use std::collections::BTreeSet;
use std::io::Write;
use std::process::ExitCode;

/// How many entries of each kind are shown without `--full`.
const SHOWN: usize = 8;

#[derive(clap::Args)]
pub struct Arguments {
    /// A class or Class#method, with or without its package. `*` matches anything
    test: String,
    #[command(flatten)]
    window: Window,
    /// List every dependency
    #[arg(long)]
    full: bool,
}

pub fn run(arguments: Arguments, out: &mut dyn Write) -> Result<ExitCode> {
    let Workspace { project, config, tasks, .. } = Workspace::open_recorded()?;
    let request = arguments.window.request(&project)?;
    let wanted = arguments.test.trim_end_matches("()");
    // `Class.method`, as Gradle and IDEs write it.
    let dotted = wanted.rsplit_once('.').map(|(class, method)| format!("{class}#{method}"));
    let patterns: Vec<Pattern> =
        [wanted, &format!("*#{wanted}")].into_iter().chain(dotted.as_deref()).flat_map(Pattern::new).collect();
    let mut found = false;
    for task in &tasks {
        let is_wanted = |id: &str, name| id == wanted || patterns.iter().any(|pattern| pattern.matches_test(name));
        if !task.index.tests.iter().any(|(id, test)| is_wanted(id, &test.name)) {
            continue;
        }
        let selection = task.select(&project, &config, &request);
        let verdicts: Vec<_> = selection.existing().filter(|(id, verdict)| is_wanted(id, &verdict.name)).collect();
        for (id, verdict) in &verdicts {
            found = true;
            let fate = if verdict.runs() { "runs" } else { "is skipped" };
            writeln!(out, "{}", plain(&format!("{} {fate}: {}", verdict.name, verdict.reason.text)))?;
            if let Some(record) =
                task.index.tests[*id].records.first().filter(|_| verdicts.len() == 1 || arguments.full)
            {
                describe(&task.index, record, if arguments.full { usize::MAX } else { SHOWN }, out)?;
            }
        }
    }
    ensure!(found, "no recorded test matches `{}`; a test that has no record always runs", arguments.test);
    Ok(ExitCode::SUCCESS)
}

fn describe(index: &TaskIndex, record: &Record, limit: usize, out: &mut dyn Write) -> Result<()> {
    let outcome = match record.outcome {
        Outcome::Passed => "passed",
        Outcome::Skipped => "was disabled or gave up",
        Outcome::Failed => "failed",
        Outcome::Unfinished => "was cut short",
    };
    writeln!(
        out,
        "  In {}, it {outcome} {} and took {}.",
        plain(&index.context.task),
        age(record.at),
        duration(record.micros)
    )?;
    let with_code = |ids: &mut dyn Iterator<Item = u32>| -> BTreeSet<String> {
        ids.map(|id| (id, index.class_of(id)))
            .filter(|(id, class)| class.id != *id)
            .map(|(_, class)| class.name.replace('/', "."))
            .collect()
    };
    let (mut libraries, mut reflected, mut inputs, mut peers) =
        <(BTreeSet<_>, BTreeSet<_>, BTreeSet<_>, BTreeSet<_>)>::default();
    for fact in &record.facts {
        match &index.facts[fact as usize] {
            Fact::Input(Input::Class(name), _) => libraries.insert(name.replace('/', ".")),
            Fact::Input(input, _) => inputs.insert(input.to_string()),
            Fact::Reflected(id, facet) => {
                reflected.insert(format!("{facet} of {}", index.class_of(*id).name.replace('/', ".")))
            }
            Fact::Unseen(peer) => peers.insert(format!("it {peer}")),
        };
    }
    let sections = [
        ("Ran code in", "class", with_code(&mut record.executed.iter())),
        ("Inherited work that other tests did in", "class", with_code(&mut record.inherited.iter())),
        ("Depends on", "input", inputs),
        ("Saw", "declaration", reflected),
        ("Used", "library class", libraries),
        ("Met", "peer", peers),
    ];
    for (verb, noun, entries) in sections.into_iter().filter(|(.., entries)| !entries.is_empty()) {
        writeln!(out, "  {verb} {}:", count(entries.len() as u64, noun))?;
        entries.iter().take(limit).try_for_each(|entry| writeln!(out, "    {}", plain(entry)))?;
        if entries.len() > limit {
            writeln!(out, "    and {} more, which --full lists", entries.len() - limit)?;
        }
    }
    Ok(())
}
