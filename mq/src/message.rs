//! A message and its descriptor (MQMD).

use bytes::{Buf, Bytes};
use libmqm_sys as sys;

use crate::{Destination, MessageError, field};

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
    /// Persistent bytes of no format, to be found again by `correlation_id`.
    pub fn keepsake(correlation_id: [u8; 24], data: Bytes) -> Self {
        let (persistence, blank) = (sys::MQPER_PERSISTENT, libmqm_default::MQMD2_DEFAULT);
        let md = sys::MQMD2 { CorrelId: correlation_id, Persistence: persistence, Priority: 0, ..blank };
        Self { descriptor: Descriptor(md), data }
    }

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

    pub fn correlation_id(&self) -> [u8; 24] {
        self.0.CorrelId
    }

    pub fn backout_count(&self) -> i32 {
        self.0.BackoutCount
    }

    pub fn is_segment(&self) -> bool {
        self.0.MsgFlags & (sys::MQMF_SEGMENT | sys::MQMF_LAST_SEGMENT) != 0
    }

    pub fn is_in_group(&self) -> bool {
        self.0.MsgFlags & (sys::MQMF_MSG_IN_GROUP | sys::MQMF_LAST_MSG_IN_GROUP) != 0
    }

    pub fn is_persistent(&self) -> bool {
        self.0.Persistence == sys::MQPER_PERSISTENT
    }

    pub fn priority(&self) -> i32 {
        self.0.Priority
    }

    /// MQ makes an id for a message that is put with none.
    pub fn clear_message_id(&mut self) {
        self.0.MsgId = [0; 24];
    }

    /// The time left to live, or -1 for no limit.
    pub fn expiry_tenths(&self) -> i32 {
        self.0.Expiry
    }

    pub fn set_expiry_tenths(&mut self, tenths: i32) {
        self.0.Expiry = tenths;
    }

    /// The 364 bytes of an MQMD, version 2, with big-endian integers.
    pub fn to_bytes(&self) -> Vec<u8> {
        let (mut md, mut out) = (self.0, Vec::with_capacity(sys::MQMD_LENGTH_2));
        md.Version = sys::MQMD_VERSION_2;
        for (_, slot) in slots(&mut md) {
            match slot {
                Slot::Integer(number) => out.extend(number.to_be_bytes()),
                Slot::Text(text) => out.extend(text.iter().map(|&c| c as u8)),
                Slot::Bytes(bytes) => out.extend_from_slice(bytes),
            }
        }
        out
    }

    /// The reverse of [`Self::to_bytes`].
    pub fn from_bytes(mut bytes: &[u8]) -> Result<Self, MessageError> {
        if bytes.len() != sys::MQMD_LENGTH_2 {
            return Err(MessageError::Descriptor("it is not 364 bytes long"));
        }
        if !bytes.starts_with(b"MD  \0\0\0\x02") {
            return Err(MessageError::Descriptor("it does not start with \"MD  \" and version 2"));
        }
        let mut md = libmqm_default::MQMD2_DEFAULT;
        for (_, slot) in slots(&mut md) {
            match slot {
                Slot::Integer(number) => *number = bytes.get_i32(),
                Slot::Text(text) => text.fill_with(|| bytes.get_u8() as sys::MQCHAR),
                Slot::Bytes(field) => bytes.copy_to_slice(field),
            }
        }
        Ok(Self(md))
    }

    /// MQ keeps hundredths of a second.
    pub fn set_put_time_ms(&mut self, millis: i64) {
        let time = jiff::Timestamp::from_millisecond(millis).unwrap_or_default();
        self.0.PutDate = field::padded(time.strftime("%Y%m%d").to_string());
        self.0.PutTime =
            field::padded(format!("{}{:02}", time.strftime("%H%M%S"), millis.rem_euclid(1000) / 10));
    }

    /// A topic has no place in the descriptor.
    pub(crate) fn set_reply_to(&mut self, destination: &Destination) {
        if destination.topic_string().is_some() {
            return;
        }
        self.0.MsgType = sys::MQMT_REQUEST;
        self.0.ReplyToQ = field::padded(destination.queue());
        self.0.ReplyToQMgr = field::padded(destination.queue_manager());
    }

    /// The message id as JMS spells it: `ID:` and 48 hex digits.
    pub fn message_id(&self) -> String {
        crate::jms::id::spell(&self.0.MsgId)
    }

    /// PutDate and PutTime as epoch milliseconds, if the sender left valid ones.
    pub fn put_time_ms(&self) -> Option<i64> {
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

/// One field of an MQMD.
pub(crate) enum Slot<'a> {
    Integer(&'a mut i32),
    Text(&'a mut [sys::MQCHAR]),
    Bytes(&'a mut [u8]),
}

/// Every field by its name, in the structure's order.
pub(crate) fn slots(md: &mut sys::MQMD2) -> [(&'static str, Slot<'_>); 29] {
    [
        ("StrucId", Slot::Text(&mut md.StrucId)),
        ("Version", Slot::Integer(&mut md.Version)),
        ("Report", Slot::Integer(&mut md.Report)),
        ("MsgType", Slot::Integer(&mut md.MsgType)),
        ("Expiry", Slot::Integer(&mut md.Expiry)),
        ("Feedback", Slot::Integer(&mut md.Feedback)),
        ("Encoding", Slot::Integer(&mut md.Encoding)),
        ("CodedCharSetId", Slot::Integer(&mut md.CodedCharSetId)),
        ("Format", Slot::Text(&mut md.Format)),
        ("Priority", Slot::Integer(&mut md.Priority)),
        ("Persistence", Slot::Integer(&mut md.Persistence)),
        ("MsgId", Slot::Bytes(&mut md.MsgId)),
        ("CorrelId", Slot::Bytes(&mut md.CorrelId)),
        ("BackoutCount", Slot::Integer(&mut md.BackoutCount)),
        ("ReplyToQ", Slot::Text(&mut md.ReplyToQ)),
        ("ReplyToQMgr", Slot::Text(&mut md.ReplyToQMgr)),
        ("UserIdentifier", Slot::Text(&mut md.UserIdentifier)),
        ("AccountingToken", Slot::Bytes(&mut md.AccountingToken)),
        ("ApplIdentityData", Slot::Text(&mut md.ApplIdentityData)),
        ("PutApplType", Slot::Integer(&mut md.PutApplType)),
        ("PutApplName", Slot::Text(&mut md.PutApplName)),
        ("PutDate", Slot::Text(&mut md.PutDate)),
        ("PutTime", Slot::Text(&mut md.PutTime)),
        ("ApplOriginData", Slot::Text(&mut md.ApplOriginData)),
        ("GroupId", Slot::Bytes(&mut md.GroupId)),
        ("MsgSeqNumber", Slot::Integer(&mut md.MsgSeqNumber)),
        ("Offset", Slot::Integer(&mut md.Offset)),
        ("MsgFlags", Slot::Integer(&mut md.MsgFlags)),
        ("OriginalLength", Slot::Integer(&mut md.OriginalLength)),
    ]
}
