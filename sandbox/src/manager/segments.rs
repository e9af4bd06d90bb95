//! Segments, and putting them together again for MQGMO_COMPLETE_MSG.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use libmqm_sys::{self as mqi, MQMD};

use super::messages::Messages;
use super::queue::{Message, Position};
use crate::Reason;

/// The segments after `first`, in order. `None` unless it starts a logical message, and all of that is here.
pub fn following(messages: &Messages, first: &Message, now: Instant) -> Option<Vec<Position>> {
    let is_last = |message: &Message| message.descriptor.MsgFlags & mqi::MQMF_LAST_SEGMENT != 0;
    let MQMD { GroupId, MsgSeqNumber, MsgFlags, Offset, .. } = first.descriptor;
    if MsgFlags & mqi::MQMF_SEGMENT == 0 || (Offset == 0 && is_last(first)) {
        return Some(Vec::new());
    }
    if Offset != 0 {
        return None;
    }
    let mut by_offset = HashMap::new();
    for (&position, message) in messages.iter().rev() {
        let other = &message.descriptor;
        let belongs = (other.GroupId, other.MsgSeqNumber) == (GroupId, MsgSeqNumber) && other.Offset > 0;
        if belongs && !message.has_expired(now) {
            by_offset.insert(other.Offset as usize, (position, message));
        }
    }
    let (mut positions, mut offset) = (Vec::new(), first.data.len());
    loop {
        let (position, segment) = by_offset.remove(&offset)?;
        positions.push(position);
        if is_last(segment) {
            return Some(positions);
        }
        offset += segment.data.len();
    }
}

/// Appends the segments at `rest` to the first. If one differs in its character set or its encoding, it
/// and those after it are dropped from `rest`, and the result has a warning.
pub fn join(
    messages: &Messages,
    descriptor: &mut MQMD,
    first: &[u8],
    rest: &mut Vec<Position>,
) -> (Arc<[u8]>, Reason) {
    let (mut data, mut warning, mut joined) = (first.to_vec(), mqi::MQRC_NONE, 0);
    for segment in rest.iter().filter_map(|position| messages.get(position)) {
        if segment.descriptor.CodedCharSetId != descriptor.CodedCharSetId {
            warning = mqi::MQRC_INCONSISTENT_CCSIDS;
            break;
        }
        if segment.descriptor.Encoding != descriptor.Encoding {
            warning = mqi::MQRC_INCONSISTENT_ENCODINGS;
            break;
        }
        data.extend_from_slice(&segment.data);
        descriptor.MsgFlags |= segment.descriptor.MsgFlags;
        joined += 1;
    }
    rest.truncate(joined);
    descriptor.OriginalLength = data.len() as i32;
    (data.into(), warning)
}
