//! `sasl.jaas.config`: one login module with its options. Errors quote none of the text.

use std::collections::BTreeMap;
use std::iter::Peekable;
use std::str::Chars;

const FORM: &str = "expected MODULE required NAME=\"VALUE\" ...;";

pub(super) struct Login {
    pub module: String,
    pub options: BTreeMap<String, String>,
}

enum Token {
    Text(String),
    Equals,
    End,
}

impl Login {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut tokens = tokens(text)?.into_iter();
        let (Some(Token::Text(module)), Some(Token::Text(flag))) = (tokens.next(), tokens.next()) else {
            return Err(FORM.into());
        };
        if !["required", "requisite", "sufficient", "optional"].contains(&&*flag.to_ascii_lowercase()) {
            return Err(format!("the word required is missing after the module: {FORM}"));
        }
        let mut options = BTreeMap::new();
        loop {
            match (tokens.next(), tokens.next(), tokens.next()) {
                (Some(Token::Text(name)), Some(Token::Equals), Some(Token::Text(value))) => {
                    options.insert(name, value)
                }
                (Some(Token::End), None, _) => return Ok(Self { module, options }),
                (Some(Token::End), ..) => return Err("expected only one login module".into()),
                (None, ..) => return Err("it must end with a semicolon".into()),
                _ => return Err(format!("option {} is malformed: {FORM}", options.len() + 1)),
            };
        }
    }

    /// An empty one counts as not set.
    pub fn option(&self, name: &str) -> Option<&str> {
        self.options.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn require(&self, name: &str) -> Result<&str, String> {
        self.option(name).ok_or_else(|| format!("the option {name} is missing"))
    }

    pub fn is_true(&self, name: &str) -> bool {
        self.option(name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    /// The options whose names start with `prefix`, without it.
    pub fn family<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.options
            .iter()
            .filter_map(move |(name, value)| Some((name.strip_prefix(prefix)?, value.as_str())))
    }
}

fn tokens(text: &str) -> Result<Vec<Token>, String> {
    let is_word = |c: &char| c.is_alphanumeric() || !c.is_ascii() || "._-$".contains(*c);
    let (mut rest, mut tokens) = (text.chars().peekable(), Vec::new());
    while let Some(c) = rest.next() {
        match c {
            '=' => tokens.push(Token::Equals),
            ';' => tokens.push(Token::End),
            '"' | '\'' => tokens.push(Token::Text(quoted(&mut rest, c)?)),
            '/' if rest.next_if_eq(&'/').is_some() => while rest.next_if(|c| *c != '\n').is_some() {},
            '/' if rest.next_if_eq(&'*').is_some() => {
                while rest.next().is_some_and(|c| c != '*' || rest.next_if_eq(&'/').is_none()) {}
            }
            c if c <= ' ' => {}
            c if is_word(&c) => {
                let word = std::iter::once(c).chain(std::iter::from_fn(|| rest.next_if(is_word)));
                tokens.push(Token::Text(word.collect()));
            }
            _ => return Err("a value with punctuation in it needs double quotes".into()),
        }
    }
    // Native code would take it for the value's end.
    let has_nul = tokens.iter().any(|token| matches!(token, Token::Text(text) if text.contains('\0')));
    if has_nul { Err("a value holds the character U+0000".into()) } else { Ok(tokens) }
}

/// With the escapes of Java's `StreamTokenizer`.
fn quoted(rest: &mut Peekable<Chars>, quote: char) -> Result<String, String> {
    let mut text = String::new();
    loop {
        let unclosed = "a quotation mark is not closed";
        text.push(match rest.next().filter(|c| !matches!(c, '\n' | '\r')).ok_or(unclosed)? {
            c if c == quote => return Ok(text),
            '\\' => match rest.next().ok_or(unclosed)? {
                'a' => '\x07',
                'b' => '\x08',
                'f' => '\x0c',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'v' => '\x0b',
                first @ '0'..='7' => {
                    let more = std::iter::from_fn(|| rest.next_if(|c| c.is_digit(8)));
                    let digits = std::iter::once(first).chain(more.take(if first <= '3' { 2 } else { 1 }));
                    char::from(digits.fold(0, |code, digit| code * 8 + (digit as u8 - b'0')))
                }
                c => c,
            },
            c => c,
        });
    }
}
