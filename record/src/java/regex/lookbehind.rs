//! Splits a lookbehind into one for each length, since `fancy-regex` needs the length fixed.

use std::collections::BTreeMap;

use super::translate::Translation;
use super::tree::{Count, Greed, Node};
use super::{LONGEST_TEXT, unsupported};

/// Copying is charged too, which bounds the time of set-up.
const BYTES_PER_COST: usize = 4096;

/// The ways to match a part of a lookbehind, by their length.
type ByLength = BTreeMap<usize, Way>;

#[derive(Clone, Default)]
struct Way {
    source: String,
    cost: usize,
    is_choice: bool,
}

impl Translation<'_> {
    pub fn lookbehind(&mut self, body: &Node, is_negative: bool) -> Result<String, String> {
        let ways = self.by_length(body)?;
        self.registers += ways.len();
        let sources = ways.into_values().map(|way| way.source);
        Ok(if is_negative {
            sources.map(|source| format!("(?<!{source})")).collect()
        } else {
            format!("(?>{})", sources.map(|source| format!("(?<={source})")).collect::<Vec<_>>().join("|"))
        })
    }

    fn by_length(&mut self, node: &Node) -> Result<ByLength, String> {
        let nothing = || ByLength::from([(0, Way::default())]);
        let mut ways = ByLength::new();
        match node {
            Node::Backreference { .. } => return Err("a lookbehind cannot hold a backreference".into()),
            Node::LineBreak => return Err(unsupported(r"\R in a lookbehind")),
            Node::Group { body, .. } => return self.by_length(body),
            Node::Atomic(body) => ways = self.by_length(body)?,
            Node::Set(_) | Node::Anchor(_) | Node::Look { .. } => {
                let before = self.cost;
                let source = self.node(node)?;
                ways.insert(node.shortest(), Way { source, cost: self.cost - before, is_choice: false });
            }
            Node::Sequence(parts) => {
                ways = nothing();
                for part in parts {
                    let next = self.by_length(part)?;
                    ways = self.join(ways, &next)?;
                }
            }
            Node::Choice(branches) => {
                for branch in branches {
                    for (length, way) in self.by_length(branch)? {
                        self.add(&mut ways, length, way)?;
                    }
                }
            }
            Node::Repeat(body, count) => {
                let is_loop = matches!(**body, Node::Group { .. }) && !count.is_optional();
                if is_loop && count.greed != Greed::Possessive && !body.is_rigid() {
                    return Err("a lookbehind has no obvious greatest length".into());
                }
                if count.max > LONGEST_TEXT {
                    return Err(unsupported("a lookbehind without a bound on its length"));
                }
                let round = self.by_length(body)?;
                let mut rounds = nothing();
                for done in 0..=count.max {
                    if done > 0 {
                        self.charge(round.values().map(|way| way.cost + 1).sum())?;
                        rounds = self.join(rounds, &round)?;
                    }
                    for (&length, way) in rounds.iter().filter(|_| done >= count.min) {
                        self.charge(way.cost)?;
                        self.add(&mut ways, length, way.clone())?;
                    }
                }
            }
        }
        let is_atomic =
            matches!(node, Node::Atomic(_) | Node::Repeat(_, Count { greed: Greed::Possessive, .. }));
        if is_atomic && ways.len() > 1 {
            return Err(unsupported("an atomic or possessive part of varying length in a lookbehind"));
        }
        Ok(ways)
    }

    /// Each way of `first`, followed by each of `second`. Every copy is paid for.
    fn join(&mut self, first: ByLength, second: &ByLength) -> Result<ByLength, String> {
        let mut ways = ByLength::new();
        for (row, (length, head)) in first.into_iter().enumerate() {
            for (column, (more, tail)) in second.iter().enumerate() {
                self.charge(1 + column.min(1) * head.cost + row.min(1) * tail.cost)?;
                let way = Way {
                    source: format!("{}{}", head.source, tail.source),
                    cost: head.cost + tail.cost,
                    is_choice: false,
                };
                self.add(&mut ways, length + more, way)?;
            }
        }
        Ok(ways)
    }

    fn add(&mut self, ways: &mut ByLength, length: usize, mut way: Way) -> Result<(), String> {
        if let Some(other) = ways.remove(&length) {
            // Keeps a long list of names flat.
            let earlier = if other.is_choice {
                &other.source["(?:".len()..other.source.len() - 1]
            } else {
                &other.source
            };
            way = Way {
                source: format!("(?:{earlier}|{})", way.source),
                cost: other.cost + way.cost + 1,
                is_choice: true,
            };
        }
        self.charge(way.source.len() / BYTES_PER_COST)?;
        ways.insert(length, way);
        Ok(())
    }
}
