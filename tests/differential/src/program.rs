//! A random program: a stack of pure functions, each hidden behind some kind of dispatch or shared state, and tests
//! that print what they compute. A function calls only those below it.

use fastrand::Rng;
use std::fmt::Write;

const FUNCTIONS: usize = 14;
const TESTS: usize = 10;
pub const TEST_CLASSES: [&str; 2] = ["FirstTest", "SecondTest"];

/// Each wraps `compute(x)` in a class that has `static int of(int x)`.
const WRAPPERS: [&str; 16] = [
    "static int of(int x) { return compute(x); }",
    "static int of(int x) { return compute(x); }",
    "static int of(int x) { IntUnaryOperator f = y -> compute(y); return f.applyAsInt(x); }",
    "static final int VALUE = compute(1); static int of(int x) { return VALUE + x; }",
    "enum Kind { A(compute(0)), B(compute(3)); final int v; Kind(int v) { this.v = v; } } static int of(int x) { return Kind.values()[x & 1].v; }",
    "static Self one; int v; static Self get() { if (one == null) { Self made = new Self(); made.v = compute(2); one = made; } return one; } static int of(int x) { return get().v + x; }",
    "static final Map<Integer, Integer> KNOWN = new HashMap<>(); static int of(int x) { return KNOWN.computeIfAbsent(x, Self::compute); }",
    "static final Self SHARED = new Self(); final Map<Integer, Integer> known = new HashMap<>(); int find(int x) { Integer v = known.get(x); if (v == null) { v = compute(x); known.put(x, v); } return v; } static int of(int x) { return SHARED.find(x); }",
    "static final ThreadLocal<int[]> LOCAL = ThreadLocal.withInitial(() -> new int[] {compute(1)}); static int of(int x) { return LOCAL.get()[0] + x; }",
    "static class Box { static Integer v; static boolean isEmpty() { return v == null; } static void set(Integer given) { v = given; } } static int of(int x) { if (Box.isEmpty()) Box.set(compute(0)); return Box.v + x; }",
    "static final Map<Integer, Integer> KNOWN = new HashMap<>(); final Map<Integer, Integer> cache; Self(Map<Integer, Integer> cache) { this.cache = cache; } int find(int x) { if (!cache.containsKey(x)) cache.put(x, compute(x)); return cache.get(x); } static int of(int x) { return new Self(KNOWN).find(x); }",
    "static final Integer[] TABLE = new Integer[4]; static void fill(Integer[] table, int x) { table[x] = compute(x); } static int of(int x) { if (TABLE[x] == null) fill(TABLE, x); return TABLE[x]; }",
    "static boolean ready; static final List<Integer> ROWS = new ArrayList<>(); static void load() { for (int i = 0; i < 4; i++) ROWS.add(compute(i)); } static int of(int x) { if (!ready) { ready = true; load(); } return ROWS.get(x); }",
    "static final IntSupplier ONCE = once(); static IntSupplier once() { int[] box = {0, 0}; return () -> { if (box[0] == 0) { box[1] = compute(2); box[0] = 1; } return box[1]; }; } static int of(int x) { return ONCE.getAsInt() + x; }",
    "static class Row { final List<Integer> cells = new ArrayList<>(); } static final Map<Integer, Row> ROWS = new HashMap<>(); static int of(int x) { Row row = ROWS.get(x); if (row == null) { row = new Row(); ROWS.put(x, row); row.cells.add(compute(x)); } return row.cells.get(0); }",
    "interface Top { default int at(int x) { return compute(x); } } static class Base implements Top { OVERRIDE0 } static class Middle extends Base { OVERRIDE1 } static class Leaf extends Middle { OVERRIDE2 } static int of(int x) { Top it = x == 0 ? new Base() : x == 1 ? new Middle() : new Leaf(); return it.at(x); }",
];

/// `constant`, plus a call of a lower function if there is one.
#[derive(Clone, Copy)]
struct Term {
    constant: u32,
    call: Option<(usize, u32)>,
}

struct Function {
    wrapper: usize,
    /// One term for each argument that has a case of its own, from 0 to 3, and the last for all others.
    arms: [Option<Term>; 5],
    is_switch: bool,
    overrides: [Option<Term>; 3],
}

struct Test {
    name: u32,
    class: usize,
    term: Term,
    /// Stores its result where other tests can read it, or adds what is there, or adds what its class set up.
    manner: u32,
}

pub struct Program {
    pub package: String,
    functions: Vec<Function>,
    tests: Vec<Test>,
    /// What the first test class computes in its set-up.
    fixture: Term,
    rng: Rng,
}

impl Term {
    fn random(rng: &mut Rng, below: usize) -> Self {
        Self {
            constant: rng.u32(..1000),
            call: (below > 0 && rng.u32(..5) < 2).then(|| (rng.usize(..below), rng.u32(..4))),
        }
    }

