//! `br-select coverage`.

use super::{Workspace, current_project};
use crate::text::{plain, warn};
use anyhow::{Context, Result, ensure};
use br_coverage::output::{self, Language};
use br_coverage::{Report, Request, measure};
use clap::ValueEnum;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {
    /// Report on the lines that have changed since the merge base with this revision
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Exit with 1 if a smaller percentage of the lines is covered
    #[arg(long, value_name = "N", value_parser = percentage)]
    fail_under: Option<f64>,
    /// The default follows the extension of --output, and is otherwise text
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Write the report to this file, and print the text form
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The language of HTML and Markdown
    #[arg(long, value_enum, default_value = "en")]
    lang: Lang,
    /// Add JaCoCo's .exec files, or folders of them
    #[arg(long, value_name = "PATH", num_args = 1..)]
    exec: Vec<PathBuf>,
    /// Folders or archives with the other versions of the classes that the .exec files were made with
    #[arg(long, value_name = "PATH", num_args = 1.., requires = "exec")]
    classes: Vec<PathBuf>,
    /// Count only the .exec files
    #[arg(long, requires = "exec")]
    no_index: bool,
    /// Leave out the class files that match, such as '**/dto/**'
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    #[value(alias = "txt")]
    Text,
    Json,
    /// JaCoCo's
    Xml,
    #[value(alias = "md")]
    Markdown,
    Html,
}

#[derive(Clone, Copy, ValueEnum)]
enum Lang {
    En,
    Zh,
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    number.filter(|number| (0.0..=100.0).contains(number)).ok_or("give a number from 0 to 100")
}

pub fn run(arguments: Arguments, out: &mut dyn Write) -> Result<ExitCode> {
    let Arguments { base, fail_under, format, output, lang, exec, classes, no_index, exclude } = arguments;
    let by_extension = || Format::from_str(output.as_ref()?.extension()?.to_str()?, true).ok();
    let format = format.or_else(by_extension).unwrap_or(Format::Text);
    let open = if exec.is_empty() { Workspace::open_recorded } else { Workspace::open };
    let workspace = (!no_index).then(open).transpose()?;
    ensure!(!workspace.as_ref().is_some_and(|open| open.is_damaged), "an index cannot be read; run the tests again");
    let indexes: Vec<_> = workspace.iter().flat_map(|open| &open.tasks).map(|task| &task.index).collect();

    let with_tests = format == Format::Html;
    let request =
        Request { base, exec_files: exec, other_classes: classes, excludes: exclude, with_tests, executed: vec![] };
    let report = measure(&current_project()?, &indexes, &request)?;
    for notice in &report.notices {
        let text = notice.text(Language::English);
        if notice.topic.is_warning() { warn(text) } else { eprintln!("br-select: {}", plain(&text)) }
    }
    let mut bytes = vec![];
    write(&report, format, lang, &mut bytes)?;
    if let Some(file) = &output {
        let saved = std::fs::create_dir_all(file.parent().unwrap_or(file)).and_then(|()| std::fs::write(file, &bytes));
        saved.with_context(|| format!("cannot write {}", file.display()))?;
        bytes.clear();
        output::text(&report, &mut bytes)?;
    }
    let (lines, printed) = (report.headline().lines, out.write_all(&bytes).and_then(|()| out.flush()));
    // A reader that stops early must not open the gate.
    if let Some(limit) = fail_under.filter(|&limit| lines.is_under(limit)) {
        let (which, percent) = (if request.base.is_some() { "changed lines" } else { "lines" }, lines.percent());
        eprintln!("br-select: {:.1}% of {which} are covered, which is under {limit}%", percent.unwrap_or_default());
        std::process::exit(1);
    }
    Ok(printed.map(|()| ExitCode::SUCCESS)?)
}

fn write(report: &Report, format: Format, lang: Lang, out: &mut dyn Write) -> std::io::Result<()> {
    let language = if matches!(lang, Lang::Zh) { Language::Chinese } else { Language::English };
    match format {
        Format::Text => output::text(report, out),
        Format::Json => output::json(report, out),
        Format::Xml => output::xml(report, out),
        Format::Markdown => output::markdown(report, language, out),
        Format::Html => output::html(report, language, out),
    }
}
