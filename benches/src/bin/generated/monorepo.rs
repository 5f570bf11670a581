//! A monorepo of groups of ten modules. A module depends on the first group, and on those before it in its own.
//!
//! Two groups and one library are compiled. The others are copies under names of the same length.

use crate::jvm::{Tools, pack, write};
use crate::sources::{self, LIBRARY_CLASSES};
use anyhow::Result;
use br_benches::{Cost, br_select, git, measure, median};
use br_tests::files_under;
use std::fs;
use std::path::{Path, PathBuf};

const MODULES: usize = 10;
const CLASSES: usize = 100;
/// Of all jars, each module has this many at most on its class path, and uses the first few.
const JARS_OF_A_MODULE: usize = 100;
const USED_JARS: usize = 6;
const EDITED: &str = "g000/m0/src/main/java/com/example/g000/m0/C7.java";

struct Monorepo<'m> {
    tools: &'m Tools,
    root: PathBuf,
    groups: usize,
}

impl Monorepo<'_> {
    fn module(&self, group: usize, module: usize) -> PathBuf {
        self.root.join(format!("g{group:03}/m{module}"))
    }

    fn jar(&self, number: usize) -> PathBuf {
        self.tools.folder.join(format!("jars/lib{number:04}.jar"))
    }

    fn dependencies(&self, group: usize, module: usize) -> Vec<PathBuf> {
        let shared = (0..MODULES).filter(|_| group > 0).map(|module| self.module(0, module));
        let modules = (0..module).map(|earlier| self.module(group, earlier)).chain(shared);
        let spare = (self.groups - 1) * USED_JARS;
        let unused =
            (0..spare.min(JARS_OF_A_MODULE - USED_JARS)).map(|at| USED_JARS + (group * USED_JARS + at) % spare);
        let jars = unused.chain(0..USED_JARS).map(|number| self.jar(number)).chain([self.tools.folder.join("web.jar")]);
        modules.map(|module| module.join("target/classes")).chain(jars).collect()
    }

    fn make_jars(&self) -> Result<()> {
        let [web, library, copy] = ["web", "library", "copy"].map(|name| self.tools.folder.join(name));
        sources::annotations(&web)?;
        sources::library(&library, "lib0000")?;
        [&web, &library].iter().try_for_each(|at| self.tools.compile(&at.join("src"), &at.join("classes"), &[]))?;
        pack(&web.join("classes"), &web.with_extension("jar"))?;
        for number in (0..self.groups * USED_JARS).filter(|&number| !self.jar(number).exists()) {
            copy_renamed(&library.join("classes"), &copy, "lib0000", &format!("lib{number:04}"))?;
            pack(&copy, &self.jar(number))?;
            fs::remove_dir_all(&copy)?;
        }
        Ok(())
    }

    fn make_module(&self, group: usize, module: usize) -> Result<()> {
        let (folder, package) = (self.module(group, module), format!("com.example.g{group:03}.m{module}"));
        sources::module(&folder, &package, CLASSES, |class| {
            let used = (class * 4 + module * 28) % LIBRARY_CLASSES;
            let library = format!("org.lib{:04}.part{}.L{used}.work(x)", class % USED_JARS, used / 20);
            match (group, module) {
                (0, 0) => library,
                (_, 0) => format!("{library} + com.example.g000.m{}.C{class}.run(x)", class % MODULES),
                _ => format!("{library} + com.example.g{group:03}.m{}.C{class}.run(x)", class % module),
            }
        })?;
        sources::controller(&folder, &package, CLASSES)?;
        self.tools.build(&folder, &self.dependencies(group, module))
    }

    /// Leaves the journals in `journals`, so that each measurement can fold them afresh.
    fn record(&self, journals: &Path) -> Result<()> {
        _ = fs::remove_dir_all(&self.root);
        self.make_jars()?;
        (0..2 * MODULES).try_for_each(|at| self.make_module(at / MODULES, at % MODULES))?;
        for name in (2..self.groups).map(|group| format!("g{group:03}")) {
            copy_renamed(&self.root.join("g001"), &self.root.join(&name), "g001", &name)?;
        }
        write(&self.root.join("pom.xml"), "<project/>")?;
        write(&self.root.join(".gitignore"), "target/\n")?;
        for words in [&["init"][..], &["add", "--all"], &["commit", "--quiet", "--message=Generated"]] {
            git(&self.root, words)?;
        }
        let (options, mut seconds) = (["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", &self.tools.agent], 0.0);
        for (group, module) in (0..self.groups * MODULES).map(|at| (at / MODULES, at % MODULES)) {
            let tested = self.tools.test(&self.module(group, module), &self.dependencies(group, module), &options)?;
            seconds += tested.cost.seconds;
        }
        println!("The test JVMs of {} modules took {seconds:.0} s.", self.groups * MODULES);
        Ok(fs::rename(self.root.join(".br-select"), journals)?)
    }

    fn costs(&self, rounds: usize) -> Result<Vec<(&'static str, Cost)>> {
        let [journals, other] = ["journals", "other"].map(|name| self.root.with_extension(name));
        if !journals.exists() {
            self.record(&journals)?;
        }
        let (index, module) = (self.root.join(".br-select"), self.module(0, 0));
        let compile =
            || self.tools.compile(&module.join("src/main"), &module.join("target/classes"), &self.dependencies(0, 0));
        let once = |arguments: &[&str]| measure(&mut br_select(&self.root, arguments));
        let usual = |arguments: &[&str]| {
            let costs = (0..rounds).map(|_| once(arguments)).collect::<Result<Vec<_>>>()?;
            let [seconds, megabytes] =
                [|cost: &Cost| cost.seconds, |cost: &Cost| cost.megabytes].map(|part| median(costs.iter().map(part)));
            anyhow::Ok(Cost { seconds, megabytes, output: String::new() })
        };
        [&index, &other].into_iter().for_each(|folder| _ = fs::remove_dir_all(folder));
        br_benches::copy(&journals, &index)?;
        let mut costs = vec![("Fold the journals", once(&["agent-path"])?)];
        br_benches::copy(&index, &other)?;
        costs.push(("`index merge`", once(&["index", "merge", &other.to_string_lossy()])?));
        costs.push(("`coverage`", once(&["coverage"])?));
        costs.push(("`select`, nothing changed", usual(&["select"])?));
        let original = fs::read_to_string(self.root.join(EDITED))?;
        write(&self.root.join(EDITED), original.replacen("sum = base;", "sum = base + 1;", 1))?;
        costs.push(("`select`, an edit not compiled", usual(&["select"])?));
        compile()?;
        costs.push(("`select`, that edit compiled", usual(&["select"])?));
        eprintln!("{}", once(&["select"])?.output.lines().last().unwrap_or_default());
        costs.push(("`impact`", once(&["impact", "--base", "HEAD"])?));
        write(&self.root.join(EDITED), original)?;
        compile()?;
        Ok(costs)
    }
}

