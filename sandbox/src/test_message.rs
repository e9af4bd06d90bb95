//! A message as a test puts or takes it, without a connection.

use libmqm_sys::{self as mqi, MQMD};

use crate::ids::NO_ID;
use crate::names;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestMessage {
    pub data: Vec<u8>,
    /// Without padding, so MQFMT_NONE is the empty string.
    pub format: String,
    pub ccsid: i32,
    pub encoding: i32,
    pub priority: i32,
    pub persistent: bool,
    /// In tenths of a second, or -1 for never.
    pub expiry: i32,
    /// Kept by a direct put, so that a test can start from a message that has been backed out.
    pub backout_count: i32,
    /// All zeros has the queue manager choose one.
    pub msg_id: [u8; 24],
    pub correl_id: [u8; 24],
    pub reply_to_queue: String,
    /// Empty has the queue manager give its own name.
    pub reply_to_queue_manager: String,
    pub message_type: i32,
    pub report: i32,
    pub feedback: i32,
    /// Kept only if `flags` say that the message is in a group, is a segment, or may be cut into segments.
    pub group_id: [u8; 24],
    pub sequence_number: i32,
    pub offset: i32,
    /// `MQMF_*`.
    pub flags: i32,
    pub original_length: i32,
    /// Empty has the queue manager fill it in, as do `application`, `put_date` and `put_time`.
    pub user: String,
    pub accounting_token: [u8; 32],
    pub identity_data: String,
    /// With `MQAT_NO_CONTEXT`, nothing is filled in.
    pub application_type: i32,
    pub application: String,
    /// YYYYMMDD, in UTC.
    pub put_date: String,
    /// HHMMSSTH, in UTC.
    pub put_time: String,
    pub origin_data: String,
}

impl TestMessage {
    /// A persistent MQSTR message in UTF-8.
    pub fn text(text: &str) -> Self {
        Self { format: "MQSTR".to_owned(), ..Self::bytes(text.as_bytes()) }
    }

    /// A persistent message with no format.
    pub fn bytes(data: &[u8]) -> Self {
        Self {
            data: data.to_vec(),
            format: String::new(),
            ccsid: 1208,
            encoding: mqi::MQENC_NATIVE,
            priority: 0,
            persistent: true,
            expiry: mqi::MQEI_UNLIMITED,
            backout_count: 0,
            msg_id: NO_ID,
            correl_id: NO_ID,
            reply_to_queue: String::new(),
            reply_to_queue_manager: String::new(),
            message_type: mqi::MQMT_DATAGRAM,
            report: mqi::MQRO_NONE,
            feedback: mqi::MQFB_NONE,
            group_id: NO_ID,
            sequence_number: 1,
            offset: 0,
            flags: mqi::MQMF_NONE,
            original_length: mqi::MQOL_UNDEFINED,
            user: String::new(),
            accounting_token: [0; 32],
            identity_data: String::new(),
            application_type: mqi::MQAT_UNIX,
            application: String::new(),
            put_date: String::new(),
            put_time: String::new(),
            origin_data: String::new(),
        }
    }

    pub(crate) fn descriptor(&self) -> MQMD {
        MQMD {
            Format: names::field(&self.format),
            CodedCharSetId: self.ccsid,
            Encoding: self.encoding,
            Priority: self.priority,
            Persistence: self.persistent.into(),
            Expiry: self.expiry,
            BackoutCount: self.backout_count,
            MsgId: self.msg_id,
            CorrelId: self.correl_id,
            ReplyToQ: names::field(&self.reply_to_queue),
            ReplyToQMgr: names::field(&self.reply_to_queue_manager),
            MsgType: self.message_type,
            Report: self.report,
            Feedback: self.feedback,
            GroupId: self.group_id,
            MsgSeqNumber: self.sequence_number,
            Offset: self.offset,
            MsgFlags: self.flags,
            OriginalLength: self.original_length,
            UserIdentifier: names::field(&self.user),
            AccountingToken: self.accounting_token,
            ApplIdentityData: names::field(&self.identity_data),
            PutApplType: self.application_type,
            PutApplName: names::field(&self.application),
            PutDate: names::field(&self.put_date),
            PutTime: names::field(&self.put_time),
            ApplOriginData: names::field(&self.origin_data),
            ..libmqm_default::MQMD_DEFAULT
        }
    }

    pub(crate) fn from_parts(descriptor: &MQMD, data: &[u8]) -> Self {
        Self {
            data: data.to_vec(),
            format: names::text(&descriptor.Format),
            ccsid: descriptor.CodedCharSetId,
            encoding: descriptor.Encoding,
            priority: descriptor.Priority,
            persistent: descriptor.Persistence == mqi::MQPER_PERSISTENT,
            expiry: descriptor.Expiry,
            backout_count: descriptor.BackoutCount,
            msg_id: descriptor.MsgId,
            correl_id: descriptor.CorrelId,
            reply_to_queue: names::text(&descriptor.ReplyToQ),
            reply_to_queue_manager: names::text(&descriptor.ReplyToQMgr),
            message_type: descriptor.MsgType,
            report: descriptor.Report,
            feedback: descriptor.Feedback,
            group_id: descriptor.GroupId,
            sequence_number: descriptor.MsgSeqNumber,
            offset: descriptor.Offset,
            flags: descriptor.MsgFlags,
            original_length: descriptor.OriginalLength,
            user: names::text(&descriptor.UserIdentifier),
            accounting_token: descriptor.AccountingToken,
            identity_data: names::text(&descriptor.ApplIdentityData),
            application_type: descriptor.PutApplType,
            application: names::text(&descriptor.PutApplName),
            put_date: names::text(&descriptor.PutDate),
            put_time: names::text(&descriptor.PutTime),
            origin_data: names::text(&descriptor.ApplOriginData),
        }
    }
}
