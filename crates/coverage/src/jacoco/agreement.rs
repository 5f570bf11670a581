//! Real JaCoCo and this crate report on the same random probes in real classes.

use super::exec::{self, ClassData};
use super::probes;
use crate::code::Code;
use crate::modules::files_below;
use crate::{Request, measure, output};
use br_index::{Jar, Project};
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

const JACOCO: &str = "org.jacoco:org.jacoco.cli:0.8.16:jar:nodeps";

fn run(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
}

/// Fetches JaCoCo, and unpacks the libraries as the classes of a project.
fn lay_out(root: &Path, libraries: &[&str]) {
    let item = |coordinates: &&str| {
        let parts = ["groupId", "artifactId", "version", "type", "classifier"].iter().zip(coordinates.split(':'));
        format!(
            "<artifactItem>{}</artifactItem>",
            String::from_iter(parts.map(|(tag, text)| format!("<{tag}>{text}</{tag}>")))
        )
    };
    let items = String::from_iter(libraries.iter().chain([&JACOCO]).map(item));
    fs::write(root.join("pom.xml"), include_str!("../../tests/pom.xml").replace("@items@", &items)).unwrap();
    run(Command::new("mvn").args(["--batch-mode", "--quiet", "dependency:copy"]).current_dir(root));
    for file in files_below(&root.join("jars"), &["jar"]).iter().filter(|file| !file.ends_with("org.jacoco.cli.jar")) {
        let jar = Jar::open(file).unwrap();
        for name in jar.names().filter(|name| name.ends_with(".class") && !name.starts_with("META-INF")) {
            let path = root.join("target/classes").join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, jar.read(name, 0).unwrap()).unwrap();
        }
    }
}

/// Both XML reports, each as the numbers of every line and the counters of every element, by their place.
fn reports(root: &Path) -> [BTreeMap<String, String>; 2] {
    let mut random = fastrand::Rng::with_seed(1);
    let class_data = |file: &std::path::PathBuf| {
        let bytes = fs::read(file).unwrap();
        let code = Code::parse(&bytes).unwrap();
        let probes = probes::fired(&code, &code.untouched()).iter().map(|_| random.bool()).collect();
        ClassData { id: exec::class_id(&bytes), name: code.class.name.to_string(), probes }
    };
    let classes = Vec::from_iter(files_below(&root.join("target/classes"), &["class"]).iter().map(class_data));
    fs::write(root.join("random.exec"), exec::write("random", 0, &classes)).unwrap();
    let arguments = "-XX:TieredStopAtLevel=1 -jar jars/org.jacoco.cli.jar report random.exec --classfiles target/classes --xml jacoco.xml";
    run(Command::new("java").args(arguments.split(' ')).current_dir(root));

    let (request, mut own) = (Request { exec_files: vec![root.join("random.exec")], ..Request::default() }, vec![]);
    output::xml(&measure(&Project::at(root.into()), &[], &request).unwrap(), &mut own).unwrap();
    [fs::read(root.join("jacoco.xml")).unwrap(), own].map(|xml| figures(&String::from_utf8(xml).unwrap()))
}

fn figures(xml: &str) -> BTreeMap<String, String> {
    let (mut figures, mut open) = (BTreeMap::new(), vec![]);
    for tag in xml[xml.find("<package").unwrap()..].split('<').skip(1).map(str::trim) {
        let values: Vec<&str> = tag.split('"').skip(1).step_by(2).collect();
        match tag.split(' ').next().unwrap() {
            kind @ ("line" | "counter") => {
                _ = figures.insert(format!("{kind} {} {}", open.join("/"), values[0]), values[1..].join(" "))
            }
            _ if tag.starts_with('/') => _ = open.pop(),
            _ if !tag.ends_with("/>") => open.push(values.join(" ")),
            _ => {}
        }
    }
    figures
}

fn differences([jacoco, own]: &[BTreeMap<String, String>; 2], kind: &str) -> Vec<String> {
    let places = jacoco.keys().chain(own.keys().filter(|place| !jacoco.contains_key(*place)));
    let differing = places.filter(|place| place.starts_with(kind) && jacoco.get(*place) != own.get(*place));
    differing.map(|place| format!("{place}: {:?}, not {:?}", own.get(place), jacoco.get(place))).collect()
}

#[test]
fn every_figure_of_java_code_is_the_same() {
    let folder = tempfile::tempdir().unwrap();
    // The first was compiled by javac 8, whose `try` with resources is another.
    lay_out(folder.path(), &["org.apache.commons:commons-compress:1.21", "com.google.guava:guava:33.4.8-jre"]);
    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/Constructs.java");
    run(Command::new("javac").args(["-d", "target/classes"]).arg(sample).current_dir(&folder));
    let reports = reports(folder.path());
    assert!(reports[0].len() > 100_000, "{}", reports[0].len());
    assert_eq!(differences(&reports, "line"), [""; 0]);
    assert_eq!(differences(&reports, "counter"), [""; 0]);
}

#[test]
fn nearly_every_line_of_kotlin_code_is_the_same() {
    let folder = tempfile::tempdir().unwrap();
    lay_out(
        folder.path(),
        &["com.squareup.okhttp3:okhttp:4.12.0", "org.jetbrains.kotlinx:kotlinx-coroutines-core-jvm:1.10.2"],
    );
    let reports = reports(folder.path());
    let (lines, differences) =
        (reports[0].keys().filter(|place| place.starts_with("line")).count(), differences(&reports, "line"));
    println!("{} of {lines} lines differ: {differences:#?}", differences.len());
    assert!(lines > 10_000 && differences.len() * 100 < lines);
}
