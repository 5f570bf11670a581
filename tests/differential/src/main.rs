//! The long differential run: `br-differential [SEED [PROGRAMS [ROUNDS [scopes|publishers]]]]`.

use br_records::Rule;
use std::process::ExitCode;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let number =
        |position: usize, default| arguments.get(position).map_or(default, |word| word.parse().expect("a number"));
    let left_out = arguments.get(3).map(|rule| match &**rule {
        "scopes" => Rule::Scopes,
        "publishers" => Rule::Publishers,
        other => panic!("there is no rule `{other}` to leave out"),
    });
    let tally = br_differential::run(number(0, 1) as u64, number(1, 70), number(2, 30), left_out);
    tally.misses.iter().take(3).for_each(|miss| println!("{miss}"));
    let (edits, affected, misses, skipped, tests) =
        (tally.edits, tally.affected, tally.misses.len(), tally.skipped, tally.tests);
    println!("{edits} edits changed {affected} results; {misses} were missed; {skipped} of {tests} tests were skipped");
    u8::from(misses > 0).into()
}
