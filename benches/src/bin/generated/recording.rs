//! What the agent costs one JVM.

use crate::jvm::{Tested, Tools};
use crate::sources;
use anyhow::Result;
use br_benches::{JACOCO, br_select, fetch, in_turns, measure, median, print_ratios};
use std::path::{Path, PathBuf};

const LOOP: &str = "public class Loop {
    public static long run(long x) {
        for (long i = 0; i < 100_000_000L; i++) {
            x = step(x) + (i % 7 == 0 ? i : 1);
        }
        return x;
    }

    static long step(long x) {
        return (x & 1023) == 0 ? x * 3 : x ^ x << 5;
    }
}";
const LOOP_TEST: &str = "class LoopTest {
    @org.junit.jupiter.api.Test
    void spins() {
        java.util.stream.LongStream.rangeClosed(1, 8)
                .mapToObj(seed -> java.util.concurrent.CompletableFuture.supplyAsync(() -> Loop.run(seed), task -> new Thread(task).start()))
                .toList()
                .forEach(java.util.concurrent.CompletableFuture::join);
    }
}";
/// Every tenth test makes and deletes a file.
const MANY_TEST: &str = "class ManyTest {
    @org.junit.jupiter.api.TestFactory
    java.util.stream.Stream<org.junit.jupiter.api.DynamicTest> many() {
        return java.util.stream.IntStream.range(0, Integer.getInteger(\"tests\")).mapToObj(test ->
                org.junit.jupiter.api.DynamicTest.dynamicTest(\"\" + test, () -> {
                    Loop.step(test);
                    if (test % 10 == 0) {
                        java.nio.file.Files.delete(java.nio.file.Files.createTempFile(null, null));
                    }
                }));
    }
}";

fn project(tools: &Tools, name: &str, generate: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let folder = tools.folder.join(name);
    if !folder.join("target/test-classes").exists() {
        generate(&folder)?;
        tools.build(&folder, &[])?;
    }
    Ok(folder)
}

/// With no index.
fn test(tools: &Tools, module: &Path, options: &[&str]) -> Result<Tested> {
    _ = std::fs::remove_dir_all(module.join(".br-select"));
    tools.test(module, &[], options)
}

pub fn hot_loop(tools: &Tools, rounds: usize) -> Result<()> {
    let module = project(tools, "hot-loop", |folder| {
        sources::add(folder, "main", "spin", "Loop", LOOP)?;
        sources::add(folder, "test", "spin", "LoopTest", LOOP_TEST)
    })?;
    let jacoco = format!("-javaagent:{}", fetch(JACOCO, &tools.folder)?.display());
    let options = [&[][..], &[&*jacoco], &[&*tools.agent]];
    let seconds = in_turns(3, rounds, |turn| Ok(test(tools, &module, options[turn])?.seconds))?;
    print_ratios("Hot loop", &["No agent", "JaCoCo 0.8.16", "br-select"], &seconds);
    Ok(())
}

pub fn boundaries(tools: &Tools, rounds: usize) -> Result<()> {
    let module = project(tools, "boundaries", |folder| sources::module(folder, "large", 10_000, |_| "x".into()))?;
    let (options, mut tests) = ([&[][..], &[&*tools.agent]], 0.0);
    let seconds = in_turns(2, rounds, |turn| {
        let tested = test(tools, &module, options[turn])?;
        tests = tested.tests;
        Ok(tested.seconds)
    })?;
    print_ratios(&format!("{tests} tiny tests"), &["No agent", "br-select"], &seconds);
    let added = (median(seconds[1].clone()) - median(seconds[0].clone())) / tests;
    test(tools, &module, options[1])?;
    let fold = measure(&mut br_select(&module, &["agent-path"]))?;
    println!("\nThe agent adds {:.0} µs a test, rewriting the classes included.", added * 1e6);
    println!("Folding the journal takes {:.1} s and {:.0} MB.", fold.seconds, fold.megabytes);
    Ok(())
}

pub fn memory(tools: &Tools) -> Result<()> {
    let module = project(tools, "memory", |folder| {
        sources::add(folder, "main", "spin", "Loop", LOOP)?;
        sources::add(folder, "test", "spin", "ManyTest", MANY_TEST)
    })?;
    println!("| Tests | JVM | With the agent | More |\n|---|---|---|---|");
    for tests in [100_000, 1_000_000] {
        // The heap is all there from the start, so that what grows is outside it.
        let count = format!("-Dtests={tests}");
        let plain = ["-Xms3g", "-Xmx3g", "-XX:+AlwaysPreTouch", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", &count];
        let [without, with] = [plain.to_vec(), [&plain[..], &[&tools.agent]].concat()]
            .map(|options| test(tools, &module, &options).map(|tested| tested.cost.megabytes));
        let (without, with) = (without?, with?);
        println!("| {tests} | {without:.0} MB | {with:.0} MB | {:.0} MB |", with - without);
    }
    Ok(())
}
