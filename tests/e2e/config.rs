//! Peers outside the test JVM, and `br-select.toml`.

use crate::shop::{self, ALL, selected};
use br_tests::Project;
use std::net::TcpListener;

const FILE: &str = "br-select.toml";

#[test]
fn outside_peers_always_run_unless_declared_independent() {
    // The kernel completes the connections, so nothing needs to accept them.
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    let mut project = Project::new("fixtures/peers");
    project.variables.insert("PEER_PORT".into(), port.to_string());
    project.run(&["test"]).succeeds().runs(&["process", "server", "plain"]);
    project.run(&["test"]).succeeds().runs(&["process", "server"]);
    project.br_select(&["explain", "PeersTest#process"]).succeeds().prints("starts the process sh");
    project.br_select(&["explain", "PeersTest#server"]).succeeds().prints(&format!(":{port}, outside its JVM"));

    let independent = format!("[independent]\nprocesses = ['sh']\nservers = ['localhost:{port}']\n");
    project.write(FILE, &format!("{independent}[[inputs]]\ntests = ['PeersTest#process']\nfiles = ['scripts/*.sh']\n"));
    let declared = project.run(&["test"]).succeeds();
    assert!(!declared.ran().contains("peers.PeersTest#server"), "{declared}");
    assert_eq!(selected(&project, &[]), [""; 0]);
    project.write("scripts/greet.sh", "exit 1\n");
    project.run(&["test"]).exits(1).runs(&["process"]).remarks("scripts/*.sh");
}

#[test]
#[ignore]
fn always_and_max_age_add_tests_and_a_mistake_runs_all() {
    let project = shop::recorded();
    project.write(FILE, "\u{feff}# Saved on Windows.\r\nalways = ['shop.Stock*#left', 'PricesTest']\r\n");
    project.run(&["test"]).succeeds().runs(&["left", "single", "bulk"]);

    project.write(FILE, "max-age = '1ms'\n");
    assert_eq!(selected(&project, &[]).len(), ALL.len());
    project.write(FILE, "max-age = '30 days'\n");
    assert_eq!(selected(&project, &[]), [""; 0]);

    for (mistake, named) in [("max-age = 'soon'", "max-age"), ("always = ['[']", "always"), ("alwais = []", "alwais")] {
        project.write(FILE, mistake);
        project.br_select(&["select"]).exits(2).remarks(FILE).remarks(named);
    }
    project.run(&["test"]).exits(0).runs(ALL).warns_once(FILE);
}
