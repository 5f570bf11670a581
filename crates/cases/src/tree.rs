//! A case's calls as trees, joined across threads and services.

use crate::case::{Case, MethodName, Recording};
use crate::library::Library;
use anyhow::Result;
use br_classfile::Class;
use br_index::trace::Span;
use br_index::{Digest, bits};
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::collections::BTreeSet;

/// Spans below this depth begin trees of their own.
const MAX_HOPS: usize = 16;

/// A request, a task or a call. The field names are part of the JSON output.
#[derive(Serialize, Default)]
pub struct Node {
    /// Such as `GET /orders/7`, `task` or `Prices.total`.
    pub name: String,
    /// For a request or a task.
    #[serde(skip_serializing_if = "Option::is_none", flatten)]
    pub span: Option<SpanFacts>,
    /// For a call, the first line of each block that ran.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<u16>,
    pub children: Vec<Node>,
}

#[derive(Serialize)]
pub struct SpanFacts {
    pub service: String,
    pub request: String,
    pub trace: String,
    pub status: u16,
    pub micros: u64,
}

#[derive(Clone, Copy)]
struct Located<'c> {
    service: &'c str,
    recording: &'c Recording,
    span: &'c Span,
}

fn spans(case: &Case) -> impl Iterator<Item = Located<'_>> {
    let recordings = case.recordings.iter();
    recordings
        .flat_map(|(service, recording)| recording.spans.iter().map(move |span| Located { service, recording, span }))
}

fn method_name(method: &MethodName) -> String {
    br_selector::lookup::method_name(&method.class, &method.name)
}

struct Forest<'c> {
    classes: FxHashMap<Digest, Class>,
    /// The spans that are in no tree yet, by their causes.
    caused: FxHashMap<(u64, u32), Vec<Located<'c>>>,
}

/// One tree for each request that came from outside, oldest first.
pub fn trees(library: &Library, case: &Case) -> Result<Vec<Node>> {
    let versions: BTreeSet<Digest> =
        case.recordings.values().flat_map(|each| &each.methods).map(|method| method.version).collect();
    let classes = versions.into_iter().map(|version| Ok((version, Class::parse(&library.blob(version)?)?)));
    let mut forest = Forest { classes: classes.collect::<Result<_>>()?, caused: FxHashMap::default() };
    let mut all: Vec<Located> = spans(case).collect();
    all.sort_by_key(|located| (located.span.cause.is_some(), located.span.at));
    all.iter()
        .for_each(|&located| forest.caused.entry(located.span.cause.unwrap_or_default()).or_default().push(located));
    let causes = all.iter().map(|located| located.span.cause.unwrap_or_default());
    Ok(causes.flat_map(|cause| forest.caused_by(cause, 0)).collect())
}

impl Forest<'_> {
    fn caused_by(&mut self, cause: (u64, u32), hops: usize) -> Vec<Node> {
        let spans = (hops < MAX_HOPS).then(|| self.caused.remove(&cause)).flatten().unwrap_or_default();
        spans.into_iter().map(|located| self.span(located, hops + 1)).collect()
    }

    fn span(&mut self, Located { service, recording, span }: Located, hops: usize) -> Node {
        let (request, trace) = (span.request.clone(), span.trace.clone());
        let facts = SpanFacts { service: service.into(), request, trace, status: span.status, micros: span.micros };
        let name = if span.entry.is_empty() { "task".into() } else { span.entry.clone() };
        let mut nodes = vec![Node { name, span: Some(facts), ..Node::default() }];
        for call in &span.calls {
            let name = &recording.methods[call.method as usize];
            let class = &self.classes[&name.version];
            let method = &class.methods[class.method_of(name.first_block)];
            let blocks = bits::numbers(&call.blocks).filter(|&block| (block as usize) < method.blocks.len());
            let lines: BTreeSet<u16> =
                blocks.map(|block| method.body.instructions[method.instructions_of(block).start].line).collect();
            nodes.push(Node { name: method_name(name), lines: lines.into_iter().collect(), ..Node::default() });
        }
        // A call is numbered after its caller, so the last node always has all its children.
        loop {
            let mut node = nodes.pop().expect("the span's own node ends the loop");
            node.children.reverse();
            node.children.extend(self.caused_by((span.id, nodes.len() as u32), hops));
            let Some(last) = nodes.len().checked_sub(1) else { return node };
            nodes[last.min(span.calls[last].parent as usize)].children.push(node);
        }
    }
}

/// The way up from the first call that fits, to the request from outside. Empty if none fits.
pub(crate) fn path_to(case: &Case, recording: &Recording, fits: impl Fn(&MethodName, &[u8]) -> bool) -> Vec<String> {
    let position =
        |span: &Span| span.calls.iter().position(|call| fits(&recording.methods[call.method as usize], &call.blocks));
    let mut next = recording.spans.iter().find_map(|span| Some((span.id, position(span)? as u32 + 1)));
    let mut path = vec![];
    for _ in 0..MAX_HOPS {
        let Some((Located { service, recording, span }, number)) =
            next.and_then(|(id, number)| Some((spans(case).find(|located| located.span.id == id)?, number)))
        else {
            break;
        };
        let call = |number: u32| span.calls.get((number as usize).checked_sub(1)?);
        let calls = std::iter::successors(call(number), |callee| call(callee.parent)).take(span.calls.len());
        path.extend(calls.map(|call| method_name(&recording.methods[call.method as usize])));
        path.extend((!span.entry.is_empty()).then(|| format!("{} in {service}", span.entry)));
        next = span.cause;
    }
    path
}
