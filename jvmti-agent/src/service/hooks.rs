//! Where a request enters the service, passes to another thread, and leaves for another service.

use super::carriers::{Client, Server};
use crate::hooks::{CONNECT, SOCKETS};
use crate::instrument::with_operand;
use br_classfile::opcode::*;
use br_classfile::{ClassFile, Enclosure, Insertion, Place, Result, Rewriter};
use br_shim::TRACE;

const TELL: &str = "(Ljava/lang/Object;Ljava/lang/Object;I)V";
const BEGIN: &str = "(Ljava/lang/Object;Ljava/lang/Object;I)Ljava/lang/Object;";
const CONCURRENT: &str = "java/util/concurrent/";

/// Each stands for a method of `BrSelectTrace`, and names the local variable slots that it is given.
#[derive(Clone, Copy)]
pub enum Action {
    /// The request is in slot 1, and any response in slot 2.
    Receive(Server),
    Send(Client, u8),
    /// A constructor's object, when it is built, and its work if it has any.
    Made(Option<u8>),
    Connect,
    Spawn,
    Start,
    Submit,
    Resume,
    FirstTask,
    NextTask,
}
use Action::*;

struct Row {
    /// Put before each of the classes.
    prefix: &'static str,
    classes: &'static [&'static str],
    /// The name, with as much of the descriptor as it takes to tell overloads apart.
    method: &'static str,
    action: Action,
}

const fn row(prefix: &'static str, classes: &'static [&str], method: &'static str, action: Action) -> Row {
    Row { prefix, classes, method, action }
}

const SERVLETS: &[&str] = &["javax/servlet/http/HttpServlet", "jakarta/servlet/http/HttpServlet"];
const FILTERS: &[&str] =
    &["apache/catalina/core/ApplicationFilterChain", "springframework/web/filter/OncePerRequestFilter"];
const STAGES: &[&str] = &[
    "UniApply",
    "UniAccept",
    "UniRun",
    "UniWhenComplete",
    "UniHandle",
    "UniExceptionally",
    "UniCompose",
    "UniComposeExceptionally",
    "BiApply",
    "BiAccept",
    "BiRun",
    "OrApply",
    "OrAccept",
    "OrRun",
];
const FORKS: &[&str] = &["RecursiveTask", "RecursiveAction", "CountedCompleter", "CompletableFuture$Completion"];
const ADAPTERS: &[&str] = &[
    "FutureTask",
    "ForkJoinTask$AdaptedRunnable",
    "ForkJoinTask$AdaptedRunnableAction",
    "ForkJoinTask$AdaptedCallable",
    "ForkJoinTask$AdaptedInterruptibleCallable",
    "ForkJoinTask$AdaptedInterruptibleRunnable",
    "ForkJoinTask$RunnableExecuteAction",
];
const ASYNC: &[&str] = &["CompletableFuture$AsyncSupply", "CompletableFuture$AsyncRun"];
const POOL: &[&str] = &["ThreadPoolExecutor"];
const PROVIDERS: &[&str] =
    &["org/apache/dubbo/rpc/proxy/AbstractProxyInvoker", "com/alibaba/dubbo/rpc/proxy/AbstractProxyInvoker"];
const CONSUMERS: &[&str] =
    &["org/apache/dubbo/rpc/protocol/AbstractInvoker", "com/alibaba/dubbo/rpc/protocol/AbstractInvoker"];
const PROCESSORS: &[&str] = &["http/protocol/ImmutableHttpProcessor", "hc/core5/http/protocol/DefaultHttpProcessor"];
const WEB_CLIENT: &str = "org/springframework/web/reactive/function/client/DefaultWebClient$";

