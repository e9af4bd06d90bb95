//! A message and its descriptor (MQMD).

use bytes::Bytes;
use libmqm_sys as sys;

use crate::{Destination, field};

/// The eight-character name of a message's layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format(pub [u8; 8]);

impl Format {
    pub const NONE: Self = Self(*b"        ");
    pub const STRING: Self = Self(*b"MQSTR   ");
    pub const RFH2: Self = Self(*b"MQHRF2  ");

    /// MQ treats a NUL and all after it as blanks.
    pub(crate) fn read(mut name: [u8; 8]) -> Self {
        if let Some(end) = name.iter().position(|&byte| byte == 0) {
            name[end..].fill(b' ');
        }
        Self(name)
    }
}

impl std::fmt::Display for Format {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(
            if *self == Self::NONE { "none".into() } else { String::from_utf8_lossy(&self.0) }.trim_end(),
        )
    }
}

/// How the bytes after a descriptor or a header are laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub format: Format,
    pub encoding: i32,
    pub ccsid: i32,
}

impl Layout {
    pub fn is_little_endian(&self) -> bool {
        self.encoding & sys::MQENC_INTEGER_MASK == sys::MQENC_INTEGER_REVERSED
    }
}

#[derive(Clone, Debug)]
pub struct Message {
    pub descriptor: Descriptor,
    /// Headers, if any, then the body.
    pub data: Bytes,
}

impl Message {
    /// Whether this is `other`, got again. Ids alone need not be unique.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let marks =
            |Descriptor(md): &Descriptor| (md.MsgId, md.CorrelId, md.PutDate, md.PutTime, md.MsgSeqNumber);
        marks(&self.descriptor) == marks(&other.descriptor) && self.data == other.data
    }
}

/// An MQMD, version 2, so that group fields never arrive as an MQMDE in front of the data.
#[derive(Clone, Debug)]
pub struct Descriptor(pub(crate) sys::MQMD2);

impl Descriptor {
    pub(crate) fn new(layout: Layout) -> Self {
        Self(sys::MQMD2 {
            Format: field::padded(layout.format.0),
            Encoding: layout.encoding,
            CodedCharSetId: layout.ccsid,
            ..libmqm_default::MQMD2_DEFAULT
        })
    }

    pub(crate) fn layout(&self) -> Layout {
        Layout { format: self.format(), encoding: self.0.Encoding, ccsid: self.ccsid() }
    }

    pub fn format(&self) -> Format {
        Format::read(field::bytes(&self.0.Format))
    }

    pub fn ccsid(&self) -> i32 {
        self.0.CodedCharSetId
    }

    /// MQ keeps hundredths of a second.
    pub fn set_put_time_ms(&mut self, millis: i64) {
        let time = jiff::Timestamp::from_millisecond(millis).unwrap_or_default();
        self.0.PutDate = field::padded(time.strftime("%Y%m%d").to_string());
        self.0.PutTime =
            field::padded(format!("{}{:02}", time.strftime("%H%M%S"), millis.rem_euclid(1000) / 10));
    }

    pub(crate) fn set_reply_to(&mut self, destination: &Destination) {
        self.0.MsgType = sys::MQMT_REQUEST;
        self.0.ReplyToQ = field::padded(destination.queue());
        self.0.ReplyToQMgr = field::padded(destination.queue_manager());
    }

    /// The message id as JMS spells it: `ID:` and 48 hex digits.
    pub fn message_id(&self) -> String {
        self.0.MsgId.iter().fold("ID:".into(), |text, byte| format!("{text}{byte:02x}"))
    }

    /// PutDate and PutTime as epoch milliseconds, if the sender left valid ones.
    pub(crate) fn put_time_ms(&self) -> Option<i64> {
        fn number<T: std::str::FromStr>(digits: &[u8]) -> Option<T> {
            str::from_utf8(digits).ok()?.parse().ok()
        }
        let (date, time) = (field::bytes(&self.0.PutDate), field::bytes(&self.0.PutTime));
        let day = jiff::civil::Date::new(number(&date[..4])?, number(&date[4..6])?, number(&date[6..])?);
        let clock =
            jiff::civil::Time::new(number(&time[..2])?, number(&time[2..4])?, number(&time[4..6])?, 0);
        let second = jiff::tz::Offset::UTC.to_timestamp(day.ok()?.to_datetime(clock.ok()?)).ok()?;
        Some(second.as_millisecond() + 10 * i64::from(number::<u8>(&time[6..])?))
    }
}
