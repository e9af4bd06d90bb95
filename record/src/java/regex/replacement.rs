//! The syntax of `Matcher.replaceFirst`'s argument.

pub enum Piece {
    Literal(char),
    Group(usize),
}

pub fn parse(text: &str, group_count: usize, names: &[(String, usize)]) -> Result<Vec<Piece>, String> {
    let mut rest = text.chars().peekable();
    let mut pieces = Vec::new();
    while let Some(c) = rest.next() {
        pieces.push(match c {
            '\\' => Piece::Literal(rest.next().ok_or("the replacement ends in a backslash")?),
            '$' if rest.next_if_eq(&'{').is_some() => {
                let name: String = std::iter::from_fn(|| rest.next_if(char::is_ascii_alphanumeric)).collect();
                rest.next_if_eq(&'}').ok_or_else(|| format!("the replacement lacks a }} after ${{{name}"))?;
                let group = names.iter().find(|(known, _)| *known == name);
                Piece::Group(group.ok_or_else(|| format!("the pattern has no group named \"{name}\""))?.1)
            }
            '$' => {
                let first = rest.next().and_then(|c| c.to_digit(10));
                let mut group =
                    first.ok_or("a $ in the replacement needs a group's number or {name}")? as usize;
                if group > group_count {
                    return Err(format!("the pattern has no group {group}"));
                }
                while let Some(digit) = rest.peek().and_then(|c| c.to_digit(10))
                    && group * 10 + digit as usize <= group_count
                {
                    group = group * 10 + digit as usize;
                    rest.next();
                }
                Piece::Group(group)
            }
            _ => Piece::Literal(c),
        });
    }
    Ok(pieces)
}
