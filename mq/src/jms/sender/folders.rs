//! The RFH2's folders, with their elements in the client's order.

use super::{Delivery, Settings};
use crate::MessageError;
use crate::jms::draft::DEFAULT_PRIORITY;
use crate::jms::{Draft, Kind, reserved};
use crate::rfh2::xml;

/// What the `mcd` folder says of the body.
pub(super) struct Domain<'a> {
    name: String,
    set: Option<&'a str>,
    kind: Option<&'a str>,
    format: Option<&'a str>,
}

impl<'a> Domain<'a> {
    pub fn of(kind: Kind) -> Self {
        Self { name: ["jms_", kind.name()].concat(), set: None, kind: None, format: None }
    }

    pub fn typed(kind: Kind, jms_type: Option<&'a str>) -> Result<Self, MessageError> {
        match jms_type.and_then(|text| text.strip_prefix("mcd://")) {
            None => Ok(Self { kind: jms_type, ..Self::of(kind) }),
            Some(uri) => Self::parse(uri).ok_or_else(|| {
                MessageError::property("JMSType", "expected mcd://domain/set/type?format=name")
            }),
        }
    }

    fn parse(uri: &'a str) -> Option<Self> {
        let (path, format) = match uri.split_once('?') {
            Some((path, query)) => (path, Some(query.strip_prefix("format=")?)),
            None => (uri, None),
        };
        let mut parts = path.split('/');
        let [name, set, kind] = [(); 3].map(|()| parts.next().filter(|part| !part.is_empty()));
        parts.next().is_none().then_some(Self { name: name?.into(), set, kind, format })
    }
}

pub(super) fn write(domain: &Domain, draft: &Draft, settings: &Settings, delivery: &Delivery) -> Vec<String> {
    let mcd =
        [("Msd", Some(&*domain.name)), ("Set", domain.set), ("Type", domain.kind), ("Fmt", domain.format)];
    let mqext = [("Arm", reserved::ARM_CORRELATOR), ("Wrm", reserved::RM_CORRELATOR)];
    let folders = [
        folder("mcd", |out| elements(mcd, out)),
        folder("jms", |out| jms(draft, settings, delivery, out)),
        folder("mqext", |out| elements(mqext.map(|(tag, name)| (tag, settings.string(name))), out)),
        folder("usr", |out| settings.user.iter().for_each(|(name, value)| value.write(name, None, out))),
    ];
    folders.into_iter().flatten().collect()
}

fn jms(draft: &Draft, settings: &Settings, delivery: &Delivery, out: &mut String) {
    let Delivery { to, now_ms, .. } = *delivery;
    let expiration = |millis: u128| now_ms.saturating_add(millis.try_into().unwrap_or(i64::MAX)).to_string();
    let priority = delivery.priority.filter(|priority| *priority != DEFAULT_PRIORITY);
    elements(
        [
            ("Dst", Some(&*to.uri())),
            ("Rto", delivery.reply_to.map(|to| to.uri()).as_deref()),
            ("Tms", Some(&now_ms.to_string())),
            ("Exp", delivery.time_to_live.map(|time| expiration(time.as_millis())).as_deref()),
            ("Cid", draft.correlation.as_ref().map(|(text, _)| &**text)),
            ("Pri", priority.map(|priority| priority.to_string()).as_deref()),
            ("Dlv", delivery.persistent.map(|persistent| if persistent { "2" } else { "1" })),
        ],
        out,
    );
    if let Some(hex) = settings.string(reserved::CONNECTION_ID) {
        out.extend(["<Uci dt='bin.hex'>", hex, "</Uci>"]);
    }
    elements(
        [
            ("Gid", settings.string(reserved::GROUP_ID)),
            ("Seq", settings.int(reserved::GROUP_SEQ).map(|number| number.to_string()).as_deref()),
        ],
        out,
    );
}

fn elements<const N: usize>(all: [(&str, Option<&str>); N], out: &mut String) {
    for (tag, text) in all {
        text.iter().for_each(|text| xml::write_element(tag, text, out));
    }
}

/// `None` if it would be empty.
fn folder(name: &str, fill: impl FnOnce(&mut String)) -> Option<String> {
    let mut content = String::new();
    fill(&mut content);
    (!content.is_empty()).then(|| ["<", name, ">", &content, "</", name, ">"].concat())
}
