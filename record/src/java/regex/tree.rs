//! A parsed pattern, with its flags already applied.

use super::BlindSpot;
use super::sets::Set;

pub struct Tree {
    pub root: Node,
    pub group_count: usize,
    pub names: Vec<(String, usize)>,
    pub blind_spots: Vec<BlindSpot>,
}

pub enum Node {
    Set(Set),
    Sequence(Vec<Node>),
    Choice(Vec<Node>),
    Group {
        number: Option<usize>,
        body: Box<Node>,
    },
    Atomic(Box<Node>),
    Look {
        is_behind: bool,
        is_negative: bool,
        body: Box<Node>,
    },
    Repeat(Box<Node>, Count),
    /// `shortest` is that of the group.
    Backreference {
        group: usize,
        ignores_case: bool,
        shortest: usize,
    },
    Anchor(Anchor),
    /// `\R`.
    LineBreak,
}

#[derive(Clone, Copy)]
pub enum Anchor {
    TextStart,
    TextEnd,
    LineStart { is_unix: bool },
    LineEnd { is_unix: bool },
    LastLineEnd { is_unix: bool },
    WordBoundary { is_unicode: bool, is_negative: bool },
}

pub const UNBOUNDED: usize = i32::MAX as usize;

#[derive(Clone, Copy)]
pub struct Count {
    pub min: usize,
    pub max: usize,
    pub greed: Greed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Greed {
    Greedy,
    Lazy,
    Possessive,
}

impl Count {
    pub fn is_optional(self) -> bool {
        (self.min, self.max) == (0, 1)
    }
}

impl Node {
    /// Those that consume text on this node's behalf, which a lookaround's body does not.
    fn parts(&self) -> &[Node] {
        match self {
            Self::Sequence(parts) | Self::Choice(parts) => parts,
            Self::Group { body, .. } | Self::Atomic(body) | Self::Repeat(body, _) => {
                std::slice::from_ref(body)
            }
            _ => &[],
        }
    }

    pub fn contains(&self, test: fn(&Node) -> bool) -> bool {
        test(self) || self.parts().iter().any(|part| part.contains(test))
    }

    /// No match has fewer characters.
    pub fn shortest(&self) -> usize {
        match self {
            Self::Set(_) | Self::LineBreak => 1,
            Self::Backreference { shortest, .. } => *shortest,
            Self::Choice(branches) => branches.iter().map(Self::shortest).min().unwrap_or(0),
            Self::Repeat(body, count) => body.shortest().saturating_mul(count.min),
            _ => self.parts().iter().map(Self::shortest).fold(0, usize::saturating_add),
        }
    }

    /// Java repeats a group that has no choice to make by a shortcut, which has its own oddities.
    pub fn is_rigid(&self) -> bool {
        !self.contains(|node| match node {
            Self::Choice(_) => true,
            Self::Repeat(_, count) => count.min != count.max,
            _ => false,
        })
    }

    /// Whether it can match nothing wherever it stands, and tries that after all else.
    pub fn gives_up_last(&self) -> bool {
        match self {
            Self::Sequence(parts) => parts.iter().all(Self::gives_up_last),
            Self::Group { body, .. } => body.gives_up_last(),
            Self::Choice(branches) => branches.split_last().is_some_and(|(last, others)| {
                last.gives_up_last() && others.iter().all(|branch| branch.shortest() > 0)
            }),
            Self::Repeat(body, count) => {
                count.greed == Greed::Greedy
                    && (body.gives_up_last() || count.min == 0 && body.shortest() > 0)
            }
            _ => false,
        }
    }
}
