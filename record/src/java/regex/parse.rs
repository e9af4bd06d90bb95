//! Reads the structure of a pattern. Escapes and classes that stand for one character are in `class`.

use std::fmt::Write;

use super::sets::{self, Case};
use super::tree::{Anchor, Count, Greed, Node, Tree, UNBOUNDED};
use super::{BlindSpot, too_complex, unsupported};

const DEEPEST: usize = 20;
const MOST_GROUPS: usize = 100;
/// Over all of a pattern's classes. `\p{L}` has about 600.
const MOST_RANGES: usize = 100_000;

#[derive(Clone, Copy, Default)]
pub struct Flags {
    pub ignores_case: bool,
    pub unicode_case: bool,
    pub unicode_classes: bool,
    comments: bool,
    dot_all: bool,
    multiline: bool,
    unix_lines: bool,
}

impl Flags {
    pub fn case(self) -> Case {
        match (self.ignores_case, self.unicode_case) {
            (false, _) => Case::Exact,
            (true, false) => Case::Ascii,
            (true, true) => Case::Unicode,
        }
    }
}

#[derive(Default)]
pub struct Parser {
    chars: Vec<char>,
    at: usize,
    pub flags: Flags,
    depth: usize,
    ranges: usize,
    /// For each group that has opened, its shortest match once it has closed.
    groups: Vec<Option<usize>>,
    names: Vec<(String, usize)>,
    blind_spots: Vec<BlindSpot>,
    /// The lowest group that was referred to before it opened.
    awaited: Option<usize>,
}

pub fn parse(pattern: &str) -> Result<Tree, String> {
    let mut parser = Parser { chars: unquote(pattern).chars().collect(), ..Parser::default() };
    let root = parser.choice()?;
    if parser.peek().is_some() {
        return Err("a ) closes no group".into());
    }
    if parser.awaited.is_some_and(|group| group <= parser.groups.len()) {
        return Err(early_reference());
    }
    Ok(Tree { root, group_count: parser.groups.len(), names: parser.names, blind_spots: parser.blind_spots })
}

fn early_reference() -> String {
    unsupported("a backreference before the end of its group")
}

/// Java resolves `\Q..\E` before all else, so it works within classes and comments too.
fn unquote(pattern: &str) -> String {
    let mut plain = String::new();
    let mut rest = pattern.chars();
    while let Some(c) = rest.next() {
        if c == '\\'
            && let Some(quote) = rest.as_str().strip_prefix('Q')
        {
            let (quoted, after) = quote.split_once(r"\E").unwrap_or((quote, ""));
            for (index, c) in quoted.chars().enumerate() {
                if c.is_ascii_digit() && index == 0 {
                    let _ = write!(plain, r"\x3{c}");
                } else {
                    plain.extend((c.is_ascii() && !c.is_ascii_alphanumeric()).then_some('\\'));
                    plain.push(c);
                }
            }
            rest = after.chars();
        } else {
            plain.push(c);
            plain.extend(if c == '\\' { rest.next() } else { None });
        }
    }
    plain
}

impl Parser {
    /// Looks ahead without passing over the blanks and comments of `(?x)`.
    pub fn raw(&self, ahead: usize) -> Option<char> {
        self.chars.get(self.at + ahead).copied()
    }

    pub fn take_raw(&mut self) -> Option<char> {
        self.raw(0).inspect(|_| self.at += 1)
    }

    pub fn peek(&mut self) -> Option<char> {
        while self.flags.comments {
            match self.raw(0)? {
                ' ' | '\t'..='\r' => self.at += 1,
                '#' => {
                    let ends = sets::line_ends(self.flags.unix_lines);
                    while self.raw(0).is_some_and(|c| c != '\0' && !sets::contains(&ends, c)) {
                        self.at += 1;
                    }
                }
                _ => break,
            }
        }
        self.raw(0)
    }

    pub fn take(&mut self) -> Option<char> {
        self.peek().inspect(|_| self.at += 1)
    }

    pub fn eat(&mut self, wanted: char) -> bool {
        self.peek().filter(|&c| c == wanted).inspect(|_| self.at += 1).is_some()
    }

    pub fn digit(&mut self, radix: u32) -> Option<u32> {
        self.peek()?.to_digit(radix).inspect(|_| self.at += 1)
    }

