//! `br-select impact`.

use super::case::LibraryOption;
use super::current_project;
use super::run::Sharing;
use crate::text::{self, code, count, plain};
use anyhow::Result;
use br_cases::{Advice, AffectedEndpoint, Recommended};
use br_selector::config::Config;
use std::io::Write;
use std::process::ExitCode;

const JSON_VERSION: u32 = 1;

#[derive(clap::Args)]
pub struct Arguments {
    /// Count every change since the merge base with this revision
    #[arg(long, value_name = "REV", default_value = "HEAD")]
    base: String,
    /// List every endpoint, and ignore the changes
    #[arg(long, conflicts_with = "base")]
    endpoints: bool,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    library: LibraryOption,
    #[command(flatten)]
    sharing: Sharing,
}

#[derive(clap::ValueEnum, Clone, Copy)]
enum Format {
    Text,
    Json,
    Markdown,
}

pub fn run(arguments: Arguments, out: &mut dyn Write) -> Result<ExitCode> {
    let project = current_project()?;
    let annotations = Config::load(&project)?.entry_annotations;
    if arguments.endpoints {
        let endpoints = br_impact::endpoints(&project, &annotations)?;
        let line = |endpoint: &br_impact::Endpoint| format!("{:9} {}", endpoint.kind, endpoint.name);
        match arguments.format {
            Format::Json => {
                writeln!(out, "{:#}", serde_json::json!({ "version": JSON_VERSION, "endpoints": endpoints }))?
            }
            Format::Text => endpoints.iter().try_for_each(|endpoint| writeln!(out, "{}", plain(&line(endpoint))))?,
            Format::Markdown => {
                endpoints.iter().try_for_each(|endpoint| writeln!(out, "- {}", code(&line(endpoint))))?
            }
        }
        return Ok(ExitCode::SUCCESS);
    }
    let impact = br_impact::analyse(&project, &arguments.base, &annotations)?;
    let (library, sharing) = (arguments.library.open()?, arguments.sharing.resolve(&project)?);
    if let Some(Err(error)) = sharing.store.is_some().then(|| library.pull(&sharing.remote()?)) {
        text::warn(format_args!("the store failed, so cases may be missing: {error:#}"));
    }
    let advice = br_cases::recommend(&library, &impact)?;
    match arguments.format {
        Format::Json => {
            let mut json = serde_json::to_value(&advice)?;
            json["version"] = JSON_VERSION.into();
            writeln!(out, "{json:#}")?;
        }
        Format::Text => sections(&advice).iter().try_for_each(|section| section.as_text(out))?,
        Format::Markdown => sections(&advice).iter().try_for_each(|section| section.as_markdown(out))?,
    }
    Ok(ExitCode::SUCCESS)
}

struct Section {
    heading: String,
    /// Each with the lines below it.
    items: Vec<(String, Vec<String>)>,
}

fn sections(advice: &Advice) -> Vec<Section> {
    let endpoint = |AffectedEndpoint { affected, is_untested, cases }: &AffectedEndpoint| {
        let tested = match () {
            _ if *is_untested => "untested".into(),
            _ if cases.is_empty() => "none of its cases reaches the change".into(),
            _ => count(cases.len() as u64, "case"),
        };
        let removed = if affected.is_removed { ", removed" } else { "" };
        let path: Vec<_> = affected.path.iter().map(ToString::to_string).collect();
        (format!("{} ({}{removed}): {tested}", affected.endpoint.name, affected.endpoint.kind), vec![path.join(" → ")])
    };
    let case = |case: &Recommended| {
        let again = if case.needs_recording { " (record it again)" } else { "" };
        let name = format!("{}  {}", case.id, case.title);
        (format!("{}{again}", name.trim_end()), vec![case.reason.clone(), case.path.join(" → ")])
    };
    let file = |file: &br_impact::Unanalysed| (file.file.clone(), vec![file.why.clone()]);
    let mut sections = vec![
        Section {
            heading: count(advice.endpoints.len() as u64, "affected endpoint"),
            items: advice.endpoints.iter().map(endpoint).collect(),
        },
        Section {
            heading: format!("{} of {} recommended", advice.cases.len(), count(advice.known_cases as u64, "case")),
            items: advice.cases.iter().map(case).collect(),
        },
    ];
    sections.extend((!advice.unanalysed.is_empty()).then(|| Section {
        heading: format!("{} not analysed", count(advice.unanalysed.len() as u64, "changed file")),
        items: advice.unanalysed.iter().map(file).collect(),
    }));
    sections
}

impl Section {
    fn as_text(&self, out: &mut dyn Write) -> std::io::Result<()> {
        writeln!(out, "{}", self.heading)?;
        self.items.iter().try_for_each(|(item, below)| {
            writeln!(out, "  {}", plain(item))?;
            below.iter().try_for_each(|line| writeln!(out, "      {}", plain(line)))
        })
    }

    fn as_markdown(&self, out: &mut dyn Write) -> std::io::Result<()> {
        writeln!(out, "### {}\n", self.heading)?;
        self.items.iter().try_for_each(|(item, below)| {
            writeln!(out, "- {}", code(item))?;
            below.iter().try_for_each(|line| writeln!(out, "  - {}", code(line)))
        })?;
        writeln!(out)
    }
}
