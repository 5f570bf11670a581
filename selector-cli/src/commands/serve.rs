//! `br-select serve`.

use crate::text::{plain, warn};
use anyhow::{Context, Result};
use br_serve::{Role, Server, Settings, Tokens, Url, target_of};
use std::io::{IsTerminal, Write};
use std::net::IpAddr;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Arguments {
    /// Where the server keeps everything [default: br-select/server in the user's data folder]
    #[arg(long, global = true, value_name = "FOLDER")]
    data: Option<PathBuf>,
    #[arg(long, value_name = "N", default_value_t = 7420)]
    port: u16,
    /// 0.0.0.0 lets other machines in
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1")]
    listen: IpAddr,
    /// What browsers call the server, as behind a reverse proxy
    #[arg(long, value_parser = target_of)]
    url: Option<Url>,
    /// A repository whose code may be built here. With a slash at the end, all below it
    #[arg(long, value_name = "URL")]
    allow_repository: Vec<String>,
    /// A service that cases may be recorded against
    #[arg(long, value_name = "URL", value_parser = target_of)]
    allow_target: Vec<Url>,
    /// Where recording proxies listen [default: as --listen]
    #[arg(long, value_name = "ADDRESS")]
    record_on: Option<IpAddr>,
    /// The ports for recording proxies, one for each recording [default: any]
    #[arg(long, value_name = "FIRST-LAST", value_parser = ports)]
    record_ports: Option<RangeInclusive<u16>>,
    /// The command that compiles a checkout [default: mvn compile, or gradle classes]
    #[arg(long, value_name = "COMMAND")]
    build: Option<String>,
    /// Let builds see this variable
    #[arg(long, value_name = "NAME")]
    build_env: Vec<String>,
    /// How long an analysis may take
    #[arg(long, value_name = "DURATION", default_value = "30m", value_parser = humantime::parse_duration)]
    timeout: Duration,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add, list or revoke tokens. A running server follows at once
    #[command(subcommand)]
    Token(Token),
    /// Read a built checkout. The server starts this
    #[command(hide = true)]
    Examine,
}

#[derive(clap::Subcommand)]
enum Token {
    /// Print a new token. It cannot be shown again
    Add {
        name: String,
        /// For traced services, which can only report with it
        #[arg(long)]
        agent: bool,
    },
    /// List the tokens' names
    List,
    /// Withdraw a token, and sign out those who used it
    Revoke { name: String },
}

fn ports(text: &str) -> Result<RangeInclusive<u16>, &'static str> {
    let range = text.split_once('-').and_then(|(first, last)| Some(first.parse().ok()?..=last.parse().ok()?));
    range.filter(|range| !range.is_empty()).ok_or("give a range of ports, such as 7421-7440")
}

pub fn run(mut arguments: Arguments, out: &mut dyn Write) -> Result<ExitCode> {
    let data = arguments.data.take().or_else(|| Some(dirs::data_dir()?.join("br-select/server")));
    let data = || data.context("there is no data folder; name one with --data");
    match arguments.action.take() {
        Some(Action::Examine) => br_serve::examine(out)?,
        Some(Action::Token(action)) => token(&Tokens::open(&data()?)?, action, out)?,
        None => serve(arguments, data()?, out)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn token(tokens: &Tokens, action: Token, out: &mut dyn Write) -> Result<()> {
    match action {
        Token::Add { name, agent } => {
            writeln!(out, "{}", tokens.add(&name, if agent { Role::Agent } else { Role::User })?)?
        }
        Token::Revoke { name } => tokens.revoke(&name)?,
        Token::List => {
            for (name, role) in tokens.all()? {
                writeln!(out, "{}{}", plain(&name), if role == Role::Agent { " (agent)" } else { "" })?;
            }
        }
    }
    Ok(())
}

fn serve(arguments: Arguments, data: PathBuf, out: &mut dyn Write) -> Result<()> {
    let tokens = Tokens::open(&data)?;
    let server = Server::open(Settings {
        data,
        listen: (arguments.listen, arguments.port).into(),
        url: arguments.url,
        repositories: arguments.allow_repository,
        targets: arguments.allow_target,
        record_on: arguments.record_on.unwrap_or(arguments.listen),
        record_ports: arguments.record_ports.unwrap_or(0..=0),
        build: shlex::split(&arguments.build.unwrap_or_default()).context("--build has an open quote")?,
        build_variables: arguments.build_env,
        timeout: arguments.timeout,
        examiner: vec![std::env::current_exe()?.into(), "serve".into(), "examine".into()],
    })?;
    ctrlc::set_handler(server.stopper())?;
    writeln!(out, "http://{}", server.address())?;
    out.flush()?;
    // A build could read a token that went to a log file.
    match tokens.all()?.is_empty() {
        true if std::io::stderr().is_terminal() => {
            eprintln!(
                "br-select: sign in with this token, which is shown only once: {}",
                tokens.add("first", Role::User)?
            );
        }
        true => warn("nobody can sign in yet; make a token with `br-select serve token add NAME`"),
        false => {}
    }
    server.run()
}
