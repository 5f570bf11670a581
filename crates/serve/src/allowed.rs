//! What users may have the server clone, connect to and link to.

use crate::refusal::{Field, Outcome, Refusal};
use br_cases::{Url, target_of};

const ADDRESS: Field = Field { english: "address", chinese: "地址", max_characters: 2000 };
const BRANCH: Field = Field { english: "branch", chinese: "分支", max_characters: 255 };

pub fn repository(allowed: &[String], given: &str) -> Outcome<String> {
    let url = ADDRESS.required(ADDRESS.line(given)?)?;
    if Url::parse(&url).is_ok_and(|url| url.password().is_some()) {
        return Err(Refusal::invalid(
            "A repository's URL must hold no password. The server's own git credentials are used.",
            "仓库地址中不能包含密码。服务器会使用自己的 git 凭据。",
        ));
    }
    if url.starts_with('-') || !allowed.iter().any(|pattern| covers(pattern, &url)) {
        return Err(Refusal::forbidden(
            format!("This server does not build {url}. Its operator can allow that with --allow-repository."),
            format!("本服务器不允许构建 {url}。管理员可以用 --allow-repository 放行。"),
        ));
    }
    Ok(url)
}

fn covers(pattern: &str, url: &str) -> bool {
    // Anything else could lead a host or a file system out of the prefix.
    let is_plain = |part: &str| {
        !part.trim_matches(['.', ' ']).is_empty() && part.chars().all(|c| c.is_alphanumeric() || "-_. ".contains(c))
    };
    let url = url.strip_suffix('/').unwrap_or(url);
    match url.strip_prefix(pattern) {
        Some(rest) if pattern.ends_with('/') && !pattern.ends_with("//") => rest.split('/').all(is_plain),
        _ => [pattern.strip_suffix(".git"), Some(pattern)].contains(&Some(url)),
    }
}

/// It may be empty.
pub fn revision(given: &str) -> Outcome<String> {
    let name = BRANCH.line(given)?;
    if name.starts_with('-') || name.contains("..") || name.contains([' ', '~', '^', ':', '?', '*', '[', '\\']) {
        return Err(Refusal::invalid(
            format!("{name} cannot be a branch's name."),
            format!("{name} 不是有效的分支名。"),
        ));
    }
    Ok(name)
}

pub fn branch(given: &str) -> Outcome<String> {
    BRANCH.required(revision(given)?)
}

pub fn target(allowed: &[Url], given: &str) -> Outcome<Url> {
    let given = ADDRESS.required(ADDRESS.line(given)?)?;
    let url = target_of(&given).ok().filter(|url| allowed.iter().any(|each| each.origin() == url.origin()));
    url.ok_or_else(|| {
        Refusal::forbidden(
            format!("This server does not record against {given}. Its operator can allow that with --allow-target."),
            format!("本服务器不允许录制 {given}。管理员可以用 --allow-target 放行。"),
        )
    })
}

/// A library can come from elsewhere, so pages ask this too.
pub fn is_web_link(link: &str) -> bool {
    ["http://", "https://"].iter().any(|start| link.to_ascii_lowercase().starts_with(start)) && Url::parse(link).is_ok()
}

pub fn link(given: &str) -> Outcome<String> {
    let link = ADDRESS.line(given)?;
    if !link.is_empty() && !is_web_link(&link) {
        return Err(Refusal::invalid(
            "A link starts with http:// or https://.",
            "链接必须以 http:// 或 https:// 开头。",
        ));
    }
    Ok(link)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    const TEAM: &str = "https://git.example/team/";

    #[test]
    fn a_repository_is_named_whole_or_lies_below_a_prefix() {
        let allowed = [TEAM, "git@git.example:one/shop.git", "ssh://"].map(String::from);
        for (url, is_allowed) in [
            ("https://git.example/team/shop.git", true),
            ("https://git.example/team/a/商店/", true),
            ("git@git.example:one/shop.git", true),
            ("git@git.example:one/shop", true),
            ("git@git.example:one/shop.git.old", false),
            ("https://git.example/team/", false),
            ("https://git.example/teams/shop", false),
            ("https://git.example/team/../other", false),
            ("https://git.example/team/%2e%2e/other", false),
            ("https://git.example/team/a\\..\\..\\other", false),
            ("ssh://other.example/shop", false),
            ("ext::true", false),
            ("--upload-pack=true", false),
        ] {
            assert_eq!(repository(&allowed, url).is_ok(), is_allowed, "{url}");
        }
        assert!(repository(&[], "https://git.example/team/shop").is_err());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn what_a_prefix_allows_stays_below_it(rest in r"(a|\.|\.\.|/|%2e|\\|@|\?|#| |;){0,6}") {
            if let Ok(url) = repository(&[TEAM.into()], &format!("{TEAM}{rest}")) {
                let url = Url::parse(&url).unwrap();
                prop_assert!(url.as_str().len() > TEAM.len() && url.as_str().starts_with(TEAM) && url.query().is_none());
            }
        }
    }
}
