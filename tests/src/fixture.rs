//! Reads the text form of a project before and after an edit.

use crate::Build;
use std::collections::BTreeMap;
use std::path::Path;

const POM: &str = include_str!("pom.xml");
const SCRIPT: &str = include_str!("build.gradle");
const POM_SLOTS: [&str; 6] = ["version", "project", "dependencies", "compiler", "surefire", "plugins"];
const IMPORTS: &str = "import java.io.*; import java.nio.file.*; import java.util.*; import java.util.concurrent.*; \
    import java.util.function.*;";
const JUPITER: &str = "org.junit.jupiter:junit-jupiter:${jupiter.version}:test";
const JUPITER_VERSION: &str = "${findProperty('jupiter.version') ?: '6.1.3'}";
const LAUNCHER: &str = "testRuntimeOnly 'org.junit.platform:junit-platform-launcher'";
const TEST_IMPORTS: &str = "import org.junit.jupiter.api.*; import static org.junit.jupiter.api.Assertions.*;";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum State {
    Before,
    After,
}

#[derive(Default)]
pub(crate) struct Fixture {
    pub files: BTreeMap<String, String>,
    pub variables: BTreeMap<String, String>,
}

/// `name` is a path below `tests/`, without its extension.
pub(crate) fn read(name: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(name).with_extension("txt");
    std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

impl Fixture {
    pub fn parse(text: &str, state: State, build: Build) -> Self {
        let (mut fixture, mut package, mut slots) = (Self::default(), String::new(), BTreeMap::<_, String>::new());
        let (mut libraries, mut script) = (vec![], String::new());
        let mut test_imports: Option<String> = None;
        for (heading, body) in sections(&in_state(text, state)) {
            let (heading, exists) = match heading.rsplit_once(", ") {
                Some((rest, "added")) => (rest, state == State::After),
                Some((rest, "deleted")) => (rest, state == State::Before),
                _ => (heading, true),
            };
            match heading.split(' ').collect::<Vec<_>>()[..] {
                _ if !exists => {}
                ["==", case, ..] => package = case.trim_end_matches(':').into(),
                ["--", "file", path] => _ = fixture.files.insert(path.into(), body),
                ["--", "pom", slot] if POM_SLOTS.contains(&slot) => {
                    *slots.entry(slot.to_string()).or_default() += &body
                }
                ["--", "libraries"] => libraries.extend(body.lines().map(String::from)),
                ["--", "gradle"] => script += &body,
                ["--", "framework"] => test_imports = Some(body.replace('\n', " ")),
                ["--", "variables"] => {
                    let pairs = body.lines().filter_map(|line| line.split_once('='));
                    fixture.variables.extend(pairs.map(|(key, value)| (key.into(), value.into())));
                }
                ["--", set @ ("main" | "test"), ref module @ ..] => {
                    let imports = if set == "test" { test_imports.as_deref().unwrap_or(TEST_IMPORTS) } else { "" };
                    fixture.add_java(module, set, &package, imports, &body)
                }
                _ => panic!("cannot read the heading `{heading}`"),
            }
        }
        if test_imports.is_none() {
            libraries.insert(0, JUPITER.into());
        }
        if build.is_gradle() {
            fixture.add_gradle_files(&libraries, &script);
        } else {
            fixture.files.retain(|path, _| !path.contains(".gradle"));
            slots
                .entry("dependencies".into())
                .or_default()
                .insert_str(0, &String::from_iter(libraries.iter().map(library)));
            let fill =
                |pom: String, slot: &&str| pom.replace(&format!("@{slot}@"), slots.get(*slot).map_or("", |xml| xml));
            fixture.files.insert("pom.xml".into(), POM_SLOTS.iter().fold(POM.into(), fill));
        }
        fixture.files.insert(".gitignore".into(), "target/\nbuild/\n.gradle/\n.kotlin/\n".into());
        fixture
    }

    /// A fixture may bring its own.
    fn add_gradle_files(&mut self, libraries: &[String], script: &str) {
        self.files.retain(|path, _| !path.ends_with("pom.xml"));
        let has = |word: &str| libraries.iter().any(|library| library.contains(word));
        let (runner, launcher) = match () {
            () if has("jupiter") || has("engine") || has("spock") => ("useJUnitPlatform()", LAUNCHER),
            () if has("testng") => ("useTestNG()", ""),
            () => ("useJUnit()", ""),
        };
        let line = |library: &String| {
            let library = library.split(':').take(3).collect::<Vec<_>>().join(":");
            format!("implementation \"{}\"\n", library.replace("${jupiter.version}", JUPITER_VERSION))
        };
        let dependencies = String::from_iter(libraries.iter().map(line)) + launcher;
        let build =
            SCRIPT.replace("@dependencies@", &dependencies).replace("@runner@", runner).replace("@script@", script);
        for (name, text) in [("build.gradle", build), ("settings.gradle", "rootProject.name = 'fixture'\n".into())] {
            if !self.files.contains_key(&format!("{name}.kts")) {
                self.files.entry(name.into()).or_insert(text);
            }
        }
    }

    fn add_java(&mut self, module: &[&str], set: &str, package: &str, imports: &str, body: &str) {
        let is_keyword = |word: &&str| ["class", "interface", "@interface", "enum", "record"].contains(word);
        let name = body.split([' ', '\n', '(', '<']).skip_while(|word| !is_keyword(word)).nth(1);
        let file = format!("{}.java", name.expect("each Java file declares a type"));
        // The header shares the first line, so that line numbers count from the heading.
        let source = format!("package {package}; {IMPORTS} {imports} {body}");
        let path = [module, &["src", set, "java", package, &file]].concat().join("/");
        assert!(self.files.insert(path, source).is_none(), "{package} has {file} twice");
    }
}

/// Settles each `[[before=>after]]`.
fn in_state(text: &str, state: State) -> String {
    let mut parts = text.split("[[");
    let start = parts.next().unwrap_or_default().to_string();
    parts.fold(start, |settled, part| {
        let (edit, rest) = part.split_once("]]").expect("each edit is closed");
        let (before, after) = edit.split_once("=>").expect("each edit has an arrow");
        settled + if state == State::Before { before } else { after } + rest
    })
}

fn sections(text: &str) -> Vec<(&str, String)> {
    let mut sections: Vec<(&str, String)> = vec![];
    for line in text.lines().filter(|line| !line.is_empty()) {
        if line.starts_with("== ") || line.starts_with("-- ") {
            sections.push((line, String::new()));
        } else if let Some((_, body)) = sections.last_mut() {
            body.extend([line, "\n"]);
        }
    }
    sections
}

fn library(coordinates: impl AsRef<str>) -> String {
    let elements = ["groupId", "artifactId", "version", "scope"].iter().zip(coordinates.as_ref().split(':'));
    format!(
        "<dependency>{}</dependency>\n",
        String::from_iter(elements.map(|(tag, text)| format!("<{tag}>{text}</{tag}>")))
    )
}
