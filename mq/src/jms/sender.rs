//! From a draft to the descriptor and the data that IBM's JMS client would put.

use std::time::Duration;

use bytes::Bytes;
use libmqm_sys as sys;

use super::{Body, Draft, Kind};
use crate::message::{Format, Layout};
use crate::rfh2::{self, xml};
use crate::{Descriptor, Destination, Message, MessageError, charset};

/// Big-endian, which JMS writes on every platform.
const ENCODING: i32 = 273;

/// What a JMS producer sets on every message that it sends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sender {
    pub destination: Destination,
    /// Without an RFH2, the body travels alone.
    pub rfh2: bool,
    pub persistent: bool,
    pub time_to_live: Option<Duration>,
    pub reply_to: Option<Destination>,
    /// Whether `JMS_IBM_MQMD_*` properties set the descriptor's fields.
    pub mqmd_write: bool,
}

impl Sender {
    /// Persistent messages with no header, which any MQ program can read.
    pub fn plain(destination: Destination) -> Self {
        Self {
            destination,
            rfh2: false,
            persistent: true,
            time_to_live: None,
            reply_to: None,
            mqmd_write: false,
        }
    }

    /// A body alone, for the sender's own destination. Text is UTF-8, whatever that asks for.
    pub fn message(&self, body: Body, now_ms: i64) -> Message {
        let (kind, data) = (body.kind(), body.into_bytes().unwrap_or_default());
        self.assemble(&Draft::new(Body::None), (kind, data, charset::UTF_8), &self.destination, now_ms)
    }

    pub fn send(&self, mut draft: Draft, to: &Destination, now_ms: i64) -> Result<Message, MessageError> {
        let (kind, ccsid) = (draft.body.kind(), to.ccsid().unwrap_or(charset::UTF_8));
        let data = match std::mem::replace(&mut draft.body, Body::None).into_text() {
            Ok(text) => charset::encode(text, ccsid, false)?,
            Err(bytes) => bytes,
        };
        Ok(self.assemble(&draft, (kind, data, ccsid), to, now_ms))
    }

    fn assemble(&self, draft: &Draft, body: (Kind, Bytes, i32), to: &Destination, now_ms: i64) -> Message {
        let (kind, data, ccsid) = body;
        let is_text = matches!(kind, Kind::Text | Kind::Map | Kind::Stream);
        let layout =
            Layout { format: if is_text { Format::STRING } else { Format::NONE }, encoding: ENCODING, ccsid };
        let header = Layout { format: Format::RFH2, encoding: ENCODING, ccsid: charset::UTF_8 };
        let mut descriptor = Descriptor::new(if self.rfh2 { header } else { layout });
        let mut jms = String::new();
        xml::write_element("Dst", &to.uri(), &mut jms);
        if let Some(reply_to) = draft.reply_to.as_ref().or(self.reply_to.as_ref()) {
            descriptor.set_reply_to(reply_to);
            xml::write_element("Rto", &reply_to.uri(), &mut jms);
        }
        xml::write_element("Tms", &now_ms.to_string(), &mut jms);
        if let Some(lifetime) = draft.time_to_live.or(self.time_to_live).filter(|time| !time.is_zero()) {
            // Tenths of a second, rounded up: MQ refuses 0, and a message must not expire early.
            descriptor.0.Expiry = lifetime.as_millis().div_ceil(100).clamp(1, 999_999_999) as i32;
            xml::write_element(
                "Exp",
                &(i128::from(now_ms) + lifetime.as_millis() as i128).to_string(),
                &mut jms,
            );
        }
        if let Some((text, id)) = &draft.correlation {
            descriptor.0.CorrelId = *id;
            xml::write_element("Cid", text, &mut jms);
        }
        descriptor.0.Priority = draft.priority;
        descriptor.0.Persistence =
            if self.persistent { sys::MQPER_PERSISTENT } else { sys::MQPER_NOT_PERSISTENT };
        if !self.rfh2 {
            return Message { descriptor, data };
        }
        xml::write_element("Dlv", if self.persistent { "2" } else { "1" }, &mut jms);
        let (mut mcd, mut usr) = (format!("<Msd>jms_{}</Msd>", kind.name()), String::new());
        draft.jms_type.iter().for_each(|name| xml::write_element("Type", name, &mut mcd));
        draft.properties.iter().for_each(|(name, value)| value.write(name, None, &mut usr));
        let folders =
            [("mcd", mcd), ("jms", jms), ("usr", usr)].into_iter().filter(|(_, xml)| !xml.is_empty());
        let folders: Vec<_> = folders.map(|(name, xml)| format!("<{name}>{xml}</{name}>")).collect();
        Message { descriptor, data: rfh2::wrap(&folders, layout, &data).into() }
    }
}
