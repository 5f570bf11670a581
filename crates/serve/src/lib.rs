//! The server behind `br-select serve`.
//!
//! Each file here gives the [`App`] the operations of one subject, and `web` offers those as pages and as JSON. An
//! operation returns only once what it wrote is on disk. Whatever reads a built checkout runs in another process,
//! [`examine`], because a build can leave anything there.

mod access;
mod allowed;
mod analyses;
mod cases;
mod checklist;
mod code;
mod db;
mod examine;
mod jobs;
mod recordings;
mod refusal;
mod services;
mod variables;
mod web;

pub use access::{Role, Tokens};
pub use br_cases::{Url, target_of};
pub use examine::examine;

use anyhow::{Context, Result};
use br_cases::Library;
use parking_lot::Mutex;
use std::fs::File;
use std::net::{IpAddr, SocketAddr, TcpListener};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

/// How often the case library is searched for what other programs have added.
const SWEEP: Duration = Duration::from_secs(10);

pub struct Settings {
    pub data: PathBuf,
    pub listen: SocketAddr,
    /// What browsers call the server, if a reverse proxy stands before it.
    pub url: Option<Url>,
    /// Each is a repository, or ends in a slash and stands for all below it.
    pub repositories: Vec<String>,
    /// The services that cases may be recorded against.
    pub targets: Vec<Url>,
    pub record_on: IpAddr,
    pub record_ports: RangeInclusive<u16>,
    /// Empty for Maven or Gradle, as the checkout has it.
    pub build: Vec<String>,
    /// The further variables that builds are given.
    pub build_variables: Vec<String>,
    pub timeout: Duration,
    /// The command that calls [`examine`].
    pub examiner: Vec<std::ffi::OsString>,
}

struct App {
    settings: Settings,
    db: db::Db,
    library: Library,
    /// Held while the table of cases is brought in line with a file.
    indexing: Mutex<()>,
    jobs: jobs::Jobs,
    proxies: recordings::Proxies,
    comparisons: services::Comparisons,
}

pub struct Server {
    app: Arc<App>,
    listener: TcpListener,
    _lock: File,
}

impl Server {
    /// On Linux, this may start the whole program anew, with fewer variables.
    pub fn open(mut settings: Settings) -> Result<Self> {
        #[cfg(target_os = "linux")]
        variables::hide(&settings)?;
        let db = db::Db::open(&settings.data)?;
        settings.data = settings.data.canonicalize()?;
        let lock = File::create(settings.data.join("lock"))?;
        lock.try_lock().ok().with_context(|| format!("another server is using {}", settings.data.display()))?;
        let listener =
            TcpListener::bind(settings.listen).with_context(|| format!("cannot listen on {}", settings.listen))?;
        listener.set_nonblocking(true)?;
        settings.listen = listener.local_addr()?;
        let library = Library::at(settings.data.join("library"))?;
        let (indexing, jobs, proxies, comparisons) = Default::default();
        let app = Arc::new(App { settings, db, library, indexing, jobs, proxies, comparisons });
        app.recover_jobs()?;
        app.sweep_cases()?;
        Ok(Self { app, listener, _lock: lock })
    }

    pub fn address(&self) -> SocketAddr {
        self.app.settings.listen
    }

    /// What a signal should do. The analysis that it breaks off starts again with the server.
    pub fn stopper(&self) -> impl Fn() + Send + use<> {
        let app = self.app.clone();
        move || {
            let _no_more_writes = app.db.hold();
            app.stop_processes();
            std::process::exit(0)
        }
    }

    pub fn run(self) -> Result<()> {
        let (worker, sweeper) = (self.app.clone(), self.app.clone());
        std::thread::spawn(move || worker.work());
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(SWEEP);
                sweeper.collect_cases().unwrap_or_else(warn);
            }
        });
        tokio::runtime::Builder::new_multi_thread().enable_all().build()?.block_on(async {
            Ok(axum::serve(tokio::net::TcpListener::from_std(self.listener)?, web::router(self.app)).await?)
        })
    }
}

fn warn(error: anyhow::Error) {
    eprintln!("br-select: warning: {}", format!("{error:#}").replace(char::is_control, " "));
}
