//! A run's summary for a CI system's page.

use super::{headline, ranked, reasons, warnings};
use crate::text::code;
use br_selector::task::{Ending, RunResult, TestResult};

const SHOWN_REASONS: usize = 15;
/// CI systems limit the size of a page.
const SHOWN_TESTS: usize = 100;

pub fn markdown(result: &RunResult) -> String {
    let shard = result.shard.map(|shard| format!(", shard {shard}")).unwrap_or_default();
    let headline = headline(result).unwrap_or_else(|| "recorded no test".into());
    let mut parts = vec![format!("### br-select{shard}"), format!("The build {headline}.")];
    parts.extend(warnings(result).into_iter().map(|warning| format!("> **Warning:** {}", code(warning))));

    let tests = |is_listed: fn(&TestResult) -> bool| {
        let listed = result.tests().filter(|test| is_listed(test));
        listed.map(|test| [code(&test.name), code(&test.reason)]).collect::<Vec<_>>()
    };
    let why =
        ranked(reasons(result), SHOWN_REASONS).into_iter().map(|(reason, tests)| [tests.to_string(), code(&reason)]);
    parts.extend(table(["Failed, and would have been skipped", "Why"], tests(TestResult::is_missed)));
    parts.extend(table(["Failed", "Why it ran"], tests(|test| test.run && test.outcome == Some(Ending::Failed))));
    parts.extend(table(["Tests", "Why they ran"], why.collect()));
    let selected = table(["Test", "Why it ran"], tests(|test| test.run && test.outcome.is_some()));
    parts.extend(selected.map(|table| format!("<details><summary>Selected tests</summary>\n\n{table}\n\n</details>")));
    parts.join("\n\n") + "\n\n"
}

fn table(headings: [&str; 2], rows: Vec<[String; 2]>) -> Option<String> {
    let more = rows.len().checked_sub(SHOWN_TESTS + 1).map(|more| [format!("and {} more", more + 1), String::new()]);
    let head = [headings.map(String::from), ["---"; 2].map(String::from)];
    let is_needed = !rows.is_empty();
    let lines = head.into_iter().chain(rows.into_iter().take(SHOWN_TESTS)).chain(more);
    // A bar ends a cell even within a code span.
    let line = |cells: [String; 2]| format!("| {} |", cells.map(|cell| cell.replace('|', "\\|")).join(" | "));
    is_needed.then(|| lines.map(line).collect::<Vec<_>>().join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_in_its_cell() {
        let row = [code("a|b``\n<img> @all"), code("\\|")];
        assert_eq!(
            table(["x", "y"], vec![row]).unwrap(),
            "| x | y |\n| --- | --- |\n| ``` a\\|b`` <img> @all ``` | ` \\ \\| ` |"
        );
    }
}
