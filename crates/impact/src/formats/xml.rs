//! XML without its comments and layout, so that two versions compare equal if they mean the same.

use super::MAX_NESTING;
use anyhow::{Context, Result, ensure};
use quick_xml::events::{BytesStart, Event};

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Element {
    /// Without a prefix.
    pub name: String,
    /// Sorted.
    pub attributes: Vec<(String, String)>,
    pub children: Vec<Child>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Child {
    Element(Element),
    Text(String),
}

fn unescaped(raw: &str) -> String {
    quick_xml::escape::unescape(raw).unwrap_or(raw.into()).into()
}

/// Runs of white space become one space, except inside quotes and at the end of an SQL comment.
fn tidy(text: &str) -> String {
    let (mut tidied, mut is_quoted, mut is_comment) = (String::new(), false, false);
    for character in text.trim().chars() {
        is_quoted ^= character == '\'' && !is_comment;
        is_comment |= !is_quoted && character == '-' && tidied.ends_with('-');
        if is_quoted || !character.is_whitespace() || (character == '\n' && std::mem::take(&mut is_comment)) {
            tidied.push(character);
        } else if !tidied.ends_with([' ', '\n']) {
            tidied.push(' ');
        }
    }
    tidied
}

impl Element {
    pub fn parse(text: &str) -> Result<Self> {
        let mut reader = quick_xml::Reader::from_str(text);
        reader.config_mut().expand_empty_elements = true;
        let (mut open, mut pending) = (Vec::<Self>::new(), String::new());
        loop {
            let event = reader.read_event()?;
            if let (Event::Start(_) | Event::End(_), Some(parent)) = (&event, open.last_mut()) {
                let text = tidy(&std::mem::take(&mut pending));
                parent.children.extend((!text.is_empty()).then_some(Child::Text(text)));
            }
            match event {
                Event::Start(start) => open.push(Self::start(&start)?),
                Event::End(_) => match (open.pop().context("an end tag has no start")?, open.last_mut()) {
                    (element, Some(parent)) => parent.children.push(Child::Element(element)),
                    (root, None) => return Ok(root),
                },
                Event::Text(text) => pending += &text.into_inner(),
                Event::CData(text) => pending += &text.into_inner(),
                Event::GeneralRef(name) => pending += &unescaped(&format!("&{};", name.into_inner())),
                event => ensure!(event != Event::Eof, "it ends before its root element does"),
            }
            ensure!(open.len() <= MAX_NESTING, "its elements nest over {MAX_NESTING} deep");
        }
    }

    fn start(start: &BytesStart) -> Result<Self> {
        let mut attributes = vec![];
        for attribute in start.attributes() {
            let attribute = attribute?;
            attributes.push((attribute.key.as_ref().to_string(), unescaped(&attribute.value)));
        }
        attributes.sort();
        Ok(Self { name: start.local_name().as_ref().to_string(), attributes, children: vec![] })
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| &**value)
    }

    pub fn elements(&self) -> impl Iterator<Item = &Self> {
        self.children.iter().filter_map(|child| if let Child::Element(element) = child { Some(element) } else { None })
    }

    pub fn child(&self, name: &str) -> Option<&Self> {
        self.elements().find(|element| element.name == name)
    }

    /// Itself and every element below it.
    pub fn descendants(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.elements().flat_map(Self::descendants)).collect()
    }

    /// Its own text, without that of the elements inside.
    pub fn text(&self) -> String {
        let texts = self.children.iter().filter_map(|it| if let Child::Text(text) = it { Some(&**text) } else { None });
        Vec::from_iter(texts).join(" ")
    }

    /// Drops the elements that `is_dropped` picks, at any depth, judging each after those inside it.
    pub fn prune(&mut self, is_dropped: &dyn Fn(&Self) -> bool) {
        self.children.retain_mut(|child| {
            let Child::Element(element) = child else { return true };
            element.prune(is_dropped);
            !is_dropped(element)
        });
    }
}
