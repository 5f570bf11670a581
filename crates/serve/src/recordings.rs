//! Recordings in progress. Each has a proxy and a port of its own. What the services report of one outlasts a restart.

use crate::db::{json, now};
use crate::refusal::{Outcome, Refusal};
use crate::{App, allowed};
use anyhow::{Result, anyhow};
use br_cases::{Exchange, Proxy, ProxyOptions, Tagger, Url};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

const MAX_RECORDINGS: i64 = 200;

#[derive(Default)]
pub struct Proxies {
    open: Mutex<BTreeMap<i64, Arc<Proxy>>>,
    /// The requests of the recordings that have stopped, and could not be kept yet.
    traffic: Mutex<BTreeMap<i64, Vec<Exchange>>>,
}

#[derive(Serialize, Deserialize)]
pub struct Recording {
    pub id: i64,
    #[serde(rename(serialize = "case"))]
    pub case_id: String,
    pub tester: String,
    pub target: String,
    pub started: u64,
    /// Where the tester begins. `None` once the proxy has stopped.
    pub url: Option<String>,
    pub requests: Option<u64>,
    #[serde(skip_serializing)]
    tagger: Tagger,
}

#[derive(Deserialize)]
pub struct Start {
    pub case: String,
    pub target: String,
}

impl App {
    /// `host` is what the caller calls this machine.
    pub fn recordings(&self, host: &str) -> Result<Vec<Recording>> {
        let mut all: Vec<Recording> = self.db.all("SELECT * FROM recordings ORDER BY id", ())?;
        for recording in &mut all {
            if let Some(proxy) = self.proxies.open.lock().get(&recording.id) {
                let mut place = proxy.address.to_string();
                if proxy.address.ip().is_unspecified() {
                    place = format!("{host}:{}", proxy.address.port());
                }
                recording.url = Some(format!("http://{place}{}", proxy.entry_path()));
                recording.requests = Some(proxy.tagger.requests());
            }
        }
        Ok(all)
    }

    pub fn recording(&self, id: i64, host: &str) -> Outcome<Recording> {
        let found = self.recordings(host)?.into_iter().find(|recording| recording.id == id);
        found.ok_or_else(|| Refusal::missing("recording", "录制"))
    }

    pub async fn start_recording(&self, start: &Start, tester: &str) -> Outcome<i64> {
        let (case, target) = (self.case(&start.case)?.id, allowed::target(&self.settings.targets, &start.target)?);
        let is_full = self.db.number("SELECT count(*) FROM recordings", ())? >= MAX_RECORDINGS;
        let proxy =
            if is_full { Err(anyhow!("there are {MAX_RECORDINGS} already")) } else { self.proxy(&case, &target).await };
        let proxy = proxy.map_err(|error| {
            Refusal::conflict(
                format!("No further recording can start: {error:#}."),
                format!("无法开始新的录制：{error:#}。"),
            )
        })?;
        let sql = "INSERT OR IGNORE INTO recordings (case_id, tester, target, started, tagger) VALUES (?, ?, ?, ?, ?)";
        let added = self.db.insert(sql, (&case, tester, target.as_str(), now(), json(&proxy.tagger)));
        match added {
            Ok(Some(id)) => _ = self.proxies.open.lock().insert(id, proxy),
            _ => _ = proxy.stop(),
        }
        added?.ok_or_else(|| {
            Refusal::conflict(format!("{case} is being recorded already."), format!("{case} 正在录制中。"))
        })
    }

    async fn proxy(&self, case: &str, target: &Url) -> Result<Arc<Proxy>> {
        let mut last = Err(anyhow!("there is no port for it"));
        for port in self.settings.record_ports.clone() {
            let listen = (self.settings.record_on, port).into();
            last = Proxy::start(case, ProxyOptions { listen, target: Some(target.clone()) }).await;
            if last.is_ok() {
                break;
            }
        }
        last
    }

    /// Returns the id of its case.
    pub fn end_recording(&self, id: i64, is_kept: bool) -> Outcome<String> {
        let recording = self.recording(id, "")?;
        if is_kept && recording.requests == Some(0) {
            return Err(Refusal::conflict(
                "Nothing is recorded yet. Open the recording's link, and go through the case there.",
                "还没有录制到任何请求。请打开录制链接，在其中执行用例。",
            ));
        }
        let proxy = self.proxies.open.lock().remove(&id);
        self.proxies.traffic.lock().extend(proxy.iter().map(|proxy| (id, proxy.stop())));
        let tagger = proxy.as_ref().map_or(&recording.tagger, |proxy| &proxy.tagger);
        if is_kept {
            let traffic = self.proxies.traffic.lock().get(&id).cloned().unwrap_or_default();
            tagger.keep(&self.library, traffic).map_err(|error| {
                Refusal::conflict(
                    format!("The recording cannot be kept yet. Is its service connected? ({error:#})"),
                    format!("暂时无法保存录制，请确认服务已连接。（{error:#}）"),
                )
            })?;
            self.settle_case(&recording.case_id)?;
        } else {
            tagger.discard(&self.library)?;
        }
        self.db.change("DELETE FROM recordings WHERE id = ?", [id])?;
        self.proxies.traffic.lock().remove(&id);
        Ok(recording.case_id)
    }
}
