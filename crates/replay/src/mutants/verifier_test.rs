//! Mutants of real classes must pass the JVM's verifier, or they would fail every test for the wrong reason.

use super::hierarchy::{CoreClasses, Hierarchy};
use super::sample::{KINDS, sites};
use crate::files;
use crate::results::Kind;
use br_index::jdk;
use std::path::Path;
use std::process::Command;

const PER_KIND: usize = 150;

/// The JDK's compiler serves as the project: it is large, and it is there wherever these tests run.
#[test]
fn mutants_of_every_kind_pass_the_verifier() {
    let java_home = jdk::default_home().expect("there is a JDK");
    let (core, scratch) = (CoreClasses::of(&java_home).unwrap(), tempfile::tempdir().unwrap());
    let classes = jdk::unpack_module(&java_home, "jdk.compiler", scratch.path()).unwrap();
    let mutants = scratch.path().join("mutants");
    let relative = |file: &Path| file.strip_prefix(&classes).unwrap_or(file).to_string_lossy().into_owned();
    let mut names = Vec::from_iter(files::below(&classes).iter().map(|file| relative(file)));
    names.retain(|name| name.starts_with("com/") && name.ends_with(".class"));
    names.sort();
    let read = |name: &str| std::fs::read(classes.join(name)).unwrap();

    let (mut random, mut made) = (fastrand::Rng::with_seed(5), 0);
    for kind in KINDS.into_iter().filter(|kind| *kind != Kind::Resource) {
        random.shuffle(&mut names);
        let before = made;
        for name in &names {
            let original = read(name);
            let Some(site) = random.choice(sites(kind, &original, || Hierarchy::new(&core, [classes.clone()]))) else {
                continue;
            };
            let mutated = site.edit.apply(&original).unwrap().unwrap();
            assert_ne!(mutated, original, "{name}: {}", site.change);
            br_classfile::Class::parse(&mutated).unwrap();
            files::replace(&mutants.join(format!("{kind:?}")).join(name), &mutated).unwrap();
            made += 1;
            if made - before == PER_KIND {
                break;
            }
        }
        assert!(made - before >= 100, "only {} mutants of the kind {kind:?}", made - before);
    }

    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/mutants/Link.java");
    run(Command::new("javac").args(["-Xlint:all", "-Werror", "-d"]).arg(scratch.path()).arg(source));
    let mut java = Command::new("java");
    // The compiler extends a class of this package.
    java.arg("--add-exports=java.base/sun.reflect.annotation=ALL-UNNAMED");
    java.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp"]).arg(scratch.path());
    assert_eq!(run(java.arg("Link").arg(&classes).arg(&mutants)).trim(), format!("{made} linked"));
}

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into()
}
