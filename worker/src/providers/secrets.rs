//! Takes resolved values out of text that is about to be shown.

use std::cmp::Reverse;
use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

/// A shorter text is hidden only where it stands alone, or a port of 1 would take every 1 with it.
const HIDDEN_ANYWHERE_FROM: usize = 6;
const SHORTEST_WORD: usize = 3;

/// The secrets of the running tasks, for log lines that do not know their task.
static IN_USE: Mutex<Vec<Arc<Secrets>>> = Mutex::new(Vec::new());

/// Every resolved value counts as a secret, whatever its key.
#[derive(Clone, Default, PartialEq)]
pub struct Secrets(Vec<Secret>);

#[derive(Clone, PartialEq)]
struct Secret {
    key: String,
    reference: String,
    /// Each way in which it may be printed.
    forms: Vec<String>,
}

impl Secrets {
    /// `found` is what `reference` stands for, within `value`. A list or a URL gets printed in parts.
    pub(super) fn add(&mut self, key: &str, reference: &str, found: &str, value: &str) {
        let found = found.trim();
        if found.is_empty() {
            return;
        }
        let parts = words(found).filter(|word| word.len() >= SHORTEST_WORD);
        let surroundings =
            words(value).filter(|word| found.len() < HIDDEN_ANYWHERE_FROM && word.contains(found));
        let mut forms: Vec<String> = parts.chain(surroundings).chain([found]).map(Into::into).collect();
        forms.push(found.escape_debug().to_string());
        forms.sort();
        forms.dedup();
        self.0.push(Secret { key: key.into(), reference: reference.into(), forms });
    }

    /// `text`, with each secret replaced by its reference.
    pub fn hide(&self, text: &str) -> String {
        hide(text, self.0.iter())
    }

    pub(crate) fn hide_any<'a>(text: &str, sets: impl IntoIterator<Item = &'a Arc<Self>>) -> String {
        hide(text, sets.into_iter().flat_map(|secrets| &secrets.0))
    }

    /// Only the keys that name topics count, or a topic's name could be used to confirm a guess at another.
    pub(crate) fn hide_in_topic(&self, topic: &str) -> String {
        hide(topic, self.0.iter().filter(|secret| matches!(&*secret.key, "topic" | "kafka.topic" | "topics")))
    }

    pub(crate) fn extend(&mut self, more: &Self) {
        self.0.extend_from_slice(&more.0);
    }

    pub(crate) fn of_converters(&self) -> Self {
        let is_converters = |secret: &&Secret| secret.key.split('.').nth(1) == Some("converter");
        Self(self.0.iter().filter(is_converters).cloned().collect())
    }

    /// [`hide_all`] covers these while the result lives, and usually while the task's clients close.
    pub(crate) fn put_in_use(self) -> Arc<Self> {
        let shared = Arc::new(self);
        if !shared.0.is_empty() {
            let mut in_use = IN_USE.lock();
            in_use.retain(|secrets| Arc::strong_count(secrets) > 1);
            in_use.push(shared.clone());
        }
        shared
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|secret| &secret.reference)).finish()
    }
}

pub(crate) fn hide_all(text: &str) -> String {
    let in_use = IN_USE.lock().clone();
    Secrets::hide_any(text, &in_use)
}

fn hide<'a>(text: &str, secrets: impl Iterator<Item = &'a Secret>) -> String {
    // Host names get printed in either case.
    let lower = text.to_ascii_lowercase();
    let mut matches = Vec::new();
    for Secret { reference, forms, .. } in secrets {
        for form in forms {
            for (start, _) in lower.match_indices(&form.to_ascii_lowercase()) {
                let end = start + form.len();
                let is_alone = !continues(text[..start].chars().rev()) && !continues(text[end..].chars());
                if is_alone || form.len() >= HIDDEN_ANYWHERE_FROM {
                    matches.push((start, Reverse(end), reference));
                }
            }
        }
    }
    matches.sort();
    let (mut shown, mut done) = (String::new(), 0);
    for (start, Reverse(end), reference) in matches {
        if start >= done {
            shown.extend([&text[done..start], reference]);
        }
        done = done.max(end);
    }
    shown + &text[done..]
}

fn is_joiner(c: char) -> bool {
    matches!(c, '.' | '_' | '-')
}

/// Whether a word goes on with these characters.
fn continues(mut next: impl Iterator<Item = char>) -> bool {
    next.find(|c| !is_joiner(*c)).is_some_and(char::is_alphanumeric)
}

/// A scheme such as `queue://` is left out, because messages use that word themselves.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.trim_start_matches("queue://").split(|c: char| !c.is_alphanumeric() && !is_joiner(c))
}
