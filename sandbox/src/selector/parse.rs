//! A selector's grammar. `None` is a syntax error.

use std::iter::Peekable;
use std::vec;

use super::tokens::Token;
use super::{Comparison, Expression, Value};
use crate::wildcard;

/// Of brackets and prefixes.
const DEEPEST: usize = 50;

const COMPARISONS: [(&str, Comparison); 6] = [
    ("=", Comparison::Equal),
    ("<>", Comparison::Unequal),
    ("<", Comparison::Less),
    ("<=", Comparison::AtMost),
    (">", Comparison::Greater),
    (">=", Comparison::AtLeast),
];

pub fn condition(tokens: Vec<Token>) -> Option<Expression> {
    let mut parser = Parser { tokens: tokens.into_iter().peekable(), depth: 0 };
    let expression = parser.any()?.boolean()?;
    parser.tokens.next().is_none().then_some(expression)
}

/// A property's type is known only from a message, so it passes for either.
impl Expression {
    fn boolean(self) -> Option<Self> {
        match self {
            Self::Literal(Value::Boolean(_)) => Some(self),
            Self::Literal(_) | Self::Arithmetic(..) => None,
            _ => Some(self),
        }
    }

    fn numeric(self) -> Option<Self> {
        use Value::{Approximate, Exact};
        matches!(self, Self::Literal(Exact(_) | Approximate(_)) | Self::Property(_) | Self::Arithmetic(..))
            .then_some(self)
    }

    fn into_name(self) -> Option<String> {
        if let Self::Property(name) = self { Some(name) } else { None }
    }

    fn negated_if(self, negated: bool) -> Self {
        if negated { Self::Not(Box::new(self)) } else { self }
    }
}

struct Parser {
    tokens: Peekable<vec::IntoIter<Token>>,
    depth: usize,
}

type Rule = fn(&mut Parser) -> Option<Expression>;

impl Parser {
    fn accept(&mut self, fixed: &'static str) -> bool {
        self.tokens.next_if_eq(&Token::Fixed(fixed)).is_some()
    }

    fn expect(&mut self, fixed: &'static str) -> Option<()> {
        self.accept(fixed).then_some(())
    }

    fn text(&mut self) -> Option<String> {
        if let Token::Literal(Value::Text(text)) = self.tokens.next()? { Some(text) } else { None }
    }

    fn nested(&mut self, rule: Rule) -> Option<Expression> {
        self.depth += 1;
        let expression = if self.depth <= DEEPEST { rule(self) } else { None };
        self.depth -= 1;
        expression
    }

    fn any(&mut self) -> Option<Expression> {
        self.joined("OR", |parser| parser.joined("AND", Self::negation, Expression::All), Expression::Any)
    }

    fn joined(
        &mut self,
        keyword: &'static str,
        operand: Rule,
        join: fn(Vec<Expression>) -> Expression,
    ) -> Option<Expression> {
        let mut operands = vec![operand(self)?];
        while self.accept(keyword) {
            operands.push(operand(self)?);
        }
        if operands.len() == 1 {
            return operands.pop();
        }
        operands.into_iter().map(Expression::boolean).collect::<Option<_>>().map(join)
    }

    fn negation(&mut self) -> Option<Expression> {
        if self.accept("NOT") {
            return Some(self.nested(Self::negation)?.boolean()?.negated_if(true));
        }
        let subject = self.sum()?;
        self.predicate(subject)
    }

    fn predicate(&mut self, subject: Expression) -> Option<Expression> {
        if let Some(&(_, comparison)) = COMPARISONS.iter().find(|(symbol, _)| self.accept(symbol)) {
            let operands = match comparison {
                Comparison::Equal | Comparison::Unequal => [subject, self.sum()?],
                _ => [subject.numeric()?, self.sum()?.numeric()?],
            };
            return Some(Expression::Compare(comparison, Box::new(operands)));
        }
        if self.accept("IS") {
            let negated = self.accept("NOT");
            self.expect("NULL")?;
            return Some(Expression::IsNull(subject.into_name()?).negated_if(negated));
        }
        let negated = self.accept("NOT");
        let predicate = if self.accept("BETWEEN") {
            let low = self.sum()?.numeric()?;
            self.expect("AND")?;
            Expression::Between(Box::new([subject.numeric()?, low, self.sum()?.numeric()?]))
        } else if self.accept("IN") {
            Expression::In(subject.into_name()?, self.list()?)
        } else if self.accept("LIKE") {
            let pattern = self.text()?;
            let escape = if self.accept("ESCAPE") { Some(self.text()?.parse().ok()?) } else { None };
            Expression::Like(subject.into_name()?, wildcard::characters(&pattern, '%', '_', escape)?)
        } else {
            return (!negated).then_some(subject);
        };
        Some(predicate.negated_if(negated))
    }

    fn list(&mut self) -> Option<Vec<String>> {
        self.expect("(")?;
        let mut texts = vec![self.text()?];
        while self.accept(",") {
            texts.push(self.text()?);
        }
        self.expect(")").map(|()| texts)
    }

    fn sum(&mut self) -> Option<Expression> {
        self.arithmetic(["+", "-"], |parser| parser.arithmetic(["*", "/"], Self::operand))
    }

    fn arithmetic(&mut self, operators: [&'static str; 2], operand: Rule) -> Option<Expression> {
        let (first, mut rest) = (operand(self)?, Vec::new());
        while let Some(operator) = operators.into_iter().find(|operator| self.accept(operator)) {
            rest.push((operator.parse().ok()?, operand(self)?.numeric()?));
        }
        Some(if rest.is_empty() { first } else { Expression::Arithmetic(Box::new(first.numeric()?), rest) })
    }

    fn operand(&mut self) -> Option<Expression> {
        let exact = |number| Expression::Literal(Value::Exact(number));
        match self.tokens.next()? {
            Token::Literal(value) => Some(Expression::Literal(value)),
            Token::Whole(number) => number.try_into().ok().map(exact),
            Token::Name(name) => Some(Expression::Property(name)),
            Token::Fixed("(") => self.nested(Self::any).filter(|_| self.accept(")")),
            Token::Fixed("-") if self.tokens.next_if_eq(&Token::Whole(1 << 63)).is_some() => {
                Some(exact(i64::MIN))
            }
            Token::Fixed(sign @ ("+" | "-")) => {
                let signed = (sign.parse().ok()?, self.nested(Self::operand)?.numeric()?);
                Some(Expression::Arithmetic(Box::new(exact(0)), vec![signed]))
            }
            Token::Fixed(_) => None,
        }
    }
}