/// In the order of the names, which puts sources before their classes.
fn copy_renamed(from: &Path, to: &Path, old: &str, new: &str) -> Result<()> {
    for file in files_under(from) {
        let mut bytes = fs::read(&file)?;
        for at in 0..bytes.len() {
            if bytes[at..].starts_with(old.as_bytes()) {
                bytes[at..][..new.len()].copy_from_slice(new.as_bytes());
            }
        }
        write(&to.join(file.strip_prefix(from)?.to_string_lossy().replace(old, new)), bytes)?;
    }
    Ok(())
}

pub fn compare(tools: &Tools, groups: usize, rounds: usize) -> Result<()> {
    let [tenth, whole] = [(groups / 10).max(2), groups]
        .map(|groups| Monorepo { tools, root: tools.folder.join(format!("monorepo-{groups}")), groups }.costs(rounds));
    println!("| Command | A tenth | The whole | Growth of time and memory |\n|---|---|---|---|");
    for ((name, small), (_, large)) in tenth?.into_iter().zip(whole?) {
        let [tenth, whole] = [&small, &large].map(|cost| format!("{:.2} s, {:.0} MB", cost.seconds, cost.megabytes));
        let (time, memory) = (large.seconds / small.seconds, large.megabytes / small.megabytes);
        println!("| {name} | {tenth} | {whole} | {time:.1}, {memory:.1} |");
    }
    Ok(())
}
