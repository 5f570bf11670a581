//! The compatibility matrix: a set of real tools in which each version of each part occurs, beside old and new others.

use crate::Build::{self, Gradle8, Gradle9, Maven, Maven38, Maven39};
use crate::{Project, jdk, older_jdk, tool};
use Extra::{Agents, Failsafe, Plain, Wrapper};
use Framework::{JUnit4, Jupiter, Kotlin, Spock, TestNg};

#[derive(Clone, Copy, PartialEq)]
enum Framework {
    Jupiter,
    JUnit4,
    TestNg,
    Spock,
    Kotlin,
}

#[derive(Clone, Copy, PartialEq)]
enum Extra {
    Plain,
    Failsafe,
    Wrapper,
    Agents,
}

/// The build tool, the version of Surefire or Failsafe, the framework and its version, and the test JVM.
pub struct Row(Build, &'static str, Framework, &'static str, u32, Extra);

/// `cargo test` runs the first two.
pub const ROWS: [Row; 22] = [
    Row(Maven39, "2.22.2", JUnit4, "4.12", 8, Failsafe),
    Row(Gradle8, "", TestNg, "7.5.1", 8, Plain),
    Row(Maven38, "2.22.2", Jupiter, "5.4.2", 11, Plain),
    Row(Maven38, "3.0.0-M4", TestNg, "6.14.3", 8, Plain),
    Row(Maven38, "3.2.5", JUnit4, "4.13.2", 21, Plain),
    Row(Maven38, "3.5.4", Spock, "2.3-groovy-4.0", 17, Plain),
    Row(Maven38, "3.6.0", TestNg, "7.12.0", 25, Plain),
    Row(Maven39, "3.5.4", Jupiter, "5.14.4", 21, Agents),
    Row(Maven39, "3.5.4", Kotlin, "2.2.20", 17, Plain),
    Row(Maven39, "3.6.0", Jupiter, "6.0.1", 25, Failsafe),
    Row(Maven39, "3.6.0", JUnit4, "4.13.2", 17, Wrapper),
    Row(Maven, "3.7.0", Jupiter, "6.1.3", 25, Agents),
    Row(Maven, "3.7.0", JUnit4, "4.13.2", 25, Failsafe),
    Row(Maven, "3.7.0", Kotlin, "2.5.0", 25, Plain),
    Row(Gradle8, "", Jupiter, "5.14.4", 8, Plain),
    Row(Gradle8, "", JUnit4, "4.12", 11, Plain),
    Row(Gradle8, "", Spock, "2.3-groovy-4.0", 17, Plain),
    Row(Gradle9, "", Jupiter, "6.0.1", 25, Agents),
    Row(Gradle9, "", JUnit4, "4.13.2", 8, Plain),
    Row(Gradle9, "", TestNg, "7.12.0", 21, Plain),
    Row(Gradle9, "", Kotlin, "2.2.20", 17, Plain),
    Row(Gradle9, "", Jupiter, "5.10.2", 17, Wrapper),
];

impl Row {
    pub const HEADING: &str = "| Build tool | Plugin | Tests | Test JVM | With | Result |\n|---|---|---|---|---|---|";

    /// The row of the table, but for its result.
    pub fn cells(&self) -> String {
        let Self(build, plugin, framework, version, jvm, extra) = *self;
        let tool = match build {
            Maven => "Maven 3.10",
            Maven38 => "Maven 3.8",
            Maven39 => "Maven 3.9",
            Gradle8 => "Gradle 8.11",
            Gradle9 => "Gradle 9.3",
        };
        let runner = if extra == Failsafe { "Failsafe" } else { "Surefire" };
        let plugin = if build.is_gradle() { String::new() } else { format!("{runner} {plugin}") };
        let framework = ["JUnit", "JUnit", "TestNG", "Spock", "Kotlin"][framework as usize];
        let with = ["", "", "The wrapper", "JaCoCo's and Mockito's agents"][extra as usize];
        format!("| {tool} | {plugin} | {framework} {version} | {jvm} | {with} |")
    }

