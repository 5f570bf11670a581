//! Spring MVC's and WebFlux's annotated mappings.

use crate::formats::settings;
use crate::program::annotations::{find, texts};
use crate::program::{MemberId, Program, TypeId};
use br_classfile::Applied;

const MAPPING: &[&str] = &["RequestMapping"];

pub fn is_controller(program: &Program, class: TypeId) -> bool {
    // Before Spring 6, a mapping on any bean's class was enough.
    program.is_annotated(class, &["Controller", "RestController", "RepositoryRestController"])
        || (program.is_annotated(class, MAPPING)
            && program.is_annotated(class, &["Component", "Service"])
            && !program.is_annotated(class, &["FeignClient"]))
}

/// Each verb and path that a method of `class` is mapped to. Its nearest declaration with a mapping counts.
pub fn names(program: &Program, class: TypeId, declarations: &[MemberId]) -> Vec<String> {
    let Some(own) = declarations.iter().find_map(|&it| find(program.annotations(it), MAPPING)) else { return vec![] };
    let outer = program.inherited_annotation(class, MAPPING);
    let paths = |mapping: Option<&Applied>| {
        let written = mapping.map_or(vec![], |mapping| texts(mapping, &["value", "path", "url"]));
        let resolved = written.into_iter().map(|path| settings::resolve(program, program.types[class].module, path));
        Some(Vec::from_iter(resolved)).filter(|paths| !paths.is_empty()).unwrap_or_else(|| vec![String::new()])
    };
    let mut verbs: Vec<&str> = outer.into_iter().chain([own]).flat_map(|it| texts(it, &["method"])).collect();
    if verbs.is_empty() {
        verbs.push("ANY");
    }
    let mut names = vec![];
    for prefix in paths(outer) {
        for path in paths(Some(own)) {
            names.extend(verbs.iter().map(|verb| name(verb, &prefix, &path)));
        }
    }
    names.sort();
    names.dedup();
    names
}

pub(super) fn name(verb: &str, prefix: &str, path: &str) -> String {
    format!("{verb} {}", join(prefix, path))
}

pub(super) fn join(prefix: &str, path: &str) -> String {
    let (prefix, rest) = (prefix.trim_start_matches('/'), path.trim_start_matches('/'));
    match prefix.strip_suffix("/*").unwrap_or(prefix).trim_end_matches('/') {
        _ if path.is_empty() => format!("/{prefix}"),
        "" | "*" => format!("/{rest}"),
        prefix => format!("/{prefix}/{rest}"),
    }
}

/// Whether a client's mapping can be a call of a server's, which may have a context path before it or the reverse.
pub fn may_call(client: &str, server: &str) -> bool {
    let (Some(client), Some(server)) = (client.split_once(' '), server.split_once(' ')) else { return false };
    let segments = |path| str::rsplit(path, '/').filter(|segment| !segment.is_empty());
    let mut pairs = segments(client.1).zip(segments(server.1));
    (client.0 == server.0 || client.0 == "ANY" || server.0 == "ANY")
        && pairs.clone().any(|(a, b)| a == b && !a.starts_with('{'))
        && pairs.all(|(a, b)| a == b || (a.starts_with('{') && b.starts_with('{')))
}
