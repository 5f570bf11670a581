//! Which statement each line of a source file belongs to. Compilers give a line no code if it holds only, say, a
//! constant argument, yet a change to it is a change to the statement.

#[derive(Clone, Copy, Default)]
pub(crate) struct Shape {
    /// Whether the line has anything but space and comments.
    pub has_text: bool,
    /// The line on which the statement of its first name or literal began.
    statement: Option<u32>,
}

/// By line, from 1.
pub(crate) struct Shapes(Vec<Shape>);

#[derive(Default)]
struct Scanner {
    shapes: Vec<Shape>,
    statement: Option<u32>,
    /// For each open bracket that is a block, the statement that goes on after it.
    open: Vec<Option<Option<u32>>>,
    previous: u8,
}

impl Shapes {
    pub fn of(text: &str, ends_at_line_ends: bool) -> Self {
        let (mut scanner, mut rest) =
            (Scanner { shapes: vec![Shape::default(); 2], ..Scanner::default() }, text.as_bytes());
        while let Some(&first) = rest.first() {
            let until = |end: &[u8], from: usize, has_escapes: bool| {
                let mut at = from;
                while at < rest.len() && !rest[at..].starts_with(end) && (end.len() > 1 || rest[at] != b'\n') {
                    at += 1 + usize::from(has_escapes && rest[at] == b'\\');
                }
                let is_closed = end != b"\n" && rest.get(at..).is_some_and(|tail| tail.starts_with(end));
                (at + if is_closed { end.len() } else { 0 }).min(rest.len())
            };
            let (length, is_text) = match rest {
                [b'/', b'/', ..] => (until(b"\n", 2, false), false),
                [b'/', b'*', ..] => (until(b"*/", 2, false), false),
                [b'"', b'"', b'"', ..] => (until(b"\"\"\"", 3, !ends_at_line_ends), true),
                [b'"' | b'\'', ..] => (until(&[first], 1, true), true),
                _ => (1, !first.is_ascii_whitespace()),
            };
            if is_text {
                scanner.token(first, ends_at_line_ends);
            }
            for _ in rest[..length].iter().filter(|&&byte| byte == b'\n') {
                scanner.shapes.push(Shape { has_text: is_text, statement: scanner.statement.filter(|_| is_text) });
            }
            rest = &rest[length..];
        }
        Self(scanner.shapes)
    }

    pub fn at(&self, line: u32) -> Shape {
        self.0.get(line as usize).copied().unwrap_or_default()
    }

    /// The nearest line before this one, in the same statement, that has code.
    pub fn continued(&self, line: u32, has_code: impl Fn(u32) -> bool) -> Option<u32> {
        let start = self.at(line).statement?;
        (start..line)
            .rev()
            .find(|&other| has_code(other) && (other == start || self.at(other).statement == Some(start)))
    }
}

impl Scanner {
    fn token(&mut self, first: u8, ends_at_line_ends: bool) {
        let line = self.shapes.len() - 1;
        let is_in_brackets = self.open.last() == Some(&None);
        let is_line_start = !std::mem::replace(&mut self.shapes[line].has_text, true);
        let goes_on = b"=+-*/,.&|:".contains(&self.previous) || b".?&|:".contains(&first);
        if ends_at_line_ends && is_line_start && !is_in_brackets && !goes_on {
            self.statement = None;
        }
        let starts_array = !ends_at_line_ends
            && (b"=](".contains(&self.previous) || (is_in_brackets && b",{".contains(&self.previous)));
        match first {
            b'(' | b'[' => self.open.push(None),
            b'{' if starts_array => self.open.push(None),
            b'{' => self.open.push(Some(self.statement.take().filter(|_| is_in_brackets))),
            b')' | b']' | b'}' => self.statement = self.open.pop().flatten().unwrap_or(self.statement),
            b';' if !is_in_brackets => self.statement = None,
            b';' | b',' => {}
            _ => _ = self.shapes[line].statement.get_or_insert(*self.statement.get_or_insert(line as u32)),
        }
        self.previous = first;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    /// A line that starts with `!` has code, and one that starts with a digit must continue that line.
    #[track_caller]
    fn check(is_kotlin: bool, lines: &[&str]) {
        let shapes = Shapes::of(&String::from_iter(lines.iter().map(|line| format!("{}\n", &line[1..]))), is_kotlin);
        for (number, line) in (1..).zip(lines).filter(|(_, line)| !line.starts_with('!')) {
            let found = shapes.continued(number, |other| lines[other as usize - 1].starts_with('!'));
            assert_eq!(found, line[..1].parse().ok(), "{line}");
        }
    }

    #[test]
    fn arguments_continue_their_call() {
        check(false, &["! send(to,", "1  \"a;{\",", "   // why", "1  ';' /* ; */, 2", "  );", "  int x;"]);
        check(false, &["  void f(int a,", "    int b) {", "! g(); h(", "3  1);", "  } else {"]);
        check(false, &["! run(() -> {", "!  a();", "   int x;", "  },", "1  42);"]);
        check(false, &["! int[][] a = {", "1  {1, 2},", "1  {3}", "  };", "  int y;"]);
        check(false, &["! String s = \"\"\"", "1  a; \\\"\"\" }", "1  \"\"\";", "  int z;"]);
    }

    #[test]
    fn a_kotlin_statement_ends_with_its_line() {
        check(true, &["! val a = f(", "1  1", "  )", "  val b: Int", "! val c = a +", "5  2", "  fun g()"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_text_has_a_shape_for_each_line(text in "[a(){};,\"'/*\\\\\n é]{0,60}", is_kotlin: bool) {
            prop_assert_eq!(Shapes::of(&text, is_kotlin).0.len(), text.matches('\n').count() + 2);
        }
    }
}
