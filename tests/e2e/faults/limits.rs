//! Classes at the edges of what a JVM takes.

use br_tests::{Build, Project, check_scenario};

const CASES: &str = r#"
-- pom surefire
<additionalClasspathElements><element>${basedir}/library.jar</element></additionalClasspathElements>

== huge: a method with no room for its blocks' probes, and one with room for none
-- main
class Huge {
  static int branchy(int x) { @BRANCHES@ return x + [[1=>2]]; }
  static int full(int x) { x += [[1=>2]]; @INCREMENTS@ return x; }
}
class Small { static int one() { return 1; } }
-- test
class HugeTest {
  @Test void breaksBranchy() { assertEquals(0, Huge.branchy(-1)); }
  @Test void breaksFull() { assertEquals(21844, Huge.full(0)); }
  @Test void sparedSmall() { assertEquals(1, Small.one()); }
}

== crowded: a constant pool with no room for the probes' field
-- main
class Crowded { @CONSTANTS@ static int value() { return [[1=>2]]; } }
-- test
class CrowdedTest { @Test void breaksValue() { assertEquals(1, Crowded.value()); } }

== twice: two loaders have one class, each with its own statics
-- main
public class Counter { static int start = Seed.value(); public static int next() { return ++start; } }
-- main
class Seed { static int value() { return [[1=>2]]; } }
-- test
@TestMethodOrder(MethodOrderer.MethodName.class) class TwiceTest {
  static Object apart() throws Exception {
    var location = Counter.class.getProtectionDomain().getCodeSource().getLocation();
    try (var loader = new java.net.URLClassLoader(new java.net.URL[] {location}, null)) {
      return loader.loadClass("twice.Counter").getMethod("next").invoke(null);
    }
  }
  @Test void breaksApart() throws Exception { assertEquals(2, apart()); }
  @Test void breaksApartAgain() throws Exception { assertEquals(2, apart()); }
  @Test void breaksHere() { assertEquals(2, Counter.next()); }
}

== future: a class of a version that no JVM knows yet
-- test
class FutureTest {
  @Test void sparedRefusal() { assertThrows(UnsupportedClassVersionError.class, () -> Class.forName("Future")); }
}

== releases: a multi-release jar
-- test
class ReleasesTest {
  static Object of(String name) throws Exception { return Class.forName(name).getMethod("value").invoke(null); }
  @Test void versioned() throws Exception { assertEquals(11, of("lib.Versioned")); }
  @Test void onlyVersioned() throws Exception { assertEquals(11, of("lib.newer.Only")); }
  @Test void sparedPlain() throws Exception { assertEquals(0, of("lib.Plain")); }
}
"#;

fn pack_releases(project: &Project, value: u32) {
    let class = |package: &str, name: &str, value: u32| {
        format!("package {package}; public class {name} {{ public static int value() {{ return {value}; }} }}")
    };
    project.pack_library(&[
        ("", "Plain.java", &class("lib", "Plain", 0)),
        ("", "Versioned.java", &class("lib", "Versioned", 0)),
        ("META-INF/versions/11", "Versioned.java", &class("lib", "Versioned", value)),
        ("META-INF/versions/11", "Only.java", &class("lib.newer", "Only", value)),
    ]);
}

#[test]
#[ignore]
fn extreme_classes_run_as_they_are_and_select_their_tests() {
    let branches = String::from_iter((0..5000).map(|number| format!("if (x == {number}) x++; ")));
    // Each long takes two of the pool's 65,534 entries, and its field's name one.
    let constants = String::from_iter((0..21837).map(|number| format!("static final long C{number} = {number}; ")));
    let text = CASES.replace("@BRANCHES@", &branches).replace("@CONSTANTS@", &constants);
    let mut project = Project::from_text(Build::Maven, text.replace("@INCREMENTS@", &"x++; ".repeat(21843)), "project");
    pack_releases(&project, 11);
    let mut future = std::fs::read(project.outside("jar/lib/Plain.class")).unwrap();
    future[7] = 200;
    project.write("src/test/resources/Future.class", "");
    std::fs::write(project.root.join("src/test/resources/Future.class"), future).unwrap();
    check_scenario(&mut project);

    pack_releases(&project, 12);
    let (ran, upgraded) = ("releases.ReleasesTest#", project.run(&["test"]).exits(1));
    let of_jar = Vec::from_iter(upgraded.ran().iter().filter_map(|test| Some(test.strip_prefix(ran)?.to_string())));
    assert_eq!(of_jar, ["onlyVersioned", "versioned"]);
}
