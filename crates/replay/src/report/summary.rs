//! The sentences that head a report. Each says how much of the whole it speaks for.

use super::text::{count, duration, label, number, percent, total, total_seconds};
use crate::git::short;
use crate::results::{Fate, Outcome, Results};

pub const FATES: [Fate; 5] = [Fate::Killed, Fate::Survived, Fate::TimedOut, Fate::Crashed, Fate::NotJudged];

pub fn sentences(results: &Results) -> Vec<String> {
    let subject = &results.subject;
    let of_history = if subject.commits > 0 { history(results) } else { vec![] };
    let of_mutants = if subject.mutants > 0 { mutants(results) } else { vec![] };
    [of_history, of_mutants].concat()
}

fn history(results: &Results) -> Vec<String> {
    let (subject, runs) = (&results.subject, results.runs());
    let left_out = |what: &str, fits: fn(&Outcome) -> bool| match results
        .commits
        .iter()
        .filter(|commit| commit.number > 0 && fits(&commit.outcome))
        .count()
    {
        0 => String::new(),
        commits => format!("; {commits} {what}"),
    };
    let mut sentences = vec![format!(
        "Replayed {} of {} in {}..{}{}{}.",
        number(runs.clone().count() as u64),
        count(subject.commits, "commit"),
        short(&subject.from),
        short(&subject.to),
        left_out("did not build", |outcome| matches!(outcome, Outcome::Broken { .. })),
        left_out("served as a starting point", |outcome| matches!(outcome, Outcome::Recorded { .. })),
    )];
    if runs.clone().next().is_none() {
        return sentences;
    }
    let (ran, all) = (total(runs.clone().map(|run| run.executions_run)), total(runs.clone().map(|run| run.executions)));
    sentences.push(format!(
        "Selection ran {} of {} executions ({}) in {} of test time, and saved about {}.",
        number(ran),
        number(all),
        percent(ran, all),
        duration(total_seconds(runs.clone().map(|run| run.seconds_run))),
        duration(total_seconds(runs.clone().map(|run| run.seconds_saved))),
    ));
    let verified = results.verifications().count();
    let missed = results.verifications().map(|verification| verification.findings.missed.len()).sum();
    let failures = total(results.verifications().map(|verification| verification.failures));
    sentences.push(match verified {
        0 => "No commit was verified: these are only counts, and say nothing about missed tests.".into(),
        _ => format!(
            "Verified {} against the full suite, which had {}: {}.",
            count(verified, "commit"),
            count(failures as usize, "failure"),
            if missed == 0 { "no would-miss test".into() } else { count(missed, "would-miss test") },
        ),
    });
    let timed =
        Vec::from_iter(runs.filter_map(|run| Some((run.wall_seconds, run.verification.as_ref()?.wall_seconds?))));
    if !timed.is_empty() {
        sentences.push(format!(
            "Clean builds of {} took {} with selection and {} without.",
            count(timed.len(), "verified commit"),
            duration(total_seconds(timed.iter().map(|times| times.0))),
            duration(total_seconds(timed.iter().map(|times| times.1))),
        ));
    }
    sentences
}

fn mutants(results: &Results) -> Vec<String> {
    let (subject, mutants) = (&results.subject, &results.mutants);
    let fates = FATES.into_iter().filter_map(|fate| {
        let those = mutants.iter().filter(|mutant| mutant.outcome == fate).count();
        (those > 0).then(|| format!(", {those} {}", label(fate)))
    });
    let scope = if subject.mutate.is_empty() { String::new() } else { format!(" in {}", subject.mutate.join(" and ")) };
    let mut sentences = vec![format!(
        "Tried {} of {}{scope} at {} with seed {}{}.",
        number(mutants.len() as u64),
        count(subject.mutants, "mutant"),
        short(&subject.to),
        subject.seed,
        String::from_iter(fates).replacen(',', ":", 1),
    )];
    if mutants.iter().any(|mutant| mutant.outcome != Fate::NotJudged) {
        let missed = mutants.iter().map(|mutant| mutant.findings.missed.len()).sum();
        let selected = total(mutants.iter().map(|mutant| mutant.executions_selected));
        sentences.push(format!(
            "They broke {}. Selection chose {} of all executions, and skipped {}.",
            count(total(mutants.iter().map(|mutant| mutant.killing)) as usize, "execution"),
            percent(selected, total(mutants.iter().map(|mutant| mutant.executions))),
            if missed == 0 { "no killing test".into() } else { count(missed, "killing test") },
        ));
    }
    sentences
}
