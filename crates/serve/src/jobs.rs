//! The queue of analyses, which is their table. One runs at a time, and one that a kill broke off runs again.

mod steps;

use crate::analyses::{Analysis, Overview, Part, State, UNFINISHED, set_part};
use crate::code::set_files;
use crate::db::json;
use crate::examine::{Coverage, File, Findings};
use crate::{App, allowed, warn};
use anyhow::{Context, Result, anyhow, ensure};
use parking_lot::{Condvar, Mutex};
use rusqlite::Connection;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::time::{Duration, Instant};
use steps::{Log, Steps};

/// The analysis may be what kills the server.
const MAX_ATTEMPTS: u32 = 3;
/// The builds of older analyses are removed. Their results stay.
const KEPT_CHECKOUTS: u32 = 20;

#[derive(Default)]
pub struct Jobs {
    running: Mutex<Option<(i64, Log)>>,
    has_news: Mutex<bool>,
    news: Condvar,
    /// Held while a finished analysis is measured again, or its checkout removed.
    pub measuring: Mutex<()>,
}

impl Jobs {
    pub fn wake(&self) {
        *self.has_news.lock() = true;
        self.news.notify_one();
    }

    pub fn live_log(&self, analysis: i64) -> Option<String> {
        self.running.lock().as_ref().filter(|(id, _)| *id == analysis).map(|(_, log)| log.text())
    }
}

impl App {
    pub fn checkout(&self, analysis: i64) -> PathBuf {
        self.checkouts().join(analysis.to_string())
    }

    fn checkouts(&self) -> PathBuf {
        self.settings.data.join("checkouts")
    }

    fn scratch(&self) -> PathBuf {
        self.settings.data.join("scratch")
    }

    pub fn stop_processes(&self) {
        [self.checkouts(), self.scratch()].iter().for_each(|folder| br_replay::stop_strays(folder));
    }

    pub fn recover_jobs(&self) -> Result<()> {
        self.stop_processes();
        _ = std::fs::remove_dir_all(self.scratch());
        [self.checkouts(), self.scratch()].iter().try_for_each(std::fs::create_dir_all)?;
        self.db.change(&format!("UPDATE analyses SET state = 'queued' WHERE {UNFINISHED}"), ()).map(drop)
    }

    pub fn work(&self) {
        loop {
            let next = self.db.first("SELECT * FROM analyses WHERE state = 'queued' ORDER BY id LIMIT 1", ());
            match next.and_then(|next| next.map(|analysis| self.carry_out(analysis)).transpose()) {
                Ok(Some(())) => continue,
                Ok(None) => {}
                Err(error) => warn(error),
            }
            let mut has_news = self.jobs.has_news.lock();
            self.jobs.news.wait_while_for(&mut has_news, |has_news| !*has_news, Duration::from_secs(10));
            *has_news = false;
        }
    }

    fn carry_out(&self, mut analysis: Analysis) -> Result<()> {
        let (id, started) = (analysis.id, Instant::now());
        let is_late = || started.elapsed() > self.settings.timeout;
        let is_wanted = || !is_late() && self.analysis(id).is_ok_and(|now| !now.state.has_ended());
        let steps = Steps::new(&self.settings, self.checkouts(), &is_wanted)?;
        self.db.change("UPDATE analyses SET attempts = attempts + 1 WHERE id = ?", [id])?;
        *self.jobs.running.lock() = Some((id, steps.log.clone()));
        let findings = catch_unwind(AssertUnwindSafe(|| self.find(&mut analysis, &steps)));
        let (findings, log) = (findings.unwrap_or_else(|_| Err(anyhow!("br-select has a bug"))), steps.finish());
        let end = |findings: Result<Findings>| {
            self.db.write(|db| {
                let (state, error) = match &findings {
                    Ok(_) => (State::Done, String::new()),
                    Err(_) if is_late() => (State::Timeout, String::new()),
                    Err(error) => (State::Failed, format!("{error:#}")),
                };
                let sql = format!("UPDATE analyses SET state = ?, error = ? WHERE id = ? AND {UNFINISHED}");
                if db.execute(&sql, (state.key(), error, id))? > 0 {
                    findings.iter().try_for_each(|findings| store(db, id, findings))?;
                }
                set_part(db, id, Part::Log, &log)
            })
        };
        end(findings).or_else(|error| end(Err(error)))?;
        *self.jobs.running.lock() = None;
        self.clear_checkouts()
    }

