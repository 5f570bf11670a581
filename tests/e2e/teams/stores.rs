//! What is pushed and pulled, and stores that fail.

use super::{clone, dump, with_store};
use crate::shop::{self, ALL};
use br_tests::{Project, files_under};
use std::net::TcpListener;

#[test]
#[ignore]
fn a_shallow_clone_pulls_the_nearest_commit_and_nothing_of_other_branches() {
    let mut origin = Project::new(shop::FIXTURE);
    let store = with_store(&mut origin);
    origin.run(&["test"]).succeeds();
    assert!(!store.exists(), "it pushed without being told to");
    origin.br_select(&["index", "push"]).succeeds().remarks("to branch main");
    let base = origin.git(&["rev-parse", "--short=12", "HEAD"]);

    // The topic branch leaves main, which moves on.
    origin.git(&["branch", "topic"]);
    shop::rewrite_stock(&origin);
    origin.write("NEWS.md", "Stock is counted backwards.\n");
    origin.commit();
    origin.wrap(&["run", "--push"], &["test"]).succeeds().runs(&["left"]).remarks("pushed");
    origin.git(&["switch", "topic"]);
    origin.apply_edit();
    origin.commit();

    // A pull request from a fork's `main` is no push to ours.
    let mut request = clone(&origin, "request");
    request.variables.insert("GITHUB_HEAD_REF".into(), "main".into());
    let built = request.wrap(&["run", "--push"], &["test"]).exits(1).runs(&["bulk"]);
    built.remarks(&format!("the nearest is of commit {}", base.trim())).remarks("to branch pull/main");
    request.br_select(&["index", "pull"]).succeeds().remarks("nothing new");
    origin.git(&["switch", "main"]);
    let colleague = clone(&origin, "colleague");
    colleague.br_select(&["index", "pull"]).succeeds().remarks("pulled 1 snapshot");
    assert!(!dump(&colleague).contains("failed"));

    for records in files_under(&store.join("records")) {
        std::fs::write(records, "BRSELECT, but not for long").unwrap();
    }
    clone(&origin, "unlucky").run(&["test"]).exits(0).runs(ALL).warns_once("cannot read push");
}

#[test]
fn a_store_that_never_answers_costs_a_bounded_wait_and_one_warning() {
    // The kernel completes the connections, and nothing reads from them.
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut project = Project::new(shop::FIXTURE);
    super::s3::point_at(&mut project, server.local_addr().unwrap().port());
    let built = project.wrap(&["run", "--push", "--shard=1/2", "--store-timeout=300ms"], &["test"]).exits(0).runs(ALL);
    built.warns_once(
        "nothing was pushed and this shard ran the other shards' tests too: it did not answer within 300ms",
    );

    drop(server);
    project.br_select(&["index", "pull"]).exits(2).remarks("cannot pull from s3://");
    project.br_select(&["index", "pull", "--store=ftp://127.0.0.1"]).exits(2).remarks("a store is a folder or s3://");
    project.br_select(&["index", "push", "--store=pom.xml"]).exits(2).remarks("is a file");
}
