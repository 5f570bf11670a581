//! Just enough of Java's syntax to tell a change inside method bodies from a change to declarations.

use super::Extent;
use std::ops::RangeInclusive;

#[derive(Clone, Copy)]
pub struct Token<'t> {
    pub text: &'t str,
    pub line: u32,
}

/// Words, literals and single symbols, without comments. Symbols that touch stay apart, so layout is kept as a
/// token wherever it stands between two operators.
pub fn tokens(text: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut line, mut rest) = (Vec::<Token>::new(), 1, text.trim_start_matches('\u{feff}'));
    let is_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$');
    let is_operator = |c: char| "+-<>&|=".contains(c);
    while let Some(first) = rest.chars().next() {
        let through = |end: &str, from: usize| rest[from..].find(end).map_or(rest.len(), |at| from + at + end.len());
        let (length, counts) = match first {
            _ if rest.starts_with("//") => (rest.find(['\n', '\r']).unwrap_or(rest.len()), false),
            _ if rest.starts_with("/*") => (through("*/", 2), false),
            _ if rest.starts_with("\"\"\"") => (literal(rest, "\"\"\""), true),
            '"' | '\'' => (literal(rest, &rest[..1]), true),
            _ if is_word(first) => (rest.find(|c| !is_word(c)).unwrap_or(rest.len()), true),
            _ if first.is_whitespace() => {
                let length = rest.len() - rest.trim_start().len();
                let splits = tokens.last().is_some_and(|last| last.text.starts_with(is_operator))
                    && rest[length..].starts_with(is_operator);
                tokens.extend(splits.then_some(Token { text: " ", line }));
                (length, false)
            }
            _ => (first.len_utf8(), true),
        };
        let (taken, after) = rest.split_at(length);
        // The compiler reads a Unicode escape even inside a comment.
        tokens.extend((counts || taken.contains("\\u")).then_some(Token { text: taken, line }));
        line += (taken.matches(['\n', '\r']).count() - taken.matches("\r\n").count()) as u32;
        rest = after;
    }
    tokens
}

fn literal(text: &str, quote: &str) -> usize {
    let mut characters = text.char_indices().skip(quote.len());
    while let Some((at, character)) = characters.next() {
        if character == '\\' {
            characters.next();
        } else if text[at..].starts_with(quote) {
            return at + quote.len();
        }
    }
    text.len()
}

#[derive(Default)]
struct Outline<'t> {
    /// All that is outside method bodies, cut at each `;` and brace.
    declarations: Vec<Vec<&'t str>>,
    bodies: Vec<(Vec<&'t str>, RangeInclusive<u32>)>,
}

fn outline(text: &str) -> Outline<'_> {
    let (mut outline, mut declaration, mut parentheses) = (Outline::default(), Vec::<&str>::new(), 0);
    let mut tokens = tokens(text).into_iter();
    while let Some(token) = tokens.next() {
        parentheses += i32::from(token.text == "(") - i32::from(token.text == ")");
        if parentheses > 0 || !matches!(token.text, ";" | "{" | "}") {
            declaration.push(token.text);
            continue;
        }
        if token.text == "{" && is_method(&declaration) {
            let (mut body, mut depth, mut last) = (vec![], 1, token.line);
            for inner in tokens.by_ref() {
                depth += i32::from(inner.text == "{") - i32::from(inner.text == "}");
                body.push(inner.text);
                last = inner.line;
                if depth == 0 {
                    break;
                }
            }
            outline.bodies.push((body, token.line..=last));
        }
        declaration.push(token.text);
        outline.declarations.push(std::mem::take(&mut declaration));
    }
    outline.declarations.push(declaration);
    outline
}

/// Whether a brace after these tokens opens a method's body. In doubt it does not, which makes an edit reach further.
fn is_method(declaration: &[&str]) -> bool {
    let mut depth = 0;
    let outside: Vec<&str> = declaration
        .iter()
        .copied()
        .filter(|&token| {
            depth += i32::from(token == "(") - i32::from(token == ")");
            depth == 0
        })
        .collect();
    let Some(close) = outside.iter().rposition(|&token| token == ")") else { return false };
    // An enum constant has arguments and a body too, but nothing before its name.
    let has_prefix =
        close >= 2 && !matches!(outside[close - 2], "," | ")") && outside.get(close.wrapping_sub(3)) != Some(&"@");
    has_prefix
        && outside.get(close + 1).is_none_or(|&next| next == "throws")
        && !outside.iter().any(|&token| matches!(token, "class" | "interface" | "enum" | "record" | "new" | "="))
}

