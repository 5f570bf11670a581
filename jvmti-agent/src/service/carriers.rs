//! Reads a case from the requests that servers take in, and writes it into those that clients send.

use super::baggage::Baggage;
use super::hooks::{Action, action};
use crate::ffi::{Env, Global, Object};
use br_index::trace::CASE_KEY;
use std::ffi::CStr;
use std::hash::{BuildHasher, RandomState};
use std::sync::OnceLock;

const BAGGAGE: &str = "baggage";
/// Holds the same, for the clients that keep only one `baggage` header, and wins over it.
const OWN: &str = "br-select";
const TEXT: &CStr = c"()Ljava/lang/String;";
const LOOK_UP: &CStr = c"(Ljava/lang/String;)Ljava/lang/String;";
const SET: &CStr = c"(Ljava/lang/String;Ljava/lang/String;)V";

#[derive(Clone, Copy, PartialEq)]
pub enum Server {
    Servlet,
    Jdk,
    Dubbo,
}

#[derive(Clone, Copy)]
pub enum Client {
    UrlConnection,
    Jdk,
    Apache4,
    Apache5,
    OkHttp,
    /// Its `WebClient`.
    Spring,
    Dubbo,
}

/// All the values of a header or an attachment, joined by commas.
fn header(env: Env, server: Server, request: Object, name: &str) -> Option<String> {
    let name = [env.new_string(name), None];
    let list = match server {
        Server::Dubbo => return Some(env.string(env.call_with(request, c"getAttachment", LOOK_UP, name)?)),
        Server::Servlet => {
            env.call_with(request, c"getHeader", LOOK_UP, name)?;
            let values = env.call_with(request, c"getHeaders", c"(Ljava/lang/String;)Ljava/util/Enumeration;", name)?;
            let signature = c"(Ljava/util/Enumeration;)Ljava/util/ArrayList;";
            env.call_static(env.find_class(c"java/util/Collections")?, c"list", signature, [Some(values), None])?
        }
        Server::Jdk => {
            let headers = env.call(request, c"getRequestHeaders", c"()Lcom/sun/net/httpserver/Headers;")?;
            env.call_with(headers, c"get", c"(Ljava/lang/Object;)Ljava/lang/Object;", name)?
        }
    };
    Some(env.to_text(list)?.strip_prefix('[')?.strip_suffix(']')?.into())
}

/// What a request says of its case, with a request id added if it has none.
pub fn baggage_of(env: Env, request: Object, hook: i32, is_watched: bool) -> Option<Baggage> {
    let Action::Receive(server) = action(hook)? else { return None };
    let header = |name| header(env, server, request, name);
    let attachment =
        || Baggage::parse(&Baggage::of(header(CASE_KEY).filter(|_| server == Server::Dubbo)?, "").to_string());
    let named = [OWN, BAGGAGE].into_iter().find_map(|name| Baggage::parse(&header(name)?)).or_else(attachment);
    let mut baggage = named.or_else(|| is_watched.then(Baggage::watched))?;
    if let Some(trace) = header("traceparent").as_deref().and_then(|parent| parent.get(3..35)) {
        baggage.trace = trace.into();
    }
    if baggage.request.is_empty() {
        baggage.request = format!("{:016x}", RandomState::new().hash_one(()));
    }
    Some(baggage)
}

