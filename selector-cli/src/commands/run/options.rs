//! The options of a run. The command line overrides `BR_SELECT_*` variables, which override `[run]` in the
//! configuration. All three go through one parser, so an option that is declared here can be set in each.

use anyhow::{Context, Result, anyhow, bail};
use br_index::Project;
use br_selector::Cause;
use br_selector::config::{self, Config};
use br_selector::order::Order;
use br_selector::task::{Request, Shard};
use br_sharing::{Checkout, Remote};
use clap::builder::{BoolishValueParser, NonEmptyStringValueParser, TypedValueParser};
use clap::{Arg, CommandFactory, Parser};
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

const SWITCH: &str = "BR_SELECT";
const STORE_TIMEOUT: Duration = Duration::from_secs(30);

/// Which changes count.
#[derive(clap::Args, Clone, Default)]
pub struct Window {
    /// Add every test affected since the merge base with this revision, even if it has passed since
    #[arg(long, value_name = "REV", conflicts_with = "all")]
    base: Option<String>,
    /// Take every test
    #[arg(long, flag = ())]
    all: Option<bool>,
}

/// Which store a team shares, and which of its branches are this checkout's.
#[derive(clap::Args, Clone, Default)]
pub struct Sharing {
    /// Share records through this folder, or through s3://BUCKET/PREFIX
    #[arg(long, value_name = "STORE", value_parser = NonEmptyStringValueParser::new())]
    pub store: Option<String>,
    /// The longest wait for the store, before the build and again after it [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    store_timeout: Option<Duration>,
    /// The branch to push to and pull from [default: what git or the CI system says]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    branch: Option<String>,
    /// The other branch to pull from [default: main, master and the remote's default]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    main_branch: Option<String>,
    /// Divide shards by the records that were pushed until this UTC time [default: the commit's time]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_rfc3339_weak)]
    pub as_of: Option<SystemTime>,
}

#[derive(Parser, Clone, Default)]
#[command(no_binary_name = true)]
pub struct Options {
    #[command(flatten)]
    pub window: Window,
    /// Run every test, and report the failures that selection would have skipped and the time it would have saved
    #[arg(long, flag = ())]
    pub shadow: Option<bool>,
    /// normal, failfast, random or random:SEED
    #[arg(long)]
    pub order: Option<Order>,
    /// Run the K-th of N parts of the selected tests
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,
    #[command(flatten)]
    pub sharing: Sharing,
    /// Push the records to the store after the build
    #[arg(long, flag = ())]
    pub push: Option<bool>,
    /// Append a Markdown account of what ran and why to this file
    #[arg(long, value_name = "FILE")]
    pub summary: Option<PathBuf>,
    /// Write each test's verdict, reason, outcome and time to this file
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    #[arg(skip)]
    pub is_isolated: bool,
}

trait Flag {
    /// `--name` is true, and `--name=false` overrides a variable or the configuration.
    fn flag(self, _: ()) -> Self;
}

impl Flag for Arg {
    fn flag(self, (): ()) -> Self {
        let arg = self.num_args(0..=1).require_equals(true).default_missing_value("true");
        arg.value_name("BOOL").value_parser(BoolishValueParser::new()).hide_possible_values(true)
    }
}

impl Options {
    /// Whether `BR_SELECT=off` asks for a build in which br-select has no part.
    pub fn is_off() -> bool {
        let parse = |value: OsString| BoolishValueParser::new().parse_ref(&Self::command(), None, &value).ok();
        std::env::var_os(SWITCH).and_then(parse) == Some(false)
    }