    fn find(&self, analysis: &mut Analysis, steps: &Steps) -> Result<Findings> {
        ensure!(analysis.attempts < MAX_ATTEMPTS, "the server stopped {MAX_ATTEMPTS} times during this analysis");
        // It may have been queued under other settings.
        allowed::repository(&self.settings.repositories, &analysis.repository).map_err(|why| anyhow!(why.english))?;
        let enter = |state: State, now: &Analysis| {
            let sql = format!(
                "UPDATE analyses SET state = ?, base = ?, head_commit = ?, base_commit = ? WHERE id = ? AND {UNFINISHED}"
            );
            ensure!(
                self.db.change(&sql, (state.key(), &now.base, &now.head_commit, &now.base_commit, now.id))?,
                "cancelled"
            );
            Ok(())
        };
        let checkout = self.checkout(analysis.id);
        enter(State::Cloning, analysis)?;
        steps.clone_into(analysis, &checkout).context("the clone failed")?;
        enter(State::Building, analysis)?;
        steps.build(&checkout).context("the build failed")?;
        enter(State::Analysing, analysis)?;
        self.collect_cases().unwrap_or_else(warn);
        let scratch = tempfile::tempdir_in(self.scratch())?;
        steps.examine(&self.task(analysis, scratch.path(), None)?).context("the analysis failed")
    }

    pub fn measure_aside(&self, analysis: &Analysis, upload: Option<&[u8]>) -> Result<(Coverage, Vec<File>)> {
        self.collect_cases().unwrap_or_else(warn);
        let (scratch, started) = (tempfile::tempdir_in(self.scratch())?, Instant::now());
        let is_in_time = || started.elapsed() < self.settings.timeout;
        let steps = Steps::new(&self.settings, self.scratch(), &is_in_time)?;
        let findings = steps.examine(&self.task(analysis, scratch.path(), upload)?);
        let Findings { coverage, files, .. } = findings.context(steps.finish())?;
        Ok((coverage, files))
    }

    fn clear_checkouts(&self) -> Result<()> {
        let sql = "SELECT id FROM analyses WHERE state = 'done' ORDER BY id DESC LIMIT ?";
        let kept = Vec::from_iter(self.db.all(sql, [KEPT_CHECKOUTS])?.into_iter().map(|id| self.checkout(id)));
        let _turn = self.jobs.measuring.lock();
        let mut old =
            self.checkouts().read_dir()?.flatten().map(|entry| entry.path()).filter(|path| !kept.contains(path));
        old.try_for_each(|path| {
            std::fs::remove_dir_all(&path).with_context(|| format!("cannot remove {}", path.display()))
        })
    }
}

fn store(db: &Connection, id: i64, findings: &Findings) -> Result<()> {
    let mut add = db.prepare("INSERT INTO checks (analysis, case_id, recommended) VALUES (?, ?, ?)")?;
    findings.advice.cases.iter().try_for_each(|case| add.execute((id, &case.id, json(case))).map(drop))?;
    set_part(db, id, Part::Advice, &findings.advice)?;
    set_part(db, id, Part::Overview, &Overview::of(&findings.advice))?;
    set_part(db, id, Part::Classes, &findings.classes)?;
    set_part(db, id, Part::ClassFolders, &findings.class_folders)?;
    set_part(db, id, Part::Coverage, &findings.coverage)?;
    set_files(db, id, &findings.files)
}
