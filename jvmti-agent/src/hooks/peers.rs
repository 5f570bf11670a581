//! What cannot be recorded: child processes, servers outside the JVM and the project's native libraries.

use super::{Call, Null, Row, Slot};
use crate::ffi::Object;
use crate::stack::Depth;
use br_index::Peer;
use br_index::journal::Observation;
use parking_lot::Mutex;
use std::net::{IpAddr, UdpSocket};
use std::path::Path;

pub const SOCKETS: &[&str] = &[
    "java/net/AbstractPlainSocketImpl",
    "sun/nio/ch/NioSocketImpl",
    "sun/nio/ch/SocketChannelImpl",
    "sun/nio/ch/UnixAsynchronousSocketChannelImpl",
    "sun/nio/ch/WindowsAsynchronousSocketChannelImpl",
    "sun/nio/ch/DatagramChannelImpl",
    "io/netty/channel/unix/Socket",
];
pub const CONNECT: &[&str] = &[
    "connect(Ljava/net/SocketAddress;",
    "blockingConnect(Ljava/net/SocketAddress;",
    "implConnect(Ljava/net/SocketAddress;",
];
const LISTENERS: &[&str] = &[
    "sun/nio/ch/ServerSocketChannelImpl",
    "sun/nio/ch/AsynchronousServerSocketChannelImpl",
    "sun/nio/ch/DatagramChannelImpl",
];
const ADDRESS: &std::ffi::CStr = c"()Ljava/net/SocketAddress;";

pub(super) const ROWS: &[Row] = &[
    Row::entry(&["java/lang/ProcessImpl"], &["start([Ljava/lang/String;"], [Slot(0), Null], process),
    Row::entry(
        &["java/lang/Runtime"],
        &["load0(Ljava/lang/Class;", "loadLibrary0(Ljava/lang/Class;"],
        [Slot(2), Null],
        native,
    ),
    Row::entry(&["jdk/internal/loader/RawNativeLibraries"], &["load"], [Slot(1), Null], native),
    Row::entry(SOCKETS, CONNECT, [Slot(0), Slot(1)], |call| connect(call, call.second)),
    Row::entry(&["sun/nio/ch/DatagramChannelImpl"], &["send(Ljava/nio/ByteBuffer;"], [Null, Slot(2)], |call| {
        connect(call, call.second)
    }),
    Row::entry(&["java/net/DatagramSocket"], &["send"], [Null, Slot(1)], |call| {
        connect(call, call.env.call(call.second?, c"getSocketAddress", ADDRESS))
    }),
    // A pooled connection serves later tests without connecting again.
    Row::entry(SOCKETS, &["write", "implWrite", "writev"], [Slot(0), Null], |call| talk(call, call.first)),
    Row::entry(&["java/net/SocketOutputStream"], &["socketWrite"], [Slot(0), Null], |call| {
        talk(call, call.env.field(call.first?, c"impl", c"Ljava/net/AbstractPlainSocketImpl;"))
    }),
    Row::exit(LISTENERS, &["bind"], [Slot(0), Null], |call| listen(call, c"getLocalAddress")),
    Row::exit(&["java/net/ServerSocket", "java/net/DatagramSocket"], &["bind"], [Slot(0), Null], |call| {
        listen(call, c"getLocalSocketAddress")
    }),
];

/// The other end of each socket that a test connected. The socket's tag is its position.
#[derive(Default)]
pub struct Sockets(Mutex<Vec<Observation>>);

fn file_name(path: &str) -> String {
    Path::new(path).file_name().unwrap_or_default().to_string_lossy().into()
}

pub fn program(path: &str) -> Peer {
    Peer::Process(file_name(path))
}

pub fn server(address: &str) -> Peer {
    Peer::Server(parse(address).map_or(address.into(), |(host, _, port)| format!("{host}:{port}")))
}

fn process<'e>(call: &Call<'e>) -> Option<Object<'e>> {
    let program = program(&call.string(call.env.first_element(call.first?))?);
    call.agent.recorder.deal(Observation::Met(program), call.stack(Depth::Project)?.caller);
    None
}

fn native<'e>(call: &Call<'e>) -> Option<Object<'e>> {
    let (library, caller) = (call.text(call.first)?, call.stack(Depth::Project)?.caller);
    let in_project = Path::new(&library).starts_with(&call.agent.current_session()?.world.project.root)
        && Path::new(&library).exists();
    // A library's native code comes out of its jar, which is recorded.
    if in_project || caller.is_direct() {
        call.agent.recorder.observe(Observation::Met(Peer::NativeLibrary(file_name(&library))), caller);
    }
    None
}

/// Splits the text of an `InetSocketAddress`, `host/address:port`.
fn parse(address: &str) -> Option<(&str, Option<IpAddr>, u16)> {
    let (place, port) = address.rsplit_once(':')?;
    let (host, number) = place.split_once('/').unwrap_or((place, ""));
    let number = number.trim_matches(['[', ']']).split('%').next()?;
    Some((if host.is_empty() { number } else { host }, number.parse().ok(), port.parse().ok()?))
}

fn connect<'e>(call: &Call<'e>, address: Option<Object>) -> Option<Object<'e>> {
    let (address, caller) = (call.text(address)?, call.stack(Depth::Project)?.caller);
    // Only an address of this machine can be bound; binding sends nothing.
    let is_local = |ip: IpAddr| ip.is_loopback() || (!ip.is_multicast() && UdpSocket::bind((ip, 0)).is_ok());
    let peer = match parse(&address) {
        Some((_, Some(ip), port)) if is_local(ip) => Observation::Connected(port),
        _ => Observation::Met(server(&address)),
    };
    if let Some(socket) = call.first {
        let mut peers = call.agent.hooks.sockets.0.lock();
        let number = peers.iter().position(|known| *known == peer).unwrap_or_else(|| {
            peers.push(peer.clone());
            peers.len() - 1
        });
        call.agent.jvmti.set_tag(socket, number as u32);
    }
    call.agent.recorder.deal(peer, caller);
    None
}

fn talk<'e>(call: &Call<'e>, socket: Option<Object>) -> Option<Object<'e>> {
    let number = call.agent.jvmti.tag(socket?)?;
    let peer = call.agent.hooks.sockets.0.lock().get(number as usize)?.clone();
    call.agent.recorder.observe(peer, Default::default());
    None
}

fn listen<'e>(call: &Call<'e>, getter: &std::ffi::CStr) -> Option<Object<'e>> {
    let (_, _, port) = parse(&call.text(call.env.call(call.first?, getter, ADDRESS))?)?;
    call.agent.recorder.observe(Observation::Listened(port), call.stack(Depth::Project)?.caller);
    None
}
