//! The hidden parts of `synchronized`, `assert` and record patterns.

use super::pattern::Step::*;
use super::{Filtered, Subject};
use br_classfile::opcode::*;

/// The handler that releases the lock.
pub(super) fn synchronized(subject: Subject, filtered: &mut Filtered) {
    let by_javac = [Store('e'), Is(ALOAD), Is(MONITOREXIT), Load('e'), Is(ATHROW)];
    let by_eclipse = [Is(ALOAD), Is(MONITOREXIT), Is(ATHROW)];
    for start in subject.handlers(None) {
        if let Some(end) = subject.after(start, &by_javac).or_else(|| subject.after(start, &by_eclipse)) {
            filtered.hide(start..end);
        }
    }
}

/// Finding out, and asking, whether assertions are on.
pub(super) fn assertions(subject: Subject, filtered: &mut Filtered) {
    const FLAG: &str = "$assertionsDisabled";
    if subject.class.field(FLAG).is_none() {
        return;
    }
    let set = [Is(LDC), Call("desiredAssertionStatus"), Is(IFNE), Is(LDC), Is(GOTO), Is(LDC), Field(PUTSTATIC, FLAG)];
    subject.find(&set).for_each(|range| filtered.hide(range));
    subject.find(&[Field(GETSTATIC, FLAG), Is(IFNE)]).for_each(|range| filtered.hide(range.start + 1..range.end));
}

/// The handler that wraps what an accessor throws.
pub(super) fn record_patterns(subject: Subject, filtered: &mut Filtered) {
    let new = New("java/lang/MatchException");
    let wrap = [Store('e'), new, Is(DUP), Load('e'), Call("toString"), Load('e'), Call("<init>"), Is(ATHROW)];
    for start in subject.handlers(Some("java/lang/Throwable")) {
        if let Some(end) = subject.after(start, &wrap) {
            filtered.hide(start..end);
        }
    }
}
