//! Writes a parsed pattern in `fancy-regex`'s dialect.

use super::captures::Capture;
use super::sets::{self, Set};
use super::tree::{Anchor, Count, Greed, Node, Tree, UNBOUNDED};
use super::{LONGEST_TEXT, too_complex, unsupported};

/// Always holds, at the price of one backtrack. With one in each round of each repetition, the limit on
/// backtracks bounds all work, and no repetition is handed to an automaton, whose work is not counted.
const STEP: &str = r"(?!\x00(?<!\x00))";
/// A literal costs 1.
const HIGHEST_COST: usize = 40_000;
/// In the backtracking engine, each class is an automaton of its own.
const CLASS_COST: usize = 60;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    WholeText,
    FirstMatch,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Engine {
    Automaton,
    Backtracking,
}

pub struct Translation<'a> {
    pub source: String,
    /// The number here of each of Java's groups.
    pub numbers: Vec<Option<usize>>,
    pub needs_backtracking: bool,
    captures: &'a [Capture],
    goal: Goal,
    engine: Engine,
    pub cost: usize,
    /// Groups, lookarounds and repetitions, each of which keeps a position or a count.
    pub registers: usize,
    is_in_lookaround: bool,
}

impl<'a> Translation<'a> {
    pub fn new(tree: &Tree, captures: &'a [Capture], goal: Goal, engine: Engine) -> Result<Self, String> {
        let mut this = Self {
            source: String::new(),
            numbers: vec![None; captures.len()],
            needs_backtracking: false,
            captures,
            goal,
            engine,
            cost: 0,
            registers: 0,
            is_in_lookaround: false,
        };
        this.numbers[0] = Some(0);
        this.source = match goal {
            Goal::WholeText => format!(r"\A(?:{})\z", this.before_end(&tree.root)?),
            Goal::FirstMatch => this.node(&tree.root)?,
        };
        Ok(this)
    }

    /// The most work between two backtracks. To set a register, the engine looks through those already set.
    pub fn step_cost(&self) -> usize {
        self.cost + self.registers * self.registers / 4
    }

    pub fn charge(&mut self, cost: usize) -> Result<(), String> {
        self.cost += cost;
        if self.cost > HIGHEST_COST { Err(too_complex()) } else { Ok(()) }
    }

