//! The bodies that start a connection: ID, CAUT and CONN.

use std::io;

use super::segment::{CONVERSATIONS_PER_SOCKET, LARGEST_SEGMENT};
use super::{Reader, Writer, malformed};
use crate::ids::Id;
use crate::manager::CCSID;
use crate::names;

/// How the sandbox's own client introduces itself. Its passwords are the only ones sent unscrambled.
pub const OWN_PRODUCT: &str = "MQFY00010000";

/// The body of the STATUS that refuses a channel's name.
pub const UNKNOWN_CHANNEL: [i32; 2] = [8, 1];

/// Offsets in an ID.
mod at {
    pub const LEVEL: usize = 4;
    pub const VALUES_REFUSED: usize = 7;
    pub const LARGEST_SEGMENT: usize = 12;
    pub const LARGEST_MESSAGE: usize = 16;
    pub const CHANNEL: usize = 24;
    pub const CCSID: usize = 46;
    pub const QUEUE_MANAGER: usize = 48;
    pub const HEARTBEAT: usize = 96;
    pub const ERROR_DATA_LENGTH: usize = 100;
    pub const CONVERSATIONS: usize = 128;
    pub const CAPABILITIES: usize = 132;
    pub const PRODUCT: usize = 148;
    pub const QUEUE_MANAGER_ID: usize = 160;
    pub const PASSWORD_PROTECTION: usize = 208;
}

const ID_LENGTH: usize = 240;
const PROTOCOL_LEVEL: u8 = 17;
const HEARTBEAT_REFUSED: u8 = 0x80;
/// Real queue managers refuse this capability, which makes IBM's clients get with REQUEST_MSGS.
const PLAIN_GET: u8 = 0x08;

/// An ID: what one end proposes for the channel, or what the other settles on.
pub struct Greeting {
    pub channel: String,
    pub max_message_length: i32,
    pub heartbeat_seconds: i32,
    pub product: String,
    pub queue_manager: String,
    pub queue_manager_id: String,
}

impl Greeting {
    pub fn read(body: &[u8], big_endian: bool) -> io::Result<Self> {
        if body.len() < ID_LENGTH || !body.starts_with(b"ID  ") {
            return Err(malformed("not the ID of MQ 8 or later"));
        }
        let from = |offset: usize| Reader::new(&body[offset..]);
        let integer = |offset| from(offset).integer().map(|n| if big_endian { n.swap_bytes() } else { n });
        Ok(Self {
            channel: from(at::CHANNEL).name(20)?,
            max_message_length: integer(at::LARGEST_MESSAGE)?,
            heartbeat_seconds: integer(at::HEARTBEAT)?,
            product: from(at::PRODUCT).name(12)?,
            queue_manager: from(at::QUEUE_MANAGER).name(48)?,
            queue_manager_id: from(at::QUEUE_MANAGER_ID).name(48)?,
        })
    }

    pub fn proposal(&self) -> Writer {
        self.write_over(Writer::new().raw(&[0; ID_LENGTH]).patch(0, b"ID  "))
    }

    /// The answer to `proposed`, whose bytes are `body`, and whether it refuses anything.
    pub fn answer(&self, proposed: &Self, body: &[u8]) -> (Writer, bool) {
        let capabilities = body.get(at::CAPABILITIES).copied().unwrap_or_default();
        let refused =
            if self.heartbeat_seconds == proposed.heartbeat_seconds { 0 } else { HEARTBEAT_REFUSED };
        let answer = self
            .write_over(Writer::new().raw(body))
            .patch(at::VALUES_REFUSED, &[refused])
            .patch(at::CAPABILITIES, &[capabilities & !PLAIN_GET, capabilities & PLAIN_GET]);
        (answer, refused != 0 || capabilities & PLAIN_GET != 0)
    }

    fn write_over(&self, id: Writer) -> Writer {
        id.patch(at::LEVEL, &[PROTOCOL_LEVEL])
            .patch_words(at::LARGEST_SEGMENT, &[LARGEST_SEGMENT as i32])
            .patch_words(at::LARGEST_MESSAGE, &[self.max_message_length])
            .patch(at::CHANNEL, &names::padded::<20>(&self.channel))
            .patch(at::CCSID, &(CCSID as u16).to_le_bytes())
            .patch(at::QUEUE_MANAGER, &names::padded::<48>(&self.queue_manager))
            .patch_words(at::HEARTBEAT, &[self.heartbeat_seconds])
            .patch(at::ERROR_DATA_LENGTH, &[0, 0])
            .patch_words(at::CONVERSATIONS, &[CONVERSATIONS_PER_SOCKET as i32])
            .patch(at::PRODUCT, &names::padded::<12>(&self.product))
            .patch(at::QUEUE_MANAGER_ID, &names::padded::<48>(&self.queue_manager_id))
            // Algorithms 1 and 0, then no more. IBM's JMS client sends no password without the first.
            .patch_words(at::PASSWORD_PROTECTION, &[1, -1, -1, -1, -1])
    }
}

/// A CAUT.
#[derive(Clone)]
pub struct Credentials {
    pub user: Vec<u8>,
    pub password: Vec<u8>,
}

impl Credentials {
    pub fn read(body: &[u8]) -> io::Result<Self> {
        let mut reader = Reader::new(body);
        reader.take(8)?;
        let (user_length, password_length) = (reader.length()?, reader.length()?);
        reader.take(16)?;
        Ok(Self {
            user: reader.take(user_length)?.to_vec(),
            password: reader.take(password_length)?.to_vec(),
        })
    }

    pub fn write(&self) -> Writer {
        let (user, password) = (self.user.len() as i32, self.password.len() as i32);
        let lengths = [1, user, password, user, password, 0, 0];
        Writer::new().raw(b"CAUT").words(&lengths).raw(&self.user).raw(&self.password)
    }
}

/// A CONN.
pub struct ConnectCall {
    pub queue_manager: String,
    pub application: String,
    pub application_type: i32,
}

impl ConnectCall {
    const LENGTH: usize = 472;
    const OPTIONS_BLOCK: usize = 120;
    const CONNECTION_ID: usize = 132;
    const CONNECTION_TAG: usize = 260;

    pub fn read(body: &[u8]) -> io::Result<Self> {
        let mut reader = Reader::new(body);
        let (queue_manager, application) = (reader.name(48)?, reader.name(28)?);
        Ok(Self { queue_manager, application, application_type: reader.integer()? })
    }

    pub fn write(&self) -> Writer {
        Writer::new()
            .raw(&[0; Self::LENGTH])
            .patch(0, &names::padded::<48>(&self.queue_manager))
            .patch(48, &names::padded::<28>(&self.application))
            .patch_words(76, &[self.application_type])
            .patch(Self::OPTIONS_BLOCK, b"FCNO")
    }

    /// The reply to the call whose bytes are `body`.
    pub fn reply(body: &[u8], queue_manager: &str, connection_id: &Id) -> Writer {
        let (version, flags) = (3, 5);
        let number: String = connection_id[16..].iter().map(|byte| format!("{byte:02X}")).collect();
        Writer::new()
            .raw(body)
            .patch(0, &names::padded::<48>(queue_manager))
            .patch_words(Self::OPTIONS_BLOCK + 4, &[version, flags])
            .patch(Self::CONNECTION_ID, connection_id)
            .patch(Self::CONNECTION_TAG, format!("MQCT{number}{queue_manager}").as_bytes())
    }

    pub fn connection_id(mut reply: Reader) -> io::Result<Id> {
        reply.take(Self::CONNECTION_ID)?;
        reply.array()
    }
}
