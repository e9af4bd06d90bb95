//! How a source's missing topics are to be created.

use mqferry_record::java::regex::Pattern;

#[derive(Debug)]
pub(crate) struct TopicCreation {
    /// The first that matches applies.
    pub groups: Vec<(Selection, TopicShape)>,
    pub default: TopicShape,
}

#[derive(Debug)]
pub(crate) struct Selection {
    pub include: Pattern,
    pub exclude: Pattern,
}

/// -1 is the brokers' default.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct TopicShape {
    /// What the keys that describe it start with.
    pub prefix: String,
    pub partitions: i32,
    pub replicas: i32,
    pub configs: Vec<(String, String)>,
}

impl TopicCreation {
    pub fn shape_of(&self, topic: &str) -> Result<&TopicShape, String> {
        for (Selection { include, exclude }, shape) in &self.groups {
            let matches = |pattern: &Pattern| {
                let why = |error| {
                    format!("{}include or exclude cannot be tried on topic {topic}: {error}", shape.prefix)
                };
                pattern.matches(topic).map_err(why)
            };
            if matches(include)? && !matches(exclude)? {
                return Ok(shape);
            }
        }
        Ok(&self.default)
    }
}
