use super::{Outline, Role, diff};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const JAVA: &str = "package a.b; import java.util.*;
@Table(names = {\"x\"}) class Outer<T> extends Base {
    int first, second = f(1, 2), third;
    Runnable task = () -> { run(); };
    static { load(); }
    @Get(\"/\") <U> List<U> list(@Param(\"n\") int n) throws E { return null; }
    enum Kind { @Old A(1) { int tax() { return 3; } }, B; Kind() {} }
    record Pair(int a) { Pair { check(); } }
    @interface Mark { String[] value() default {}; }
}";

const KOTLIN: &str = "@file:JvmName(\"X\")
package a.b
import c.D
@Service
class Outer
@Inject constructor(private val d: D) : Base() {
    @field:Value(\"x\") lateinit var name: String
        private set
    init { load() }
    suspend fun <T : Any> List<T>.second(n: Int = 1) =
        object : Task { override fun run() {} }
    companion object { const val MOST = 1 }
}
enum class Kind { A, B; fun tax() = 3 }
private fun top() {}";

fn members(text: &str, is_kotlin: bool) -> Vec<String> {
    let outline = Outline::of(text, is_kotlin);
    assert_eq!(outline.package, "a/b");
    outline.members.iter().map(|member| format!("{:?} {}.{}", member.role, member.owner, member.name())).collect()
}

#[test]
fn java_members() {
    let expected = "Type .Outer, Field Outer.second, Field Outer.task, Initialiser Outer., Method Outer.list, \
        Type Outer.Kind, EnumConstant Outer$Kind.A, EnumConstant Outer$Kind.B, Method Outer$Kind.Kind, \
        Type Outer.Pair, Method Outer$Pair.Pair, Type Outer.Mark, Method Outer$Mark.value";
    assert_eq!(members(JAVA, false).join(", "), expected);
    let outline = Outline::of(JAVA, false);
    let field = outline.members.iter().find(|member| member.role == Role::Field).unwrap();
    assert!(["first", "second", "third"].iter().all(|name| field.names.contains(name)));
}

#[test]
fn kotlin_members() {
    let expected = "Type ., Type .Outer, Field Outer.name, Initialiser Outer., Method Outer.second, \
        Type Outer.Companion, Field Outer$Companion.MOST, Type .Kind, EnumConstant Kind.A, EnumConstant Kind.B, \
        Method Kind.tax, Method .top";
    assert_eq!(members(KOTLIN, true).join(", "), expected);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_text_equals_itself(
        words in prop::collection::vec(r"class|enum|fun|val|object|import|a|@|\(\)|\{a?\}|[(){};=,.<>\n]", 0..24),
        is_kotlin: bool,
    ) {
        let text = words.join(" ");
        let outline = Outline::of(&text, is_kotlin);
        prop_assert!(diff::members(&outline, &outline).is_empty());
    }

    #[test]
    fn a_word_that_is_replaced_is_seen_on_its_line(number in 0..60usize, is_kotlin: bool) {
        let text = if is_kotlin { KOTLIN } else { JAVA };
        let (skipped, body) = text.split_at(text.find(if is_kotlin { "@Service" } else { "@Table" }).unwrap());
        let starts = Vec::from_iter(body.match_indices(char::is_uppercase).map(|(at, _)| skipped.len() + at));
        let at = starts[number % starts.len()];
        let edited = format!("{}Q{}", &text[..at], &text[at..]);
        let (old, new) = (Outline::of(text, is_kotlin), Outline::of(&edited, is_kotlin));
        let line = text[..=at].lines().count() as u32;
        prop_assert!(diff::members(&old, &new).iter().any(|change| change.lines.contains(&line)));
    }
}
