//! The subset of XML in which RFH2 folders, and JMS's map and stream bodies, are written.

use std::borrow::Cow;

/// Why a document cannot be read.
pub(crate) type Fault = &'static str;

/// Groups repeat their names in each member's. This bounds the total, per byte of the document.
const NAME_BYTES_PER_BYTE: usize = 32;

/// An element that holds a value.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Leaf<'a> {
    /// The tags below the root, joined by dots.
    pub path: Cow<'a, str>,
    pub is_nested: bool,
    pub attributes: Attributes<'a>,
    pub text: Cow<'a, str>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Attributes<'a> {
    /// As written: the JMS client does not escape it.
    pub name: Option<&'a str>,
    pub data_type: Option<&'a str>,
    pub is_nil: bool,
    pub holds_properties: bool,
}

struct Tag<'a> {
    name: &'a str,
    attributes: Attributes<'a>,
    is_empty: bool,
}

/// The leaves of one document, in order. It ends after a fault.
pub(crate) struct Document<'a> {
    pub root: &'a str,
    pub attributes: Attributes<'a>,
    rest: &'a str,
    /// The root and the groups that are open.
    open: Vec<&'a str>,
    /// Whether paths start with the root's name.
    is_qualified: bool,
    name_budget: usize,
}

/// The root's name alone, for a folder that may be of no interest.
pub(crate) fn root_name(text: &str) -> Option<&str> {
    text.trim_start_matches(is_blank).strip_prefix('<')?.split(ends_name).next()
}

impl<'a> Document<'a> {
    pub fn open(text: &'a str) -> Result<Self, Fault> {
        let mut rest = text.trim_start_matches(is_blank);
        let Tag { name, attributes, is_empty } = start_tag(&mut rest)?;
        let open = if is_empty { Vec::new() } else { vec![name] };
        let name_budget = text.len().saturating_mul(NAME_BYTES_PER_BYTE);
        Ok(Self { root: name, attributes, rest, open, is_qualified: false, name_budget })
    }

    pub fn qualified(self) -> Self {
        Self { is_qualified: true, ..self }
    }

    fn advance(&mut self) -> Result<Option<Leaf<'a>>, Fault> {
        loop {
            self.rest = self.rest.trim_start_matches(is_blank);
            let Some(&group) = self.open.last() else {
                // MQ's manual lets a NUL end a folder early.
                let is_over = self.rest.is_empty() || self.rest.starts_with('\0');
                return if is_over { Ok(None) } else { Err("something follows the last end tag") };
            };
            if self.rest.starts_with("</") {
                end_tag(&mut self.rest, group)?;
                self.open.pop();
                continue;
            }
            let tag = start_tag(&mut self.rest)?;
            if tag.is_empty {
                return self.leaf(tag, "").map(Some);
            }
            let (text, rest) = self.rest.split_at(self.rest.find('<').ok_or("an element has no end tag")?);
            if rest.starts_with("</") {
                self.rest = rest;
                end_tag(&mut self.rest, tag.name)?;
                return self.leaf(tag, text).map(Some);
            }
            self.open.push(tag.name);
        }
    }

    fn leaf(&mut self, tag: Tag<'a>, text: &'a str) -> Result<Leaf<'a>, Fault> {
        let path = match self.open.get(usize::from(!self.is_qualified)..) {
            None | Some([]) => tag.name.into(),
            Some(groups) => {
                let path = format!("{}.{}", groups.join("."), tag.name);
                self.name_budget =
                    self.name_budget.checked_sub(path.len()).ok_or("its nested names are too long in all")?;
                path.into()
            }
        };
        Ok(Leaf { path, is_nested: self.open.len() > 1, attributes: tag.attributes, text: unescape(text)? })
    }
}

impl<'a> Iterator for Document<'a> {
    type Item = Result<Leaf<'a>, Fault>;

