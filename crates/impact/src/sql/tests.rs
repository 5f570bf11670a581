use super::{Usage, migration};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[test]
fn tables_of_statements() {
    for (sql, tables) in [
        ("SELECT a, role FROM `user` u, s.\"Role\" r WHERE x IN (1, 2) ORDER BY a, b", "user role"),
        ("select * from a left join b on a.x = f(b.x, c), d for update", "a b d"),
        ("select * from (select x, y from a where z) t, b", "a b"),
        ("select * from (a join b using (id)) where x", "a b id"),
        ("insert into a (b, c) select b, c from d on duplicate key update b = 1, c = 2", "a d"),
        ("update ignore a, b set c = #{c, jdbcType=INTEGER}, d = 'from e' -- from f", "a b"),
        ("with t as (select 1 from a) delete from [dbo].[b]", "a b"),
        ("select * from orders_${shard}", "__any__"),
        ("{call refresh(#{id})}", "__any__"),
        ("select * from a where b = '", "a"),
    ] {
        assert_eq!(Usage::of(sql).tables.join(" "), tables, "{sql}");
    }
    assert_eq!(Usage::of_string("no answer from server"), Usage::default());
}

#[test]
fn tables_of_migrations() {
    for (sql, tables) in [
        ("CREATE TABLE IF NOT EXISTS `a` (role int(4) COMMENT 'it\\'s', UNIQUE KEY(b)) ENGINE=InnoDB", "a"),
        ("alter table only public.\"A\" rename to b; drop table if exists c, d", "a b c d"),
        ("create unique index i on a (b); truncate table c; comment on table d is 'x'", "a c"),
        ("create table a (b int)\n/\ncreate table c (d int)\nGO\ninsert into e values (';')", "a c e"),
        ("create or replace function f() returns int as $$ select 1; $$ language sql", "__any__"),
        ("alter table ${prefix}orders add b int", "__any__"),
        ("drop index i", "__any__"),
    ] {
        let touched = migration::in_script("", sql).into_iter().flat_map(|touched| touched.tables);
        assert_eq!(Vec::from_iter(touched).join(" "), tables, "{sql}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_script_equals_itself(
        words in prop::collection::vec("create|table|view|or|from|on|é|[a-c(){}\\[\\];,.'`$#\n]", 0..16),
    ) {
        let script = words.join(" ");
        prop_assert_eq!(migration::in_script(&script, &script), []);
        prop_assert!(migration::in_script("", &script).len() <= words.len());
        prop_assert!(Usage::of(&script).tables.len() + migration::dependants(&script).len() <= 256);
    }
}
