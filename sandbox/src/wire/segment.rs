//! Segments: their headers, and the cutting and joining of long calls.

use std::collections::HashMap;
use std::io::{self, BufReader, Read, Write};

use super::malformed;
use crate::{Outcome, completion};

pub mod kind {
    pub const ID: u8 = 0x01;
    pub const STATUS: u8 = 0x05;
    pub const USER_ID: u8 = 0x08;
    pub const HEARTBEAT: u8 = 0x09;
    pub const CREDENTIALS: u8 = 0x0A;
    pub const SOCKET_ACTION: u8 = 0x0C;
    pub const ASYNC_MESSAGE: u8 = 0x0D;
    pub const REQUEST_MESSAGES: u8 = 0x0E;
    pub const NOTIFICATION: u8 = 0x0F;
    pub const CONNECT: u8 = 0x81;
    pub const DISCONNECT: u8 = 0x82;
    pub const OPEN: u8 = 0x83;
    pub const CLOSE: u8 = 0x84;
    pub const GET: u8 = 0x85;
    pub const PUT: u8 = 0x86;
    pub const PUT1: u8 = 0x87;
    pub const INQUIRE: u8 = 0x89;
    pub const COMMIT: u8 = 0x8A;
    pub const BACK_OUT: u8 = 0x8B;
    pub const SPI: u8 = 0x8C;
    pub const STAT: u8 = 0x8D;
    pub const SUBSCRIBE: u8 = 0x8E;
    /// Added to a call's kind to give its reply's.
    pub const REPLY: u8 = 0x10;
    pub const CALLS: std::ops::RangeInclusive<u8> = 0x81..=0x8F;
}

pub mod flag {
    pub const NONE: u8 = 0;
    pub const CONFIRM: u8 = 0x01;
    pub const ERROR: u8 = 0x02;
    pub const CLOSE: u8 = 0x08;
    pub const FIRST: u8 = 0x10;
    pub const LAST: u8 = 0x20;
    pub const WHOLE: u8 = FIRST | LAST;
    pub const ACCEPTED: u8 = 0x40;
}

pub const CONVERSATIONS_PER_SOCKET: usize = 10;
pub(super) const LARGEST_SEGMENT: usize = 32_748;
const SHORT_HEADER: usize = 28;
const LONG_HEADER: usize = 36;
pub const LARGEST_BODY: usize = LARGEST_SEGMENT - LONG_HEADER;
const API_HEADER: usize = 16;
/// The size of socket reads and writes, and the most that is kept between messages.
const BUFFER: usize = 128 * 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Framing {
    /// `TSH `: a socket's first exchange.
    Opening,
    /// `TSHC`: about the socket as a whole.
    Control,
    /// `TSHM`: within one conversation. A reply repeats its call's request id.
    Conversation { id: u32, request: u32 },
}

#[derive(Clone, Copy)]
pub struct Header {
    pub framing: Framing,
    pub kind: u8,
    pub flags: u8,
    pub big_endian: bool,
}

impl Header {
    /// The socket's first conversation, unless the header names another.
    pub fn conversation(&self) -> u32 {
        match self.framing {
            Framing::Conversation { id, .. } => id,
            Framing::Opening | Framing::Control => 1,
        }
    }
}

pub struct Receiver<R> {
    input: BufReader<R>,
    /// The calls that have begun to arrive, by conversation.
    unfinished: HashMap<u32, Vec<u8>>,
    body: Vec<u8>,
    limit: usize,
}

impl<R: Read> Receiver<R> {
    pub fn new(input: R) -> Self {
        let input = BufReader::with_capacity(BUFFER, input);
        Self { input, unfinished: HashMap::new(), body: Vec::new(), limit: LARGEST_SEGMENT }
    }

    /// Allows calls that carry this much message data. Until then, a call must fit one segment.
    pub fn allow_messages_of(&mut self, length: usize) {
        self.limit = length + LARGEST_SEGMENT;
    }

    /// The body of what `receive` last returned.
    pub fn body(&self) -> &[u8] {
        &self.body
    }

    /// Reads the next segment, or all the pieces of the next call or reply.
    pub fn receive(&mut self) -> io::Result<Header> {
        self.body.clear();
        self.body.shrink_to(BUFFER);
        loop {
            let (header, length) = self.read_header()?;
            let may_be_cut = header.kind >= kind::CONNECT;
            let conversation = header.conversation();
            if may_be_cut && header.flags & flag::FIRST == 0 {
                let begun = self.unfinished.remove(&conversation);
                self.body = begun.ok_or_else(|| malformed("a piece of a call that never began"))?;
            }
            let start = self.body.len();
            if start + length > self.limit {
                return Err(malformed("a call longer than the channel's MAXMSGL allows"));
            }
            self.body.resize(start + length, 0);
            self.input.read_exact(&mut self.body[start..])?;
            if !may_be_cut || header.flags & flag::LAST != 0 {
                return Ok(header);
            }
            self.unfinished.insert(conversation, std::mem::take(&mut self.body));
            if self.unfinished.len() > CONVERSATIONS_PER_SOCKET {
                return Err(malformed("too many unfinished calls"));
            }
        }
    }

