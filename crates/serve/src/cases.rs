//! Cases. The library has them, and a table follows it so that no list has to read them all.

use crate::db::{PAGE_SIZE, Page, Wanted};
use crate::refusal::{Field, Outcome, Refusal};
use crate::{App, allowed, warn};
use anyhow::{Context, Result};
use br_cases::{Case, Dated, Description, Library};
use br_index::trace::MAX_CASE_ID_BYTES;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

const TITLE: Field = Field { english: "title", chinese: "标题", max_characters: 500 };
const STEPS: Field = Field { english: "list of steps", chinese: "步骤", max_characters: 20_000 };
const COLUMNS: &str = "id, title, steps, link, services, recorded";

#[derive(Serialize, Deserialize, Default)]
pub struct Listed {
    pub id: String,
    pub title: String,
    pub steps: String,
    pub link: String,
    pub services: String,
    /// 0 if it never was.
    pub recorded: u64,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Edit {
    pub id: String,
    pub title: String,
    pub steps: String,
    pub link: String,
}

pub fn checked_id(id: &str) -> Outcome<&str> {
    Case::check_id(id).map(|()| id).map_err(|_| {
        Refusal::invalid(
            format!("A case's id is 1 to {MAX_CASE_ID_BYTES} bytes long, with no control character."),
            format!("用例编号的长度为 1 到 {MAX_CASE_ID_BYTES} 字节，且不能有控制字符。"),
        )
    })
}

impl App {
    pub fn cases(&self, wanted: &Wanted) -> Result<Page<Listed>> {
        let found =
            "FROM cases INDEXED BY cases_by_words WHERE ?1 = '%%' OR id LIKE ?1 ESCAPE '!' OR title LIKE ?1 ESCAPE '!'";
        let words: String = wanted.q.trim().chars().take(TITLE.max_characters).collect();
        let pattern = format!("%{}%", words.replace('!', "!!").replace('%', "!%").replace('_', "!_"));
        let sql = format!("SELECT {COLUMNS} {found} ORDER BY id LIMIT {PAGE_SIZE} OFFSET ?2");
        let total = self.db.number(&format!("SELECT count(*) {found}"), [&pattern])?;
        Ok(wanted.of(self.db.all(&sql, (&pattern, wanted.offset()))?, total))
    }

    pub fn case(&self, id: &str) -> Outcome<Listed> {
        let case = self.db.first(&format!("SELECT {COLUMNS} FROM cases WHERE id = ?"), [id])?;
        case.ok_or_else(|| Refusal::missing("case", "用例"))
    }

    /// The calls of its requests, across services.
    pub fn calls(&self, id: &str) -> Result<Vec<br_cases::Node>> {
        br_cases::trees(&self.library, &self.library.case(id)?)
    }

    pub fn save_case(&self, edit: &Edit, may_replace: bool) -> Outcome<Listed> {
        let (id, link) = (checked_id(&edit.id)?, allowed::link(&edit.link)?);
        let description = Description { title: TITLE.line(&edit.title)?, steps: STEPS.text(&edit.steps)?, link };
        let mut is_taken = false;
        self.library.update(id, |case| {
            is_taken = case.exists() && !may_replace;
            if !is_taken {
                case.description = Dated::now(description);
            }
        })?;
        if is_taken {
            return Err(Refusal::conflict(format!("There is a case {id} already."), format!("用例 {id} 已存在。")));
        }
        self.settle_case(id)?;
        self.case(id)
    }

    pub fn remove_case(&self, id: &str) -> Outcome<()> {
        self.library.remove(&self.case(id)?.id)?;
        Ok(self.settle_case(id)?)
    }

    /// Makes a change to a case's file last, and has lists show it.
    pub fn settle_case(&self, id: &str) -> Result<()> {
        #[cfg(unix)]
        std::fs::File::open(self.library.case_folder())?.sync_all()?;
        let _turn = self.indexing.lock();
        self.db.write(|db| self.index(db, &Library::key(id)))
    }

    /// Takes in the requests that were tagged by other means than this server's proxies.
    pub fn collect_cases(&self) -> Result<()> {
        let collected = self.library.collect("");
        self.sweep_cases().and(collected.map(drop))
    }

    pub fn sweep_cases(&self) -> Result<()> {
        let names =
            self.library.case_folder().read_dir()?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        let names = names.filter(|name| u64::from_str_radix(name, 16).is_ok());
        let present: BTreeSet<String> = names.map(|name| format!("{name} {}", self.stamp(&name))).collect();
        let known = BTreeSet::from_iter(self.db.all::<String>("SELECT file || ' ' || stamp FROM cases", ())?);
        let stale = Vec::from_iter(present.symmetric_difference(&known).filter_map(|entry| entry.split(' ').next()));
        // In chunks, so that other writes have their turns.
        stale.chunks(200).try_for_each(|files| {
            let _turn = self.indexing.lock();
            self.db
                .write(|db| Ok(files.iter().map(|file| self.index(db, file)).filter_map(Result::err).map(warn).count()))
                .map(drop)
        })
    }

    fn stamp(&self, file: &str) -> String {
        let metadata = self.library.case_folder().join(file).metadata();
        let stamp = metadata.and_then(|metadata| Ok((br_index::millis(metadata.modified()?), metadata.len())));
        stamp.map(|(modified, length)| format!("{modified}-{length}")).unwrap_or_default()
    }

    fn index(&self, db: &Connection, file: &str) -> Result<()> {
        let (stamp, path) = (self.stamp(file), self.library.case_folder().join(file));
        db.execute("DELETE FROM cases WHERE file = ?", [file])?;
        if stamp.is_empty() {
            return Ok(());
        }
        let read = || anyhow::Ok(br_index::format::decode::<Case>(&std::fs::read(&path)?)?.0);
        let case = read().with_context(|| format!("cannot read {}", path.display()))?;
        if case.exists() {
            let Description { title, steps, link } = &case.description.value;
            let services = Vec::from_iter(case.recordings.keys().map(String::as_str)).join(", ");
            let recorded = case.recordings.values().map(|recording| recording.at as i64).max().unwrap_or(0);
            let row = (file, stamp, &case.id, title, steps, link, services, recorded);
            db.execute("INSERT INTO cases VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)?;
        }
        Ok(())
    }
}
