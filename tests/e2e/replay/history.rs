use super::{each, outside, processes_in, read_json};
use br_tests::{Project, binary, files_under};
use serde_json::json;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

const PRICES: &str = "src/main/java/shop/Prices.java";
const RANGE: &str = "HEAD~4..HEAD";

/// A build below the root of its repository, and four commits after the first.
fn with_history() -> Project {
    let mut project = Project::without_git("e2e/replay/history", "dépôt one/service");
    project.variables.insert("ONCE".into(), outside(&project, "once"));
    project.git(&["init", ".."]);
    project.commit();
    project.replace(PRICES, "count * 8", "count * 7");
    project.commit();
    project.replace(PRICES, "count * 7", "count * missing");
    project.commit();
    project.replace(PRICES, "count * missing", "8 * count");
    project.delete("src/test/java/shop/OldTest.java");
    project.commit();
    project.write("mode.txt", "storm");
    project.git(&["commit", "--all", "--message=<script>alert(1)</script> & more"]);
    project
}

#[test]
#[ignore]
fn a_killed_replay_resumes_and_tells_misses_from_flaky_tests() {
    let project = with_history();
    project.write(PRICES, "an edit in hand");
    let checkout = || {
        let files = files_under(project.root.parent().unwrap());
        Vec::from_iter(files.into_iter().map(|path| (std::fs::read(&path).unwrap(), path)))
    };
    let before = checkout();
    let [folder, json, html] = ["work", "results.json", "report.html"].map(|name| outside(&project, name));
    let arguments = ["replay", RANGE, "--reruns=1", "--folder", &folder, "--json", &json, "--html", &html];

    let mut command = project.command(binary());
    command.args(arguments).args(["--", "mvn", "--batch-mode", "test"]).stderr(Stdio::piped());
    let mut first = command.spawn().unwrap();
    let mut lines = BufReader::new(first.stderr.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("[1/4]")));
    project.wrap(&arguments, &["test"]).exits(2).remarks("another replay is running");
    first.kill().unwrap();
    first.wait().unwrap();

    let resumed = project.wrap(&arguments, &["test"]).exits(1).remarks("continuing");
    assert!(!resumed.stderr.contains("[1/4]"), "{resumed}");
    resumed
        .prints("Replayed 3 of 4 commits")
        .prints("1 did not build")
        .prints("ran 2 of 19 executions (10.5%)")
        .prints("Verified 3 commits against the full suite, which had 3 failures: 1 would-miss test.");
    let commits = &read_json(json.as_ref())["commits"];
    assert_eq!(each(commits, "/outcome"), json!(["recorded", "replayed", "broken", "replayed", "replayed"]));
    assert_eq!(each(commits, "/executionsRun"), json!([null, 1, null, 1, 0]));
    assert_eq!(each(commits, "/verification/missed"), json!([null, [], null, [], ["shop.ShellTest#blind"]]));
    assert_eq!(commits[4]["verification"]["flaky"], json!(["shop.ShellTest#failsOnce"]));
    assert!(commits[2]["cause"].as_str().unwrap().contains("cannot find symbol"), "{}", commits[2]);
    assert!(commits[1]["reasons"][0]["reason"].as_str().unwrap().contains("Prices.java:4"), "{}", commits[1]);

    let page = std::fs::read_to_string(&html).unwrap();
    assert!(page.contains("alert(1)") && page.contains("<rect class=\"miss\" x="));
    assert!(["<script", "src=", "href=", "url("].iter().all(|text| !page.contains(text)));
    assert!(before == checkout(), "the user's checkout has changed");
    assert_eq!(processes_in(&folder), [""; 0]);
    project.wrap(&arguments, &["verify"]).exits(2).remarks("with other options");
}

#[test]
fn shards_add_up_and_say_what_they_did_not_do() {
    let project = with_history();
    let [first, last, all] = ["first.json", "last.json", "all.json"].map(|name| outside(&project, name));
    let [one, two] = ["one", "two"].map(|name| outside(&project, name));
    // The one commit to verify is the range's last.
    let sampled = ["replay", RANGE, "--shard=1/4", "--verify=1", "--incremental", "--folder", &one, "--json", &first];
    project.wrap(&sampled, &["test"]).exits(0).prints("Replayed 1 of 4").prints("No commit was verified");
    let counted = ["replay", RANGE, "--shard=4/4", "--no-verify", "--folder", &two, "--json", &last];
    project.wrap(&counted, &["test"]).exits(0).prints("ran 0 of 6 executions");

    let merged = project.br_select(&["replay", "--json", &all, "--merge", &last, &first, &last]).exits(0);
    merged.prints("Replayed 2 of 4 commits").prints("ran 1 of 13 executions").prints("only counts");
    assert_eq!(each(&read_json(all.as_ref())["commits"], "/number"), json!([0, 1, 3, 4]));
    let other = std::fs::read_to_string(&last).unwrap().replace("\"test\"", "\"verify\"");
    std::fs::write(&last, other).unwrap();
    project.br_select(&["replay", "--merge", &first, &last]).exits(2).remarks("of different commits, build commands");
}

#[test]
fn bad_requests_are_refused_with_their_cause() {
    let project = with_history();
    let (root, work) = (outside(&project, ""), outside(&project, "work"));
    let cases: [(&[&str], &str); 9] = [
        (&["nowhere..HEAD"], "git knows no commit `nowhere`"),
        (&["HEAD..HEAD~1"], "holds no commit"),
        (&["HEAD~1...HEAD"], "three dots"),
        (&["HEAD"], "nothing to replay"),
        (&[RANGE, "--shard=3/2"], "K from 1 to N"),
        (&[RANGE, "--folder=work"], "inside the checkout"),
        (&[RANGE, "--folder", &root], "holds no replay"),
        (&[RANGE, "--json=nowhere/results.json"], "not a file in an existing folder"),
        (&["--mutants=1", "--mutate=a/{b"], "bad pattern"),
    ];
    for (arguments, cause) in cases {
        project.wrap(&[&["replay"], arguments].concat(), &["test"]).exits(2).remarks(cause);
    }
    project.br_select(&["replay", RANGE, "--", "make"]).exits(2).remarks("the command is not mvn");
    project.br_select(&["replay", "--merge", "pom.xml"]).exits(2).remarks("cannot read pom.xml as a replay's results");
    for _ in 0..2 {
        let missing = project.br_select(&["replay", RANGE, "--folder", &work, "--", "./mvnw", "test"]);
        missing.exits(2).remarks("[4/4]").remarks("no commit builds").remarks("cannot run ./mvnw");
    }
}
