//! Message selectors: MQ's subset of SQL92's conditions.

mod evaluate;
mod parse;
mod tokens;

use libmqm_sys as mqi;

use crate::wildcard::Part;
use crate::{Reason, require};

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A missing property, or an unknown truth.
    Null,
    Boolean(bool),
    Exact(i64),
    Approximate(f64),
    Text(String),
    Bytes(Vec<u8>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

/// A run of operators is a list, so that only brackets and prefixes add depth.
#[derive(Debug)]
enum Expression {
    Literal(Value),
    Property(String),
    Any(Vec<Self>),
    All(Vec<Self>),
    Not(Box<Self>),
    /// The first operand, then each of `+ - * /` with its operand.
    Arithmetic(Box<Self>, Vec<(char, Self)>),
    Compare(Comparison, Box<[Self; 2]>),
    /// The subject and its two bounds.
    Between(Box<[Self; 3]>),
    In(String, Vec<String>),
    Like(String, Vec<Part<char>>),
    IsNull(String),
}

#[derive(Debug)]
pub struct Selector(Expression);

impl Selector {
    /// A blank string selects every message, and gives `None`.
    pub fn parse(text: &str) -> Result<Option<Self>, Reason> {
        require(text.len() <= mqi::MQ_SELECTOR_LENGTH, mqi::MQRC_SELECTION_STRING_ERROR)?;
        if text.trim().is_empty() {
            return Ok(None);
        }
        let expression = tokens::read(text).and_then(parse::condition);
        expression.map(|expression| Some(Self(expression))).ok_or(mqi::MQRC_SELECTOR_SYNTAX_ERROR)
    }

    pub fn selects(&self, property: &dyn Fn(&str) -> Value) -> bool {
        self.0.evaluate(property) == Value::Boolean(true)
    }
}

pub fn from_hex(digits: &str) -> Option<Vec<u8>> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let (pairs, []) = digits.as_bytes().as_chunks() else { return None };
    pairs.iter().map(|&[high, low]| Some((digit(high)? * 16 + digit(low)?) as u8)).collect()
}