pub fn compare(old: &str, new: &str) -> Extent {
    let (old, new) = (outline(old), outline(new));
    if old.declarations == new.declarations {
        let changed = old.bodies.iter().zip(&new.bodies).filter(|(old, new)| old.0 != new.0).map(|(_, new)| new);
        // A class declared inside a body can gain or lose members that no line of the new text shows.
        let lines: Vec<_> = changed.map(|(_, lines)| lines.clone()).collect();
        return if lines.is_empty() { Extent::Nothing } else { Extent::Bodies(lines) };
    }
    let has =
        |outline: &Outline, word: &str| outline.declarations.iter().any(|declaration| declaration.contains(&word));
    let is_constant = |declaration: &&Vec<&str>| {
        let Some(equals) = declaration.iter().position(|&token| token == "=") else { return false };
        let head = &declaration[..equals];
        let is_simple = head.iter().any(|&word| {
            matches!(word, "String" | "int" | "long" | "boolean" | "char" | "byte" | "short" | "float" | "double")
        });
        is_simple
            && !head.contains(&"[")
            && !head.contains(&"<")
            && !head.contains(&"(")
            && (head.contains(&"final") || has(&old, "interface"))
    };
    let constants = |outline: &'_ Outline<'_>| {
        outline.declarations.iter().filter(is_constant).map(|tokens| tokens.join(" ")).collect::<Vec<_>>()
    };
    let (before, after) = (constants(&old), constants(&new));
    let is_visible = |constant: &String| !constant.split(' ').any(|word| word == "private");
    // A visible constant may be computed from a private one, or from an import.
    let is_changed = before.iter().any(|constant| !after.contains(constant));
    // An annotation's retention and its processors act on the classes that carry it.
    let is_annotation =
        old.declarations.iter().any(|declaration| declaration.windows(2).any(|pair| pair == ["@", "interface"]));
    if is_annotation || (is_changed && before.iter().any(is_visible)) { Extent::Everything } else { Extent::Classes }
}

/// For the other JVM languages: whether a file has anything that compilers copy into its users.
pub fn may_be_inlined(text: &str) -> bool {
    tokens(text).iter().any(|token| {
        matches!(token.text, "inline" | "const" | "typealias" | "final" | "macro" | "trait" | "annotation")
    })
}

pub fn package(text: &str) -> Option<String> {
    let tokens = tokens(text);
    let start = tokens.iter().position(|token| token.text == "package")?;
    let name = tokens[start + 1..].iter().take_while(|token| token.text != ";" && token.line == tokens[start].line);
    Some(name.filter(|token| token.text != "`").map(|token| token.text.replace('.', "/")).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    const SOURCE: &str = "package a.b;
class Price {
    static final int LIMIT = 10;
    int rate = 2;
    int of(int n) throws Exception {
        return n * rate; // \"}\"
    }
    String name() { return \"{\"; }
    enum Kind { A(1) { int tax() { return 3; } } }
}";

    fn after(old: &str, new: &str) -> Extent {
        compare(SOURCE, &SOURCE.replace(old, new))
    }

    fn body(lines: RangeInclusive<u32>) -> Extent {
        Extent::Bodies(vec![lines])
    }

    #[test]
    fn an_edit_reaches_as_far_as_its_place() {
        assert_eq!(after("// \"}\"", "/* } */"), Extent::Nothing);
        assert_eq!(after("\n", "\r\n"), Extent::Nothing);
        assert_eq!(after("n * rate", "n + rate"), body(5..=7));
        assert_eq!(after("\"{\"", "\"{ \""), body(8..=8));
        assert_eq!(after("return 3", "return 4"), body(9..=9));
        assert_eq!(after("rate = 2", "rate = 3"), Extent::Classes);
        assert_eq!(after("int tax() { return 3; }", ""), Extent::Classes);
        assert_eq!(after("LIMIT = 10", "LIMIT = 11"), Extent::Everything);
    }

    #[test]
    fn a_space_between_operators_counts() {
        assert_eq!(
            compare("class A { int f() { return a - -b; } }", "class A { int f() { return a --b; } }"),
            body(1..=1)
        );
    }

    #[test]
    fn the_package_is_found_in_java_and_kotlin() {
        assert_eq!(package(&format!("\u{feff}// package x;\n{SOURCE}")).as_deref(), Some("a/b"));
        assert_eq!(package("@file:JvmName(\"X\")\npackage a.`in`\nimport c").as_deref(), Some("a/in"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_text_equals_itself(text in r#"[a-c=é(){};"'\\/*\r\n ]{0,60}"#) {
            prop_assert_eq!(compare(&text, &text), Extent::Nothing);
        }

        #[test]
        fn a_new_word_outside_comments_is_never_nothing(at in 0..SOURCE.find("//").unwrap()) {
            prop_assert_ne!(compare(SOURCE, &format!("{} x {}", &SOURCE[..at], &SOURCE[at..])), Extent::Nothing);
        }
    }
}
