//! Where a checkout stands in its repository. All of it can be had from a clone of depth 1.

use br_index::{Millis, Project};
use gix::bstr::ByteSlice;
use std::collections::BTreeSet;

/// Set only in the build of a pull request, whose branch may have any name, even `main`.
const PULL_REQUEST: [&str; 7] = [
    "GITHUB_HEAD_REF",
    "CI_MERGE_REQUEST_IID",
    "CHANGE_ID",
    "BUILDKITE_PULL_REQUEST",
    "CIRCLE_PR_NUMBER",
    "BITBUCKET_PR_ID",
    "SYSTEM_PULLREQUEST_PULLREQUESTID",
];
const BRANCH: [&str; 6] =
    ["GITHUB_REF_NAME", "CI_COMMIT_REF_NAME", "BRANCH_NAME", "BUILDKITE_BRANCH", "CIRCLE_BRANCH", "BITBUCKET_BRANCH"];
const TARGET: [&str; 4] =
    ["GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "CI_DEFAULT_BRANCH", "CHANGE_TARGET"];
const SKETCH_LENGTH: usize = 128;

pub struct Checkout {
    /// The branch that it pushes to.
    pub branch: String,
    /// The branches that it pulls from, as far as every job of a build agrees on them.
    pub(crate) trusted: BTreeSet<String>,
    /// The remote's default branch, which only some clones know.
    pub(crate) default_branch: Option<String>,
    /// Abbreviated. Empty without git.
    pub(crate) commit: String,
    pub(crate) committed: Option<Millis>,
    /// Each letter stands for the files of `HEAD` whose paths hash to it. The more letters two commits share, the
    /// fewer files differ, which finds the commit nearest the merge base with no history at hand.
    pub(crate) sketch: String,
}

fn variables(names: &[&str]) -> impl Iterator<Item = String> {
    names.iter().filter_map(|name| std::env::var(name).ok()).filter(|value| !value.is_empty() && value != "false")
}

impl Checkout {
    /// `branch` and `main_branch` override what git and the CI system say.
    pub fn of(project: &Project, branch: Option<String>, main_branch: Option<String>) -> Self {
        let repository = gix::discover(&project.root).ok();
        let head = repository.as_ref().and_then(|repository| repository.head_commit().ok());
        let checked_out = || Some(repository.as_ref()?.head_name().ok()??.shorten().to_string());
        let branch = (branch.or_else(|| variables(&PULL_REQUEST).next().map(|request| format!("pull/{request}"))))
            .or_else(checked_out)
            .or_else(|| variables(&BRANCH).next())
            .unwrap_or_else(|| "detached".into());
        let default_branch = repository.as_ref().filter(|_| main_branch.is_none()).and_then(|repository| {
            let origin = repository.find_reference("refs/remotes/origin/HEAD").ok()?;
            Some(origin.target().try_name()?.shorten().to_str().ok()?.strip_prefix("origin/")?.into())
        });
        let main = main_branch.map_or_else(|| vec!["main".into(), "master".into()], |named| vec![named]);
        Self {
            trusted: main.into_iter().chain(variables(&TARGET)).chain([branch.clone()]).collect(),
            branch,
            default_branch,
            commit: head.as_ref().map(|head| head.id.to_hex_with_len(12).to_string()).unwrap_or_default(),
            committed: head.as_ref().and_then(|head| Some(Millis::try_from(head.time().ok()?.seconds).ok()? * 1000)),
            sketch: head.as_ref().and_then(sketch).unwrap_or_default(),
        }
    }

    /// How far another commit's files are from this one's.
    pub(crate) fn distance(&self, sketch: &str) -> usize {
        SKETCH_LENGTH - self.sketch.bytes().zip(sketch.bytes()).filter(|(own, other)| own == other).count()
    }
}

fn sketch(commit: &gix::Commit) -> Option<String> {
    let mut buckets = [0u64; SKETCH_LENGTH];
    for file in commit.tree().ok()?.traverse().breadthfirst.files().ok()?.iter().filter(|file| !file.mode.is_tree()) {
        let bucket = &mut buckets[br_classfile::digest(&file.filepath) as usize % SKETCH_LENGTH];
        *bucket = bucket.wrapping_add(br_classfile::digest(file.oid.as_bytes()));
    }
    buckets.into_iter().map(|bucket| char::from_digit((bucket % 36) as u32, 36)).collect()
}
