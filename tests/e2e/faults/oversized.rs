//! Input past a limit is refused by name, before it can fill the memory.

use br_tests::{Project, binary};

const CAPPED: &str = "ulimit -d 400000 && exec \"$0\" \"$@\"";
const CONFIG: &str = "br-select.toml";

#[track_caller]
fn refuses(project: &Project, command: &str, cause: &str) {
    let arguments = ["-c", CAPPED, binary().to_str().unwrap()].into_iter().chain(command.split(' '));
    project.execute("sh", &Vec::from_iter(arguments)).exits(2).remarks(cause);
}

#[test]
#[ignore]
fn huge_and_deep_files_are_refused_under_a_memory_cap() {
    let project = super::recorded_steps();
    let make_huge = |name: &str| std::fs::File::create(project.root.join(name)).unwrap().set_len(8 << 30).unwrap();
    make_huge("../huge");
    project.write("../deep", &"{\"a\":".repeat(1_000_000));
    let replay = "case replay one --target http://127.0.0.1:9 --har";
    for command in ["report", "replay --merge", replay, "coverage --exec"] {
        refuses(&project, &format!("{command} ../huge"), "it is larger than the limit of");
        refuses(&project, &format!("{command} ../deep"), "cannot read ../deep");
    }

    make_huge(CONFIG);
    refuses(&project, "select", "it is larger than the limit of 1 MiB");
    for (value, cause) in [
        ("[".repeat(100_000), "recursion"),
        (format!("['{}']", "*a".repeat(100_000)), "longer than the limit of 4096 bytes"),
        (format!("['{}b{}']", "{a,".repeat(500), "}".repeat(500)), "nested over 16 deep"),
    ] {
        project.write(CONFIG, &format!("always = {value}"));
        refuses(&project, "select", cause);
    }
    project.write(CONFIG, &format!("always = ['{}{}b{}']", "*a".repeat(2000), "{a,".repeat(16), "}".repeat(16)));
    project.br_select(&["select"]).exits(0).prints("No test needs to run");
}
