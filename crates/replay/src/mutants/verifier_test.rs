//! Mutants of real classes must pass the JVM's verifier, or they would fail every test for the wrong reason.

use super::hierarchy::Hierarchy;
use super::sample::{KINDS, sites};
use crate::files;
use crate::results::Kind;
use br_index::Jar;
use std::path::Path;
use std::process::Command;

const PER_KIND: usize = 150;

/// The JDK's compiler serves as the project: it is large, and it is there wherever these tests run.
#[test]
fn mutants_of_every_kind_pass_the_verifier() {
    let java_home = br_index::jdk::default_home().expect("there is a JDK");
    let module = Jar::open(&java_home.join("jmods/jdk.compiler.jmod")).expect("the JDK has jmods");
    let scratch = tempfile::tempdir().unwrap();
    let (classes, mutants) = (scratch.path().join("classes"), scratch.path().join("mutants"));
    let mut names = Vec::from_iter(module.names().filter_map(|name| name.strip_prefix("classes/")));
    names.retain(|name| name.starts_with("com/") && name.ends_with(".class"));
    names.sort();
    let read = |name: &str| module.read(&format!("classes/{name}"), 0).unwrap();
    names.iter().for_each(|name| files::replace(&classes.join(name), &read(name)).unwrap());

    let (mut random, mut made) = (fastrand::Rng::with_seed(5), 0);
    for kind in KINDS.into_iter().filter(|kind| *kind != Kind::Resource) {
        random.shuffle(&mut names);
        let before = made;
        for name in &names {
            let original = read(name);
            let Some(site) =
                random.choice(sites(kind, &original, || Hierarchy::new(vec![classes.clone()], &java_home)))
            else {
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
