//! The calls outside the MQI that IBM's JMS client cannot do without.

use std::io;

use libmqm_sys as mqi;

use super::calls::outcome_of;
use super::conversation::{Channel, Conversation};
use super::holds::Touches;
use crate::described::Described;
use crate::wire::{Header, Reader, Writer};
use crate::{Call, ids, names};

const QUERY: i32 = 1;
const RESERVE_IDS: i32 = 6;
const OPEN: i32 = 12;

/// The verb, its version, the reply's size and an empty block, all of which a reply repeats.
const PREAMBLE: usize = 24;

/// For each verb from 1 to 12: its number, the versions of its three blocks, and flags.
const VERBS: [[i32; 5]; 12] = [
    [1, 2, 2, 2, 1],
    [2, 1, 3, 1, 1],
    [3, 2, 2, 3, 1],
    [4, 1, 1, 1, 1],
    [5, 1, 1, 1, 1],
    [6, 1, 1, 1, 1],
    [7, 1, 1, 1, 1],
    [8, 1, 1, 1, 1],
    [0; 5],
    [0; 5],
    [11, 1, 1, 1, 1],
    [12, 1, 2, 2, 1],
];

/// Offsets in the block that opens a queue.
mod at {
    pub const OPTIONS: usize = 20;
    pub const QUEUE_DEFAULTS: usize = 28;
    pub const PROTECTION_POLICY: usize = 92;
    pub const OBJECT: usize = 100;
}

impl Conversation<'_> {
    pub fn spi(&mut self, channel: &mut Channel, header: Header, body: &[u8]) -> io::Result<()> {
        let mut block = Reader::new(body);
        let preamble = block.take(PREAMBLE)?;
        let reply = Writer::new().raw(preamble);
        match Reader::new(preamble).integer()? {
            QUERY => {
                let reply =
                    reply.raw(b"SPQO").words(&[1, 256, VERBS.len() as i32]).words(VERBS.as_flattened());
                channel.reply(header, Ok(mqi::MQRC_NONE), 0, &reply)
            }
            RESERVE_IDS => {
                block.take(16)?;
                // The client counts positions from 1.
                let counter_position = ids::COUNTER_OFFSET as i32 + 1;
                let first = channel.shared.manager.lock().reserve_ids().next();
                let reply = reply.raw(b"SPRO").words(&[1, 44, block.integer()?, counter_position]);
                channel.reply(header, Ok(mqi::MQRC_NONE), 0, &reply.raw(&first))
            }
            OPEN => self.spi_open(channel, header, reply, block.rest()),
            _ => channel.reply(header, Err(mqi::MQRC_FUNCTION_NOT_SUPPORTED), 0, body),
        }
    }

    fn spi_open(
        &mut self,
        channel: &mut Channel,
        header: Header,
        reply: Writer,
        block: &[u8],
    ) -> io::Result<()> {
        let mut reader = Reader::new(block);
        let mut options = Reader::new(&reader.take(at::OBJECT)?[at::OPTIONS..]).integer()?;
        // The client requeues a poison message with this handle's context, though these options save none.
        if options & (mqi::MQOO_INPUT_AS_Q_DEF | mqi::MQOO_INPUT_SHARED | mqi::MQOO_INPUT_EXCLUSIVE) != 0 {
            options |= mqi::MQOO_SAVE_ALL_CONTEXT;
        }
        let mut object: Described<mqi::MQOD> = reader.described()?;
        let mut persistent = false;
        let touches = Touches::Named(names::text(&object.fields.ObjectName), ids::NO_ID);
        let opened = self.attempt(channel, Call::Open, touches, |manager, connection| {
            let handle = manager.open(connection, &mut object, options)?;
            persistent = manager.is_persistent_by_default(connection, handle);
            Ok(handle)
        })?;
        let defaults =
            [persistent.into(), mqi::MQPRT_SYNC_RESPONSE, mqi::MQREADA_NO, mqi::MQPROP_COMPATIBILITY];
        let block = Writer::new()
            .raw(block)
            .patch(0, b"SPOO")
            .patch_words(at::QUEUE_DEFAULTS, &defaults)
            .patch_words(at::PROTECTION_POLICY, &[0, 0])
            .patch(at::OBJECT, &Writer::new().structure(object.fields));
        channel.reply(
            header,
            outcome_of(&opened),
            opened.unwrap_or(mqi::MQHO_UNUSABLE_HOBJ),
            &reply.raw(&block),
        )
    }
}
