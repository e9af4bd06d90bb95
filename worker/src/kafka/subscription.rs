//! Which topics a sink reads, and which of their partitions fall to each task.

use std::fmt;
use std::sync::Arc;

use mqferry_record::java::regex::Pattern;

/// The brokers' own topics, which Java's consumer keeps from a pattern too.
const INTERNAL: [&str; 3] = ["__consumer_offsets", "__transaction_state", "__share_group_state"];

#[derive(Clone, Debug)]
pub(crate) enum Subscription {
    Named(Vec<String>),
    Matching { source: String, pattern: Arc<Pattern> },
}

impl Subscription {
    pub fn matching(source: &str) -> Result<Self, String> {
        Ok(Self::Matching { source: source.into(), pattern: Arc::new(Pattern::new(source)?) })
    }

    /// A pattern names none.
    pub fn names(&self) -> &[String] {
        if let Self::Named(names) = self { names } else { &[] }
    }

    pub fn is_pattern(&self) -> bool {
        matches!(self, Self::Matching { .. })
    }

    /// Also true if the pattern is too costly to tell.
    pub fn may_cover(&self, topic: &str) -> bool {
        self.covers(topic).unwrap_or(true)
    }

    pub(super) fn covers(&self, topic: &str) -> Result<bool, String> {
        match self {
            Self::Named(names) => Ok(names.iter().any(|name| name == topic)),
            Self::Matching { .. } if INTERNAL.contains(&topic) => Ok(false),
            Self::Matching { pattern, .. } => pattern
                .matches(topic)
                .map_err(|error| format!("topics.regex cannot be tried on topic {topic}: {error}")),
        }
    }
}

impl fmt::Display for Subscription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(names) => write!(f, "topic {}", names.join(", ")),
            Self::Matching { source, .. } => write!(f, "the topics that match {source}"),
        }
    }
}

/// Which of a connector's tasks this is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Share {
    pub task: u32,
    pub tasks: u32,
}

impl Share {
    /// The same on every worker and in every release, or a partition could be left with no task.
    pub(super) fn owns(self, topic: &str, partition: i32) -> bool {
        let first = topic.bytes().fold(0_u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
        (u64::from(first) + partition.unsigned_abs() as u64) % u64::from(self.tasks) == u64::from(self.task)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_whole_names_but_no_internal_topic() {
        let covers = |pattern, topic| Subscription::matching(pattern).unwrap().covers(topic).unwrap();
        assert!(covers("pay", "pay") && !covers("pay", "payments") && !covers("pay", "repay"));
        assert!(covers(".*", "__mine") && !covers(".*", "__consumer_offsets"));
    }

    #[test]
    fn each_partition_has_one_task_and_shares_differ_by_at_most_one() {
        for (topic, tasks, partitions) in
            [("orders", 1, 3), ("orders", 3, 10), ("a", 4, 2), ("payments.eu", 7, 50)]
        {
            let owned = |task| (0..partitions).filter(move |id| Share { task, tasks }.owns(topic, *id));
            let mut all: Vec<i32> = (0..tasks).flat_map(owned).collect();
            all.sort_unstable();
            assert_eq!(all, (0..partitions).collect::<Vec<_>>());
            let counts = || (0..tasks).map(|task| owned(task).count());
            assert!(counts().max().unwrap() - counts().min().unwrap() <= 1);
        }
    }
}
