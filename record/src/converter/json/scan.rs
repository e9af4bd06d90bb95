//! JSON's grammar, as Connect sets Jackson to read it: strict, except that numbers may have leading zeros.

use smallvec::SmallVec;

use super::document::{Kind, Token};
use super::{DEEPEST, number, string};
use crate::Text;

/// Jackson's limit, in bytes of UTF-8 or else in characters.
pub(super) const LONGEST_NAME: usize = 50_000;

pub(super) struct Flaw {
    pub cause: &'static str,
    pub at: usize,
}

/// Every method is inlined, so that the position stays in a register.
struct Scanner<'a> {
    text: &'a [u8],
    /// Jackson has one parser for UTF-8 and one for the rest, and they differ on surrogates.
    was_utf8: bool,
    at: usize,
    tokens: &'a mut Vec<Token>,
    decoded: &'a mut Vec<Text>,
}

/// The tokens, and the strings that had to be decoded.
pub(super) fn scan(text: &[u8], was_utf8: bool) -> Result<(Vec<Token>, Vec<Text>), Flaw> {
    let (mut tokens, mut decoded) = (Vec::with_capacity((text.len() / 6 + 4).min(1024)), Vec::new());
    Scanner { text, was_utf8, at: 0, tokens: &mut tokens, decoded: &mut decoded }.run()?;
    Ok((tokens, decoded))
}

impl Scanner<'_> {
    #[inline(always)]
    fn run(mut self) -> Result<(), Flaw> {
        if self.peek().is_none() {
            self.push(Kind::Nothing, self.at);
            return Ok(());
        }
        self.whole_value()?;
        let rest = &self.text[self.at..];
        if rest.first() == Some(&0) && matches!(self.tokens[0].kind, Kind::Integer | Kind::Real) {
            return Err(self.flaw("a NUL straight after a number"));
        }
        match rest.iter().position(|byte| !is_padding(*byte)) {
            Some(skipped) => Err(Flaw { cause: "more text follows the first value", at: self.at + skipped }),
            None => Ok(()),
        }
    }

    #[inline(always)]
    fn whole_value(&mut self) -> Result<(), Flaw> {
        let mut open = SmallVec::<[u32; 16]>::new();
        loop {
            match self.peek() {
                Some(b'"') => self.string(false)?,
                Some(b'-' | b'0'..=b'9') => {
                    let (kind, end) = number::scan(self.text, self.at)?;
                    self.push(kind, end);
                }
                Some(b't') => self.word(b"true", Kind::True)?,
                Some(b'f') => self.word(b"false", Kind::False)?,
                Some(b'n') => self.word(b"null", Kind::Null)?,
                Some(b'[' | b'{') if open.len() == DEEPEST => {
                    return Err(self.flaw("nesting is deeper than 1000 levels"));
                }
                Some(bracket @ (b'[' | b'{')) => {
                    open.push(self.tokens.len() as u32);
                    self.push(if bracket == b'[' { Kind::Array } else { Kind::Object }, self.at + 1);
                    match (bracket, self.peek()) {
                        (b'[', Some(b']')) | (b'{', Some(b'}')) => {}
                        (b'[', _) => continue,
                        _ => {
                            self.name()?;
                            continue;
                        }
                    }
                }
                _ => return Err(self.flaw("expected a value")),
            }
            // Closes collections until one has another value.
            loop {
                let Some(&inner) = open.last() else { return Ok(()) };
                match (self.tokens[inner as usize].kind, self.peek()) {
                    (kind, Some(b',')) => {
                        self.at += 1;
                        if kind == Kind::Object {
                            self.name()?;
                        }
                        break;
                    }
                    (Kind::Array, Some(b']')) | (Kind::Object, Some(b'}')) => {
                        self.at += 1;
                        self.tokens[inner as usize].end = self.tokens.len() as u32;
                        open.pop();
                    }
                    (Kind::Array, _) => return Err(self.flaw("expected a comma or ]")),
                    _ => return Err(self.flaw("expected a comma or }")),
                }
            }
        }
    }

    /// The next byte that is no blank.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.get(self.at)? {
                byte if byte > b' ' || !is_blank(byte) => return Some(byte),
                _ => self.at += 1,
            }
        }
    }

    #[inline(always)]
    fn push(&mut self, kind: Kind, end: usize) {
        self.tokens.push(Token { kind, start: self.at as u32, end: end as u32 });
        self.at = end;
    }

    #[inline(always)]
    fn word(&mut self, word: &[u8], kind: Kind) -> Result<(), Flaw> {
        if !self.text[self.at..].starts_with(word) {
            return Err(self.flaw("expected a value"));
        }
        self.push(kind, self.at + word.len());
        Ok(())
    }

    #[inline(always)]
    fn name(&mut self) -> Result<(), Flaw> {
        if self.peek() != Some(b'"') {
            return Err(self.flaw("expected a name in double quotes"));
        }
        let start = self.at;
        self.string(true)?;
        if self.at - start > LONGEST_NAME && self.length_of_name() > LONGEST_NAME {
            return Err(Flaw { cause: "a name is longer than 50000 bytes", at: start });
        }
        if self.peek() != Some(b':') {
            return Err(self.flaw("expected a colon"));
        }
        self.at += 1;
        Ok(())
    }

    #[inline(always)]
    fn length_of_name(&self) -> usize {
        let name = match self.tokens[self.tokens.len() - 1] {
            Token { kind: Kind::Decoded, end, .. } => self.decoded[end as usize].clone(),
            Token { start, end, .. } => Text::copy_wtf8(&self.text[start as usize + 1..end as usize - 1]),
        };
        if self.was_utf8 { name.as_wtf8().len() } else { name.utf16().count() }
    }

    #[inline(always)]
    fn string(&mut self, is_name: bool) -> Result<(), Flaw> {
        match string::verbatim_length(&self.text[self.at + 1..]) {
            Some(length) => self.push(Kind::Verbatim, self.at + length + 2),
            None => self.decode_string(is_name)?,
        }
        Ok(())
    }

    #[inline(always)]
    fn decode_string(&mut self, is_name: bool) -> Result<(), Flaw> {
        let (content, end) = string::decode(self.text, self.at + 1, self.was_utf8, is_name)?;
        self.tokens.push(Token {
            kind: Kind::Decoded,
            start: self.at as u32,
            end: self.decoded.len() as u32,
        });
        self.decoded.push(content);
        self.at = end;
        Ok(())
    }

    #[inline(always)]
    fn flaw(&self, cause: &'static str) -> Flaw {
        let cause = match self.text.get(self.at) {
            None => "it ends before the value is complete",
            Some(0) => "a NUL where the value is not complete",
            Some(_) => cause,
        };
        Flaw { cause, at: self.at }
    }
}

/// What may follow the value, as in a buffer of fixed length.
pub(super) fn is_padding(byte: u8) -> bool {
    byte == 0 || is_blank(byte)
}

pub(super) fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r')
}
