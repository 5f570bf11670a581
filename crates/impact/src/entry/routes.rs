//! Functional routes of WebFlux and Spring MVC, read from the code that builds a `RouterFunction`.

use super::{Entry, http};
use crate::Kind;
use crate::program::annotations::{has, is_one_of};
use crate::program::{MemberId, Program};
use br_classfile::opcode::INVOKESTATIC;
use br_classfile::{DataFlow, Member, Op, Source, access, descriptor};
use std::collections::BTreeSet;

const PACKAGES: &[&str] =
    &["org/springframework/web/reactive/function/server/", "org/springframework/web/servlet/function/"];
const VERBS: &[&str] = &["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];

pub struct Route {
    /// The `@Bean` method.
    pub router: MemberId,
    /// The method and the instruction that make the handler.
    pub site: (MemberId, usize),
}

pub(super) fn find(program: &Program) -> Vec<Entry> {
    let mut entries = vec![];
    for router in program.methods() {
        if program.method(router).descriptor.ends_with("/RouterFunction;")
            && has(program.annotations(router), &["Bean"])
        {
            Reader { program, entries: &mut entries, open: vec![] }.read(router, "");
        }
    }
    entries
}

struct Reader<'r> {
    program: &'r Program,
    entries: &'r mut Vec<Entry>,
    /// From the `@Bean` method to the one being read.
    open: Vec<MemberId>,
}

impl Reader<'_> {
    fn read(&mut self, method: MemberId, prefix: &str) {
        if self.open.contains(&method) {
            return;
        }
        self.open.push(method);
        let (program, module) = (self.program, self.program.types[method.0].module);
        let code = Code { program, method, flow: DataFlow::of(program.method(method)) };
        let mut prefixes = vec![String::new(); program.method(method).body.instructions.len()];
        // A nesting call follows its arguments, so the outer prefix is met first from the end.
        for index in (0..prefixes.len()).rev() {
            let Op::Invoke { opcode, method: callee } = code.op(index) else { continue };
            let here = http::join(prefix, &prefixes[index]);
            if !is_one_of(&callee.owner, PACKAGES) {
                let helper =
                    program.resolve_call(module, callee).filter(|_| callee.descriptor.contains("/RouterFunction"));
                helper.into_iter().for_each(|helper| self.read(helper, &here));
                continue;
            }
            let first = usize::from(*opcode != INVOKESTATIC);
            let parameters: Vec<&str> = descriptor::parameters(&callee.descriptor).collect();
            let Some(last) = parameters.iter().rposition(|it| it.contains("/function")) else { continue };
            let name = callee.name.trim_end_matches("$default");
            let conditions =
                (0..last).filter(|&it| parameters[it].ends_with("/String;") || parameters[it].contains("Pred"));
            let (verbs, path) = code.predicate(conditions.flat_map(|it| code.behind(index, first + it)).collect());
            let functions = code.functions(index, first + last);
            if matches!(name, "nest" | "andNest" | "path" | "router" | "coRouter") {
                let nested = http::join(&prefixes[index], &path);
                code.behind(index, first + last).into_iter().for_each(|inner| prefixes[inner] = nested.clone());
                functions.into_iter().for_each(|(_, builder)| self.read(builder, &http::join(&here, &path)));
            } else if !parameters[last].contains("Predicate")
                && (VERBS.contains(&name) || matches!(name, "route" | "andRoute"))
            {
                let verbs = if VERBS.contains(&name) { vec![name] } else { verbs };
                // A handler that cannot be seen leaves the route with the method that declares it.
                let functions = if functions.is_empty() { vec![(index, method)] } else { functions };
                for (verb, &(site, handler)) in verbs.iter().flat_map(|verb| functions.iter().map(move |it| (verb, it)))
                {
                    let (router, name) = (self.open[0], http::name(verb, &here, &path));
                    let route = Some(Route { router, site: (method, site) });
                    self.entries.push(Entry { route, ..Entry::new(program, Kind::Http, name, router.0, handler) });
                }
            }
        }
        self.open.pop();
    }
}

struct Code<'c> {
    program: &'c Program,
    method: MemberId,
    flow: DataFlow,
}

impl<'c> Code<'c> {
    fn op(&self, index: usize) -> &'c Op {
        &self.program.method(self.method).body.instructions[index].op
    }

    fn producers(&self, index: usize, operand: usize) -> impl Iterator<Item = usize> {
        let instruction = |source: &Source| if let Source::Instruction(at) = *source { Some(at.into()) } else { None };
        self.flow.operand(index, operand).iter().filter_map(instruction)
    }

    fn behind(&self, index: usize, operand: usize) -> BTreeSet<usize> {
        self.producers(index, operand).flat_map(|at| self.flow.behind(at).into_iter().chain([at])).collect()
    }

    /// The verbs and the path that some instructions ask for.
    fn predicate(&self, instructions: BTreeSet<usize>) -> (Vec<&'c str>, String) {
        let names = instructions.iter().filter_map(|&index| Some(&*self.op(index).member()?.name));
        let verbs: Vec<&str> = names.filter(|name| VERBS.contains(name)).collect();
        let strings = &self.program.types[self.method.0].methods[self.method.1].written.strings;
        let mut paths = strings.iter().filter(|(index, _)| instructions.contains(index)).map(|(_, text)| &**text);
        let path = paths.clone().find(|text| text.starts_with('/')).or_else(|| paths.next());
        // A concatenation marks its variables with U+0001.
        (if verbs.is_empty() { vec!["ANY"] } else { verbs }, path.unwrap_or_default().replace('\u{1}', "*"))
    }

    /// The methods behind a function that is passed, each with the instruction that makes it.
    fn functions(&self, index: usize, operand: usize) -> Vec<(usize, MemberId)> {
        let (program, module) = (self.program, self.program.types[self.method.0].module);
        let of_class = |class: &str| {
            let methods = program.find(module, class).into_iter().flat_map(|class| program.methods_of(class));
            let mut methods = methods.filter(|&it| !program.method(it).is(access::BRIDGE));
            methods.find(|&it| matches!(&*program.method(it).name, "handle" | "invoke" | "accept" | "get"))
        };
        let of_type = |member: &Member| of_class(descriptor::class(descriptor::result(&member.descriptor))?);
        let function = |source: &Source| match *source {
            Source::Instruction(at) => match self.op(at.into()) {
                Op::Dynamic { target, .. } => program.resolve_call(module, target.as_ref()?),
                Op::Type { name, .. } => of_class(name),
                op => of_type(op.member()?),
            }
            .map(|found| (at.into(), found)),
            Source::Parameter(number) => {
                let method = program.method(self.method);
                let position = usize::from(number).checked_sub(usize::from(!method.is(access::STATIC)))?;
                let parameter = descriptor::parameters(&method.descriptor).nth(position)?;
                Some((index, of_class(descriptor::class(parameter)?)?))
            }
        };
        self.flow.operand(index, operand).iter().filter_map(function).collect()
    }
}