    /// The header, and the length of the body that follows.
    fn read_header(&mut self) -> io::Result<(Header, usize)> {
        let eye_catcher = self.read()?;
        if !matches!(&eye_catcher, b"TSH " | b"TSHC" | b"TSHM") {
            return Err(malformed("not an MQ segment"));
        }
        let length = u32::from_be_bytes(self.read()?) as usize;
        let (framing, header_length) = match &eye_catcher {
            b"TSH " => (Framing::Opening, SHORT_HEADER),
            b"TSHC" => (Framing::Control, SHORT_HEADER),
            _ => {
                let (id, request) = (u32::from_be_bytes(self.read()?), u32::from_be_bytes(self.read()?));
                (Framing::Conversation { id, request }, LONG_HEADER)
            }
        };
        if !(header_length..=LARGEST_SEGMENT).contains(&length) {
            return Err(malformed("a segment of impossible length"));
        }
        let [byte_order, kind, flags, ..] = self.read::<20>()?;
        Ok((Header { framing, kind, flags, big_endian: byte_order == 1 }, length - header_length))
    }

    fn read<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.input.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

/// Collects segments, so that a short reply, or several, cost one write.
pub struct Sender<W> {
    output: W,
    buffer: Vec<u8>,
}

impl<W: Write> Sender<W> {
    pub fn new(output: W) -> Self {
        Self { output, buffer: Vec::new() }
    }

    /// Adds one segment, whose body is `parts` end to end.
    pub fn segment(&mut self, framing: Framing, kind: u8, flags: u8, parts: &[&[u8]]) -> io::Result<()> {
        let (eye_catcher, header_length) = match framing {
            Framing::Opening => (b"TSH ", SHORT_HEADER),
            Framing::Control => (b"TSHC", SHORT_HEADER),
            Framing::Conversation { .. } => (b"TSHM", LONG_HEADER),
        };
        let length = header_length + parts.iter().map(|part| part.len()).sum::<usize>();
        let buffer = &mut self.buffer;
        buffer.extend_from_slice(eye_catcher);
        buffer.extend_from_slice(&(length as u32).to_be_bytes());
        if let Framing::Conversation { id, request } = framing {
            buffer.extend_from_slice(&id.to_be_bytes());
            buffer.extend_from_slice(&request.to_be_bytes());
        }
        buffer.extend_from_slice(&[2, kind, flags, 0, 0, 0, 0, 0, 0, 0, 0, 0]);
        // The MQ encoding of a little-endian machine, and the character set of names.
        buffer.extend_from_slice(&546_i32.to_le_bytes());
        buffer.extend_from_slice(&crate::manager::CCSID.to_le_bytes());
        parts.iter().for_each(|part| buffer.extend_from_slice(part));
        if buffer.len() >= BUFFER { self.flush() } else { Ok(()) }
    }

    /// Adds a call or a reply, in as many pieces as it needs.
    pub fn call(
        &mut self,
        framing: Framing,
        kind: u8,
        outcome: Outcome,
        handle: i32,
        structures: &[u8],
        data: &[u8],
    ) -> io::Result<()> {
        let whole_length = LONG_HEADER + API_HEADER + structures.len() + data.len();
        let stated_length = if kind::CALLS.contains(&kind) { whole_length } else { whole_length - 8 };
        let (code, reason) = completion(outcome);
        let api_header = [
            (stated_length as u32).to_be_bytes(),
            code.to_le_bytes(),
            reason.to_le_bytes(),
            handle.to_le_bytes(),
        ];
        let mut rest = [api_header.as_flattened(), structures, data];
        let mut flags = flag::FIRST;
        loop {
            let mut room = LARGEST_BODY;
            let piece = rest.each_mut().map(|part| {
                let (taken, left) = part.split_at(part.len().min(room));
                (*part, room) = (left, room - taken.len());
                taken
            });
            if rest.iter().all(|part| part.is_empty()) {
                return self.segment(framing, kind, flags | flag::LAST, &piece);
            }
            self.segment(framing, kind, flags, &piece)?;
            flags = flag::NONE;
        }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        let written = self.output.write_all(&self.buffer);
        self.buffer.clear();
        written
    }
}
