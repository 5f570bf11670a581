//! Tokens and browser sessions. Only their hashes are stored, so no file holds anything that lets its reader in.

use crate::App;
use crate::db::{Db, now};
use crate::refusal::{Field, Outcome, Refusal};
use anyhow::{Result, anyhow, ensure};
use aws_lc_rs::digest::{SHA256, digest};
use axum::http::StatusCode;
use br_cases::random_key;
use serde::Deserialize;
use std::path::Path;

pub const SESSION_SECONDS: i64 = 30 * 24 * 60 * 60;
const NAME: Field = Field { english: "name", chinese: "姓名", max_characters: 100 };

#[derive(Deserialize, Clone, Copy, PartialEq, Debug)]
pub enum Role {
    /// Uses the pages and the API.
    User,
    /// Reports what a service ran, and can do nothing else.
    Agent,
}

#[derive(Deserialize, Clone)]
pub struct Caller {
    pub name: String,
    pub role: Role,
}

/// The tokens of a data folder, whether or not its server is running.
pub struct Tokens(Db);

impl Tokens {
    pub fn open(data: &Path) -> Result<Self> {
        Db::open(data).map(Self)
    }

    pub fn all(&self) -> Result<Vec<(String, Role)>> {
        let all: Vec<Caller> = self.0.all("SELECT name, role FROM tokens ORDER BY name", ())?;
        Ok(all.into_iter().map(|caller| (caller.name, caller.role)).collect())
    }

    pub fn add(&self, name: &str, role: Role) -> Result<String> {
        let name = NAME.line(name).and_then(|name| NAME.required(name)).map_err(|refusal| anyhow!(refusal.english))?;
        let token = random_key()?;
        let row = (&name, hash(&token), format!("{role:?}"));
        let is_added = self.0.change("INSERT OR IGNORE INTO tokens VALUES (?, ?, ?)", row)?;
        ensure!(is_added, "there is a token named {name} already; revoke it first");
        Ok(token)
    }

    /// Also ends the sessions that began with it.
    pub fn revoke(&self, name: &str) -> Result<()> {
        ensure!(self.0.change("DELETE FROM tokens WHERE name = ?", [name])?, "there is no token named {name}");
        Ok(())
    }
}

fn hash(secret: &str) -> String {
    digest(&SHA256, secret.as_bytes()).as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn unknown_token() -> Refusal {
    Refusal::new(StatusCode::UNAUTHORIZED, "This needs a valid token.", "需要有效的令牌。")
}

impl App {
    pub fn bearer(&self, token: &str) -> Result<Option<Caller>> {
        self.db.first("SELECT name, role FROM tokens WHERE hash = ?", [hash(token.trim())])
    }

    pub fn session(&self, key: &str) -> Result<Option<Caller>> {
        self.db.first("SELECT name, 'User' AS role FROM sessions WHERE hash = ? AND expires > ?", (hash(key), now()))
    }

    /// Returns the session's key.
    pub fn sign_in(&self, name: &str, token: &str) -> Outcome<String> {
        let owner = self.bearer(token)?.filter(|owner| owner.role == Role::User).ok_or_else(unknown_token)?;
        let (name, key) = (NAME.required(NAME.line(name)?)?, random_key()?);
        self.db.write(|db| {
            db.execute("DELETE FROM sessions WHERE expires <= ?", [now()])?;
            let row = (hash(&key), owner.name, name, now() + SESSION_SECONDS * 1000);
            Ok(db.execute("INSERT INTO sessions VALUES (?, ?, ?, ?)", row)?)
        })?;
        Ok(key)
    }

    pub fn sign_out(&self, key: &str) -> Result<()> {
        self.db.change("DELETE FROM sessions WHERE hash = ?", [hash(key)]).map(drop)
    }
}
