//! What a selector makes of a message, in SQL's logic of three values.

use std::cmp::Ordering;

use super::Value::{self, Approximate, Boolean, Bytes, Exact, Null, Text};
use super::{Comparison, Expression};
use crate::wildcard;

impl Expression {
    pub(super) fn evaluate(&self, property: &dyn Fn(&str) -> Value) -> Value {
        let value = |expression: &Self| expression.evaluate(property);
        let test_text = |name: &str, test: &dyn Fn(&String) -> bool| match property(name) {
            Null => Null,
            Text(text) => Boolean(test(&text)),
            _ => Boolean(false),
        };
        match self {
            Self::Literal(literal) => literal.clone(),
            Self::Property(name) => property(name),
            Self::Any(operands) => decide(true, operands.iter().map(value)),
            Self::All(operands) => decide(false, operands.iter().map(value)),
            Self::Not(operand) => match value(operand) {
                Boolean(truth) => Boolean(!truth),
                _ => Null,
            },
            Self::Arithmetic(first, rest) => rest.iter().fold(value(first), |left, (operator, right)| {
                calculate(&left, *operator, &value(right)).unwrap_or(Null)
            }),
            Self::Compare(comparison, operands) => {
                compare(&value(&operands[0]), *comparison, &value(&operands[1]))
            }
            Self::Between(operands) => {
                let [subject, low, high] = operands.each_ref().map(value);
                let bounds = [(Comparison::AtLeast, low), (Comparison::AtMost, high)];
                decide(false, bounds.iter().map(|(comparison, bound)| compare(&subject, *comparison, bound)))
            }
            Self::In(name, texts) => test_text(name, &|text| texts.contains(text)),
            Self::Like(name, pattern) => test_text(name, &|text| wildcard::matches_text(pattern, text)),
            Self::IsNull(name) => Boolean(property(name) == Null),
        }
    }
}

/// OR if `decisive` is true, and AND if it is false.
fn decide(decisive: bool, operands: impl Iterator<Item = Value>) -> Value {
    let mut result = Boolean(!decisive);
    for operand in operands {
        match operand {
            Boolean(truth) if truth == decisive => return operand,
            Boolean(_) => {}
            _ => result = Null,
        }
    }
    result
}

fn approximate(value: &Value) -> Option<f64> {
    match *value {
        Exact(number) => Some(number as f64),
        Approximate(number) => Some(number),
        _ => None,
    }
}

fn calculate(left: &Value, operator: char, right: &Value) -> Option<Value> {
    if let (&Exact(left), &Exact(right)) = (left, right) {
        return Some(Exact(match operator {
            '+' => left.wrapping_add(right),
            '-' => left.wrapping_sub(right),
            '*' => left.wrapping_mul(right),
            _ => left.checked_div(right)?,
        }));
    }
    let (left, right) = (approximate(left)?, approximate(right)?);
    Some(Approximate(match operator {
        '+' => left + right,
        '-' => left - right,
        '*' => left * right,
        _ => left / right,
    }))
}

/// Values of unlike types are neither equal nor unequal, and only numbers have an order.
fn compare(left: &Value, comparison: Comparison, right: &Value) -> Value {
    let order = match (left, right) {
        (Null, _) | (_, Null) => return Null,
        (Exact(left), Exact(right)) => Some(left.cmp(right)),
        (Text(_), Text(_)) | (Bytes(_), Bytes(_)) | (Boolean(_), Boolean(_)) => {
            return Boolean(
                comparison == if left == right { Comparison::Equal } else { Comparison::Unequal },
            );
        }
        _ => approximate(left).zip(approximate(right)).and_then(|(left, right)| left.partial_cmp(&right)),
    };
    Boolean(order.is_some_and(match comparison {
        Comparison::Equal => Ordering::is_eq,
        Comparison::Unequal => Ordering::is_ne,
        Comparison::Less => Ordering::is_lt,
        Comparison::AtMost => Ordering::is_le,
        Comparison::Greater => Ordering::is_gt,
        Comparison::AtLeast => Ordering::is_ge,
    }))
}
