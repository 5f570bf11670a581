//! What a reader must know about a report's figures.

use crate::output::Language;

/// How many names a notice gives.
const SHOWN: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Topic {
    StaleTests,
    MigratedRecords,
    RoughMethods,
    NewerSources,
    UncompiledSources,
    NoLines,
    UnknownVersions,
    ChangedMethods,
    OtherClasses,
}

pub struct Notice {
    pub topic: Topic,
    /// The tests, methods, classes or files that it is about. Never empty.
    pub names: Vec<String>,
}

impl Topic {
    pub fn key(self) -> &'static str {
        self.words()[0]
    }

    /// The others are what any import brings.
    pub fn is_warning(self) -> bool {
        !matches!(self, Self::ChangedMethods | Self::OtherClasses)
    }

    fn words(self) -> [&'static str; 3] {
        match self {
            Self::StaleTests => [
                "stale-tests",
                "these tests have not run since their code changed, and count only up to each change",
                "以下测试在其代码变更后尚未运行，仅统计到变更处为止",
            ],
            Self::MigratedRecords => [
                "migrated-records",
                "the records of these tasks are partly in index format 1, which shows neither half-taken conditions \
                 nor lines cut off by exceptions; `br-select run --all` renews them",
                "以下任务的部分记录来自索引格式 1，无法反映只走了一半的条件和被异常打断的行；可用 `br-select run --all` 重新记录",
            ],
            Self::RoughMethods => [
                "rough-methods",
                "these methods are too large, or too changed by another agent, to be measured exactly",
                "以下方法过大，或被其他代理改写，无法精确统计",
            ],
            Self::NewerSources => [
                "newer-sources",
                "these sources are newer than their classes, and may not match them",
                "以下源文件比其类文件新，两者可能不一致",
            ],
            Self::UncompiledSources => [
                "uncompiled-sources",
                "these changed sources have no compiled class, and are not counted",
                "以下变更的源文件没有对应的类文件，未计入统计",
            ],
            Self::NoLines => [
                "no-lines",
                "these files were compiled without line numbers, so their lines are not counted",
                "以下文件编译时未保留行号，其代码行未计入统计",
            ],
            Self::UnknownVersions => [
                "unknown-versions",
                "imported data is left out because it is for other versions of these classes; give those with --classes",
                "导入的数据对应以下类的其他版本，未计入统计；请用 --classes 提供这些版本",
            ],
            Self::ChangedMethods => [
                "changed-methods",
                "imported data is left out for these methods, which have changed since",
                "以下方法已变更，其导入数据未计入统计",
            ],
            Self::OtherClasses => [
                "other-classes",
                "imported data matches no class of the report, as for tests and libraries",
                "以下类（如测试和依赖库）不在报告中，其导入数据未计入统计",
            ],
        }
    }
}

impl Notice {
    /// One notice for each topic.
    pub(crate) fn gather(mut names: Vec<(Topic, String)>) -> Vec<Self> {
        names.sort();
        names.dedup();
        let notice = |names: &[(Topic, String)]| Self {
            topic: names[0].0,
            names: names.iter().map(|it| it.1.clone()).collect(),
        };
        names.chunk_by(|a, b| a.0 == b.0).map(notice).collect()
    }

    pub fn text(&self, language: Language) -> String {
        self.text_with(language, str::to_owned)
    }

    pub(crate) fn text_with(&self, language: Language, quote: fn(&str) -> String) -> String {
        let ([_, english, chinese], count) = (self.topic.words(), self.names.len());
        let names = Vec::from_iter(self.names.iter().take(SHOWN).map(|name| quote(name))).join(", ");
        match language {
            Language::English if count > SHOWN => format!("{english}: {names} and {} more", count - SHOWN),
            Language::English => format!("{english}: {names}"),
            Language::Chinese if count > SHOWN => format!("{chinese}：{names} 等 {count} 项"),
            Language::Chinese => format!("{chinese}：{names}"),
        }
    }
}
