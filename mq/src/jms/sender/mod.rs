//! From a draft to the descriptor and the data that IBM's JMS client would put.

mod folders;
mod settings;

use std::time::Duration;

use bytes::Bytes;
use libmqm_sys as sys;

use super::{Body, Draft, Kind, reserved};
use crate::message::{Format, Layout};
use crate::{Descriptor, Destination, Message, MessageError, charset, rfh2};
use folders::Domain;
use settings::Settings;

/// Big-endian, which JMS writes on every platform.
const ENCODING: i32 = 273;
const HEADER: Layout = Layout { format: Format::RFH2, encoding: ENCODING, ccsid: charset::UTF_8 };
const LONGEST_EXPIRY: i32 = 999_999_999;

/// What a JMS producer sets on every message that it sends. A destination's options win over these.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sender {
    pub destination: Destination,
    /// Without an RFH2, the body travels alone. `messageBody` decides instead, or else `targetClient=1`.
    pub rfh2: bool,
    pub persistent: bool,
    pub time_to_live: Option<Duration>,
    pub reply_to: Option<Destination>,
    /// Whether `JMS_IBM_MQMD_*` properties set the descriptor's fields.
    pub mqmd_write: bool,
}

/// How one message travels, once the sender, the draft and the destination have had their say.
struct Delivery<'a> {
    to: &'a Destination,
    now_ms: i64,
    has_rfh2: bool,
    /// `None` leaves it to the queue, as for `priority`.
    persistent: Option<bool>,
    priority: Option<i32>,
    time_to_live: Option<Duration>,
    reply_to: Option<&'a Destination>,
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

    /// A body alone, for the sender's own destination. Text is UTF-8, whatever `CCSID` that asks for.
    pub fn message(&self, body: Body, now_ms: i64) -> Message {
        let (kind, data, draft) =
            (body.kind(), body.into_bytes().unwrap_or_default(), Draft::new(Body::None));
        let delivery = self.delivery(&draft, &self.destination, now_ms);
        let layout = Layout { format: format_of(kind), ..HEADER };
        let folders = || folders::write(&Domain::of(kind), &draft, &Settings::default(), &delivery);
        join(delivery.descriptor(&draft, layout), delivery.has_rfh2.then(folders), layout, data)
    }

    /// The MsgId is left zero, for MQ to make one, unless `JMS_IBM_MQMD_MsgId` sets it.
    pub fn send(&self, mut draft: Draft, to: &Destination, now_ms: i64) -> Result<Message, MessageError> {
        let body = std::mem::replace(&mut draft.body, Body::None);
        let kind = body.kind();
        body.check().map_err(|why| MessageError::MalformedBody { kind: kind.name(), why })?;
        let settings = Settings::of(std::mem::take(&mut draft.properties));
        if to.topic_string().is_some() && settings.int(reserved::RETAIN) == Some(1) {
            return Err(MessageError::property(reserved::RETAIN, "retained publications are not supported"));
        }
        let delivery = self.delivery(&draft, to, now_ms);
        let (mut layout, mut set) = settings.layout(format_of(kind), to)?;
        let mut descriptor = delivery.descriptor(&draft, layout);
        settings.apply(&mut descriptor.0)?;
        if self.mqmd_write || to.option("mdWriteEnabled").is_some() {
            settings.apply_mqmd(&mut descriptor.0)?;
        }
        // The client relabels the data and leaves it as it was, which garbles it. Here labels stay true.
        let label = descriptor.layout();
        if delivery.has_rfh2 && label.format != Format::RFH2 {
            layout.format = label.format;
            descriptor.0.Format = crate::field::padded(Format::RFH2.0);
        }
        let data = match body.into_text() {
            Ok(text) => {
                if !delivery.has_rfh2 && label.ccsid != layout.ccsid {
                    (set, layout.ccsid) =
                        (charset::ordered(label.ccsid, label.is_little_endian())?, label.ccsid);
                }
                charset::encode(text, set, layout.ccsid)?
            }
            Err(bytes) => bytes,
        };
        let domain = Domain::typed(kind, draft.jms_type.as_deref())?;
        let folders = delivery.has_rfh2.then(|| folders::write(&domain, &draft, &settings, &delivery));
        Ok(join(descriptor, folders, layout, data))
    }

    fn delivery<'a>(&'a self, draft: &'a Draft, to: &'a Destination, now_ms: i64) -> Delivery<'a> {
        let expiry = to.option("expiry").map(|millis| Duration::from_millis(millis.unsigned_abs()));
        Delivery {
            to,
            now_ms,
            has_rfh2: match to.option("messageBody") {
                Some(style) => style == 0,
                None => self.rfh2 && to.option("targetClient").is_none(),
            },
            persistent: match to.option("persistence") {
                Some(-1) => None,
                Some(1) => Some(false),
                Some(2) => Some(true),
                _ => Some(self.persistent),
            },
            priority: match to.option("priority") {
                Some(priority) => u8::try_from(priority).ok().map(i32::from),
                None => Some(draft.priority),
            },
            time_to_live: expiry.or(draft.time_to_live).or(self.time_to_live).filter(|time| !time.is_zero()),
            reply_to: draft.reply_to.as_ref().or(self.reply_to.as_ref()),
        }
    }
}

impl Delivery<'_> {
    fn descriptor(&self, draft: &Draft, body: Layout) -> Descriptor {
        let mut descriptor = Descriptor::new(if self.has_rfh2 { HEADER } else { body });
        self.reply_to.iter().for_each(|to| descriptor.set_reply_to(to));
        let md = &mut descriptor.0;
        md.Priority = self.priority.unwrap_or(sys::MQPRI_PRIORITY_AS_Q_DEF);
        md.Persistence = match self.persistent {
            Some(true) => sys::MQPER_PERSISTENT,
            Some(false) => sys::MQPER_NOT_PERSISTENT,
            None => sys::MQPER_PERSISTENCE_AS_Q_DEF,
        };
        // MQ refuses 0 tenths. A life too long for the field has no limit, so that it cannot end early.
        let tenths = self.time_to_live.and_then(|time| i32::try_from(time.as_millis() / 100).ok());
        md.Expiry = tenths
            .filter(|tenths| *tenths <= LONGEST_EXPIRY)
            .map_or(sys::MQEI_UNLIMITED, |tenths| tenths.max(1));
        if let Some((_, id)) = draft.correlation {
            md.CorrelId = id;
        }
        descriptor
    }
}

fn format_of(kind: Kind) -> Format {
    if matches!(kind, Kind::Text | Kind::Map | Kind::Stream) { Format::STRING } else { Format::NONE }
}

fn join(descriptor: Descriptor, folders: Option<Vec<String>>, body: Layout, data: Bytes) -> Message {
    let data = match folders {
        Some(folders) => rfh2::wrap(descriptor.layout(), &folders, body, &data).into(),
        None => data,
    };
    Message { descriptor, data }
}
