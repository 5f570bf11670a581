//! Field and method descriptors.

/// The descriptor of each parameter. Stops at the first malformed one.
pub fn parameters(descriptor: &str) -> impl Iterator<Item = &str> {
    let mut rest = descriptor.strip_prefix('(').unwrap_or("");
    std::iter::from_fn(move || {
        let element = rest.trim_start_matches('[');
        let length = match element.bytes().next()? {
            b'L' => element.find(';')? + 1,
            b'B' | b'C' | b'D' | b'F' | b'I' | b'J' | b'S' | b'Z' => 1,
            _ => return None,
        };
        let parameter;
        (parameter, rest) = rest.split_at(rest.len() - element.len() + length);
        Some(parameter)
    })
}

pub fn result(descriptor: &str) -> &str {
    descriptor.rsplit_once(')').map_or(descriptor, |(_, result)| result)
}

/// How many stack or local slots a value of this type takes.
pub fn slots(descriptor: &str) -> usize {
    match descriptor {
        "V" => 0,
        "J" | "D" => 2,
        _ => 1,
    }
}

/// The class that a field descriptor names, arrays seen through.
pub fn class(descriptor: &str) -> Option<&str> {
    descriptor.trim_start_matches('[').strip_prefix('L')?.strip_suffix(';')
}

/// The classes in a descriptor or a generic signature. A signature may also yield words that name no class.
pub fn classes(signature: &str) -> impl Iterator<Item = &str> {
    signature.split([';', '<', '>', ':']).filter_map(|part| Some(part.split_once('L')?.1))
}
