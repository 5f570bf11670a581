//! Cases across changes, deployments and machines.

use super::{Service, built, curl, ids, json};

#[test]
#[ignore]
fn cases_are_chosen_by_branch_and_survive_a_redeployment() {
    let mut project = built();
    let service = Service::start(&project, "shop", 0);
    // Nobody's case fills the cache.
    curl(&project, &[&service.url("/rate")]);
    for (id, path) in [("one", "/tier/1"), ("two", "/tier/2"), ("three", "/tier/3"), ("cached <b>é", "/rate")] {
        service.record(&project, id, &[path]);
    }
    drop(service);
    let impact =
        |project: &br_tests::Project| json(project.br_select(&["impact", "--base", "main", "--format", "json"]));
    let outdated = |project: &br_tests::Project| {
        let mut cases = json(project.br_select(&["case", "list", "--json"]))["cases"].take();
        cases.as_array_mut().unwrap().retain(|case| case["recordAgain"].is_string());
        ids(&cases).join(", ")
    };
    assert!(ids(&impact(&project)["cases"]).is_empty());

    project.apply_edit();
    project.maven(&["compile"]).succeeds();
    assert_eq!(ids(&impact(&project)["cases"]), ["cached <b>é", "one"]);
    assert_eq!(outdated(&project), "cached <b>é, one");
    let markdown = project.br_select(&["impact", "--base", "main", "--format", "markdown"]).exits(0).stdout;
    assert!(
        markdown.contains("Main.serve → GET /tier/1 in shop") && markdown.contains("- ` cached <b>é "),
        "{markdown}"
    );

    // The library goes while the service runs, and comes back from a store.
    let (service, store) = (Service::start(&project, "shop", 0), project.outside("store").display().to_string());
    project.br_select(&["case", "push", "--store", &store]).exits(0);
    service.record(&project, "early", &["/tier/2"]);
    std::fs::remove_dir_all(project.root.join(".br-select")).unwrap();
    service.record(&project, "one", &["/tier/1"]);
    project.br_select(&["case", "push", "--store", &store]).exits(0);
    assert_eq!(outdated(&project), "cached <b>é");
    assert_eq!(ids(&impact(&project)["cases"]), ["cached <b>é", "one"]);

    let elsewhere = project.outside("elsewhere").display().to_string();
    let there = |arguments: &[&str]| project.br_select(&[arguments, &["--library", &elsewhere]].concat()).exits(0);
    assert_eq!(
        ids(&json(there(&["impact", "--base", "main", "--format", "json", "--store", &store]))["cases"]).len(),
        2
    );
    there(&["case", "remove", "two"]);
    there(&["case", "push", "--store", &store]);
    project.br_select(&["case", "push", "--store", &store]).exits(0);
    assert_eq!(ids(&json(project.br_select(&["case", "list", "--json"]))["cases"]), ["cached <b>é", "one", "three"]);
}
