use super::*;

fn repository(path: PathBuf) -> Git {
    std::fs::create_dir_all(&path).unwrap();
    let git = Git(path);
    git.run(&["init"]).unwrap();
    git
}

/// Writes the files, and commits all that has changed.
fn commit(git: &Git, texts: &[(&str, &str)]) -> String {
    texts.iter().for_each(|(path, text)| files::replace(&git.0.join(path), text.as_bytes()).unwrap());
    git.run(&["add", "--all"]).unwrap();
    let settings =
        ["-c", "user.name=Fixture", "-c", "user.email=fixture@example.invalid", "-c", "commit.gpgSign=false"];
    git.run(&[&settings[..], &["commit", "--message=Change"]].concat()).unwrap();
    git.run(&["rev-parse", "HEAD"]).unwrap()
}

fn read(scratch: &Scratch, path: &str) -> Option<String> {
    std::fs::read_to_string(scratch.root().join(path)).ok()
}

#[test]
fn a_submodule_follows_each_commit_and_output_goes_when_it_could_be_stale() {
    let folder = tempfile::tempdir().unwrap();
    let (outer, inner) = (repository(folder.path().join("outer")), repository(folder.path().join("outer/lib x")));
    commit(&inner, &[("version", "1")]);
    let first = commit(&outer, &[("A.java", "a"), (".gitignore", "target")]);
    commit(&inner, &[("version", "2")]);
    let bumped = commit(&outer, &[]);
    let edited = commit(&outer, &[("A.java", "b"), ("B.java", "b")]);
    let configured = commit(&outer, &[("core/pom.xml", "")]);
    outer.run(&["mv", "A.java", "C.java"]).unwrap();
    let renamed = commit(&outer, &[]);
    outer.run(&["update-ref", "refs/tags/v1", &first]).unwrap();

    let scratch = Scratch::create(&outer.0, &folder.path().join("copy")).unwrap();
    scratch.check_out(&first, true).unwrap();
    assert_eq!(read(&scratch, "lib x/version").unwrap(), "1");
    assert_eq!(scratch.copy.run(&["describe", "--tags"]).unwrap(), "v1");
    let outputs = ["target/A.class", "lib x/target/L.class"];
    outputs.iter().for_each(|path| files::replace(&scratch.root().join(path), b"").unwrap());
    scratch.check_out(&bumped, false).unwrap();
    assert_eq!(read(&scratch, "lib x/version").unwrap(), "2");
    assert!(outputs.iter().all(|path| read(&scratch, path).is_some()));
    scratch.check_out(&bumped, true).unwrap();
    assert!(outputs.iter().all(|path| read(&scratch, path).is_none()));

    let line = [first, bumped, edited, configured, renamed];
    let stale = line.windows(2).map(|pair| scratch.could_go_stale(&pair[0], &pair[1]).unwrap());
    assert_eq!(Vec::from_iter(stale), [true, false, true, true]);
}

#[test]
fn a_shallow_partial_and_sparse_clone_is_replayed_as_far_as_it_goes() {
    let folder = tempfile::tempdir().unwrap();
    let whole = repository(folder.path().join("whole"));
    whole.run(&["config", "uploadpack.allowFilter", "true"]).unwrap();
    let ids = ["1", "2", "3"].map(|text| commit(&whole, &[("kept/file", text), ("large/file", text)]));
    let url = format!("file://{}", whole.0.display());
    whole.run(&["clone", "--depth=2", "--filter=blob:none", "--sparse", &url, "../part"]).unwrap();
    let part = Git(folder.path().join("part"));
    part.run(&["sparse-checkout", "set", "kept"]).unwrap();

    let error = part.line_of("HEAD~2..HEAD").err().unwrap();
    assert!(error.to_string().contains("the clone is shallow"), "{error}");
    assert_eq!(Vec::from_iter(part.line_of("HEAD~1..").unwrap().into_iter().map(|commit| commit.id)), ids[1..]);
    let scratch = Scratch::create(&part.0, &folder.path().join("copy")).unwrap();
    scratch.check_out(&ids[1], true).unwrap();
    assert_eq!((read(&scratch, "kept/file"), read(&scratch, "large/file")), (Some("2".into()), None));
}
