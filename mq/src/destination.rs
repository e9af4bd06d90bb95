//! Queue names, bare or as JMS URIs.

use std::fmt;
use std::str::FromStr;

use crate::check_object_name;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Destination {
    /// Empty for the connected queue manager.
    queue_manager: String,
    queue: String,
    topic: Option<String>,
    ccsid: Option<i32>,
}

impl Destination {
    pub fn topic(string: &str) -> Result<Self, String> {
        let topic = Some(string.strip_prefix("topic://").unwrap_or(string).into());
        Ok(Self { queue_manager: String::new(), queue: String::new(), topic, ccsid: None })
    }

    pub fn topic_string(&self) -> Option<&str> {
        self.topic.as_deref()
    }

    pub fn with_ccsid(self, ccsid: i32) -> Self {
        Self { ccsid: Some(ccsid), ..self }
    }

    pub fn ccsid(&self) -> Option<i32> {
        self.ccsid
    }

    pub fn queue_manager(&self) -> &str {
        &self.queue_manager
    }

    pub fn queue(&self) -> &str {
        &self.queue
    }

    pub fn uri(&self) -> String {
        format!("queue://{}/{}", self.queue_manager, self.queue)
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.queue_manager.is_empty() { f.write_str(&self.queue) } else { f.write_str(&self.uri()) }
    }
}

impl FromStr for Destination {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.starts_with("topic://") {
            return Err("MQ topics are not supported".into());
        }
        if text.contains('?') {
            return Err("options in a queue URI are not supported".into());
        }
        let (queue_manager, queue) = match text.strip_prefix("queue://") {
            Some(path) => path.split_once('/').ok_or("expected queue:///QUEUE or queue://QMGR/QUEUE")?,
            None => ("", text),
        };
        if !queue_manager.is_empty() {
            check_object_name(queue_manager)?;
        }
        check_object_name(queue)?;
        Ok(Self { queue_manager: queue_manager.into(), queue: queue.into(), topic: None, ccsid: None })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_uris_are_read() {
        let uri = |text: &str| text.parse::<Destination>().map(|destination| destination.uri());
        assert_eq!(uri("A.B").unwrap(), "queue:///A.B");
        assert_eq!(uri("queue:///A/B").unwrap(), "queue:///A/B");
        assert_eq!(uri("queue://QM2/R").unwrap(), "queue://QM2/R");
        for refused in ["", "queue://Q", "queue:///", "queue:///Q?priority=9", "topic://prices", "<Q>"] {
            assert!(uri(refused).is_err(), "{refused}");
        }
    }
}