/// The entry point, the status and the port of a request that has been served. A query may hold secrets, and is left out.
pub fn describe(env: Env, hook: i32, request: Option<Object>, response: Option<Object>) -> Option<(String, u16, u16)> {
    let (Action::Receive(server), request) = (action(hook)?, request?) else { return None };
    let text = |object, getter| Some(env.string(env.call(object, getter, TEXT)?));
    let (method, path, numbers) = match server {
        Server::Servlet => {
            let numbers = [env.call_int(response?, c"getStatus"), env.call_int(request, c"getLocalPort")];
            (text(request, c"getMethod")?, text(request, c"getRequestURI")?, numbers)
        }
        Server::Jdk => {
            let path = text(env.call(request, c"getRequestURI", c"()Ljava/net/URI;")?, c"getRawPath")?;
            let server = env.call(request, c"getHttpContext", c"()Lcom/sun/net/httpserver/HttpContext;")?;
            let server = env.call(server, c"getServer", c"()Lcom/sun/net/httpserver/HttpServer;")?;
            let port = env.call_int(env.call(server, c"getAddress", c"()Ljava/net/InetSocketAddress;")?, c"getPort");
            (text(request, c"getRequestMethod")?, path, [env.call_int(request, c"getResponseCode"), port])
        }
        Server::Dubbo => {
            let service = ["interface", "path"].into_iter().find_map(|name| header(env, server, request, name));
            return Some((format!("{}#{}", service.unwrap_or_default(), text(request, c"getMethodName")?), 0, 0));
        }
    };
    let [status, port] = numbers.map(|number| number.and_then(|number| number.try_into().ok()).unwrap_or(0));
    Some((format!("{method} {}", path.split(';').next()?), status, port))
}

/// The trace that the OpenTelemetry agent has open on this thread.
pub fn open_telemetry_trace(env: Env) -> Option<String> {
    static SPAN: OnceLock<Option<Global>> = OnceLock::new();
    let name = c"io/opentelemetry/javaagent/shaded/io/opentelemetry/api/trace/Span";
    let class = SPAN.get_or_init(|| Some(env.keep(env.find_class(name)?))).as_ref()?.get();
    let span = c"()Lio/opentelemetry/javaagent/shaded/io/opentelemetry/api/trace/Span;";
    let context = c"()Lio/opentelemetry/javaagent/shaded/io/opentelemetry/api/trace/SpanContext;";
    let context = env.call(env.call_static(class, c"current", span, [None; 2])?, c"getSpanContext", context)?;
    Some(env.string(env.call(context, c"getTraceId", TEXT)?)).filter(|id| id.contains(|digit| digit != '0'))
}

/// Makes an outgoing request carry its case, and the call that sends it.
pub fn tag(env: Env, request: Object, hook: i32, baggage: &str, cause: (u64, u32)) -> Option<()> {
    let Action::Send(client, _) = action(hook)? else { return None };
    let value = env.new_string(&Baggage { cause: Some(cause), ..Baggage::parse(baggage)? }.to_string());
    let (headers, add, set, signature) = match client {
        Client::UrlConnection => {
            (env.field(request, c"requests", c"Lsun/net/www/MessageHeader;")?, c"add", c"set", SET)
        }
        Client::Jdk => {
            let builder = c"Ljdk/internal/net/http/common/HttpHeadersBuilder;";
            (env.field(request, c"systemHeadersBuilder", builder)?, c"addHeader", c"setHeader", SET)
        }
        Client::Apache4 => (request, c"addHeader", c"setHeader", SET),
        Client::Apache5 => (request, c"addHeader", c"setHeader", c"(Ljava/lang/String;Ljava/lang/Object;)V"),
        Client::OkHttp => {
            // A request is built anew by each interceptor.
            let headers = env.field(request, c"headers", c"Lokhttp3/Headers$Builder;")?;
            env.call_with(headers, c"get", LOOK_UP, [env.new_string(OWN), None]).is_none().then_some(())?;
            (request, c"addHeader", c"header", c"(Ljava/lang/String;Ljava/lang/String;)Lokhttp3/Request$Builder;")
        }
        Client::Spring => {
            (env.call(request, c"getHeaders", c"()Lorg/springframework/http/HttpHeaders;")?, c"add", c"set", SET)
        }
        Client::Dubbo => (request, c"setAttachmentIfAbsent", c"setAttachment", SET),
    };
    for (name, method) in [(BAGGAGE, add), (OWN, set)] {
        env.call_with(headers, method, signature, [env.new_string(name), value]);
    }
    Some(())
}
