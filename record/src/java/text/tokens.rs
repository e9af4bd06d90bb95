//! Splits a header's text into marks and the runs between them.

/// A copy is a bookmark.
#[derive(Clone, Copy)]
pub(super) struct Tokens<'a> {
    pub rest: &'a str,
}

fn is_mark(byte: u8) -> bool {
    matches!(byte, b':' | b',' | b'"' | b'[' | b']' | b'{' | b'}')
}

impl Tokens<'_> {
    /// Blanks count only as part of a longer run, or at the very end.
    pub fn skip_blanks(&mut self) {
        let after = self.rest.trim_start_matches(|c| c <= ' ');
        if after.bytes().next().is_some_and(is_mark) {
            self.rest = after;
        }
    }

    /// Passes blanks even if `mark` does not follow them.
    pub fn take(&mut self, mark: char) -> bool {
        self.skip_blanks();
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a str;

    /// A backslash makes a mark part of a run, and stays in it.
    fn next(&mut self) -> Option<&'a str> {
        let mut is_escaped = false;
        let mark = self.rest.bytes().position(|byte| {
            let ends_run = !is_escaped && is_mark(byte);
            is_escaped = !is_escaped && byte == b'\\';
            ends_run
        });
        let token;
        (token, self.rest) = self.rest.split_at_checked(mark.unwrap_or(self.rest.len()).max(1))?;
        Some(token)
    }
}
