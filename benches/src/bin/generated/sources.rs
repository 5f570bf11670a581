//! The Java of the generated projects.

use crate::jvm::write;
use anyhow::Result;
use std::path::Path;

const SPRING: &str = "org.springframework.web.bind.annotation";
pub const LIBRARY_CLASSES: usize = 300;
const TESTS_OF_A_CLASS: usize = 10;

pub fn add(module: &Path, set: &str, package: &str, name: &str, text: &str) -> Result<()> {
    let file = module.join(format!("src/{set}/java/{}/{name}.java", package.replace('.', "/")));
    write(&file, format!("package {package};\n\n{text}"))
}

/// Classes of about 2 KB and 60 blocks, and tests that each run one. Every tenth class keeps a static cache. `call`
/// gives the expression by which a class uses others.
pub fn module(folder: &Path, package: &str, classes: usize, call: impl Fn(usize) -> String) -> Result<()> {
    for class in 0..classes {
        let methods = (0..8).map(|method| {
            format!(
                "    int step{method}(int x) {{\n        int sum = base;\n        for (int i = 0; i < x % 4; i++) {{\n            \
                 sum += i % 2 == 0 ? i * {class} : {method};\n        }}\n        return sum < 0 ? 0 : sum;\n    }}\n\n"
            )
        });
        let work = format!("new C{class}(x).step0(x) + new C{class}(1).step{}(x) + {}", 1 + class % 7, call(class));
        let (cache, result) = match class % 10 {
            0 => (
                "private static final java.util.Map<Integer, Integer> KNOWN = new java.util.HashMap<>();",
                format!("KNOWN.computeIfAbsent(x, key -> {work})"),
            ),
            _ => ("", work),
        };
        let text = format!(
            "public class C{class} {{\n    {cache}\n    private final int base;\n\n    C{class}(int base) {{\n        \
             this.base = base;\n    }}\n\n{}    public static int run(int x) {{\n        return {result};\n    }}\n}}\n",
            String::from_iter(methods)
        );
        add(folder, "main", package, &format!("C{class}"), &text)?;
    }
    for group in 0..classes * 2 / TESTS_OF_A_CLASS {
        let tests = (group * TESTS_OF_A_CLASS..).take(TESTS_OF_A_CLASS).map(|test| {
            let check =
                format!("org.junit.jupiter.api.Assertions.assertTrue(C{}.run({}) >= 0)", test / 2, 1 + test % 2 * 2);
            format!("    @org.junit.jupiter.api.Test\n    void test{test}() {{\n        {check};\n    }}\n")
        });
        let name = format!("Group{group}Test");
        add(folder, "test", package, &name, &format!("class {name} {{\n{}}}\n", String::from_iter(tests)))?;
    }
    Ok(())
}

/// Puts an endpoint before every tenth class of a module.
pub fn controller(folder: &Path, package: &str, classes: usize) -> Result<()> {
    let endpoints = (0..classes).step_by(10).map(|class| {
        format!("    @{SPRING}.GetMapping(\"/{package}/{class}\")\n    public int get{class}() {{\n        return C{class}.run(1);\n    }}\n")
    });
    let text = format!("@{SPRING}.RestController\npublic class Controller {{\n{}}}\n", String::from_iter(endpoints));
    add(folder, "main", package, "Controller", &text)
}

pub fn annotations(folder: &Path) -> Result<()> {
    let kept = "@java.lang.annotation.Retention(java.lang.annotation.RetentionPolicy.RUNTIME)\npublic @interface";
    add(folder, "main", SPRING, "RestController", &format!("{kept} RestController {{}}\n"))?;
    add(folder, "main", SPRING, "GetMapping", &format!("{kept} GetMapping {{ String[] value(); }}\n"))
}

pub fn library(folder: &Path, name: &str) -> Result<()> {
    (0..LIBRARY_CLASSES).try_for_each(|class| {
        let next = if class % 4 == 3 { "x".into() } else { format!("L{}.work(x)", class + 1) };
        let text = format!(
            "public class L{class} {{\n    public static int work(int x) {{\n        return {next};\n    }}\n}}\n"
        );
        add(folder, "main", &format!("org.{name}.part{}", class / 20), &format!("L{class}"), &text)
    })
}
