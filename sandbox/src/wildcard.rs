//! Patterns with wildcards, as in LIKE, topic strings and authority profiles.

#[derive(Clone, Debug, PartialEq)]
pub enum Part<T> {
    /// Any number of items, even none.
    Many,
    One,
    Exactly(T),
}

/// Takes time in proportion to the product of the two lengths, at worst.
pub fn matches<P, T>(pattern: &[Part<P>], items: &[T], fits: impl Fn(&P, &T) -> bool) -> bool {
    let (mut part, mut item) = (0, 0);
    // Where to go on from if the latest `Many` has to take one more item.
    let mut retry = None;
    while let Some(current) = items.get(item) {
        match (pattern.get(part), retry) {
            (Some(Part::Many), _) => {
                part += 1;
                retry = Some((part, item + 1));
            }
            (Some(Part::One), _) => (part, item) = (part + 1, item + 1),
            (Some(Part::Exactly(wanted)), _) if fits(wanted, current) => (part, item) = (part + 1, item + 1),
            (_, Some(from)) => {
                (part, item) = from;
                retry = Some((part, item + 1));
            }
            (_, None) => return false,
        }
    }
    pattern[part..].iter().all(|part| matches!(part, Part::Many))
}

pub fn matches_text(pattern: &[Part<char>], text: &str) -> bool {
    matches(pattern, &Vec::from_iter(text.chars()), char::eq)
}

/// Reads a pattern of characters. `None` if `escape` is followed by anything but a wildcard or itself.
pub fn characters(pattern: &str, many: char, one: char, escape: Option<char>) -> Option<Vec<Part<char>>> {
    let mut characters = pattern.chars();
    let mut parts = Vec::new();
    while let Some(character) = characters.next() {
        parts.push(match character {
            _ if Some(character) == escape => {
                Part::Exactly(characters.next().filter(|next| [many, one, character].contains(next))?)
            }
            _ if character == many => Part::Many,
            _ if character == one => Part::One,
            _ => Part::Exactly(character),
        });
    }
    Some(parts)
}
