//! What Kotlin's compiler adds.

use super::pattern::Step::*;
use super::pattern::{Locals, opcode};
use super::{Filtered, Subject};
use br_classfile::opcode::*;
use br_classfile::{Name, Op, access};
use std::collections::BTreeMap;

const IAND: u8 = 126;
const ARETURN: u8 = 176;

pub(super) const FILTERS: [fn(Subject, &mut Filtered); 5] = [lateinit, when, safe_calls, default_arguments, coroutines];

/// Accessors, the members of data and value classes, and methods that only pass a call on.
pub(super) fn is_implicit(subject: Subject, of_class: &[Name], own: &[Name]) -> bool {
    let Subject { class, method, body, .. } = subject;
    let has = |names: &[Name], wanted: &str| names.iter().any(|name| &**name == wanted);
    let passed_to = body.instructions.iter().rev().nth(1).and_then(|call| call.op.member());
    let is_forwarder = || body.instructions.iter().rev().skip(2).all(|at| matches!(opcode(&at.op), ILOAD..=ALOAD));
    let is_overload = passed_to.is_some_and(|to| to.owner == class.name && fills_in_defaults(&to.name, &to.descriptor));
    (class.source_file.is_some() && body.instructions.iter().all(|instruction| instruction.line == 0))
        || (method.is(access::SYNTHETIC) && method.name.starts_with("access$"))
        || (has(of_class, "kotlin/jvm/JvmInline") && !method.is(access::STATIC))
        || (has(own, "kotlin/jvm/JvmOverloads") && is_overload)
        || (passed_to.is_some_and(|to| to.name == method.name && to.owner.ends_with("$DefaultImpls")) && is_forwarder())
}

fn fills_in_defaults(name: &str, descriptor: &str) -> bool {
    name.ends_with("$default") || descriptor.ends_with("ILkotlin/jvm/internal/DefaultConstructorMarker;)V")
}

fn lateinit(subject: Subject, filtered: &mut Filtered) {
    for jump in (0..subject.body.instructions.len()).filter(|&at| subject.is(at, IFNULL) || subject.is(at, IFNONNULL)) {
        let start = subject.target(jump).filter(|_| subject.is(jump, IFNULL)).unwrap_or(jump + 1);
        let complain = [Is(LDC), Call("throwUninitializedPropertyAccessException")];
        let Some(mut end) = subject.after(start + usize::from(subject.is(start, POP)), &complain) else { continue };
        for follower in [ACONST_NULL, GOTO, ATHROW] {
            end += usize::from(subject.ways.entries.get(end) == Some(&1) && subject.is(end, follower));
        }
        filtered.hide(jump..jump + 1);
        filtered.hide(start..end);
    }
}

/// The last resort of a `when` that names every case.
fn when(subject: Subject, filtered: &mut Filtered) {
    for thrower in subject.find(&[New("kotlin/NoWhenBranchMatchedException"), Is(DUP), Call("<init>"), Is(ATHROW)]) {
        let Some(last) = (0..thrower.start).rfind(|&at| subject.target(at) == Some(thrower.start)) else { continue };
        match subject.is(last, LOOKUPSWITCH) {
            true => filtered.drop_default(subject.ways, last),
            false => filtered.hide(last..last + 1),
        }
        filtered.hide(thrower);
    }
    // An enum that may be null gets the number -1.
    for check in subject.find(&[Is(DUP), Is(IFNONNULL), Is(POP), Is(LDC), Is(GOTO), Is(GETSTATIC), Is(SWAP)]) {
        if let Some(end) = subject.after(check.end, &[Call("ordinal"), Is(IALOAD)]) {
            filtered.hide(check.start..end);
        }
    }
}

/// In `a?.b?.c`, a null at any step counts for all of them.
fn safe_calls(subject: Subject, filtered: &mut Filtered) {
    let mut chains: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for jump in subject.find(&[Is(IFNULL)]).map(|range| range.start).filter(|&jump| jump > 0) {
        let Some(target) = subject.target(jump) else { continue };
        let is_on_stack = subject.is(jump - 1, DUP) && subject.is(target, POP);
        let is_in_local = subject.is(target, ACONST_NULL)
            && matches!(subject.op(jump - 1), tested @ Some(Op::Local { opcode: ALOAD, .. }) if subject.op(jump + 1) == tested);
        if is_on_stack || is_in_local {
            chains.entry(target).or_default().push(subject.ways.from(jump).start);
        }
    }
    for (target, firsts) in chains.into_iter().filter(|(_, firsts)| firsts.len() > 1) {
        let null = Vec::from_iter(firsts.iter().map(|first| first + 1));
        for jump in (0..target).filter(|&at| subject.is(at, IFNULL) && firsts.contains(&subject.ways.from(at).start)) {
            filtered.branches.insert(jump, vec![vec![subject.ways.from(jump).start], null.clone()]);
        }
    }
}

/// Asking which arguments were given, and refusing a call through `super`.
fn default_arguments(subject: Subject, filtered: &mut Filtered) {
    let method = subject.method;
    if method.is(access::SYNTHETIC) && fills_in_defaults(&method.name, &method.descriptor) {
        let refusal = New("java/lang/UnsupportedOperationException");
        let no_super = [Is(ALOAD), Is(IFNULL), refusal, Is(DUP), Is(LDC), Call("<init>"), Is(ATHROW)];
        let mut at = subject.after(0, &no_super).unwrap_or(0);
        filtered.hide(0..at);
        while let Some(end) = subject.after(at, &[Is(ILOAD), Is(LDC), Is(IAND), Is(IFEQ)]) {
            filtered.hide(end - 1..end);
            at = subject.target(end - 1).unwrap_or(end).max(end);
        }
    }
}

/// The state machine of a suspending function: finding the state, suspending, and resuming.
fn coroutines(subject: Subject, filtered: &mut Filtered) {
    let marker = Call("getCOROUTINE_SUSPENDED");
    subject.find(&[Is(DUP), marker, Is(IF_ACMPNE), Is(ARETURN), Is(POP)]).for_each(|range| filtered.hide(range));
    let for_debugger = [Is(DUP), marker, Is(IF_ACMPNE), Is(ALOAD), Call("probeCoroutineSuspended")];
    subject.find(&for_debugger).for_each(|range| filtered.hide(range));

    let mut locals = Locals::default();
    let dispatch = [marker, Store('s'), Is(ALOAD), Field(GETFIELD, "label"), Is(LOOKUPSWITCH)];
    let Some(first) = (0..subject.body.instructions.len()).find_map(|at| subject.bind(at, &dispatch, &mut locals))
    else {
        return;
    };
    filtered.hide(0..subject.after(first, &[Is(ALOAD), Call("throwOnFailure")]).unwrap_or(first));
    for at in first..subject.body.instructions.len() {
        if subject.bind(at, &[Load('s'), Is(IF_ACMPNE), Load('s'), Is(ARETURN)], &mut locals).is_some() {
            filtered.hide(at - usize::from(subject.is(at - 1, DUP))..subject.target(at + 1).unwrap_or(at));
        }
    }
    let refusal = [New("java/lang/IllegalStateException"), Is(DUP), Is(LDC), Call("<init>"), Is(ATHROW)];
    if let Some(default) = subject.target(first - 1) {
        filtered.hide(default..subject.after(default, &refusal).unwrap_or(default));
    }
}
