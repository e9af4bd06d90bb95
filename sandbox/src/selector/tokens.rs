//! Cuts a selector into literals, names and symbols.

use super::{Value, from_hex};

const KEYWORDS: [&str; 9] = ["AND", "BETWEEN", "ESCAPE", "IN", "IS", "LIKE", "NOT", "NULL", "OR"];
/// Each comes before any that it starts with.
const SYMBOLS: [&str; 13] = ["<>", "<=", ">=", "<", ">", "=", "+", "-", "*", "/", "(", ")", ","];

#[derive(Debug, PartialEq)]
pub enum Token {
    Literal(Value),
    /// Without its sign, and so perhaps one more than an `i64` holds.
    Whole(u64),
    Name(String),
    /// A keyword in upper case, or a symbol.
    Fixed(&'static str),
}

pub fn read(mut text: &str) -> Option<Vec<Token>> {
    let mut tokens = Vec::new();
    loop {
        text = text.trim_start();
        let Some(first) = text.chars().next() else { return Some(tokens) };
        let token;
        (token, text) = match first {
            '\'' => string(&text[1..])?,
            '"' => bytes(text[1..].strip_prefix("0x").or(text[1..].strip_prefix("0X"))?)?,
            '0' if text.starts_with("0x\"") || text.starts_with("0X\"") => bytes(&text[3..])?,
            '0'..='9' | '.' => number(text)?,
            _ if starts_name(first) => word(text)?,
            _ => {
                SYMBOLS.iter().find_map(|symbol| Some((Token::Fixed(symbol), text.strip_prefix(symbol)?)))?
            }
        };
        tokens.push(token);
    }
}

fn starts_name(character: char) -> bool {
    character.is_alphabetic() || matches!(character, '_' | '$')
}

fn string(mut text: &str) -> Option<(Token, &str)> {
    let mut value = String::new();
    loop {
        let (part, rest) = text.split_once('\'')?;
        value.push_str(part);
        let Some(rest) = rest.strip_prefix('\'') else {
            return Some((Token::Literal(Value::Text(value)), rest));
        };
        value.push('\'');
        text = rest;
    }
}

fn bytes(text: &str) -> Option<(Token, &str)> {
    let (digits, rest) = text.split_once('"')?;
    Some((Token::Literal(Value::Bytes(from_hex(digits).filter(|bytes| !bytes.is_empty())?)), rest))
}

/// Java's literals: decimal, octal, hexadecimal and floating point, with their suffixes.
fn number(text: &str) -> Option<(Token, &str)> {
    let is_hex = text.starts_with("0x") || text.starts_with("0X");
    let mut previous = ' ';
    let end = text.find(|character: char| {
        let signs_exponent = matches!((previous, character), ('e' | 'E', '+' | '-')) && !is_hex;
        previous = character;
        !(character.is_ascii_alphanumeric() || character == '.' || signs_exponent)
    });
    let (literal, rest) = text.split_at(end.unwrap_or(text.len()));
    let whole = literal.strip_suffix(['l', 'L']).unwrap_or(literal);
    let token = if is_hex {
        Token::Whole(u64::from_str_radix(&whole[2..], 16).ok()?)
    } else if whole.bytes().all(|byte| byte.is_ascii_digit()) {
        Token::Whole(u64::from_str_radix(whole, if whole.starts_with('0') { 8 } else { 10 }).ok()?)
    } else {
        let number: f64 = literal.strip_suffix(['f', 'F', 'd', 'D']).unwrap_or(literal).parse().ok()?;
        Token::Literal(Value::Approximate(number.is_finite().then_some(number)?))
    };
    Some((token, rest))
}

fn word(text: &str) -> Option<(Token, &str)> {
    let end = text.find(|next: char| !(starts_name(next) || next.is_numeric() || next == '.'));
    let (word, rest) = text.split_at(end.unwrap_or(text.len()));
    let token = match KEYWORDS.iter().find(|keyword| keyword.eq_ignore_ascii_case(word)) {
        Some(keyword) => Token::Fixed(keyword),
        None if word.eq_ignore_ascii_case("TRUE") => Token::Literal(Value::Boolean(true)),
        None if word.eq_ignore_ascii_case("FALSE") => Token::Literal(Value::Boolean(false)),
        None if word.split('.').any(str::is_empty) => return None,
        None => Token::Name(word.to_owned()),
    };
    Some((token, rest))
}
