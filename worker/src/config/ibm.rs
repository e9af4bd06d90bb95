//! The keys about messages that IBM's source and sink share.

use mqferry_config::{Key, Reader, keys, names_class};

keys! {
    QUEUE = Key::text("mq.queue").required().doc("A queue's name, `queue://QMGR/QUEUE` with any options, or `topic://TOPIC`.");
    JMS_BODY = Key::flag("mq.message.body.jms", false)
        .doc("Source: strip the RFH2, and decode text. Sink: write an RFH2.");
}

/// The one of `classes` that `key` names.
pub(super) fn builder(reader: &mut Reader, key: &Key, classes: &[&'static str]) -> Option<&'static str> {
    reader.parse(key, |name| {
        classes.iter().copied().find(|class| names_class(name, class, "")).ok_or_else(|| {
            format!(
                "mqferry cannot load Java classes. Use one of these, with transforms to shape the record: {}",
                classes.join(", ")
            )
        })
    })
}
