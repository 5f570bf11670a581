//! JaCoCo's XML, always for the whole project. Several modules are groups, as in its aggregate reports.

use crate::report::{ClassCoverage, Counter, MethodCoverage, Report, SourceFile};
use std::collections::BTreeMap;
use std::io::{Result, Write};

const TYPES: [&str; 6] = ["INSTRUCTION", "BRANCH", "LINE", "COMPLEXITY", "METHOD", "CLASS"];
const LINE: usize = 2;
const METHOD: usize = 4;
const CLASS: usize = 5;

/// One for each of [`TYPES`].
type Counters = [Counter; 6];

fn add(all: &mut Counters, more: Counters) {
    all.iter_mut().zip(more).for_each(|(all, more)| *all += more);
}

/// XML cannot hold control characters, even escaped.
fn escape(text: &str) -> String {
    quick_xml::escape::escape(text).replace(char::is_control, "\u{FFFD}")
}

/// Ends an element with its counters.
fn close(element: &str, counters: Counters, out: &mut dyn Write) -> Result<Counters> {
    for (kind, Counter { missed, covered }) in TYPES.iter().zip(counters).filter(|(_, counter)| counter.total() > 0) {
        write!(out, r#"<counter type="{kind}" missed="{missed}" covered="{covered}"/>"#)?;
    }
    writeln!(out, "</{element}>").map(|()| counters)
}

pub fn xml(report: &Report, out: &mut dyn Write) -> Result<()> {
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8" standalone="yes"?>"#)?;
    writeln!(out, r#"<!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" "report.dtd">"#)?;
    writeln!(out, r#"<report name="{}">"#, escape(&report.name))?;
    let (mut all, has_groups) = (Counters::default(), report.modules.len() > 1);
    for module in &report.modules {
        if has_groups {
            writeln!(out, r#"<group name="{}">"#, escape(report.module_name(module)))?;
        }
        let mut counters = Counters::default();
        for files in module.files.chunk_by(|a, b| a.package == b.package) {
            add(&mut counters, package(files, out)?);
        }
        add(&mut all, if has_groups { close("group", counters, out)? } else { counters });
    }
    close("report", all, out).map(drop)
}

fn package(files: &[SourceFile], out: &mut dyn Write) -> Result<Counters> {
    writeln!(out, r#"<package name="{}">"#, escape(&files[0].package))?;
    let mut by_file = vec![Counters::default(); files.len()];
    for (file, counters) in files.iter().zip(&mut by_file) {
        for own in &file.classes {
            add(counters, class(own, &file.name, out)?);
        }
        counters[LINE] = file.totals(false).lines;
    }
    let mut all = Counters::default();
    for (file, counters) in files.iter().zip(by_file) {
        writeln!(out, r#"<sourcefile name="{}">"#, escape(&file.name))?;
        for (number, line) in &file.lines {
            let (Counter { missed: mi, covered: ci }, Counter { missed: mb, covered: cb }) =
                (line.instructions, line.branches);
            writeln!(out, r#"<line nr="{number}" mi="{mi}" ci="{ci}" mb="{mb}" cb="{cb}"/>"#)?;
        }
        add(&mut all, close("sourcefile", counters, out)?);
    }
    close("package", all, out)
}

fn class(class: &ClassCoverage, file: &str, out: &mut dyn Write) -> Result<Counters> {
    writeln!(out, r#"<class name="{}" sourcefilename="{}">"#, escape(&class.name), escape(file))?;
    let (mut all, mut lines) = (Counters::default(), BTreeMap::<u32, bool>::new());
    for own in &class.methods {
        add(&mut all, method(own, out)?);
        own.lines.range(1..).for_each(|(&at, line)| *lines.entry(at).or_default() |= line.instructions.covered > 0);
    }
    all[LINE] = lines.into_values().map(Counter::one).sum();
    if !class.methods.is_empty() {
        all[CLASS] = Counter::one(all[METHOD].covered > 0);
    }
    close("class", all, out)
}

fn method(method: &MethodCoverage, out: &mut dyn Write) -> Result<Counters> {
    write!(out, r#"<method name="{}" desc="{}""#, escape(&method.name), escape(&method.descriptor))?;
    let numbered = || method.lines.range(1..);
    numbered().take(1).try_for_each(|(first, _)| write!(out, r#" line="{first}""#))?;
    write!(out, ">")?;
    let instructions: Counter = method.lines.values().map(|line| line.instructions).sum();
    let (branches, itself) =
        (method.lines.values().map(|line| line.branches).sum(), Counter::one(instructions.covered > 0));
    let (lines, complexity) =
        (numbered().map(|(_, line)| line.totals().lines).sum(), [method.decisions, itself].into_iter().sum());
    close("method", [instructions, branches, lines, complexity, itself, Counter::default()], out)
}
