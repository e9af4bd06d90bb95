//! A message as it waits on a transmission queue: behind an MQXQH, and perhaps an MQMDE.

use std::sync::Arc;

use libmqm_default::MQMD_DEFAULT;
use libmqm_sys::{self as mqi, MQMD};

use super::{CCSID, QueueManager, context};
use crate::ids::NO_ID;
use crate::names;
use crate::wire::Writer;

/// The channel's byte order, in which `Writer` writes.
const ENCODING: i32 = 546;

impl QueueManager {
    /// The descriptor and the data that carry a message to `queue` at `manager`.
    pub(super) fn wrap_for_transmission(
        &mut self,
        (queue, manager): (&str, &str),
        original: MQMD,
        data: &[u8],
    ) -> (MQMD, Arc<[u8]>) {
        let mut embedded = MQMD { Version: mqi::MQMD_VERSION_1, ..original };
        let mut extension = Writer::new();
        if original.GroupId != NO_ID || original.MsgFlags != mqi::MQMF_NONE {
            extension = extension
                .raw(b"MDE ")
                .words(&[mqi::MQMDE_VERSION_2, mqi::MQMDE_LENGTH_2 as i32])
                .words(&[original.Encoding, original.CodedCharSetId])
                .raw(&names::padded::<8>(&names::text(&original.Format)))
                .words(&[mqi::MQMDEF_NONE])
                .raw(&original.GroupId)
                .words(&[original.MsgSeqNumber, original.Offset, original.MsgFlags, original.OriginalLength]);
            embedded = MQMD {
                Format: names::field("MQHMDE"),
                Encoding: ENCODING,
                CodedCharSetId: CCSID,
                ..embedded
            };
        }
        let header = Writer::new()
            .raw(b"XQH ")
            .words(&[mqi::MQXQH_VERSION_1])
            .raw(&names::padded::<48>(queue))
            .raw(&names::padded::<48>(manager))
            .structure(embedded);
        let mut descriptor = MQMD {
            Report: original.Report & !mqi::MQRO_ACCEPT_UNSUP_IF_XMIT_MASK,
            Encoding: ENCODING,
            CodedCharSetId: CCSID,
            Format: names::field("MQXMIT"),
            MsgId: self.message_ids.next(),
            CorrelId: original.MsgId,
            GroupId: NO_ID,
            MsgSeqNumber: MQMD_DEFAULT.MsgSeqNumber,
            Offset: 0,
            MsgFlags: mqi::MQMF_NONE,
            ..original
        };
        context::set_origin(&mut descriptor, &self.name, mqi::MQAT_QMGR);
        (descriptor, [&header, &extension, data].concat().into())
    }
}