    /// Runs `read`, and puts back what it took if it finds nothing.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = self.at;
        read(self).or_else(|| {
            self.at = start;
            None
        })
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, String>) -> Result<T, String> {
        if self.depth == DEEPEST {
            return Err(unsupported(&format!("nesting more than {DEEPEST} groups or classes")));
        }
        self.depth += 1;
        read(self).inspect(|_| self.depth -= 1)
    }

    pub fn charge(&mut self, set: sets::Set) -> Result<sets::Set, String> {
        self.ranges += set.ranges().len();
        if self.ranges > MOST_RANGES { Err(too_complex()) } else { Ok(set) }
    }

    fn note(&mut self, spot: BlindSpot) {
        if !self.blind_spots.contains(&spot) {
            self.blind_spots.push(spot);
        }
    }

    fn choice(&mut self) -> Result<Node, String> {
        let mut branches = vec![self.sequence()?];
        while self.eat('|') {
            branches.push(self.sequence()?);
        }
        Ok(if branches.len() == 1 { branches.remove(0) } else { Node::Choice(branches) })
    }

    fn sequence(&mut self) -> Result<Node, String> {
        let mut parts = Vec::new();
        while let Some(c) = self.peek().filter(|c| !matches!(c, '|' | ')')) {
            if let Some(atom) = self.atom(c)? {
                parts.push(match self.count()? {
                    Some(count) => Node::Repeat(Box::new(atom), count),
                    None => atom,
                });
            }
        }
        Ok(Node::Sequence(parts))
    }

    /// Gives nothing for a group that only sets flags.
    fn atom(&mut self, first: char) -> Result<Option<Node>, String> {
        if first == '{' {
            // Java lets a count repeat nothing, so `a{2}{3}` is `a{2}`.
            return Ok(Some(Node::Sequence(Vec::new())));
        }
        self.at += 1;
        let is_unix = self.flags.unix_lines;
        Ok(Some(match first {
            '(' => return self.nested(Self::group),
            '?' | '*' | '+' => return Err(format!("a {first} has nothing to repeat")),
            '[' => Node::Set(self.nested(Self::class)?),
            '^' if self.flags.multiline => Node::Anchor(Anchor::LineStart { is_unix }),
            '^' => Node::Anchor(Anchor::TextStart),
            '$' if self.flags.multiline => Node::Anchor(Anchor::LineEnd { is_unix }),
            '$' => Node::Anchor(Anchor::LastLineEnd { is_unix }),
            '.' if self.flags.dot_all => Node::Set(sets::of(&[('\0', char::MAX)])),
            '.' => Node::Set(sets::negated(sets::line_ends(is_unix))),
            '\\' => self.escape()?,
            _ => Node::Set(self.literal(first.into())?),
        }))
    }

    fn count(&mut self) -> Result<Option<Count>, String> {
        let (min, max) = if self.eat('?') {
            (0, 1)
        } else if self.eat('*') {
            (0, UNBOUNDED)
        } else if self.eat('+') {
            (1, UNBOUNDED)
        } else if self.eat('{') {
            self.bounds().ok_or("a { does not start a valid count, such as {2} or {2,5}")?
        } else {
            return Ok(None);
        };
        let greed = if self.eat('?') {
            Greed::Lazy
        } else if self.eat('+') {
            Greed::Possessive
        } else {
            Greed::Greedy
        };
        Ok(Some(Count { min, max, greed }))
    }

    fn bounds(&mut self) -> Option<(usize, usize)> {
        self.raw(0).filter(char::is_ascii_digit)?;
        let min = self.number()?;
        let max = match self.eat(',') {
            false => min,
            true if self.peek() == Some('}') => UNBOUNDED,
            true => self.number()?,
        };
        (self.eat('}') && min <= max).then_some((min, max))
    }

    fn number(&mut self) -> Option<usize> {
        let mut number = 0;
        while let Some(digit) = self.digit(10) {
            number = Some(number * 10 + digit as usize).filter(|&number| number <= UNBOUNDED)?;
        }
        Some(number)
    }

    fn group(&mut self) -> Result<Option<Node>, String> {
        let outer_flags = self.flags;
        let node = if !self.eat('?') {
            self.capturing()?
        } else if let Some(kind) = self.attempt(|parser| parser.take_raw().filter(|&c| "=!><".contains(c))) {
            self.special_group(kind)?
        } else {
            self.read_flags()?;
            match self.take() {
                Some(')') => return Ok(None),
                Some(':') => Node::Group { number: None, body: Box::new(self.choice()?) },
                _ => return Err("a (? is followed by an unknown flag or kind of group".into()),
            }
        };
        if !self.eat(')') {
            return Err("a group is not closed".into());
        }
        self.flags = outer_flags;
        Ok(Some(node))
    }

    fn special_group(&mut self, kind: char) -> Result<Node, String> {
        let (is_behind, is_negative) = match kind {
            '>' => return Ok(Node::Atomic(Box::new(self.choice()?))),
            '<' if self.eat('=') => (true, false),
            '<' if self.eat('!') => (true, true),
            '<' => {
                let name = self.name()?;
                if self.names.iter().any(|(known, _)| *known == name) {
                    return Err(format!("two groups are named \"{name}\""));
                }
                self.names.push((name, self.groups.len() + 1));
                return self.capturing();
            }
            _ => (false, kind == '!'),
        };
        if is_behind {
            self.note(BlindSpot::Lookbehind);
        }
        Ok(Node::Look { is_behind, is_negative, body: Box::new(self.choice()?) })
    }

    fn capturing(&mut self) -> Result<Node, String> {
        let index = self.groups.len();
        if index == MOST_GROUPS {
            return Err(unsupported(&format!("a pattern with more than {MOST_GROUPS} capturing groups")));
        }
        self.groups.push(None);
        let body = self.choice()?;
        self.groups[index] = Some(body.shortest());
        Ok(Node::Group { number: Some(index + 1), body: Box::new(body) })
    }

    fn name(&mut self) -> Result<String, String> {
        let letter = || self.attempt(|parser| parser.take().filter(char::is_ascii_alphanumeric));
        let name: String = std::iter::from_fn(letter).collect();
        if name.starts_with(|c: char| c.is_ascii_alphabetic()) && self.eat('>') {
            return Ok(name);
        }
        Err("a group's name must be a letter, then letters or digits, then >".into())
    }

    fn read_flags(&mut self) -> Result<(), String> {
        let mut is_on = true;
        loop {
            match self.peek() {
                Some('-') if is_on => is_on = false,
                Some('i') => self.flags.ignores_case = is_on,
                Some('d') => self.flags.unix_lines = is_on,
                Some('m') => self.flags.multiline = is_on,
                Some('s') => self.flags.dot_all = is_on,
                Some('u') => self.flags.unicode_case = is_on,
                Some('x') => self.flags.comments = is_on,
                Some('U') => (self.flags.unicode_classes, self.flags.unicode_case) = (is_on, is_on),
                Some('c') if is_on => return Err(unsupported("canonical equivalence, (?c),")),
                Some('c') => {}
                _ => return Ok(()),
            }
            self.at += 1;
        }
    }

    fn escape(&mut self) -> Result<Node, String> {
        let letter = self.take_raw().ok_or("the pattern ends in a backslash")?;
        Ok(match letter {
            // The last match ended at the start, since there is only ever one search.
            'A' | 'G' => Node::Anchor(Anchor::TextStart),
            'z' => Node::Anchor(Anchor::TextEnd),
            'Z' => Node::Anchor(Anchor::LastLineEnd { is_unix: self.flags.unix_lines }),
            'b' if self.peek() == Some('{') && self.raw(1) == Some('g') => return Err(unsupported(r"\b{g}")),
            'b' | 'B' => {
                self.note(BlindSpot::WordBoundary);
                let is_unicode = self.flags.unicode_classes;
                Node::Anchor(Anchor::WordBoundary { is_unicode, is_negative: letter == 'B' })
            }
            'R' => Node::LineBreak,
            'X' => return Err(unsupported(r"\X")),
            'k' => {
                let name = if self.eat('<') { self.name()? } else { return Err(r"\k needs a <name>".into()) };
                let group = self.names.iter().find(|(known, _)| *known == name);
                self.backreference(group.ok_or_else(|| format!("no earlier group is named \"{name}\""))?.1)?
            }
            '1'..='9' => {
                let (mut group, opened) = (letter as usize - '0' as usize, self.groups.len());
                while let Some(longer) = self.attempt(|parser| {
                    Some(group * 10 + parser.digit(10)? as usize).filter(|&longer| longer <= opened)
                }) {
                    group = longer;
                }
                self.backreference(group)?
            }
            _ => Node::Set(match self.escaped_set(letter)? {
                Some(set) => set,
                None => self.escaped_char(letter).and_then(|code| self.literal(code))?,
            }),
        })
    }

    fn backreference(&mut self, group: usize) -> Result<Node, String> {
        let shortest = match self.groups.get(group - 1) {
            Some(closed) => closed.ok_or_else(early_reference)?,
            None => {
                self.awaited = Some(self.awaited.map_or(group, |other| other.min(group)));
                0
            }
        };
        let ignores_case = self.flags.ignores_case;
        if ignores_case {
            self.note(BlindSpot::CaselessBackreference);
        }
        Ok(Node::Backreference { group, ignores_case, shortest })
    }
}
