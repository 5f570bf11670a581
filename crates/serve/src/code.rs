//! The changed files of an analysis: their coverage, and the comments on their lines.

use crate::App;
use crate::analyses::{Analysis, Part, set_part};
use crate::db::{json, now};
use crate::examine::{Coverage, File, Line, Task, Totals};
use crate::refusal::{Field, Outcome, Refusal};
use anyhow::Result;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

const COMMENT: Field = Field { english: "comment", chinese: "评论", max_characters: 10_000 };
const FILE_NAME: Field = Field { english: "file's name", chinese: "文件名", max_characters: 255 };
/// An upload counts for all analyses of its branch, which may be deployed many times.
const OF_BRANCH: &str = "analysis IN (SELECT id FROM analyses WHERE repository = ? AND branch = ?)";

#[derive(Serialize)]
pub struct Measurement {
    #[serde(flatten)]
    pub coverage: Coverage,
    /// Whether a case has been recorded, or a file uploaded, since.
    pub is_stale: bool,
    pub files: Vec<FileSummary>,
    pub uploads: Vec<Upload>,
}

#[derive(Serialize, Deserialize)]
pub struct FileSummary {
    pub path: String,
    pub totals: Totals,
    pub comments: u32,
}

#[derive(Serialize, Deserialize)]
pub struct Upload {
    pub name: String,
    pub author: String,
    pub at: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Comment {
    pub path: String,
    pub line: u32,
    pub text: String,
    #[serde(default)]
    pub author: String,
    #[serde(default)]
    pub at: u64,
}

pub fn set_files(db: &Connection, analysis: i64, files: &[File]) -> Result<()> {
    files.iter().try_for_each(|File { path, totals, lines }| {
        db.execute("REPLACE INTO files VALUES (?, ?, ?, ?)", (analysis, path, json(totals), json(lines)))?;
        Ok(())
    })
}

impl App {
    pub fn measurement(&self, analysis: &Analysis) -> Result<Measurement> {
        let coverage: Coverage = self.part(analysis.id, Part::Coverage)?.unwrap_or_default();
        let sql = "SELECT path, totals, (SELECT count(*) FROM comments WHERE analysis = ?1 AND path = files.path) \
            AS comments FROM files WHERE analysis = ?1 ORDER BY path";
        let of_uploads = format!("SELECT name, author, at FROM uploads WHERE {OF_BRANCH} ORDER BY id");
        let uploads: Vec<Upload> = self.db.all(&of_uploads, (&analysis.repository, &analysis.branch))?;
        let recorded = self.db.number("SELECT max(recorded) FROM cases", ())? as u64;
        let is_stale = recorded > coverage.at || uploads.iter().any(|upload| upload.at > coverage.at);
        Ok(Measurement { coverage, is_stale, files: self.db.all(sql, [analysis.id])?, uploads })
    }

    pub fn lines(&self, analysis: i64, path: &str) -> Outcome<Vec<Line>> {
        let lines = self.db.first("SELECT lines FROM files WHERE analysis = ? AND path = ?", (analysis, path))?;
        lines.ok_or_else(|| Refusal::missing("changed file", "变更文件"))
    }

    pub fn comments(&self, analysis: i64) -> Result<Vec<Comment>> {
        self.db.all("SELECT * FROM comments WHERE analysis = ? ORDER BY path, line, id", [analysis])
    }

    pub fn comment(&self, analysis: i64, given: Comment, author: &str) -> Outcome<Comment> {
        if !(1..=self.lines(analysis, &given.path)?.len()).contains(&(given.line as usize)) {
            return Err(Refusal::missing("line", "代码行"));
        }
        let (text, at) = (COMMENT.required(COMMENT.text(&given.text)?)?, now());
        let sql = "INSERT INTO comments (analysis, path, line, author, at, text) VALUES (?, ?, ?, ?, ?, ?)";
        self.db.change(sql, (analysis, &given.path, given.line, author, at, &text))?;
        Ok(Comment { text, author: author.into(), at: at as u64, ..given })
    }

    /// Measures the change again. An upload, given by its name and its bytes, is kept only if it could be counted.
    pub fn measure(&self, id: i64, upload: Option<(&str, &[u8])>, author: &str) -> Outcome<Measurement> {
        let analysis = self.finished(id)?;
        let name = upload.map(|(name, _)| FILE_NAME.line(name)).transpose()?;
        if let Some(Err(error)) = upload.map(|(_, bytes)| br_coverage::jacoco::exec::read(bytes)) {
            let english = format!("This is not one of JaCoCo's .exec files: {error:#}.");
            return Err(Refusal::invalid(english, format!("这不是 JaCoCo 的 .exec 文件：{error:#}。")));
        }
        let _turn = self.jobs.measuring.lock();
        if !self.checkout(id).exists() {
            return Err(Refusal::conflict(
                "The build of this analysis has been cleared away. Analyse the branch again.",
                "这次分析的构建产物已被清理，请重新分析该分支。",
            ));
        }
        let (coverage, files) = self.measure_aside(&analysis, upload.map(|(_, bytes)| bytes))?;
        if let Some(error) = &coverage.error {
            return Err(Refusal::invalid(
                format!("Coverage cannot be measured: {error}"),
                format!("无法统计覆盖率：{error}"),
            ));
        }
        self.db.write(|db| {
            if let Some((_, bytes)) = upload {
                let sql = "INSERT INTO uploads (analysis, name, author, at, bytes) VALUES (?, ?, ?, ?, ?)";
                db.execute(sql, (id, name, author, coverage.at as i64, bytes))?;
            }
            set_part(db, id, Part::Coverage, &coverage).and_then(|()| set_files(db, id, &files))
        })?;
        Ok(self.measurement(&analysis)?)
    }

    /// What to examine for an analysis. Its branch's uploads are laid out in `scratch`.
    pub fn task(&self, analysis: &Analysis, scratch: &Path, upload: Option<&[u8]>) -> Result<Task> {
        let (mut exec_files, branch) = (vec![], (&analysis.repository, &analysis.branch));
        let mut lay_out = |bytes: &[u8]| {
            let file = scratch.join(format!("upload-{}.exec", exec_files.len() + 1));
            std::fs::write(&file, bytes).map(|()| exec_files.push(file))
        };
        self.db.read(|db| {
            let mut statement = db.prepare(&format!("SELECT bytes FROM uploads WHERE {OF_BRANCH} ORDER BY id"))?;
            let mut uploads = statement.query_map(branch, |row| row.get::<_, Vec<u8>>(0))?;
            uploads.try_for_each(|bytes| anyhow::Ok(lay_out(&bytes?)?))
        })?;
        upload.map(lay_out).transpose()?;
        let sql = "SELECT value FROM parts JOIN analyses ON id = analysis WHERE repository = ? AND name = ?";
        let folders: Vec<Vec<PathBuf>> =
            self.db.all(sql, (&analysis.repository, format!("{:?}", Part::ClassFolders)))?;
        Ok(Task {
            checkout: self.checkout(analysis.id),
            base: analysis.base_commit.clone(),
            library: self.library.folder.clone(),
            other_classes: folders
                .concat()
                .into_iter()
                .filter(|folder| folder.is_dir() && !exec_files.is_empty())
                .collect(),
            exec_files,
            only_coverage: analysis.state.has_ended(),
        })
    }
}