    /// Fills in what the command line left open.
    pub fn resolve(mut self, project: &Project) -> Result<Self> {
        let config = Config::load(project)?;
        if self.is_isolated {
            return Ok(self);
        }
        let command = Self::command();
        let keys: Vec<&str> = command.get_arguments().filter_map(Arg::get_long).collect();
        let mut variables = Self::default();
        for key in &keys {
            let name = format!("{SWITCH}_{}", key.to_uppercase().replace('-', "_"));
            // A CI system sets a variable to nothing where it has no value for it.
            if let Some(value) = std::env::var_os(&name).filter(|value| !value.is_empty()) {
                variables = variables.or(Self::one(key, &value, &name)?);
            }
        }
        let mut configured = Self::default();
        for (key, value) in config.run {
            if !keys.contains(&&*key) {
                bail!("{} has the unknown key `{key}` under [run]; there are: {}", config::FILE, keys.join(", "));
            }
            configured = configured.or(Self::one(&key, value.as_ref(), &format!("`{key}` in {}", config::FILE))?);
        }
        for path in [&mut configured.json, &mut configured.summary].into_iter().flatten() {
            *path = project.root.join(&*path);
        }
        if let Some(folder) = configured.sharing.store.as_mut().filter(|store| !store.contains("://")) {
            *folder = project.resolve(folder).to_string_lossy().into();
        }
        for mut lower in [variables, configured] {
            if self.window.base.is_some() {
                lower.window.all = None;
            }
            self = self.or(lower);
        }
        Ok(self)
    }

    fn one(key: &str, value: &OsStr, source: &str) -> Result<Self> {
        Self::try_parse_from([OsString::from_iter([format!("--{key}=").as_ref(), value])]).map_err(|error| {
            let cause = std::error::Error::source(&error).map_or_else(|| error.kind().to_string(), ToString::to_string);
            anyhow!("{source} cannot be `{}`: {cause}", value.display())
        })
    }

    fn or(self, lower: Self) -> Self {
        Self {
            window: Window { base: self.window.base.or(lower.window.base), all: self.window.all.or(lower.window.all) },
            shadow: self.shadow.or(lower.shadow),
            order: self.order.or(lower.order),
            shard: self.shard.or(lower.shard),
            sharing: Sharing {
                store: self.sharing.store.or(lower.sharing.store),
                store_timeout: self.sharing.store_timeout.or(lower.sharing.store_timeout),
                branch: self.sharing.branch.or(lower.sharing.branch),
                main_branch: self.sharing.main_branch.or(lower.sharing.main_branch),
                as_of: self.sharing.as_of.or(lower.sharing.as_of),
            },
            push: self.push.or(lower.push),
            summary: self.summary.or(lower.summary),
            json: self.json.or(lower.json),
            is_isolated: self.is_isolated,
        }
    }
}

impl Sharing {
    /// For the commands that use the store and run no build.
    pub fn resolve(self, project: &Project) -> Result<Self> {
        Ok(Options { sharing: self, ..Options::default() }.resolve(project)?.sharing)
    }

    pub fn remote(&self) -> Result<Remote> {
        let store = self.store.as_ref().context("no store is named by --store, BR_SELECT_STORE or br-select.toml")?;
        Remote::open(store, self.store_timeout.unwrap_or(STORE_TIMEOUT))
    }

    pub fn checkout(&self, project: &Project) -> Checkout {
        Checkout::of(project, self.branch.clone(), self.main_branch.clone())
    }
}

impl Window {
    /// For the commands that only say what a run would do.
    pub fn request(&self, project: &Project) -> Result<Request> {
        if Options::is_off() {
            return Ok(Request {
                everything: Some(Cause::Requested.because("BR_SELECT is off")),
                ..Request::default()
            });
        }
        Options { window: self.clone(), ..Options::default() }.resolve(project)?.window.compare(project)
    }

    pub fn takes_all(&self) -> bool {
        self.all == Some(true)
    }

    pub(super) fn compare(&self, project: &Project) -> Result<Request> {
        let mut request = Request::default();
        if self.takes_all() {
            request.everything = Some(Cause::Requested.because("--all was given"));
        } else if let Some(base) = &self.base {
            request.edits = br_selector::edits::since_merge_base(project, base)?;
        }
        Ok(request)
    }
}
