//! The MQSC that grants a user an authority.

use mqferry_mq::{Destination, Endpoint};

/// Stands for a user whom only the queue manager knows: the channel's MCAUSER, or a token's subject.
const UNKNOWN_USER: &str = "USER";
const LONGEST_NAME: usize = 48;

pub(super) struct Grants<'a>(pub &'a Endpoint);

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

impl Grants<'_> {
    pub fn on_queue_manager(&self, authorities: &str) -> Vec<String> {
        self.record("OBJTYPE(QMGR)", authorities)
    }

    /// For a topic, `PUT` is `PUB`.
    pub fn on(&self, destination: &Destination, authorities: &str) -> Vec<String> {
        if let Some(topic) = destination.topic_string() {
            return self.on_topic(topic, &authorities.replace("PUT", "PUB"));
        }
        let manager = destination.queue_manager();
        let is_here = manager.is_empty() || manager == self.0.queue_manager;
        let mut commands = Vec::new();
        if is_here || self.0.group().is_some() {
            commands.extend(self.on_profile("QUEUE", destination.queue(), authorities));
        }
        // MQ checks the transmission queue, which usually has the queue manager's name, or in a cluster that name.
        for kind in ["QUEUE", "RQMNAME"].into_iter().filter(|_| !is_here) {
            commands.extend(self.on_profile(kind, manager, authorities));
        }
        commands
    }

    /// MQ keeps authorities on topic objects. One is defined, since a grant on the root would open every topic.
    fn on_topic(&self, topic: &str, authorities: &str) -> Vec<String> {
        let fixed =
            Vec::from_iter(topic.split('/').take_while(|level| !matches!(*level, "#" | "+"))).join("/");
        if fixed.is_empty() {
            return self.on_profile("TOPIC", "SYSTEM.BASE.TOPIC", authorities);
        }
        let letters =
            fixed.chars().map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_uppercase() } else { '.' });
        let name = String::from_iter("MQFERRY.".chars().chain(letters).take(LONGEST_NAME));
        let mut commands = vec![
            format!(
                "* If a topic object has this TOPICSTR already, leave out the DEFINE and use its name for {name}"
            ),
            format!("DEFINE TOPIC('{name}') TOPICSTR({})", quoted(&fixed)),
        ];
        commands.extend(self.on_profile("TOPIC", &name, authorities));
        commands
    }

    pub fn on_profile(&self, kind: &str, profile: &str, authorities: &str) -> Vec<String> {
        self.record(&format!("PROFILE({}) OBJTYPE({kind})", quoted(profile)), authorities)
    }

    fn record(&self, object: &str, authorities: &str) -> Vec<String> {
        let user = quoted(self.0.user().unwrap_or(UNKNOWN_USER));
        let note = self
            .0
            .user()
            .is_none()
            .then(|| format!("* Replace {UNKNOWN_USER} with the user that the connection runs as"));
        note.into_iter()
            .chain([format!("SET AUTHREC {object} PRINCIPAL({user}) AUTHADD({authorities})")])
            .collect()
    }
}
