//! Reads the text form of a project before and after an edit.

use std::collections::BTreeMap;
use std::path::Path;

const POM: &str = include_str!("pom.xml");
const POM_SLOTS: [&str; 5] = ["project", "dependencies", "compiler", "surefire", "plugins"];
const IMPORTS: &str = "import java.io.*; import java.nio.file.*; import java.util.*; import java.util.concurrent.*; \
    import java.util.function.*;";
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

impl Fixture {
    /// `name` is a path below `tests/`, without its extension.
    pub fn load(name: &str, state: State) -> Self {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(name).with_extension("txt");
        let text = std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        let (mut fixture, mut package, mut slots) = (Self::default(), String::new(), BTreeMap::<_, String>::new());
        for (heading, body) in sections(&in_state(&text, state)) {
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
                ["--", "libraries"] => {
                    slots.entry("dependencies".into()).or_default().extend(body.lines().map(library))
                }
                ["--", "variables"] => {
                    let pairs = body.lines().filter_map(|line| line.split_once('='));
                    fixture.variables.extend(pairs.map(|(key, value)| (key.into(), value.into())));
                }
                ["--", set @ ("main" | "test"), ref module @ ..] => fixture.add_java(module, set, &package, &body),
                _ => panic!("{name}: cannot read the heading `{heading}`"),
            }
        }
        let fill = |pom: String, slot: &&str| pom.replace(&format!("@{slot}@"), slots.get(*slot).map_or("", |xml| xml));
        fixture.files.insert("pom.xml".into(), POM_SLOTS.iter().fold(POM.into(), fill));
        fixture.files.insert(".gitignore".into(), "target/\n".into());
        fixture
    }

    fn add_java(&mut self, module: &[&str], set: &str, package: &str, body: &str) {
        let is_keyword = |word: &&str| ["class", "interface", "@interface", "enum", "record"].contains(word);
        let name = body.split([' ', '\n', '(', '<']).skip_while(|word| !is_keyword(word)).nth(1);
        let file = format!("{}.java", name.expect("each Java file declares a type"));
        let imports = if set == "test" { TEST_IMPORTS } else { "" };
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

fn library(coordinates: &str) -> String {
    let elements = ["groupId", "artifactId", "version", "scope"].iter().zip(coordinates.split(':'));
    format!(
        "<dependency>{}</dependency>\n",
        String::from_iter(elements.map(|(tag, text)| format!("<{tag}>{text}</{tag}>")))
    )
}
