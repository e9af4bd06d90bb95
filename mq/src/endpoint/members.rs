//! The separate places that one endpoint can lead to: a list's addresses, and a group's queue managers.

use serde_json::Value;

use super::{ConnectionNames, Endpoint, Reconnect, Transport, check_channel_name, check_object_name};

/// One queue manager of a group.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    /// Its name, or `at host(port)` if the table does not give that.
    pub label: String,
    /// Leads to it and to no other. `None` if that would lose the TLS or the exits of its channel.
    pub endpoint: Option<Endpoint>,
}

struct Entry<'a> {
    channel: &'a Value,
    /// A queue manager's name, or a group's.
    listed_as: &'a str,
    addresses: String,
}

impl Endpoint {
    /// An endpoint for each queue manager of a group, where that can be had, or else for each address.
    pub fn places(&self) -> Vec<Self> {
        let members = self.members().into_iter().map(|member| member.endpoint).collect::<Option<Vec<_>>>();
        members.filter(|members| !members.is_empty()).unwrap_or_else(|| self.each_address())
    }

    /// An endpoint for each address in a connection list. Any other endpoint is its own only address.
    pub fn each_address(&self) -> Vec<Self> {
        let Transport::Client { connection_names, channel } = &self.transport else {
            return vec![self.clone()];
        };
        let addresses = connection_names.as_str().split(',').filter_map(|address| address.parse().ok());
        let transport = |connection_names| Transport::Client { connection_names, channel: channel.clone() };
        addresses.map(|address| Self { transport: transport(address), ..self.clone() }).collect()
    }

    /// The group's queue managers, in the table's order. There are none unless the table is JSON, in a file.
    pub fn members(&self) -> Vec<Member> {
        let Transport::Table(url) = &self.transport else { return Vec::new() };
        let table = url.file().and_then(|path| std::fs::read(path).ok()).unwrap_or_default();
        let table = table.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&table);
        serde_json::from_slice(table).map_or_else(|_| Vec::new(), |table| self.members_in(&table))
    }

    fn members_in(&self, table: &Value) -> Vec<Member> {
        let channels = list(&table["channel"]).iter().filter(|channel| channel["type"] == "clientConnection");
        let entries = Vec::from_iter(channels.map(Entry::new));
        let mut members: Vec<Member> = Vec::new();
        for entry in entries.iter().filter(|entry| Some(entry.listed_as) == self.group()) {
            let member = self.member(entry, &entries);
            if members.iter().all(|earlier| earlier.label != member.label) {
                members.push(member);
            }
        }
        members
    }

    fn member(&self, entry: &Entry, entries: &[Entry]) -> Member {
        // A name that also leads elsewhere is another group's.
        let leads_only_here = |name: &&str| {
            entries.iter().all(|other| other.listed_as != *name || other.addresses == entry.addresses)
        };
        let mut names = entries.iter().map(|other| other.listed_as).filter(|name| *name != entry.listed_as);
        let name = names.find(|name| check_object_name(name).is_ok() && leads_only_here(name));
        // A cluster moves only what can reconnect, and a library that is reconnecting hides an outage.
        let pinned = Self { reconnect: Reconnect::Disabled, ..self.clone() };
        match name {
            Some(name) => {
                Member { label: name.into(), endpoint: Some(Self { queue_manager: name.into(), ..pinned }) }
            }
            None => Member {
                label: format!("at {}", entry.addresses),
                endpoint: entry.plain_transport().map(|transport| Self { transport, tls: None, ..pinned }),
            },
        }
    }
}

impl<'a> Entry<'a> {
    fn new(channel: &'a Value) -> Self {
        let client = &channel["clientConnection"];
        let address = |at: &Value| format!("{}({})", text(&at["host"]), at["port"].as_u64().unwrap_or(1414));
        let addresses = Vec::from_iter(list(&client["connection"]).iter().map(address)).join(",");
        Self { channel, listed_as: text(&client["queueManager"]), addresses }
    }

    /// The same channel without the table, if it has neither TLS nor exits.
    fn plain_transport(&self) -> Option<Transport> {
        let kinds = self.channel["exits"].as_object().into_iter().flat_map(|kinds| kinds.values());
        let is_plain = text(&self.channel["transmissionSecurity"]["cipherSpecification"]).is_empty()
            && kinds.flat_map(list).all(|exit| text(&exit["name"]).is_empty());
        let channel = text(&self.channel["name"]);
        let connection_names: ConnectionNames = self.addresses.parse().ok()?;
        (is_plain && check_channel_name(channel).is_ok())
            .then(|| Transport::Client { connection_names, channel: channel.into() })
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default().trim()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_member_is_reached_by_its_own_entry_and_never_without_its_tls() {
        let entry = |listed_as: &str, host: &str, cipher: &str| {
            json!({"name": "C", "type": "clientConnection", "transmissionSecurity": {"cipherSpecification": cipher},
                "clientConnection": {"queueManager": listed_as, "connection": [{"host": host}]}})
        };
        let table = json!({"channel": [
            entry("ALL", "a", "ANY"), entry("ALL", "b", ""), entry("ALL", "c", "ANY"), entry("ALL", "a", "ANY"),
            entry("OTHERS", "a", ""), entry("OTHERS", "c", ""), entry("QM1", "a", "ANY"),
        ]});
        let group = Endpoint::new("*ALL", Transport::Table("/t".parse().unwrap()));
        let members = Endpoint { reconnect: Reconnect::AnyQueueManager, ..group }.members_in(&table);
        assert_eq!(
            Vec::from_iter(members.iter().map(|member| &member.label)),
            ["QM1", "at b(1414)", "at c(1414)"]
        );
        let [Some(first), Some(second), None] = [0, 1, 2].map(|index| members[index].endpoint.as_ref())
        else {
            panic!("{members:?}");
        };
        assert_eq!(first.place(), "queue manager QM1 in the channel table file:///t");
        assert_eq!(second.place(), "queue manager *ALL at b(1414), channel C");
        assert_eq!(first.reconnect, Reconnect::Disabled);
    }
}
