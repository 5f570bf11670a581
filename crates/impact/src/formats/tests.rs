use super::settings::{properties, yaml};
use super::xml::Element;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[test]
fn what_is_too_deep_or_too_big_is_refused() {
    let message = |error: anyhow::Error| error.to_string();
    assert!(message(Element::parse(&"<a>".repeat(100_000)).unwrap_err()).contains("nest over"));
    assert!(message(yaml(&"- ".repeat(100_000)).unwrap_err()).contains("nest over"));
    let doubling: String = (1..40).map(|n| format!("k{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    assert!(message(yaml(&format!("k: &a0 x\n{doubling}")).unwrap_err()).contains("expand to over"));
}

#[test]
fn layout_counts_only_inside_quotes_and_after_a_comment() {
    let parse = |text: &str| Element::parse(text).unwrap();
    assert_eq!(parse("<a c='2' b='1'> x &lt;\n y<!-- z --></a>"), parse("<a b='1' c='2'>x <![CDATA[<]]> y</a>"));
    assert_ne!(parse("<a>'x y'</a>"), parse("<a>'x  y'</a>"));
    assert_ne!(parse("<a>x -- y\nz</a>"), parse("<a>x -- y z</a>"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn both_formats_give_the_same_settings(keys in prop::collection::btree_map("[a-c]{1,3}", "[a-cé0-9]{1,4}", 1..5)) {
        let nested: String = keys.iter().map(|(key, value)| format!("  {key}: '{value}' # note\n")).collect();
        let flat: String = keys.iter().map(|(key, value)| format!("! note\ntop.{key} = \\\n  {value}\n")).collect();
        prop_assert_eq!(yaml(&format!("top:\n{nested}")).unwrap(), properties(&flat));
    }

    #[test]
    fn any_text_is_read_or_refused(text in r#"[a-bé<>/&;:*=!'"\[\]{}\\\n -]{0,40}"#) {
        prop_assert!(properties(&text).len() <= text.lines().count());
        prop_assert!(yaml(&text).map_or(true, |all| all.iter().all(|setting| !setting.key.is_empty())));
        prop_assert!(Element::parse(&text).is_err() || text.contains('<'));
    }
}
