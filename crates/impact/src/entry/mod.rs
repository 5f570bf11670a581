//! Finds the methods through which work enters a service.

pub mod dubbo;
pub mod http;
pub mod removed;
mod routes;

use crate::program::annotations::has;
use crate::program::{MemberId, Program, TypeId};
use crate::{Endpoint, Handler, Kind};
use br_classfile::{Applied, access};

const SCHEDULED: &[&str] = &["Scheduled", "Schedules", "Schedule", "XxlJob"];
const LISTENERS: &[&str] = &[
    "KafkaListener",
    "KafkaListeners",
    "KafkaHandler",
    "RabbitListener",
    "RabbitListeners",
    "RabbitHandler",
    "JmsListener",
    "JmsListeners",
    "SqsListener",
    "PulsarListener",
    "StreamListener",
    "ServiceActivator",
    "MessageMapping",
    "SubscribeMapping",
    "OnOpen",
    "OnMessage",
    "OnClose",
    "OnError",
];

/// Library types, and the method that their framework calls.
const BY_SUPERTYPE: &[(Kind, &[&str], &str)] = &[
    (Kind::Scheduled, &["org/quartz/Job", "InterruptableJob", "SimpleJob", "IJobHandler"], "execute"),
    (Kind::Scheduled, &["QuartzJobBean"], "executeInternal"),
    (Kind::Listener, &["MessageListener", "ChannelAwareMessageListener", "SessionAwareMessageListener"], "onMessage"),
    (Kind::Listener, &["RocketMQListener", "RocketMQReplyListener", "StreamListener"], "onMessage"),
    (Kind::Listener, &["AcknowledgingMessageListener", "BatchMessageListener"], "onMessage"),
    (Kind::Listener, &["MessageListenerConcurrently", "MessageListenerOrderly"], "consumeMessage"),
];

pub struct Entry {
    pub endpoint: Endpoint,
    /// The class whose instance serves it, which may have inherited the handler.
    pub bean: TypeId,
    pub handler: MemberId,
    pub route: Option<routes::Route>,
}

impl Entry {
    fn new(program: &Program, kind: Kind, name: String, bean: TypeId, handler: MemberId) -> Self {
        let (class, method) = (&program.types[handler.0].class, program.method(handler));
        let endpoint = Endpoint {
            kind,
            name,
            module: program.modules[program.types[bean].module].name.clone(),
            handler: Handler {
                class: class.name.to_string(),
                method: method.name.to_string(),
                descriptor: method.descriptor.to_string(),
            },
        };
        Self { endpoint, bean, handler, route: None }
    }
}

/// Whether an annotation makes an endpoint of its method, and does nothing else.
pub fn is_entry_annotation(name: &str) -> bool {
    SCHEDULED.contains(&name) || LISTENERS.contains(&name) || name.ends_with("Mapping")
}

fn member_name(class: &str, method: &str) -> String {
    format!("{}#{method}", class.replace('/', "."))
}

/// Sorted by endpoint.
pub fn find(program: &Program, extra_annotations: &[String]) -> Vec<Entry> {
    let extra: Vec<String> = extra_annotations.iter().map(|it| it.trim_start_matches('@').replace('$', ".")).collect();
    let is_custom = |annotations: &[Applied]| {
        let mut names = annotations.iter().map(|annotation| format!(".{}", annotation.class.replace(['/', '$'], ".")));
        names.any(|name| extra.iter().any(|wanted| name.ends_with(&format!(".{wanted}"))))
    };
    let mut entries = dubbo::find(program);
    entries.extend(routes::find(program));
    for (bean, class) in program.types.iter().enumerate().filter(|(_, class)| class.is_concrete()) {
        let is_controller = http::is_controller(program, bean);
        let is_custom_class = class.supers.iter().any(|&it| is_custom(&program.types[it].declared.annotations));
        let statics = program.methods_of(bean).filter(|&method| program.method(method).is(access::STATIC));
        for (handler, declarations) in
            program.instance_methods(bean).into_iter().chain(statics.map(|it| (it, vec![it])))
        {
            let method = program.method(handler);
            let any = |test: &dyn Fn(&[Applied]) -> bool| declarations.iter().any(|&it| test(program.annotations(it)));
            let mut add = |kind, name| entries.push(Entry::new(program, kind, name, bean, handler));
            if is_controller {
                http::names(program, bean, &declarations).into_iter().for_each(|name| add(Kind::Http, name));
            }
            let is_open = method.is(access::PUBLIC) && !method.is(access::STATIC);
            let mut by_supertype = BY_SUPERTYPE.iter().filter(|row| *row.2 == *method.name);
            let kind = match () {
                () if any(&|all| has(all, SCHEDULED)) => Some(Kind::Scheduled),
                () if any(&|all| has(all, LISTENERS)) => Some(Kind::Listener),
                () if any(&is_custom) || (is_custom_class && is_open) => Some(Kind::Custom),
                () => by_supertype.find(|row| program.extends(bean, row.1)).map(|row| row.0),
            };
            kind.into_iter().for_each(|kind| add(kind, member_name(&class.class.name, &method.name)));
        }
    }
    entries.sort_by(|a, b| a.endpoint.cmp(&b.endpoint));
    entries
}
