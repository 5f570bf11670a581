//! Values that differ in every build and that Spring Boot loads for every context: the build's and the commit's
//! stamps. Loading them depends only on their file being there, and using one depends on that entry.

use super::{Call, Null, Row, Slot};
use crate::ffi::Object;
use crate::recorder::Recorded;
use crate::stack::Depth;
use br_index::Input;

const HOLDERS: &[&str] = &["org/springframework/boot/info/InfoProperties"];
/// Each holder's class, the resource that fills it, and the prefix that its keys have there.
const FILES: [(&str, &str, &str); 2] = [
    ("org/springframework/boot/info/GitProperties", "git.properties", "git."),
    ("org/springframework/boot/info/BuildProperties", "META-INF/build-info.properties", "build."),
];
const LOADERS: [&str; 2] = [
    "org/springframework/boot/autoconfigure/info/ProjectInfoAutoConfiguration",
    "org/springframework/boot/autoconfigure/condition/OnResourceCondition",
];
const START_UP_LINE: [&str; 1] = ["org/springframework/boot/StartupInfoLogger"];
const FRAMES: usize = 30;

pub(super) const ROWS: &[Row] = &[
    Row::entry(HOLDERS, &["get(Ljava/lang/String;)"], [Slot(0), Slot(1)], use_stamp),
    Row::entry(HOLDERS, &["iterator", "toPropertySource"], [Slot(0), Null], use_stamp),
];

/// What the read of a resource depends on.
pub fn narrow(call: &Call, input: Input) -> Input {
    match input {
        Input::Resource(name) | Input::Resources(name)
            if FILES.iter().any(|(_, file, _)| *file == name) && is_called_by(call, &LOADERS) =>
        {
            Input::Entry(name, None)
        }
        other => other,
    }
}

/// Whether a property is read only for the log line that says who started an application.
pub fn is_only_logged(call: &Call, key: &str) -> bool {
    key == "user.name" && is_called_by(call, &START_UP_LINE)
}

/// Whether the call comes from one of these classes, through nothing but Spring and the JDK.
fn is_called_by(call: &Call, callers: &[&str]) -> bool {
    let jvmti = call.agent.jvmti;
    let classes = jvmti.stack(1, FRAMES).map(|method| {
        let class = jvmti.declaring_class(call.env, method)?;
        let name = jvmti.class_name(class);
        call.env.release(class);
        name
    });
    let is_passing =
        |class: &String| ["org/springframework/", "java/", "jdk/", "sun/"].iter().any(|start| class.starts_with(start));
    classes
        .map_while(|class| class.filter(is_passing))
        .any(|class| callers.iter().any(|caller| class.starts_with(caller)))
}

fn use_stamp<'e>(call: &Call<'e>) -> Option<Object<'e>> {
    let (agent, env) = (call.agent, call.env);
    let classes: Vec<Object> =
        std::iter::successors(Some(env.class_of(call.first?)), |&class| env.superclass(class)).collect();
    let names: Vec<String> = classes.iter().filter_map(|&class| agent.jvmti.class_name(class)).collect();
    let (_, file, prefix) = FILES.iter().find(|(holder, ..)| names.iter().any(|name| name == holder))?;
    let input = match call.string(call.second) {
        Some(key) => Input::Entry(file.to_string(), Some(format!("{prefix}{key}"))),
        None => Input::Resource(file.to_string()),
    };
    // The holder keeps nothing of the call, so the later users of its library do not inherit it.
    let own: Vec<u32> = classes.iter().filter_map(|&class| Some(agent.classes.of(agent.jvmti, class)?.id)).collect();
    let mut caller = call.stack(Depth::Project)?.caller;
    caller.libraries.retain(|id| !own.contains(id));
    agent.recorder.look_up(input, caller, Recorded::Always);
    None
}
