//! Records a case from a script or from stored traffic.

use crate::{process, text};
use anyhow::{Result, ensure};
use br_cases::{Library, Mismatch, Proxy, ProxyOptions, Secrets, Tagger, Url, target_of};
use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use tokio::runtime::Runtime;

#[derive(clap::Args)]
pub struct Through {
    pub id: String,
    /// The service that the proxy stands in for. Without it, the proxy only works as a client's HTTP proxy
    #[arg(long, value_name = "URL", value_parser = target_of)]
    pub target: Option<Url>,
    /// Where the proxy listens
    #[arg(long, value_name = "ADDRESS:PORT", default_value = "127.0.0.1:0")]
    pub listen: SocketAddr,
    #[arg(long)]
    pub title: Option<String>,
}

#[derive(clap::Args)]
pub struct Script {
    #[command(flatten)]
    through: Through,
    #[arg(required = true, last = true)]
    command: Vec<OsString>,
}

#[derive(clap::Args)]
pub struct Replay {
    id: String,
    /// The only host that gets the requests
    #[arg(long, value_name = "URL", value_parser = target_of)]
    target: Url,
    /// Take the requests from this file
    #[arg(long, value_name = "FILE")]
    har: Option<PathBuf>,
    #[arg(long)]
    title: Option<String>,
}

impl Through {
    pub fn start(&self, runtime: &Runtime) -> Result<Arc<Proxy>> {
        runtime.block_on(Proxy::start(&self.id, ProxyOptions { listen: self.listen, target: self.target.clone() }))
    }
}

/// The exit status is the command's. A script that fails has not shown the case's path, so nothing is kept.
pub fn script(library: &Library, Script { through, command }: Script) -> Result<ExitCode> {
    ensure!(through.listen.ip().is_loopback(), "a script's proxy listens on loopback");
    let runtime = Runtime::new()?;
    let proxy = through.start(&runtime)?;
    let url = format!("http://{}", proxy.address);
    let proxy_settings =
        ["http_proxy", "HTTP_PROXY"].map(|name| (name, &*url)).into_iter().chain([("no_proxy", ""), ("NO_PROXY", "")]);
    let baggage = proxy.tagger.baggage();
    let settings = [("BR_SELECT_URL", &*url), ("BR_SELECT_BAGGAGE", &baggage)].into_iter();
    let settings = settings.chain(proxy_settings.filter(|_| through.target.is_none()));
    let words: Vec<OsString> = settings.map(|(name, value)| format!("{name}={value}").into()).chain(command).collect();
    let (status, traffic) = (process::run(&words)?, proxy.stop());
    if status == 0 {
        super::keep(library, &proxy.tagger, traffic, through.title.as_deref())?;
    } else {
        proxy.tagger.discard(library)?;
        text::warn(format_args!("the command failed, so {} stays as it was", through.id));
    }
    Ok(status.into())
}

pub fn replay(library: &Library, Replay { id, target, har, title }: Replay) -> Result<ExitCode> {
    let mut traffic = match har {
        Some(file) => br_cases::read_har(&file)?,
        None => super::existing(library, &id)?.traffic.value,
    };
    let (tagger, secrets) = (Tagger::new(&id)?, Secrets::from_environment());
    let result = Runtime::new()?.block_on(br_cases::replay(&mut traffic, &target, &secrets, &tagger));
    if matches!(result, Ok(None)) {
        super::keep(library, &tagger, traffic, title.as_deref())?;
        return Ok(ExitCode::SUCCESS);
    }
    tagger.discard(library)?;
    if let Some(Mismatch { request, recorded, now }) = result? {
        text::warn(format_args!("{request} got {now} and not {recorded}, so {id} stays as it was"));
    }
    Ok(ExitCode::FAILURE)
}
