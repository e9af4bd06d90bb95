//! Reads what stands for one character: a class in brackets, a property or an escape.

use super::parse::Parser;
use super::sets::{self, Case, Set};
use super::unsupported;

const UNCLOSED: &str = "a character class is not closed";
const VERTICAL_TAB: u32 = 0x0B;

impl Parser {
    /// Starts after the `[`.
    pub fn class(&mut self) -> Result<Set, String> {
        let is_negated = self.attempt(|parser| parser.take_raw().filter(|&c| c == '^')).is_some();
        let (mut set, _) = self.operand(true)?;
        while !self.eat(']') {
            let (other, is_mixed) = self.operand(false)?;
            if is_mixed && self.peek() != Some(']') {
                return Err(unsupported("an && after an operand that starts with [ and goes on without"));
            }
            set.intersect(&other);
        }
        self.charge(if is_negated { sets::negated(set) } else { set })
    }

    /// Reads up to the `]`, or through the next `&&`. Also tells if it went from brackets to bare members.
    fn operand(&mut self, is_first: bool) -> Result<(Set, bool), String> {
        let vague = || unsupported("an && with an empty side, or with a bare & or ^ after it,");
        let opening = self.peek().ok_or(UNCLOSED)?;
        let mut set = Set::empty();
        let (mut is_empty, mut has_bare) = (true, false);
        loop {
            match self.peek().ok_or(UNCLOSED)? {
                ']' if !is_empty => break,
                ']' | '^' if !is_first && !has_bare => return Err(vague()),
                '[' => {
                    self.take();
                    set.union(&self.nested(Self::class)?);
                }
                '&' if self
                    .attempt(|parser| (parser.eat('&') && parser.eat('&')).then_some(()))
                    .is_some() =>
                {
                    if is_empty || self.peek() == Some(']') {
                        return Err(vague());
                    }
                    break;
                }
                '&' if !is_first => return Err(vague()),
                '&' if self.precedes_blank() => return Err(unsupported("a bare & before a blank of (?x)")),
                _ => {
                    has_bare = true;
                    set.union(&self.member()?);
                }
            }
            is_empty = false;
        }
        Ok((set, opening == '[' && has_bare))
    }

    fn precedes_blank(&mut self) -> bool {
        let mut is_skipped = false;
        self.attempt(|parser| {
            parser.take();
            is_skipped = parser.raw(0) != parser.peek();
            None::<()>
        });
        is_skipped
    }

    fn member(&mut self) -> Result<Set, String> {
        let low = match self.take().ok_or(UNCLOSED)? {
            '\\' => match self.take_raw().ok_or(UNCLOSED)? {
                'v' if self.raw(0) == Some('-') => VERTICAL_TAB,
                letter => match self.escaped_set(letter)? {
                    Some(set) => return Ok(set),
                    None => self.escaped_char(letter)?,
                },
            },
            c => c.into(),
        };
        if self.peek() != Some('-') || matches!(self.raw(1), Some('[' | ']')) {
            return self.literal(low);
        }
        self.take();
        let high = match self.take().ok_or(UNCLOSED)? {
            '\\' => match self.take_raw().ok_or(UNCLOSED)? {
                'v' => VERTICAL_TAB,
                letter => self.escaped_char(letter)?,
            },
            c => c.into(),
        };
        if high < low {
            return Err("a range in a character class runs backwards".into());
        }
        self.charge(sets::range(low, high, self.flags.case()))
    }

    pub fn literal(&self, code: u32) -> Result<Set, String> {
        if code == u32::from('ß') && self.flags.case() == Case::Unicode {
            // Whether Java takes U+1E9E for it depends on the letters around it in the pattern.
            return Err(unsupported("ß under (?iu)"));
        }
        Ok(sets::single(code, self.flags.case()))
    }

    pub fn escaped_set(&mut self, letter: char) -> Result<Option<Set>, String> {
        let set = match letter.to_ascii_lowercase() {
            'p' => sets::property(&self.property_name()?, self.flags)?,
            lower => match sets::shorthand(lower, self.flags.unicode_classes) {
                Some(set) => set,
                None => return Ok(None),
            },
        };
        self.charge(if letter.is_ascii_uppercase() { sets::negated(set) } else { set }).map(Some)
    }

    fn property_name(&mut self) -> Result<String, String> {
        let unclosed = r"\p needs a letter or a {name}";
        if !self.eat('{') {
            return Ok(self.take().ok_or(unclosed)?.into());
        }
        self.peek();
        let mut name = String::new();
        loop {
            match self.take_raw().ok_or(unclosed)? {
                '}' => return Ok(name),
                c => name.push(c),
            }
        }
    }

    pub fn escaped_char(&mut self, letter: char) -> Result<u32, String> {
        let code = match letter {
            'a' => Some(0x07),
            't' => Some(0x09),
            'n' => Some(0x0A),
            'f' => Some(0x0C),
            'r' => Some(0x0D),
            'e' => Some(0x1B),
            'c' => self.take().map(|c| u32::from(c) ^ 0x40),
            '0' => self.octal(),
            'x' if self.eat('{') => self.braced_hex(),
            'x' => self.hex(2),
            'u' => self.utf16(),
            'N' => return Err(unsupported(r"\N{name}")),
            _ if letter.is_ascii_alphanumeric() => None,
            _ => Some(letter.into()),
        };
        code.ok_or_else(|| format!("the escape \\{letter} is unknown, incomplete or out of place"))
    }

    fn octal(&mut self) -> Option<u32> {
        let mut code = self.digit(8)?;
        for _ in 0..if code <= 3 { 2 } else { 1 } {
            code = self.digit(8).map_or(code, |digit| code * 8 + digit);
        }
        Some(code)
    }

    fn hex(&mut self, digits: usize) -> Option<u32> {
        (0..digits).try_fold(0, |code, _| Some(code * 16 + self.digit(16)?))
    }

    fn braced_hex(&mut self) -> Option<u32> {
        let mut code = self.digit(16)?;
        while !self.eat('}') {
            code = Some(code * 16 + self.digit(16)?).filter(|&code| code <= char::MAX.into())?;
        }
        Some(code)
    }

    fn utf16(&mut self) -> Option<u32> {
        let first = self.hex(4)?;
        let pair = self.attempt(|parser| {
            let is_high = (0xD800..0xDC00).contains(&first);
            let second = (is_high && parser.eat('\\') && parser.eat('u')).then(|| parser.hex(4))??;
            (0xDC00..0xE000).contains(&second).then(|| 0x10000 + ((first - 0xD800) << 10) + (second - 0xDC00))
        });
        Some(pair.unwrap_or(first))
    }
}
