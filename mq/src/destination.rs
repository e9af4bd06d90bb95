//! Queues and topics, by name or as JMS URIs with their options.

use std::fmt;
use std::str::FromStr;

use crate::{charset, check_object_name, hash_order};

const LONGEST_TOPIC: usize = 10_240;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Destination {
    place: Place,
    /// Those that are not at their defaults, in the order in which the client prints them.
    options: Vec<(&'static str, i64)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Place {
    /// `manager` is empty for the connected queue manager.
    Queue {
        manager: String,
        name: String,
    },
    Topic(String),
}

/// Which context fields of the descriptor a sender sets itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MessageContext {
    Default,
    Identity,
    All,
}

struct Definition {
    name: &'static str,
    default: i64,
    accepts: fn(i64) -> bool,
    expected: &'static str,
}

const FLAG: &str = "true or false";
const CCSID: &str = "CCSID";

#[rustfmt::skip]
const OPTIONS: [Definition; 16] = {
    const fn option(name: &'static str, default: i64, accepts: fn(i64) -> bool, expected: &'static str) -> Definition {
        Definition { name, default, accepts, expected }
    }
    [
        option(CCSID, 1208, |n| n == 0 || i32::try_from(n).is_ok_and(|n| charset::of(n).is_ok()), "a supported CCSID"),
        option("encoding", 273, |n| n & !0x333 == 0, "an MQ encoding, such as 273 or 546"),
        option("expiry", -2, |n| n == -2 || n >= 0, "milliseconds, or -2"),
        option("mdMessageContext", 0, |n| matches!(n, 0..=2), "0, 1 or 2"),
        option("mdReadEnabled", 0, |_| true, FLAG),
        option("mdWriteEnabled", 0, |_| true, FLAG),
        option("messageBody", 2, |n| matches!(n, 0..=2), "0, 1 or 2"),
        option("persistence", -2, |n| matches!(n, -2 | -1 | 1..=3), "1, 2, 3, -1 or -2"),
        option("priority", -2, |n| matches!(n, -2..=9), "0 to 9, -1 or -2"),
        option("targetClient", 0, |n| matches!(n, 0..=1), "0 or 1"),
        option("receiveConversion", 1, |n| n == 1, "1: mqferry converts text itself, and never has the queue manager do it"),
        // These change no message, and only show in the URI.
        option("failIfQuiesce", 1, |n| matches!(n, 0..=1), "0 or 1"),
        option("putAsyncAllowed", -1, |n| matches!(n, -1..=1), "0, 1 or -1"),
        option("readAheadAllowed", -1, |n| matches!(n, -1..=1), "0, 1 or -1"),
        option("readAheadClosePolicy", 2, |n| matches!(n, 1..=2), "1 or 2"),
        option("receiveCCSID", 1208, |n| matches!(n, 0..=65_535), "a CCSID"),
    ]
};

impl Destination {
    /// From a topic string, or a `topic://` URI.
    pub fn topic(string: &str) -> Result<Self, String> {
        if string.starts_with("topic://") { string.parse() } else { Self::topic_named(string) }
    }

    fn topic_named(string: &str) -> Result<Self, String> {
        if string.is_empty() || string.len() > LONGEST_TOPIC || string.contains('\0') {
            return Err(format!("a topic string has 1 to {LONGEST_TOPIC} bytes, and no NUL"));
        }
        Ok(Self { place: Place::Topic(string.into()), options: Vec::new() })
    }

    fn queue_named(manager: String, name: String) -> Result<Self, String> {
        if !manager.is_empty() {
            check_object_name(&manager)?;
        }
        check_object_name(&name)?;
        Ok(Self { place: Place::Queue { manager, name }, options: Vec::new() })
    }

    pub fn topic_string(&self) -> Option<&str> {
        match &self.place {
            Place::Queue { .. } => None,
            Place::Topic(string) => Some(string),
        }
    }

    /// Empty for the connected queue manager, and for a topic.
    pub fn queue_manager(&self) -> &str {
        if let Place::Queue { manager, .. } = &self.place { manager } else { "" }
    }

    /// Empty for a topic.
    pub fn queue(&self) -> &str {
        if let Place::Queue { name, .. } = &self.place { name } else { "" }
    }

    /// As the client prints it, with its options.
    pub fn uri(&self) -> String {
        let mut uri = self.path();
        for (at, &(name, value)) in self.options.iter().enumerate() {
            let is_flag = OPTIONS.iter().any(|known| known.name == name && known.expected == FLAG);
            let value = if is_flag { "true".into() } else { value.to_string() };
            uri.extend([if at == 0 { "?" } else { "&" }, name, "=", &value]);
        }
        uri
    }

    fn path(&self) -> String {
        match &self.place {
            Place::Queue { manager, name } => ["queue://", manager, "/", name].concat(),
            Place::Topic(string) => ["topic://", string].concat(),
        }
    }

