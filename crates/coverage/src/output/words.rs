//! The wording of the pages.

use crate::report::Status;
use std::borrow::Borrow;

#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum Language {
    #[default]
    English,
    Chinese,
}

/// In a sentence, `{}` stands for a figure or a name.
pub(super) struct Words {
    pub tag: &'static str,
    pub title: &'static str,
    pub since: &'static str,
    pub covered: &'static str,
    /// Covered, partial and missed.
    pub statuses: [&'static str; 3],
    pub added: &'static str,
    pub modified: &'static str,
    pub lines: &'static str,
    pub changed_lines: &'static str,
    pub branches: &'static str,
    pub whole_project: &'static str,
    pub no_changes: &'static str,
    pub module: &'static str,
    pub package: &'static str,
    pub default_package: &'static str,
    pub file: &'static str,
    pub more_rows: &'static str,
    pub no_source: &'static str,
    pub place: &'static str,
    pub tests: &'static str,
    pub tests_of_line: &'static str,
    pub more_tests: &'static str,
    pub failed: &'static str,
    pub failed_tests: &'static str,
    pub ran_changes: &'static str,
    pub ran_no_change: &'static str,
    pub close: &'static str,
}

const ENGLISH: Words = Words {
    tag: "en",
    title: "Coverage",
    since: "Changes since {}",
    covered: "covered",
    statuses: ["Covered", "Partial", "Missed"],
    added: "Added",
    modified: "Modified",
    lines: "Lines",
    changed_lines: "Changed lines",
    branches: "Branches",
    whole_project: "Whole project",
    no_changes: "No line of code has changed.",
    module: "Module",
    package: "Package",
    default_package: "(default package)",
    file: "File",
    more_rows: "{} more rows are not shown.",
    no_source: "The source of this file was not found.",
    place: "Place in the report",
    tests: "Tests",
    tests_of_line: "Tests that ran this line: {}",
    more_tests: "{} more are not shown. To list them all:",
    failed: "failed",
    failed_tests: "Failed tests",
    ran_changes: "Changed lines that it ran:",
    ran_no_change: "It ran no changed line.",
    close: "Close",
};

const CHINESE: Words = Words {
    tag: "zh-Hans",
    title: "覆盖率",
    since: "自 {} 以来的变更",
    covered: "已覆盖",
    statuses: ["完全覆盖", "部分覆盖", "未覆盖"],
    added: "新增",
    modified: "修改",
    lines: "行",
    changed_lines: "变更行",
    branches: "分支",
    whole_project: "整个项目",
    no_changes: "没有代码行发生变更。",
    module: "模块",
    package: "包",
    default_package: "（默认包）",
    file: "文件",
    more_rows: "另有 {} 项未列出。",
    no_source: "未找到此文件的源代码。",
    place: "当前位置",
    tests: "测试",
    tests_of_line: "执行过此行的测试：{} 个",
    more_tests: "另有 {} 个未列出。查看全部：",
    failed: "失败",
    failed_tests: "失败的测试",
    ran_changes: "它执行过的变更行：",
    ran_no_change: "它未执行任何变更行。",
    close: "关闭",
};

impl Language {
    pub(super) fn words(self) -> &'static Words {
        if self == Self::Chinese { &CHINESE } else { &ENGLISH }
    }
}

impl Words {
    pub fn status(&self, status: impl Borrow<Status>) -> &'static str {
        self.statuses[*status.borrow() as usize]
    }
}

pub(super) fn fill(sentence: &str, value: impl ToString) -> String {
    sentence.replacen("{}", &value.to_string(), 1)
}
