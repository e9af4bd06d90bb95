//! JMS's header fields, as the RFH2's folders give them.

use std::borrow::Cow;
use std::str::FromStr;

use super::Kind;
use crate::rfh2::Headers;
use crate::rfh2::xml::{self, Document, Leaf};
use crate::{Message, MessageError};

type Field<'a> = Option<Cow<'a, str>>;

#[derive(Debug)]
pub(super) struct Envelope<'a> {
    pub headers: Headers<'a>,
    fields: Fields<'a>,
}

#[derive(Debug, Default)]
pub(super) struct Fields<'a> {
    pub has_mcd: bool,
    pub domain: Field<'a>,
    pub is_text_unset: bool,
    set: Field<'a>,
    pub kind: Field<'a>,
    format: Field<'a>,
    pub destination: Field<'a>,
    pub topic: Field<'a>,
    pub reply_to: Field<'a>,
    pub correlation_id: Field<'a>,
    pub timestamp: Option<i64>,
    pub expiration: Option<i64>,
    pub delivery_mode: Option<i32>,
}

impl<'a> std::ops::Deref for Envelope<'a> {
    type Target = Fields<'a>;

    fn deref(&self) -> &Fields<'a> {
        &self.fields
    }
}

impl<'a> Envelope<'a> {
    pub fn parse(message: &'a Message) -> Result<Self, MessageError> {
        let headers = Headers::parse(&message.data, message.descriptor.layout())?;
        let mut fields = Fields::default();
        // Backwards, because of two folders with one name the client believes the first.
        for folder in headers.folders.iter().rev() {
            match folder {
                Cow::Borrowed(text) => fields.read(text, |value| value)?,
                Cow::Owned(text) => fields.read(text, |value| value.into_owned().into())?,
            }
        }
        Ok(Self { headers, fields })
    }

    /// A domain that is not one of JMS's own is told as `mcd://domain/set/type?format=name`.
    pub fn jms_type(&self) -> Option<String> {
        let Some(domain) = self.domain.as_deref().filter(|domain| Kind::of_domain(domain).is_none()) else {
            return self.kind.as_deref().map(Into::into);
        };
        let mut uri = format!("mcd://{domain}");
        if self.set.is_some() || self.kind.is_some() {
            uri.extend(["/", self.set.as_deref().unwrap_or_default()]);
        }
        self.kind.iter().for_each(|kind| uri.extend(["/", kind]));
        self.format.iter().for_each(|format| uri.extend(["?format=", format]));
        Some(uri)
    }
}

impl<'a> Fields<'a> {
    /// `keep` makes a value outlive the folder's text.
    fn read<'t>(
        &mut self,
        folder: &'t str,
        keep: fn(Cow<'t, str>) -> Cow<'a, str>,
    ) -> Result<(), MessageError> {
        let Some(root @ ("mcd" | "jms" | "mqps")) = xml::root_name(folder) else { return Ok(()) };
        self.has_mcd |= root == "mcd";
        for leaf in Document::open(folder).map_err(MessageError::Rfh2)? {
            let Leaf { path, attributes, text, .. } = leaf.map_err(MessageError::Rfh2)?;
            match (root, &*path) {
                ("mcd", "Msd") => self.domain = Some(keep(text)),
                ("mcd", "msgbody") => self.is_text_unset = attributes.is_nil,
                ("mcd", "Set") => self.set = Some(keep(text)),
                ("mcd", "Type") => self.kind = Some(keep(text)),
                ("mcd", "Fmt") => self.format = Some(keep(text)),
                ("jms", "Dst") if !text.is_empty() => self.destination = Some(keep(text)),
                ("jms", "Rto") if !text.is_empty() => self.reply_to = Some(keep(text)),
                ("jms", "Cid") => self.correlation_id = Some(keep(text)),
                ("jms", "Tms") => self.timestamp = Some(number("JMSTimestamp", &text)?),
                ("jms", "Exp") => self.expiration = Some(number("JMSExpiration", &text)?),
                ("jms", "Dlv") => self.delivery_mode = Some(number("JMSDeliveryMode", &text)?),
                ("mqps", "Top") => self.topic = Some(keep(text)),
                _ => {}
            }
        }
        Ok(())
    }
}

pub(super) fn number<T: FromStr>(name: &str, text: &str) -> Result<T, MessageError> {
    text.trim().parse().map_err(|_| MessageError::property(name, "it is not a whole number in range"))
}