    fn never(&self) -> &'static str {
        if self.engine == Engine::Automaton { "[a&&b]" } else { r"\x00(?<!\x00)" }
    }

    /// Drops a last `$`, which holds at the end of any text, and would rule out the automaton.
    fn before_end(&mut self, node: &Node) -> Result<String, String> {
        match node {
            Node::Sequence(parts) => match parts.as_slice() {
                [rest @ .., Node::Anchor(Anchor::LineEnd { .. } | Anchor::LastLineEnd { .. })] => {
                    self.sequence(rest)
                }
                _ => self.sequence(parts),
            },
            Node::Choice(branches) => self.choice(branches, Self::before_end),
            _ => self.node(node),
        }
    }

    pub fn node(&mut self, node: &Node) -> Result<String, String> {
        self.charge(1)?;
        match node {
            Node::Set(set) => self.set(set),
            Node::Sequence(parts) => self.sequence(parts),
            Node::Choice(branches) => self.choice(branches, Self::node),
            Node::Group { number, body } => self.group(*number, body),
            Node::Repeat(body, count) => self.repeat(body, *count),
            Node::Anchor(anchor) => self.anchor(*anchor),
            Node::LineBreak => Ok(format!(r"(?:\r\n|{})", self.set(&sets::vertical_space())?)),
            Node::Atomic(body) => {
                self.needs_backtracking = true;
                Ok(format!("(?>{})", self.node(body)?))
            }
            Node::Look { is_behind, is_negative, body } => {
                self.needs_backtracking = true;
                self.registers += 1;
                let outer = std::mem::replace(&mut self.is_in_lookaround, true);
                let source = match (is_behind, is_negative) {
                    (true, _) => self.lookbehind(body, *is_negative)?,
                    (false, true) => format!("(?!{})", self.node(body)?),
                    // Unlike Java, `fancy-regex` would backtrack into it.
                    (false, false) => format!("(?>(?={}))", self.node(body)?),
                };
                self.is_in_lookaround = outer;
                Ok(source)
            }
            Node::Backreference { group, ignores_case, .. } => {
                self.needs_backtracking = true;
                self.charge(CLASS_COST)?;
                self.captures.get(*group).map_or(Ok(()), |capture| capture.check(*group))?;
                Ok(match self.numbers.get(*group).copied().flatten() {
                    Some(number) => format!(r"(?{}:\k<{number}>)", if *ignores_case { "i" } else { "" }),
                    None => self.never().into(),
                })
            }
        }
    }

    fn sequence(&mut self, parts: &[Node]) -> Result<String, String> {
        parts.iter().map(|part| self.node(part)).collect()
    }

    fn choice(
        &mut self,
        branches: &[Node],
        write: fn(&mut Self, &Node) -> Result<String, String>,
    ) -> Result<String, String> {
        let branches: Vec<_> = branches.iter().map(|branch| write(self, branch)).collect::<Result<_, _>>()?;
        // The last branch stops `regex-syntax` from factoring out a common start, which reorders the matches.
        Ok(format!("(?:{}|{})", branches.join("|"), self.never()))
    }

    fn set(&mut self, set: &Set) -> Result<String, String> {
        let escape = |c: char| format!(r"\x{{{:X}}}", u32::from(c));
        match set.ranges() {
            [] => return Ok(self.never().into()),
            [only] if only.start() == only.end() => return Ok(escape(only.start())),
            ranges if self.engine == Engine::Automaton => self.charge(ranges.len() / 4)?,
            ranges => self.charge(CLASS_COST + ranges.len() / 4)?,
        }
        // `fancy-regex` unescapes a hyphen, so it must come first.
        let mut source = String::from(if sets::contains(set, '-') { "[-" } else { "[" });
        let mut rest = set.clone();
        rest.difference(&sets::of(&[('-', '-')]));
        for range in rest.iter() {
            source += &escape(range.start());
            if range.start() != range.end() {
                source += &format!("-{}", escape(range.end()));
            }
        }
        Ok(source + "]")
    }

    /// Stands in for what is too long for any text, and whose length could overflow in `fancy-regex`.
    fn omit(&mut self, node: &Node, stand_in: &str) -> Result<String, String> {
        let numbers = self.numbers.clone();
        self.node(node)?;
        self.numbers = numbers;
        Ok(stand_in.into())
    }

    fn group(&mut self, group: Option<usize>, body: &Node) -> Result<String, String> {
        if body.shortest() > LONGEST_TEXT {
            return self.omit(body, self.never());
        }
        let Some(group) = group.filter(|&group| self.captures[group] == Capture::Exact) else {
            return self.node(body);
        };
        self.registers += 2;
        self.numbers[group] = Some(self.numbers.iter().flatten().count());
        Ok(format!("({})", self.node(body)?))
    }

    fn repeat(&mut self, body: &Node, count: Count) -> Result<String, String> {
        let Count { min, max, greed } = count;
        if body.shortest().saturating_mul(min) > LONGEST_TEXT {
            return self.omit(body, self.never());
        }
        if max == 0 {
            return self.omit(body, "");
        }
        let is_group = matches!(body, Node::Group { .. });
        let has_line_break = body.contains(|node| matches!(node, Node::LineBreak));
        // Java never returns to a finished round of these.
        let is_atomic = greed == Greed::Possessive
            || has_line_break && (!is_group || !count.is_optional() && body.is_rigid());
        let can_be_empty = body.shortest() == 0;
        if can_be_empty && max > 1 {
            // Java leaves the loop at the first empty round. Only a search for any match can ignore that.
            self.needs_backtracking |= self.goal == Goal::FirstMatch;
            let leaves_alike = max == UNBOUNDED && min <= 1;
            let has_one_way = is_atomic || !is_group || body.is_rigid();
            // `fancy-regex` keeps the position of such a loop's last round from one entry to the next.
            let is_stale = self.is_in_lookaround && max == UNBOUNDED && min > 0;
            if is_stale || !(leaves_alike || has_one_way || body.gives_up_last()) {
                return Err(unsupported("this count on a group that can match nothing"));
            }
        }
        self.needs_backtracking |= is_atomic;
        self.registers += 2;
        self.charge(4)?;

        let mut round = self.node(body)?;
        if round.is_empty() {
            return Ok(round);
        }
        if is_atomic {
            round = format!("(?>{round})");
        }
        if self.engine == Engine::Backtracking {
            round += STEP;
        }
        let max = if max == UNBOUNDED || max > LONGEST_TEXT && !can_be_empty {
            String::new()
        } else {
            max.to_string()
        };
        Ok(match greed {
            Greed::Greedy => format!("(?:{round}){{{min},{max}}}"),
            Greed::Lazy => format!("(?:{round}){{{min},{max}}}?"),
            Greed::Possessive => format!("(?:{round}){{{min},{max}}}+"),
        })
    }

    fn anchor(&mut self, anchor: Anchor) -> Result<String, String> {
        let outside_crlf = |is_unix| if is_unix { "" } else { r"(?!(?<=\r)\n)" };
        let source = match anchor {
            Anchor::TextStart => return self.charge(CLASS_COST).map(|()| r"\A".into()),
            Anchor::TextEnd => return self.charge(CLASS_COST).map(|()| r"\z".into()),
            Anchor::LineStart { is_unix } => {
                let other = self.set(&sets::negated(sets::line_ends(is_unix)))?;
                format!(r"(?<!{other})(?!\z){}", outside_crlf(is_unix))
            }
            Anchor::LineEnd { is_unix } => {
                format!(
                    "(?!{}){}",
                    self.set(&sets::negated(sets::line_ends(is_unix)))?,
                    outside_crlf(is_unix)
                )
            }
            Anchor::LastLineEnd { is_unix } => {
                let (crlf, end) = (if is_unix { "" } else { r"\r\n|" }, self.set(&sets::line_ends(is_unix))?);
                format!(r"(?>(?=(?:{crlf}{end})?\z)){}", outside_crlf(is_unix))
            }
            Anchor::WordBoundary { is_unicode, is_negative } => {
                let set = sets::word(is_unicode);
                self.charge(set.ranges().len())?;
                let word = self.set(&set)?;
                let (after_word, after_other) = if is_negative { ('=', '!') } else { ('!', '=') };
                format!("(?:(?<={word})(?{after_word}{word})|(?<!{word})(?{after_other}{word}))")
            }
        };
        self.needs_backtracking = true;
        self.registers += 2;
        self.charge(CLASS_COST)?;
        Ok(source)
    }
}
