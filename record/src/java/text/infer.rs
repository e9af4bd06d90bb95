//! Connect's `Values.parseString`, which guesses a text's type.
//!
//! It is loose on purpose, as Connect's is: whatever follows a first number or collection is dropped,
//! so `12:30` is 12, and a fraction is a float32 if it is in that type's range.

use std::sync::LazyLock;

use super::collections::{Entries, Items};
use super::tokens::Tokens;
use super::{dates, deeper};
use crate::java::number::{self, Numeral};
use crate::java::trim;
use crate::{DataError, Datum, Definition, Logical, Schema, Shape, Text, Value};

/// A required schema that is made once.
macro_rules! typed {
    ($shape:ident, $value:expr) => {{
        static SCHEMA: LazyLock<Schema> = LazyLock::new(|| Schema::required(Shape::$shape));
        Datum::typed(SCHEMA.clone(), $value)
    }};
}

/// What is nothing else is a string, so the only error is nesting that is too deep.
pub fn infer(text: Text) -> Result<Datum, DataError> {
    let inferred = whole_text(&text.to_str())?;
    Ok(inferred.unwrap_or_else(|| string(text)))
}

fn whole_text(text: &str) -> Result<Option<Datum>, DataError> {
    if let Some(datum) = literal(trim(text)) {
        return Ok(Some(datum));
    }
    let mut tokens = Tokens { rest: text };
    tokens.skip_blanks();
    if !tokens.rest.starts_with(['[', '{']) {
        return Ok(tokens.next().and_then(|token| number_or_date(trim(token), &mut tokens)));
    }
    let blanks = &text[..text.len() - tokens.rest.len()];
    match element(&mut tokens, Depth::default()) {
        Ok(datum) => Ok(Some(datum)),
        // Of a malformed collection that has blanks before it, Connect keeps only the blanks.
        Err(Failure::Malformed) => Ok((!blanks.is_empty()).then(|| string(blanks.into()))),
        Err(Failure::Refused(error)) => Err(error),
    }
}

enum Failure {
    /// Anywhere in a collection, this makes the whole text a string.
    Malformed,
    Refused(DataError),
}

#[derive(Clone, Copy, Default)]
struct Depth {
    collections: usize,
    keys: usize,
}

impl Depth {
    /// A key is hashed whole, and again as part of each key that holds it.
    const DEEPEST_KEY: usize = 8;

    fn in_collection(self) -> Result<Self, Failure> {
        Ok(Self { collections: deeper(self.collections).map_err(Failure::Refused)?, ..self })
    }

    fn check_keys(self) -> Result<(), Failure> {
        if self.keys > Self::DEEPEST_KEY {
            let cause = format!("it has maps within keys more than {} levels deep", Self::DEEPEST_KEY);
            return Err(Failure::Refused(DataError::new(cause)));
        }
        Ok(())
    }
}

fn element(tokens: &mut Tokens, depth: Depth) -> Result<Datum, Failure> {
    if tokens.take('[') {
        array(tokens, depth.in_collection()?)
    } else if tokens.take('{') {
        map(tokens, depth.in_collection()?)
    } else {
        scalar(tokens).ok_or(Failure::Malformed)
    }
}

fn array(tokens: &mut Tokens, depth: Depth) -> Result<Datum, Failure> {
    let mut items = Items::default();
    while !tokens.take(']') {
        items.push(element(tokens, depth)?);
        if !tokens.take(',') && !tokens.rest.starts_with(']') {
            return Err(Failure::Malformed);
        }
    }
    items.finish().ok_or(Failure::Malformed)
}

fn map(tokens: &mut Tokens, depth: Depth) -> Result<Datum, Failure> {
    let mut entries = Entries::default();
    while !tokens.take('}') {
        let key = element(tokens, Depth { keys: depth.keys + 1, ..depth })?;
        if key.value.is_null() || !tokens.take(':') {
            return Err(Failure::Malformed);
        }
        entries.push(key, element(tokens, depth)?);
        // Unlike in an array, the comma may be left out.
        tokens.take(',');
    }
    // Only now, so that a row of opening braces is still a string.
    depth.check_keys()?;
    entries.finish().ok_or(Failure::Malformed)
}

fn scalar(tokens: &mut Tokens) -> Option<Datum> {
    if tokens.take('"') {
        return quoted(tokens);
    }
    let token = trim(tokens.next()?);
    literal(token).or_else(|| number_or_date(token, tokens))
}

/// Backslashes are kept, and blanks that stand alone between two marks are lost.
fn quoted(tokens: &mut Tokens) -> Option<Datum> {
    let mut content = String::new();
    while !tokens.take('"') {
        content.push_str(tokens.next()?);
    }
    Some(date(&content).unwrap_or_else(|| string(content.into())))
}

fn string(text: Text) -> Datum {
    typed!(String, text)
}

fn literal(token: &str) -> Option<Datum> {
    match token {
        "null" => Some(Datum::default()),
        "true" | "false" => Some(typed!(Boolean, token == "true")),
        _ => None,
    }
}

fn number_or_date(token: &str, tokens: &mut Tokens) -> Option<Datum> {
    match token.chars().next()? {
        '+' | '-' => Numeral::read(token, narrowest),
        first => {
            number::digit(first)?;
            date_with_colons(token, tokens)
                .or_else(|| date(token))
                .or_else(|| Numeral::read(token, narrowest))
        }
    }
}

/// A time's two colons split it into five tokens.
fn date_with_colons(first: &str, tokens: &mut Tokens) -> Option<Datum> {
    let mut ahead = *tokens;
    ahead.nth(3)?;
    let others = &tokens.rest[..tokens.rest.len() - ahead.rest.len()];
    date(&[first, others].concat()).inspect(|_| *tokens = ahead)
}

fn date(text: &str) -> Option<Datum> {
    let (logical, millis) = dates::recognize(text)?;
    Some(Datum::typed(logical.definition().into(), Value::Date(millis)))
}

fn narrowest(numeral: &Numeral) -> Option<Datum> {
    if let Some(whole) = numeral.to_long() {
        let narrow = (i8::try_from(whole).map(|whole| typed!(Int8, whole)))
            .or_else(|_| i16::try_from(whole).map(|whole| typed!(Int16, whole)))
            .or_else(|_| i32::try_from(whole).map(|whole| typed!(Int32, whole)));
        return Some(narrow.unwrap_or_else(|_| typed!(Int64, whole)));
    }
    if numeral.scale() != 0 {
        let float: f32 = numeral.to_float();
        if float.is_finite() {
            return Some(typed!(Float32, float));
        }
        let double: f64 = numeral.to_float();
        if double.is_finite() {
            return Some(typed!(Float64, double));
        }
    }
    let parameters = vec![("scale".into(), numeral.scale().to_string().into())];
    let schema = Definition { parameters, ..Logical::Decimal.definition() };
    Some(Datum::typed(schema.into(), numeral.to_decimal()?))
}
