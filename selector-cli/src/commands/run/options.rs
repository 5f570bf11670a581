//! The options of a run. The command line overrides `BR_SELECT_*` variables, which override `[run]` in the
//! configuration. All three go through one parser, so an option that is declared here can be set in each.

use anyhow::{Result, anyhow, bail};
use br_index::Project;
use br_selector::Cause;
use br_selector::config::{self, Config};
use br_selector::task::Request;
use clap::builder::{BoolishValueParser, TypedValueParser};
use clap::{Arg, CommandFactory, Parser};
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

const SWITCH: &str = "BR_SELECT";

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

#[derive(Parser, Clone, Default)]
#[command(no_binary_name = true)]
pub struct Options {
    #[command(flatten)]
    pub window: Window,
    /// Run every test, and report the failures that selection would have skipped and the time it would have saved
    #[arg(long, flag = ())]
    pub shadow: Option<bool>,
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
        configured.json = configured.json.map(|path| project.root.join(path));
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
            json: self.json.or(lower.json),
            is_isolated: self.is_isolated,
        }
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

    pub(super) fn compare(&self, project: &Project) -> Result<Request> {
        let mut request = Request::default();
        if self.all == Some(true) {
            request.everything = Some(Cause::Requested.because("--all was given"));
        } else if let Some(base) = &self.base {
            request.edits = br_selector::edits::since_merge_base(project, base)?;
        }
        Ok(request)
    }
}
