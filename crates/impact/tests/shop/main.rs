//! The analysis on projects that real compilers build, against the real libraries.

mod cases;
mod fixture;

use br_impact::Kind;
use fixture::{Fixture, beside_tests, run};
use std::collections::BTreeSet;
use std::fs;
use std::process::Command;
use std::time::{Duration, SystemTime};

#[test]
fn a_java_project() {
    let fixture = Fixture::new("project.txt");
    assert!(refusal(&fixture, "HEAD").contains("has no classes"));
    fixture.compile("api/", "target/classes");
    fixture.compile("stock/", "build/classes/java/main");
    fixture.compile("web/", "target/classes");
    assert_eq!(br_impact::class_folders(&fixture.project).unwrap().len(), 3);
    mappings_are_those_that_spring_registers(&fixture);
    other_entry_points_are_listed(&fixture);
    cases::check(&fixture, "cases.txt");
    stale_classes_are_refused(&fixture);
}

#[test]
fn a_kotlin_project() {
    let fixture = Fixture::new("kotlin-project.txt");
    let mut compiler = Command::new("java");
    compiler.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", &fixture::jars("kotlin")]);
    compiler.args(["org.jetbrains.kotlin.cli.jvm.K2JVMCompiler", "-no-stdlib", "-no-reflect", "-jvm-target", "17"]);
    compiler.args(["-cp", &fixture.class_path, "-d", "build/classes/kotlin/main"]).args(fixture.sources(""));
    run(compiler.current_dir(&fixture.project.root));
    cases::check(&fixture, "kotlin-cases.txt");
}

fn refusal(fixture: &Fixture, base: &str) -> String {
    format!("{:#}", br_impact::analyse(&fixture.project, base, &[]).unwrap_err())
}

fn mappings_are_those_that_spring_registers(fixture: &Fixture) {
    let class_path = format!("api/target/classes:web/target/classes:{}", fixture.class_path);
    let mut java = Command::new("java");
    java.args(["-XX:TieredStopAtLevel=1", "-cp", &class_path]).arg(beside_tests("Registered.java"));
    java.args(["Orders", "Tools", "BookApi", "FilmApi", "NoController"].map(|name| format!("shop.{name}")));
    let registered: BTreeSet<String> = run(java.current_dir(&fixture.project.root)).lines().map(String::from).collect();
    let mut found = br_impact::endpoints(&fixture.project, &[]).unwrap();
    found.retain(|endpoint| endpoint.kind == Kind::Http && !endpoint.name.ends_with("/feed"));
    let found =
        found.iter().map(|it| format!("{} {}.{}", it.name, it.handler.class.replace('/', "."), it.handler.method));
    assert!(registered.len() > 40, "{registered:?}");
    assert_eq!(BTreeSet::from_iter(found), registered);
}

fn other_entry_points_are_listed(fixture: &Fixture) {
    let mut found = br_impact::endpoints(&fixture.project, &cases::custom()).unwrap();
    found.retain(|endpoint| endpoint.kind != Kind::Http || endpoint.name.ends_with("/feed"));
    let found = found.iter().map(|it| format!("{} {} in {} by {}", it.kind, it.name, it.module, it.handler.class));
    let expected = [
        "http GET /feed in web by shop/Feed",
        "http POST /v2/feed in web by shop/Wiring",
        "http PUT /v3/feed in web by shop/Feed",
        "dubbo shop.Audit#log in stock by shop/Auditor",
        "dubbo shop.Ledger#balance in stock by shop/Books",
        "dubbo shop.Stock#count in stock by shop/Shelves",
        "dubbo shop.Stock#reserve in stock by shop/Shelves",
        "scheduled shop.Jobs#nightly in stock by shop/Jobs",
        "listener shop.Jobs#returned in stock by shop/Jobs",
        "custom shop.Jobs#reindex in stock by shop/Jobs",
    ];
    assert_eq!(Vec::from_iter(found), expected);
}

fn stale_classes_are_refused(fixture: &Fixture) {
    fixture.set_base(&[]);
    assert!(refusal(fixture, "nowhere").contains("git knows no revision `nowhere`"));
    let [old, new] =
        ["Prices", "Fresh"].map(|name| fixture.project.root.join(format!("web/src/main/java/shop/{name}.java")));
    let text = fs::read_to_string(&old).unwrap();
    let save = |text: String| {
        fs::write(&old, text).unwrap();
        fs::File::open(&old).unwrap().set_modified(SystemTime::now() + Duration::from_secs(5)).unwrap();
    };
    save(format!("\u{feff}// A comment\r\n{}", text.replace('\n', "\r\n")));
    assert_eq!(br_impact::analyse(&fixture.project, "HEAD", &[]).unwrap().endpoints, []);
    save(text.replace("return 20", "return 21"));
    assert!(refusal(fixture, "HEAD").contains("Prices.java has changed since it was compiled"));
    fs::remove_file(&old).unwrap();
    assert!(refusal(fixture, "HEAD").contains("Prices.java is deleted, but its classes are still there"));
    fs::write(&new, "package shop; class Fresh {}").unwrap();
    assert!(refusal(fixture, "HEAD").contains("Fresh.java is not compiled (and 1 more"));
}