    fn next(&mut self) -> Option<Self::Item> {
        self.advance().inspect_err(|_| (self.rest, self.open) = ("", Vec::new())).transpose()
    }
}

fn is_blank(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\r' | '\n')
}

fn ends_name(c: char) -> bool {
    is_blank(c) || matches!(c, '>' | '/' | '<' | '=')
}

fn take_name<'a>(rest: &mut &'a str) -> Result<&'a str, Fault> {
    let (name, after) = rest.split_at(rest.find(ends_name).ok_or("a tag is cut short")?);
    *rest = after.trim_start_matches(is_blank);
    match name.chars().next() {
        None => Err("a name is missing in a tag"),
        Some('!' | '?') => Err("it holds a comment, a declaration or a CDATA section"),
        Some(_) => Ok(name),
    }
}

fn start_tag<'a>(rest: &mut &'a str) -> Result<Tag<'a>, Fault> {
    let missing =
        if rest.is_empty() { "an element has no end tag" } else { "text stands where a tag should" };
    *rest = rest.strip_prefix('<').ok_or(missing)?;
    let (name, mut attributes) = (take_name(rest)?, Attributes::default());
    loop {
        for (end, is_empty) in [(">", false), ("/>", true)] {
            if let Some(after) = rest.strip_prefix(end) {
                *rest = after;
                return Ok(Tag { name, attributes, is_empty });
            }
        }
        let key = take_name(rest)?;
        let quoted = rest.strip_prefix('=').ok_or("an attribute has no value")?.trim_start_matches(is_blank);
        let (value, after) = ['"', '\'']
            .into_iter()
            .find_map(|quote| quoted.strip_prefix(quote)?.split_once(quote))
            .ok_or("an attribute's value is not in quotes")?;
        *rest = after.trim_start_matches(is_blank);
        match key {
            "name" => attributes.name = Some(value),
            "dt" => attributes.data_type = Some(value),
            "xsi:nil" => attributes.is_nil = matches!(value, "true" | "1"),
            "content" => attributes.holds_properties = value == "properties",
            _ => {}
        }
    }
}

fn end_tag(rest: &mut &str, name: &str) -> Result<(), Fault> {
    *rest = rest
        .strip_prefix("</")
        .and_then(|rest| rest.strip_prefix(name)?.trim_start_matches(is_blank).strip_prefix('>'))
        .ok_or("an end tag does not match its start tag")?;
    Ok(())
}

fn unescape(text: &str) -> Result<Cow<'_, str>, Fault> {
    let Some((first, rest)) = text.split_once('&') else { return Ok(text.into()) };
    let mut out = String::from(first);
    for piece in rest.split('&') {
        let (entity, after) = piece.split_once(';').ok_or("an & is not escaped")?;
        out.push(character(entity).ok_or("it holds an unknown entity")?);
        out.push_str(after);
    }
    Ok(out.into())
}

fn character(entity: &str) -> Option<char> {
    match entity {
        "amp" => Some('&'),
        "lt" => Some('<'),
        "gt" => Some('>'),
        "quot" => Some('"'),
        "apos" => Some('\''),
        _ => {
            let number = entity.strip_prefix('#')?;
            let (digits, radix) = number.strip_prefix('x').map_or((number, 10), |digits| (digits, 16));
            char::from_u32(u32::from_str_radix(digits, radix).ok()?)
        }
    }
}

pub(crate) fn escape(text: &str, out: &mut String) {
    for c in text.chars() {
        match c {
            '&' => out.push_str("&amp;"),
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '"' => out.push_str("&quot;"),
            '\'' => out.push_str("&apos;"),
            '\u{10000}'.. => out.push_str(&format!("&#x{:x};", u32::from(c))),
            _ => out.push(c),
        }
    }
}

pub(crate) fn write_element(tag: &str, text: &str, out: &mut String) {
    out.extend(["<", tag, ">"]);
    escape(text, out);
    out.extend(["</", tag, ">"]);
}
