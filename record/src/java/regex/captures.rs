//! Finds the groups whose text in Java can differ from that of the final match.
//!
//! Java does not undo a capture made within a lookaround, an atomic group or some repetitions when it
//! backtracks past them. Such a group still matches as in Java, but its text must not be used.

use super::tree::{Greed, Node, Tree};
use super::unsupported;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capture {
    Exact,
    /// Says where the group stands.
    Doubtful(&'static str),
}

impl Capture {
    pub fn check(self, group: usize) -> Result<(), String> {
        match self {
            Self::Exact => Ok(()),
            Self::Doubtful(place) => Err(unsupported(&format!("using the text of group {group}, {place},"))),
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Place {
    doubt: Option<&'static str>,
    /// Backtracking out of here keeps what was captured.
    is_sealed: bool,
    /// A match need not capture anew what an abandoned attempt captured.
    is_avoidable: bool,
    is_looped: bool,
}

pub fn survey(tree: &Tree) -> Vec<Capture> {
    let mut captures = vec![Capture::Exact; tree.group_count + 1];
    visit(&tree.root, Place::default(), &mut captures);
    captures
}

fn visit(node: &Node, mut place: Place, captures: &mut [Capture]) {
    match node {
        Node::Sequence(parts) => parts.iter().for_each(|part| visit(part, place, captures)),
        Node::Choice(branches) => {
            branches.iter().for_each(|branch| visit(branch, Place { is_avoidable: true, ..place }, captures));
        }
        Node::Group { number, body } => {
            judge(*number, place, captures);
            visit(body, place, captures);
        }
        Node::Atomic(body) => visit(body, Place { is_sealed: true, ..place }, captures),
        Node::Look { is_behind, is_negative, body } => {
            if *is_behind || *is_negative {
                place.doubt = Some("in a lookbehind or a negative lookahead");
            }
            visit(body, Place { is_sealed: true, ..place }, captures);
        }
        Node::Repeat(body, count) => {
            let is_nested = place.is_looped;
            let is_shortcut = !count.is_optional() && body.is_rigid();
            let has_empty_rounds = !count.is_optional() && body.shortest() == 0;
            let empty_rounds = "in a repetition that can match nothing";
            place.is_avoidable |= count.min != count.max;
            place.is_sealed |= count.greed == Greed::Possessive;
            place.is_looped |= count.max > 1;

            let mut inner = &**body;
            if let Node::Group { number, body } = inner {
                let mut own = place;
                if is_shortcut && has_empty_rounds {
                    own.doubt = Some(empty_rounds);
                } else if is_shortcut && is_nested && count.min != count.max {
                    own.doubt = Some("of fixed length and repeated within a repetition");
                }
                judge(*number, own, captures);
                inner = body;
            }
            place.is_sealed |= is_shortcut;
            if has_empty_rounds {
                place.doubt = Some(empty_rounds);
            }
            visit(inner, place, captures);
        }
        Node::Set(_) | Node::Backreference { .. } | Node::Anchor(_) | Node::LineBreak => {}
    }
}

fn judge(group: Option<usize>, place: Place, captures: &mut [Capture]) {
    let stale = "optional or repeated within a lookahead, an atomic group or a repetition without choices";
    let doubt = place.doubt.or((place.is_sealed && place.is_avoidable).then_some(stale));
    if let (Some(group), Some(doubt)) = (group, doubt) {
        captures[group] = Capture::Doubtful(doubt);
    }
}