    fn calling(rng: &mut Rng) -> Self {
        Self { constant: rng.u32(..1000), call: Some((rng.usize(..FUNCTIONS), rng.u32(..4))) }
    }

    fn java(self) -> String {
        match self.call {
            Some((function, shift)) => format!("{} + 31 * F{function}.of(x + {shift} & 3)", self.constant),
            None => format!("{} + x", self.constant),
        }
    }
}

impl Test {
    fn random(rng: &mut Rng) -> Self {
        Self {
            name: rng.u32(100_000..1_000_000),
            class: rng.usize(..2),
            term: Term::calling(rng),
            manner: rng.u32(..10),
        }
    }
}

impl Program {
    pub fn new(package: String, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut function = |number| Function {
            wrapper: rng.usize(..WRAPPERS.len() + 2).min(WRAPPERS.len() - 1),
            arms: std::array::from_fn(|arm| (arm == 4 || rng.bool()).then(|| Term::random(&mut rng, number))),
            is_switch: rng.bool(),
            overrides: std::array::from_fn(|_| rng.bool().then(|| Term::random(&mut rng, number))),
        };
        let functions = (0..FUNCTIONS).map(&mut function).collect();
        let tests = (0..TESTS).map(|_| Test::random(&mut rng)).collect();
        Self { package, functions, tests, fixture: Term::calling(&mut rng), rng }
    }

    /// Makes one random change to the source.
    pub fn edit(&mut self) {
        let before = self.java();
        while self.java() == before {
            self.try_edit();
        }
    }

    fn try_edit(&mut self) {
        let rng = &mut self.rng;
        let (number, test) = (rng.usize(..FUNCTIONS), rng.usize(..TESTS));
        let (function, term) = (&mut self.functions[number], Term::random(rng, number));
        match rng.u32(..20) {
            0..7 => _ = function.arms[rng.usize(..5)].as_mut().map(|arm| arm.constant = term.constant),
            7..10 => function.arms[rng.usize(..5)] = Some(term),
            10 => function.arms[rng.usize(..4)] = None,
            11..14 => function.overrides[rng.usize(..3)] = rng.bool().then_some(term),
            14 => function.wrapper = rng.usize(..WRAPPERS.len()),
            15 => function.is_switch ^= true,
            16 => self.fixture = Term::calling(rng),
            17 => self.tests[test].term = Term::calling(rng),
            // A new name also gives the test a new place in the order.
            18 => self.tests[test].name = Test::random(rng).name,
            _ => self.tests[test] = Test::random(rng),
        }
    }

    pub fn java(&self) -> String {
        let mut java = format!(
            "package {}; import java.util.*; import java.util.function.*; import org.junit.jupiter.api.*;\n",
            self.package
        );
        java += "class Left { private static int value; static void set(int given) { value = given; } static int get() { return value; } }\n";
        for (number, function) in self.functions.iter().enumerate() {
            let mut wrapper = WRAPPERS[function.wrapper].replace("Self", &format!("F{number}"));
            for (level, term) in function.overrides.iter().enumerate() {
                let method = term.map(|term| format!("public int at(int x) {{ return {}; }}", term.java()));
                wrapper = wrapper.replace(&format!("OVERRIDE{level}"), &method.unwrap_or_default());
            }
            let cases =
                function.arms[..4].iter().enumerate().filter_map(|(key, arm)| Some((key, arm.as_ref()?.java())));
            let (open, close) = if function.is_switch { ("switch (x) {", "}") } else { ("", "") };
            let case = |(key, term)| {
                if function.is_switch {
                    format!("case {key}: return {term};\n")
                } else {
                    format!("if (x == {key}) return {term};\n")
                }
            };
            let (cases, last): (String, _) =
                (cases.map(case).collect(), function.arms[4].map(Term::java).unwrap_or_default());
            _ = writeln!(
                java,
                "class F{number} {{ {wrapper}\nstatic int compute(int x) {{ {open}\n{cases}{close} return {last}; }} }}"
            );
        }
        for (class, name) in TEST_CLASSES.iter().enumerate() {
            let fixture = self.fixture.java();
            _ = writeln!(
                java,
                "class {name} {{ static int fixture; @BeforeAll static void setUp() {{ int x = 0; fixture = {}; }}",
                if class == 0 { &fixture } else { "x" }
            );
            for test in self.tests.iter().filter(|test| test.class == class) {
                let extra = ["Left.set(result);", "result += Left.get();", "result += fixture;"]
                    .get(test.manner as usize)
                    .unwrap_or(&"");
                let (method, term) = (format!("t{}", test.name), test.term.java());
                let id = format!("{}.{name}#{method}", self.package);
                _ = writeln!(
                    java,
                    "@Test void {method}() {{ int x = 0; int result = {term}; {extra} System.out.println(\"{id} \" + result); }}"
                );
            }
            java += "}\n";
        }
        java
    }
}
