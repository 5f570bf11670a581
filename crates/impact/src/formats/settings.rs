//! YAML and properties files as flat lists of keys, and Spring's placeholders.

use super::MAX_NESTING;
use crate::program::{Content, ModuleId, Program, simple_name};
use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;
use yaml_rust2::parser::{Event, Parser};

const MAX_SETTINGS: usize = 100_000;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Setting {
    /// The number of its document in the file. A later one wins, or is for another profile.
    pub document: usize,
    /// As in `a.b.0.c`.
    pub key: String,
    pub value: String,
}

/// The spelling in which Spring's relaxed names agree, with `a[0]` as `a.0`.
pub fn canonical(key: &str) -> String {
    key.trim().replace(['-', '_', ']'], "").replace(".[", ".").replace('[', ".").to_lowercase()
}

/// Whether a canonical key is `parent`, or below it.
pub fn is_within(key: &str, parent: &str) -> bool {
    key.strip_prefix(parent).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

pub fn properties(text: &str) -> Vec<Setting> {
    let (mut settings, mut document, mut lines) = (vec![], 0, text.lines().map(str::trim_start));
    while let Some(line) = lines.next() {
        document += usize::from(matches!(line.trim_end(), "#---" | "!---"));
        if line.is_empty() || line.starts_with(['#', '!']) {
            continue;
        }
        let mut line = line.to_string();
        while (line.len() - line.trim_end_matches('\\').len()) % 2 == 1 {
            line.pop();
            line += lines.next().unwrap_or_default();
        }
        let separators = line.match_indices(['=', ':', ' ', '\t']).map(|(at, _)| at);
        let (key, rest) =
            line.split_at(separators.clone().find(|&at| !line[..at].ends_with('\\')).unwrap_or(line.len()));
        let value = rest.trim_start().strip_prefix(['=', ':']).unwrap_or(rest).trim_start();
        settings.push(Setting { document, key: key.replace('\\', ""), value: value.into() });
    }
    // The last of a repeated key wins.
    let mut seen = rustc_hash::FxHashSet::default();
    settings.reverse();
    settings.retain(|setting| seen.insert((setting.document, setting.key.clone())));
    settings.reverse();
    settings
}

/// Reads JSON too.
pub fn yaml(text: &str) -> Result<Vec<Setting>> {
    // Maven's `@name@` is no YAML until the build replaces it.
    let text = text.replace('@', "\u{ff20}");
    let mut reader = Yaml { parser: Parser::new_from_str(&text), anchors: FxHashMap::default(), count: 0 };
    let (mut settings, mut document) = (vec![], 0);
    loop {
        match reader.next()? {
            Event::StreamEnd => return Ok(settings),
            Event::DocumentEnd => document += 1,
            Event::StreamStart | Event::DocumentStart => {}
            event => {
                let pairs = reader.node(event, 0)?.into_iter().filter(|(key, _)| !key.is_empty());
                settings.extend(pairs.map(|(key, value)| Setting { document, key, value }));
            }
        }
    }
}

type Pairs = Vec<(String, String)>;

struct Yaml<'t> {
    parser: Parser<std::str::Chars<'t>>,
    anchors: FxHashMap<usize, Pairs>,
    count: usize,
}

impl Yaml<'_> {
    fn next(&mut self) -> Result<Event> {
        Ok(self.parser.next_token()?.0)
    }

    fn node(&mut self, event: Event, depth: usize) -> Result<Pairs> {
        ensure!(depth <= MAX_NESTING, "its keys nest over {MAX_NESTING} deep");
        let (pairs, anchor) = match event {
            Event::Scalar(value, _, anchor, _) => (vec![(String::new(), value.replace('\u{ff20}', "@"))], anchor),
            Event::Alias(anchor) => {
                let pairs = self.anchors.get(&anchor).context("an alias refers to itself")?;
                self.count += pairs.len();
                ensure!(self.count <= MAX_SETTINGS, "its aliases expand to over {MAX_SETTINGS} keys");
                return Ok(pairs.clone());
            }
            Event::SequenceStart(anchor, _) => (self.children(false, depth)?, anchor),
            Event::MappingStart(anchor, _) => (self.children(true, depth)?, anchor),
            _ => bail!("it ends inside a value"),
        };
        if anchor != 0 {
            self.anchors.insert(anchor, pairs.clone());
        }
        Ok(pairs)
    }

    fn children(&mut self, has_keys: bool, depth: usize) -> Result<Pairs> {
        let mut pairs = vec![];
        for position in 0.. {
            let mut event = self.next()?;
            if matches!(event, Event::SequenceEnd | Event::MappingEnd) {
                break;
            }
            let mut name = position.to_string();
            if has_keys {
                name = self.node(event, depth + 1)?.pop().unwrap_or_default().1;
                event = self.next()?;
            }
            for (key, value) in self.node(event, depth + 1)? {
                let parts = [&*name, &*key].into_iter().filter(|part| !matches!(*part, "" | "<<"));
                pairs.push((Vec::from_iter(parts).join("."), value));
            }
        }
        // An empty list or map is a value too.
        Ok(if pairs.is_empty() { vec![Default::default()] } else { pairs })
    }
}

/// The canonical keys that a text refers to, as `${a.b:default}` or as a validation message's `{a.b}`.
pub fn placeholders(text: &str) -> impl Iterator<Item = String> {
    text.match_indices('{').filter_map(|(at, _)| {
        let key = &text[at + 1..at + text[at..].find([':', '}'])?];
        (text[..at].ends_with('$') || key.contains('.')).then(|| canonical(key))
    })
}

/// Replaces each placeholder with its value in the default profile, or else with its own default.
pub fn resolve(program: &Program, module: ModuleId, text: &str) -> String {
    let value = |key: &str| {
        let files = program.resources.iter().filter(|it| simple_name(&it.path).starts_with("application."));
        let mut files = Vec::from_iter(files.filter(|it| program.modules[module].service.contains(&it.module)));
        files.sort_by_key(|it| (it.module != module, !it.path.ends_with(".properties")));
        files.into_iter().find_map(|file| match &file.content {
            Content::Settings(all) => all.iter().find(|it| canonical(&it.key) == canonical(key)).map(|it| &*it.value),
            _ => None,
        })
    };
    let mut text = text.to_string();
    // From the innermost outwards. Values may refer to each other in a circle.
    for _ in 0..MAX_NESTING {
        let replaced = text.rmatch_indices("${").find_map(|(start, _)| {
            let (inside, after) = text[start + 2..].split_once('}')?;
            let (key, default) = inside.split_once(':').map_or((inside, None), |(key, default)| (key, Some(default)));
            Some(format!("{}{}{after}", &text[..start], value(key).or(default)?))
        });
        let Some(replaced) = replaced else { break };
        text = replaced;
    }
    text
}