    /// Sets one option as a URI would, in place of any earlier value.
    pub fn with_option(self, name: &str, text: &str) -> Result<Self, String> {
        let Some(option) = OPTIONS.iter().find(|known| known.name.eq_ignore_ascii_case(name)) else {
            let known = OPTIONS.map(|known| known.name).join(", ");
            return Err(format!("the URI option {name:?} is not supported. These are: {known}"));
        };
        let value = match option.expected {
            FLAG => text.to_ascii_lowercase().parse::<bool>().ok().map(i64::from),
            _ => text.parse().ok(),
        };
        match value.filter(|value| (option.accepts)(*value)) {
            Some(value) => Ok(self.with(option.name, (value != option.default).then_some(value))),
            None => Err(format!("the URI option {} takes {}", option.name, option.expected)),
        }
    }

    /// The character set of text that is sent here. One that is not supported fails the send.
    pub fn with_ccsid(self, ccsid: i32) -> Self {
        self.with(CCSID, (ccsid != charset::UTF_8).then_some(ccsid.into()))
    }

    fn with(mut self, name: &'static str, value: Option<i64>) -> Self {
        self.options.retain(|(known, _)| *known != name);
        self.options.extend(value.map(|value| (name, value)));
        hash_order::sort(&mut self.options);
        self
    }

    /// `None` at its default.
    pub(crate) fn option(&self, name: &str) -> Option<i64> {
        self.options.iter().find_map(|&(known, value)| (known == name).then_some(value))
    }

    pub fn ccsid(&self) -> Option<i32> {
        self.option(CCSID).and_then(|ccsid| ccsid.try_into().ok())
    }

    /// `mdReadEnabled`, which a reader passes on to `Received::properties`.
    pub fn reads_mqmd(&self) -> bool {
        self.option("mdReadEnabled").is_some()
    }

    /// `mdMessageContext`, which decides how the queue must be opened.
    pub fn message_context(&self) -> MessageContext {
        match self.option("mdMessageContext") {
            None => MessageContext::Default,
            Some(1) => MessageContext::Identity,
            Some(_) => MessageContext::All,
        }
    }
}

/// Without the options.
impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Place::Queue { manager, name } if manager.is_empty() => f.write_str(name),
            _ => f.write_str(&self.path()),
        }
    }
}

impl FromStr for Destination {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (path, query) = text.split_once('?').unwrap_or((text, ""));
        let bare = if let Some(string) = path.strip_prefix("topic://") {
            Self::topic_named(string)?
        } else if let Some(path) = path.strip_prefix("queue://") {
            let (manager, name) =
                path.split_once('/').ok_or("expected queue:///QUEUE or queue://QMGR/QUEUE")?;
            Self::queue_named(unescape(manager), unescape(name))?
        } else if path.len() < text.len() {
            return Err("options need a URI, such as queue:///QUEUE?priority=9".into());
        } else {
            Self::queue_named(String::new(), path.into())?
        };
        query.split('&').filter(|pair| !pair.is_empty()).try_fold(bare, |destination, pair| {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            destination.with_option(name, value)
        })
    }
}

/// `%` is also a character of MQ's names, so it escapes only before two hex digits.
fn unescape(name: &str) -> String {
    let mut pieces = name.split('%');
    let mut out = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece
            .split_at_checked(2)
            .and_then(|(hex, rest)| Some((u8::from_str_radix(hex, 16).ok()?, rest)))
        {
            Some((byte, rest)) => out.extend(std::iter::once(char::from(byte)).chain(rest.chars())),
            None => out.extend(["%", piece]),
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    fn uri(text: &str) -> Result<String, String> {
        text.parse::<Destination>().map(|destination| destination.uri())
    }

    #[test]
    fn names_and_uris_are_read() {
        assert_eq!(uri("A.B").unwrap(), "queue:///A.B");
        assert_eq!(uri("queue:///A/B%C").unwrap(), "queue:///A/B%C");
        assert_eq!(uri("queue://QM2/R?priority=-2&ccsid=37&").unwrap(), "queue://QM2/R?CCSID=37");
        assert_eq!("queue:///A%2EB".parse::<Destination>().unwrap().queue(), "A.B");
        let topic = Destination::topic("topic://prices/gold?priority=1").unwrap();
        assert_eq!((topic.topic_string(), topic.queue()), (Some("prices/gold"), ""));
        assert_eq!(Destination::topic("a b").unwrap().uri(), "topic://a b");
        for refused in ["", "queue://Q", "queue:///", "queue:///A%20B", "Q?priority=9", "topic://", "<Q>"] {
            assert!(uri(refused).is_err(), "{refused}");
        }
    }

    #[test]
    fn an_option_that_cannot_be_honoured_is_refused_by_name() {
        for option in
            ["colour=red", "priority=10", "priority", "CCSID=7", "receiveConversion=2", "mdWriteEnabled=1"]
        {
            let why = uri(&format!("queue:///Q?{option}")).unwrap_err();
            assert!(why.contains(option.split('=').next().unwrap()), "{why}");
        }
    }

    #[test]
    fn options_for_the_connection_are_told() {
        let queue: Destination = "queue:///Q?mdReadEnabled=TRUE&mdMessageContext=1".parse().unwrap();
        assert_eq!((queue.reads_mqmd(), queue.message_context()), (true, MessageContext::Identity));
        assert_eq!(queue.to_string(), "Q");
    }
}
