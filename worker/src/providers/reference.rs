//! The syntax `${alias:path:key}`, where the path is optional.

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Reference<'a> {
    /// As written, with its braces.
    pub text: &'a str,
    pub alias: &'a str,
    /// Empty if there is none.
    pub path: &'a str,
    pub key: &'a str,
}

/// The first reference, with the text before and after it. `${topic}` has no colon, so it is only text.
pub(super) fn split(value: &str) -> Option<(&str, Reference<'_>, &str)> {
    let mut from = 0;
    loop {
        let start = from + value[from..].find("${")?;
        from = start + value[start..].find('}')? + 1;
        if let Some((alias, rest)) = value[start + 2..from - 1].split_once(':') {
            let (path, key) = rest.split_once(':').unwrap_or(("", rest));
            let reference = Reference { text: &value[start..from], alias, path, key };
            return Some((&value[..start], reference, &value[from..]));
        }
    }
}

pub(crate) fn has_reference(value: &str) -> bool {
    split(value).is_some()
}
