//! The SQLite database. Writes take turns and are synced, and reads run beside them.

use anyhow::{Context, Result};
use parking_lot::{Mutex, MutexGuard};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Params, Row, Transaction, TransactionBehavior};
use rusqlite_migration::{M, Migrations};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::path::{Path, PathBuf};

pub const PAGE_SIZE: i64 = 50;

pub struct Db {
    file: PathBuf,
    writer: Mutex<Connection>,
    idle_readers: Mutex<Vec<Connection>>,
}

/// Which part of a list is wanted.
#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Wanted {
    /// From 1.
    pub page: u32,
    /// Words to search for, or a verdict.
    pub q: String,
}

#[derive(Serialize)]
pub struct Page<T> {
    pub items: Vec<T>,
    pub total: i64,
    pub page: i64,
    pub pages: i64,
}

impl Wanted {
    pub fn offset(&self) -> i64 {
        i64::from(self.page.saturating_sub(1)) * PAGE_SIZE
    }

    pub fn of<T>(&self, items: Vec<T>, total: i64) -> Page<T> {
        Page { items, total, page: self.page.max(1).into(), pages: (total + PAGE_SIZE - 1) / PAGE_SIZE }
    }
}

impl Db {
    pub fn open(folder: &Path) -> Result<Self> {
        let file = std::path::absolute(folder.join("server.db"))?;
        let open = || -> Result<Connection> {
            let mut private = std::fs::DirBuilder::new();
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut private, 0o700);
            private.recursive(true).create(folder)?;
            let mut writer = Connection::open(&file)?;
            writer.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON")?;
            Migrations::new(vec![M::up(include_str!("../migrations/1.sql"))]).to_latest(&mut writer)?;
            Ok(writer)
        };
        let writer = open().with_context(|| format!("cannot open {}", file.display()))?;
        Ok(Self { file, writer: writer.into(), idle_readers: Mutex::default() })
    }

    pub fn hold(&self) -> MutexGuard<'_, Connection> {
        self.writer.lock()
    }

    pub fn write<T>(&self, work: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        let mut writer = self.hold();
        let transaction = writer.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let result = work(&transaction)?;
        transaction.commit()?;
        Ok(result)
    }

    /// Says whether any row changed.
    pub fn change(&self, sql: &str, parameters: impl Params) -> Result<bool> {
        self.write(|db| Ok(db.execute(sql, parameters)? > 0))
    }

    /// The id of the new row, if there is one.
    pub fn insert(&self, sql: &str, parameters: impl Params) -> Result<Option<i64>> {
        self.write(|db| Ok((db.execute(sql, parameters)? > 0).then(|| db.last_insert_rowid())))
    }

    pub fn read<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let idle = self.idle_readers.lock().pop();
        let reader = idle.map_or_else(|| Connection::open(&self.file), Ok)?;
        let result = work(&reader);
        self.idle_readers.lock().push(reader);
        result
    }

    /// Columns fill the fields of their names. A lone column is the value itself.
    pub fn all<T: DeserializeOwned>(&self, sql: &str, parameters: impl Params) -> Result<Vec<T>> {
        self.read(|db| {
            let mut statement = db.prepare(sql)?;
            let names: Vec<String> = statement.column_names().map(String::from).collect();
            let read = |row: &Row| -> Result<T> {
                if let ([_], ValueRef::Blob(json)) = (&names[..], row.get_ref(0)?) {
                    return Ok(serde_json::from_slice(json)?);
                }
                let fields = names.iter().enumerate().map(|(at, name)| Ok((name.clone(), value(row, at)?)));
                let all = if names.len() == 1 { value(row, 0)? } else { Value::Object(fields.collect::<Result<_>>()?) };
                Ok(serde_json::from_value(all)?)
            };
            statement.query_and_then(parameters, read)?.collect()
        })
    }

    pub fn first<T: DeserializeOwned>(&self, sql: &str, parameters: impl Params) -> Result<Option<T>> {
        Ok(self.all(sql, parameters)?.into_iter().next())
    }

    pub fn number(&self, sql: &str, parameters: impl Params) -> Result<i64> {
        Ok(self.first::<Option<i64>>(sql, parameters)?.flatten().unwrap_or(0))
    }
}

fn value(row: &Row, column: usize) -> Result<Value> {
    Ok(match row.get_ref(column)? {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(text) => str::from_utf8(text)?.into(),
        ValueRef::Blob(json) => serde_json::from_slice(json)?,
    })
}

pub fn json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("the stored types always serialise")
}

pub fn now() -> i64 {
    br_index::now() as i64
}
