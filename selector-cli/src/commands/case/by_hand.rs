//! A recording that lasts from one command to another. Its proxy is a process of its own, which holds the lock of a
//! private file. That file says how to stop it, and then what it has seen.

use super::record::Through;
use crate::text::{self, plain};
use anyhow::{Context, Result, bail, ensure};
use br_cases::{Exchange, Library, Tagger};
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

/// A proxy that nobody stops ends by itself. What it has seen can still be kept.
const LONGEST: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Serialize, Deserialize)]
struct State<T> {
    tagger: T,
    address: SocketAddr,
    stop_path: String,
    title: Option<String>,
    /// `None` until the proxy has ended in good order.
    traffic: Option<Vec<Exchange>>,
}

fn folder(library: &Library) -> PathBuf {
    library.folder.join("recording")
}

pub fn start(library: &Library, through: &Through, out: &mut dyn Write) -> Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["case", "proxy", "--library"]).arg(&library.folder).arg(format!("--listen={}", through.listen));
    command.args(through.target.iter().map(|target| format!("--target={target}")));
    command.args(through.title.iter().map(|title| format!("--title={title}"))).args(["--", &through.id]);
    let mut proxy = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let Some(url) = BufReader::new(proxy.stdout.take().context("the proxy has no output")?).lines().next() else {
        let said = String::from_utf8_lossy(&proxy.wait_with_output()?.stderr).into_owned();
        bail!("{}", said.trim().rsplit("br-select: error: ").next().unwrap_or_default());
    };
    writeln!(out, "{}", url?)?;
    let role = if through.target.is_some() { "in place of the service" } else { "as the HTTP proxy" };
    eprintln!("br-select: recording {}; use this URL {role}, then run `br-select case stop`", plain(&through.id));
    Ok(())
}

pub fn proxy(library: &Library, through: &Through, out: &mut dyn Write) -> Result<()> {
    let runtime = tokio::runtime::Runtime::new()?;
    let proxy = through.start(&runtime)?;
    let (address, stop_path, title) = (proxy.address, proxy.stop_path(), through.title.clone());
    let mut state = State { tagger: &proxy.tagger, address, stop_path, title, traffic: None };
    fs::create_dir_all(folder(library))?;
    let mut draft = tempfile::NamedTempFile::new_in(folder(library))?;
    draft.as_file().lock()?;
    writeln!(draft, "{}", serde_json::to_string(&state)?)?;
    let file = draft.persist_noclobber(folder(library).join(Library::key(&through.id))).ok();
    let mut file = file.with_context(|| format!("{} is being recorded already; stop that first", through.id))?;

    writeln!(out, "http://{address}{}", proxy.entry_path().trim_end_matches('/'))?;
    out.flush()?;
    _ = runtime.block_on(async { tokio::time::timeout(LONGEST, proxy.until_told_to_stop()).await });
    state.traffic = Some(proxy.stop());
    Ok(writeln!(file, "{}", serde_json::to_string(&state)?)?)
}

pub fn stop(library: &Library, id: Option<String>, discard: bool) -> Result<()> {
    let path = match &id {
        Some(id) => folder(library).join(Library::key(id)),
        None => {
            let all: Vec<_> = folder(library).read_dir().into_iter().flatten().flatten().collect();
            ensure!(all.len() < 2, "{} cases are being recorded; say which to stop", all.len());
            all.first().map(fs::DirEntry::path).unwrap_or_default()
        }
    };
    let mut file = File::open(&path)
        .ok()
        .with_context(|| format!("{} is being recorded", id.map_or("no case".into(), |id| format!("no case {id}"))))?;
    let mut text = String::new();
    let mut latest = |file: &mut File| -> Result<State<Tagger>> {
        file.read_to_string(&mut text)?;
        text.lines()
            .rev()
            .find_map(|line| serde_json::from_str(line).ok())
            .with_context(|| format!("{} is damaged", path.display()))
    };
    let State { address, stop_path, .. } = latest(&mut file)?;
    if file.try_lock().is_err() {
        let mut proxy = TcpStream::connect(address).with_context(|| format!("cannot reach the proxy at {address}"))?;
        write!(proxy, "POST {stop_path} HTTP/1.1\r\nHost: {address}\r\nContent-Length: 0\r\n\r\n")?;
        file.lock()?;
    }
    let State { tagger, title, traffic, .. } = latest(&mut file)?;
    let result = match discard {
        true => tagger.discard(library),
        false => {
            if traffic.is_none() {
                text::warn("the proxy was killed, so the requests are not stored for a replay");
            }
            super::keep(library, &tagger, traffic.unwrap_or_default(), title.as_deref())
        }
    };
    fs::remove_file(&path)?;
    result
}