    /// Panics unless all tests are recorded, then none runs, and then only the one that an edit breaks.
    pub fn check(&self) {
        let mut project = Project::from_text(self.0, self.fixture(), "project");
        if self.build_jdk() == 17 {
            project.variables.insert("JAVA_HOME".into(), older_jdk());
        }
        let build = self.command(&mut project);
        let words: Vec<&str> = ["run", "--"].into_iter().chain(build.iter().map(|word| &**word)).collect();
        let all = ["child", "adult", "jvm", "spy"];
        project.br_select(&words).succeeds().runs(&all[..if self.5 == Agents { 4 } else { 3 }]);
        project.br_select(&words).succeeds().runs(&[]).forks(0);
        project.apply_edit();
        project.br_select(&words).exits(1).runs(&["child"]).remarks("(1 failed)");
    }

    /// The JDK that the build itself runs on. Groovy and Kotlin are compiled and tested on it.
    fn build_jdk(&self) -> u32 {
        if self.0 == Maven { 25 } else { 17 }
    }

    fn fixture(&self) -> String {
        let Self(_, _, framework, version, jvm, extra) = *self;
        let (java, mut home) = (include_str!("matrix/java.txt"), String::new());
        let mut parts = match framework {
            Jupiter => vec![include_str!("matrix/jupiter.txt"), java],
            JUnit4 => vec![include_str!("matrix/junit4.txt"), java],
            TestNg => vec![include_str!("matrix/testng.txt"), java],
            Spock => vec![include_str!("matrix/spock.txt")],
            Kotlin => vec![include_str!("matrix/kotlin.txt")],
        };
        parts.extend((extra == Agents).then_some(include_str!("matrix/agents.txt")));
        parts.extend((extra == Failsafe).then_some(include_str!("matrix/failsafe.txt")));
        if self.uses_toolchain() {
            parts.push(include_str!("matrix/toolchain.txt"));
            home = jdk(jvm).display().to_string();
        }
        let text = parts.concat().replace("@version@", version).replace("@jvm@", &jvm.to_string());
        text.replace("@home@", &home).replace("@release@", &jvm.min(self.build_jdk()).to_string())
    }

    /// Maven would compile with the toolchain too, and Java 8's compiler knows no `--release`.
    fn uses_toolchain(&self) -> bool {
        self.4 != self.build_jdk() && (self.0.is_gradle() || self.4 > 8)
    }

    fn command(&self, project: &mut Project) -> Vec<String> {
        let Self(build, plugin, _, _, jvm, extra) = *self;
        let mut words = build.words().to_vec();
        if extra == Wrapper {
            words[0] = add_wrapper(project).into();
        }
        words.push(if extra == Failsafe { "verify" } else { "test" }.into());
        if !build.is_gradle() {
            words.push(format!("-Dsurefire.version={plugin}"));
            words.push(format!("-Dmaven.compiler.release={}", jvm.min(self.build_jdk())));
            if self.uses_toolchain() {
                words.push("--toolchains=toolchains.xml".into());
            } else if jvm != self.build_jdk() {
                words.push(format!("-Djvm={}", jdk(jvm).join("bin/java").display()));
                words.push("-DargLine=-Xloggc:target/fork-%p.log".into());
            }
        }
        words
    }
}

fn add_wrapper(project: &Project) -> &'static str {
    if !project.build.is_gradle() {
        project.plain(&["org.apache.maven.plugins:maven-wrapper-plugin:3.3.4:wrapper", "-Dmaven=3.9.9"]).succeeds();
        return "./mvnw";
    }
    // The wrapper is given the Gradle that is installed, so that it needs no server.
    let program = tool("gradle9").join("gradle").canonicalize().expect("it is installed");
    let home = program.ancestors().nth(2).expect("it is in a `bin` folder");
    let archive = crate::binary::profile_folder().join("gradle.zip").display().to_string();
    let [above, name] =
        [home.parent(), home.file_name().map(AsRef::as_ref)].map(|part| part.and_then(|path| path.to_str()));
    project.execute("jar", &["cf0M", &archive, "-C", above.unwrap_or_default(), name.unwrap_or_default()]).succeeds();
    project.plain(&["wrapper", &format!("--gradle-distribution-url=file://{archive}")]).succeeds();
    "./gradlew"
}
