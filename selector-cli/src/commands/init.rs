//! `br-select init`.

pub mod hook;

use crate::build_tool::Tool;
use crate::text::plain;
use anyhow::{Context, Result, ensure};
use br_selector::hook_line;
use hook::Build;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {
    /// Take the changes back. The records stay
    #[arg(long)]
    undo: bool,
    /// Only show the changes
    #[arg(long)]
    dry_run: bool,
}

/// `None` is a file that does not exist.
struct Change {
    file: PathBuf,
    before: Option<Vec<u8>>,
    after: Option<Vec<u8>>,
}

pub fn run(Arguments { undo, dry_run }: Arguments, out: &mut dyn Write) -> Result<ExitCode> {
    let folder = std::env::current_dir()?.canonicalize()?;
    let builds = Build::around(&folder);
    ensure!(!builds.is_empty(), "there is no Maven or Gradle build in or around {}", folder.display());
    let changes: Vec<Change> = builds.iter().map(|build| Change::plan(build, undo)).collect::<Result<_>>()?;
    for (build, change) in builds.iter().zip(changes) {
        change.show(out)?;
        let (folder, deed) = (plain(&build.folder().display().to_string()), if undo { "remove" } else { "write" });
        let copies = if build.tool == Tool::Maven { " and its copy in each module" } else { "" };
        writeln!(out, "{deed} {folder}{copies}, which git ignores")?;
        if !dry_run {
            if undo { build.uninstall() } else { build.install() }?;
            change.make().with_context(|| format!("cannot change {}", change.file.display()))?;
        }
    }
    let ending = match (dry_run, undo) {
        (true, _) => "Nothing was changed.",
        (_, true) => "Plain builds run all tests.",
        _ => {
            "Plain builds now select tests. The line is safe to commit: it does nothing until `br-select init` is run in a clone."
        }
    };
    writeln!(out, "{ending}")?;
    Ok(ExitCode::SUCCESS)
}

impl Change {
    fn plan(build: &Build, undo: bool) -> Result<Self> {
        let file = build.settings();
        let before = match std::fs::read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            read => Some(read.with_context(|| format!("cannot read {}", file.display()))?),
        };
        let name = file.display();
        ensure!(!before.as_ref().is_some_and(|text| text.contains(&0)), "{name} is not UTF-8 text");
        if undo {
            let after = before.as_ref().and_then(|text| hook_line::remove(&file, text));
            let is_left = after.as_deref().is_some_and(hook_line::is_in);
            ensure!(
                !is_left,
                "the line in {name} that names .br-select/hook has been edited; remove it, and undo again"
            );
            return Ok(Self { file, before, after });
        }
        if build.tool == Tool::Maven {
            let settings = build.root.ancestors().map(|above| above.join(".mvn")).find(|settings| settings.is_dir());
            if let Some(above) = settings.filter(|settings| !settings.starts_with(&build.root)) {
                anyhow::bail!(
                    "a .mvn folder here would hide {}; make one, with the settings that apply",
                    above.display()
                );
            }
        }
        Ok(Self { after: Some(hook_line::add(&file, before.as_deref())), file, before })
    }

    fn show(&self, out: &mut dyn Write) -> Result<()> {
        let deed = match (&self.before, &self.after) {
            (None, None) => return Ok(()),
            (before, after) if before == after => "keep",
            (None, _) => "create",
            (_, None) => "delete",
            _ => "edit",
        };
        writeln!(out, "{deed} {}", plain(&self.file.display().to_string()))?;
        let [before, after] =
            [&self.before, &self.after].map(|text| String::from_utf8_lossy(text.as_deref().unwrap_or_default()));
        for (sign, text, other) in [('-', &before, &after), ('+', &after, &before)] {
            for line in text.lines().filter(|line| !line.is_empty() && !other.lines().any(|same| same == *line)) {
                writeln!(out, "  {sign} {}", plain(line))?;
            }
        }
        Ok(())
    }

    fn make(&self) -> std::io::Result<()> {
        let folder = self.file.parent().unwrap_or(&self.file);
        match &self.after {
            after if *after == self.before => Ok(()),
            Some(text) => std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&self.file, text)),
            // `.mvn` goes too, if that leaves it empty.
            None => std::fs::remove_file(&self.file).map(|()| _ = std::fs::remove_dir(folder)),
        }
    }
}