/// A hook's number is its position, counted from 1.
const ROWS: &[Row] = &[
    row("org/", FILTERS, "doFilter(", Receive(Server::Servlet)),
    row("", SERVLETS, "service(", Receive(Server::Servlet)),
    row("com/sun/net/httpserver/", &["Filter$Chain"], "doFilter(", Receive(Server::Jdk)),
    row("", PROVIDERS, "invoke(", Receive(Server::Dubbo)),
    row("", CONSUMERS, "invoke(", Send(Client::Dubbo, 1)),
    row("sun/net/www/protocol/http/", &["HttpURLConnection"], "writeRequests(", Send(Client::UrlConnection, 0)),
    row("jdk/internal/net/http/", &["MultiExchange"], "<init>(", Send(Client::Jdk, 2)),
    row("org/apache/", PROCESSORS, "process(Lorg/apache/http/HttpRequest;", Send(Client::Apache4, 1)),
    row("org/apache/", PROCESSORS, "process(Lorg/apache/hc/core5/http/HttpRequest;", Send(Client::Apache5, 1)),
    row("okhttp3/", &["Request$Builder"], "build(", Send(Client::OkHttp, 0)),
    row(WEB_CLIENT, &["DefaultRequestBodyUriSpec"], "exchange(", Send(Client::Spring, 0)),
    row("", SOCKETS, CONNECT[0], Connect),
    row("", SOCKETS, CONNECT[1], Connect),
    row("", SOCKETS, CONNECT[2], Connect),
    row("java/lang/", &["ProcessImpl"], "start([Ljava/lang/String;", Spawn),
    row("java/lang/", &["Thread", "VirtualThread"], "start(", Start),
    row(CONCURRENT, POOL, "execute(", Submit),
    row(CONCURRENT, POOL, "runWorker(", FirstTask),
    row(CONCURRENT, POOL, "getTask(", NextTask),
    row(CONCURRENT, ADAPTERS, "<init>(", Made(Some(1))),
    row(CONCURRENT, FORKS, "<init>(", Made(None)),
    row(CONCURRENT, ASYNC, "<init>(", Made(None)),
    row(CONCURRENT, ASYNC, "run(", Resume),
    row(CONCURRENT, &["FutureTask"], "run(", Resume),
    row(CONCURRENT, &["ForkJoinTask"], "doExec(", Resume),
    row("java/util/concurrent/CompletableFuture$", STAGES, "tryFire(", Resume),
];

pub fn action(hook: i32) -> Option<Action> {
    Some(ROWS.get(usize::try_from(hook - 1).ok()?)?.action)
}

fn of_class(name: &str) -> impl Iterator<Item = (u16, &'static Row)> {
    (1..)
        .zip(ROWS)
        .filter(move |(_, row)| name.strip_prefix(row.prefix).is_some_and(|rest| row.classes.contains(&rest)))
}

pub fn has_any(class: &str) -> bool {
    of_class(class).next().is_some()
}

pub fn splice(class: &ClassFile) -> Result<Vec<u8>> {
    let mut rewriter = Rewriter::new(class);
    for (number, method) in class.methods.iter().enumerate() {
        let signature = format!("{}{}", method.name, method.descriptor);
        let hook = of_class(&class.name).find(|(_, row)| signature.starts_with(row.method));
        let Some(((hook, row), code)) = hook.zip(class.code(method)?) else { continue };
        let slot = |slot: u8| vec![ALOAD, slot];
        let worker = format!("{}$Worker", class.name);
        let field = |rewriter: &mut Rewriter| rewriter.field(&worker, "firstTask", "Ljava/lang/Runnable;");
        let first_task = matches!(row.action, FirstTask).then(|| field(&mut rewriter)).transpose()?;
        let mut call = |name: &str, first: Vec<u8>, second: Option<u8>| {
            let target =
                rewriter.method(TRACE.name, name, if matches!(name, "receive" | "resume") { BEGIN } else { TELL })?;
            let [hook, invoke] = [with_operand(SIPUSH, hook), with_operand(INVOKESTATIC, target)];
            Ok([&first[..], &second.map_or(vec![ACONST_NULL], slot), &hook, &invoke].concat())
        };
        let (on_entry, on_return) = match row.action {
            Receive(server) => (call("receive", slot(1), (server == Server::Servlet).then_some(2))?, vec![]),
            Resume => (call("resume", slot(0), None)?, vec![]),
            Send(_, request) => (call("send", slot(request), None)?, vec![]),
            Made(work) => (vec![], call("handOver", slot(0), work)?),
            Connect => (call("met", slot(1), None)?, vec![]),
            Spawn => (call("met", slot(0), None)?, vec![]),
            Start => (call("handOver", slot(0), None)?, vec![]),
            Submit => (call("submit", slot(1), None)?, vec![]),
            FirstTask => {
                let task = [&slot(1)[..], &with_operand(GETFIELD, first_task.unwrap_or_default())].concat();
                (call("adopt", task, None)?, vec![])
            }
            NextTask => (call("adopt", vec![ACONST_NULL], None)?, call("adopt", vec![DUP], None)?),
        };
        if matches!(row.action, Receive(_) | Resume) {
            let leave = with_operand(INVOKESTATIC, rewriter.method(TRACE.name, "end", "(Ljava/lang/Object;)V")?);
            let enclosure = Enclosure { class: "java/lang/Object", enter: &on_entry, leave: &leave };
            rewriter.enclose(number, &code, &enclosure, vec![])?;
        } else {
            let exits =
                code.returns().map(|index| Insertion { place: Place::Before(index), code: on_return[..].into() });
            let entry = Insertion { place: Place::Entry, code: on_entry[..].into() };
            rewriter.splice(number, &code, exits.chain([entry]).collect())?;
        }
    }
    Ok(rewriter.finish())
}
