//! What javac adds to close the resource of a `try`: a handler, and the same closing on the normal way out.

use super::pattern::Step::*;
use super::pattern::{Locals, Step};
use super::{Filtered, Subject};
use br_classfile::opcode::*;

// `r` is the resource, `e` what the body threw, and `s` what closing threw.
const NULL_CHECK: [Step; 2] = [Load('r'), Is(IFNULL)];
const CLOSE: [Step; 2] = [Load('r'), Call("close")];
const SUPPRESS: [Step; 5] = [Is(GOTO), Store('s'), Load('e'), Load('s'), Call("addSuppressed")];

pub(super) fn closing(subject: Subject, filtered: &mut Filtered) {
    for start in subject.handlers(Some("java/lang/Throwable")) {
        for check in [&NULL_CHECK[..], &[]] {
            let close = [check, &CLOSE].concat();
            let since_11 = [&[Store('e')], &close[..], &SUPPRESS, &[Load('e'), Is(ATHROW)]].concat();
            hide(subject, filtered, start, &since_11, &close);

            // Earlier versions note the exception, and close in a `finally`.
            let in_8 = [check, &[Load('e'), Is(IFNULL)], &CLOSE, &SUPPRESS, &[Is(GOTO)], &CLOSE].concat();
            let in_9 = [check, &[Load('e'), Load('r'), Call("$closeResource")]].concat();
            for close in [in_8, in_9] {
                let note = [Store('t'), Load('t'), Store('e'), Load('t'), Is(ATHROW), Store('f')];
                hide(subject, filtered, start, &[&note, &close[..], &[Load('f'), Is(ATHROW)]].concat(), &close);
            }
        }
    }
}

fn hide(subject: Subject, filtered: &mut Filtered, start: usize, handler: &[Step], close: &[Step]) {
    let mut locals = Locals::default();
    let Some(end) = subject.bind(start, handler, &mut locals) else { return };
    locals.forget('s');
    let nearest = (0..start).rev().find_map(|at| Some((at, subject.bind(at, close, &mut locals)?)));
    if let Some((normal, after)) = nearest {
        filtered.hide(normal..after + usize::from(subject.is(after, GOTO)));
        filtered.hide(start..end);
    }
}
