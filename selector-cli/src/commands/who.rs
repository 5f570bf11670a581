//! `br-select who`.

use super::Workspace;
use crate::text::plain;
use anyhow::{Context, Result, ensure};
use br_index::World;
use br_selector::lookup::{Contact, users_of_line};
use std::collections::BTreeSet;
use std::io::Write;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {
    /// A source file, or the end of its path, and a line as it was last compiled
    #[arg(value_name = "FILE:LINE")]
    place: String,
}

pub fn run(Arguments { place }: Arguments, out: &mut dyn Write) -> Result<ExitCode> {
    let parsed = place.rsplit_once(':').and_then(|(file, line)| Some((file.replace('\\', "/"), line.parse().ok()?)));
    let (file, line) = parsed.with_context(|| format!("`{place}` is not FILE:LINE, such as Parser.java:88"))?;
    let Workspace { project, tasks, .. } = Workspace::open_recorded()?;
    let (mut knows_file, mut has_code, mut tests) = (false, false, BTreeSet::new());
    for task in &tasks {
        let world = World::new(project.clone(), task.index.context.without_snapshots());
        let users = users_of_line(&task.index, &world, file.trim_start_matches("./"), line);
        (knows_file, has_code) = (knows_file | users.knows_file, has_code | users.has_code);
        tests.extend(users.tests.into_iter().map(|(test, contact)| (contact, test.name.to_string())));
    }
    ensure!(
        knows_file || std::path::Path::new(&file).is_file(),
        "no recorded class comes from {file}, and there is no such file"
    );
    for (contact, name) in &tests {
        writeln!(
            out,
            "{}{}",
            plain(name),
            if *contact == Contact::Inherited { " (through shared state)" } else { "" }
        )?;
    }
    match (knows_file, has_code) {
        (true, false) => eprintln!("No recorded code is on {place}."),
        _ if tests.is_empty() => eprintln!("No test ran {place}."),
        _ => {}
    }
    Ok(ExitCode::SUCCESS)
}
