//! One socket: its negotiation, its heartbeats, and the conversations that share it.

use std::collections::HashMap;
use std::io;
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;
use std::task::{Wake, Waker};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::Shared;
use super::conversation::{Channel, Conversation};
use super::delay::Output;
use super::polling::Input;
use crate::wire::{self, Framing, Greeting, Header, Reader, Receiver, Sender, Writer, flag, kind, malformed};

const GREETING_TIMEOUT: Duration = Duration::from_secs(60);
/// What the sandbox tells IBM's clients that it is: MQ 9.4.3.
const PRODUCT: &str = "MQMM09040300";

mod action {
    pub const START_CONVERSATION: i32 = 1;
    pub const END_CONVERSATION: i32 = 2;
    pub const STARTED: i32 = 8;
}

/// Wakes the thread that serves a socket's waiting gets.
#[derive(Default)]
struct Alarm {
    rung: Mutex<bool>,
    bell: Condvar,
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        *self.rung.lock() = true;
        self.bell.notify_one();
    }
}

impl Alarm {
    fn sleep(&self, deadline: Option<Instant>) {
        let mut rung = self.rung.lock();
        match deadline {
            Some(deadline) => _ = self.bell.wait_while_until(&mut rung, |rung| !*rung, deadline),
            None => self.bell.wait_while(&mut rung, |rung| !*rung),
        }
        *rung = false;
    }
}

struct Socket<'a> {
    stream: &'a TcpStream,
    channel: Channel<'a>,
    /// Empty until the channel is negotiated.
    conversations: HashMap<u32, Conversation<'a>>,
}

/// Serves a socket until it ends, and then backs out whatever it left uncommitted.
pub fn serve(stream: &TcpStream, shared: &Shared) -> io::Result<()> {
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(GREETING_TIMEOUT))?;
    let alarm = Arc::<Alarm>::default();
    let channel = Channel {
        shared,
        sender: Sender::new(Output::new(stream, &shared.reply_delay)),
        waker: Waker::from(alarm.clone()),
        max_message_length: 0,
        is_own_client: false,
        ending: false,
    };
    let socket = Mutex::new(Socket { stream, channel, conversations: HashMap::new() });
    thread::scope(|scope| {
        let name = "sandbox-waits".to_owned();
        thread::Builder::new().name(name).spawn_scoped(scope, || serve_waits(&socket, &alarm))?;
        let _end = EndOnDrop(&socket);
        serve_calls(&socket, Receiver::new(Input { stream, is_polled: &shared.is_polling }))
    })
}

/// Ends a socket even on a panic, which would otherwise leave its client and its other thread waiting.
struct EndOnDrop<'a, 'b>(&'a Mutex<Socket<'b>>);

impl Drop for EndOnDrop<'_, '_> {
    fn drop(&mut self) {
        let mut socket = self.0.lock();
        socket.conversations.clear();
        socket.channel.ending = true;
        socket.channel.waker.wake_by_ref();
        let _ = socket.stream.shutdown(Shutdown::Both);
    }
}

fn serve_calls(socket: &Mutex<Socket>, mut receiver: Receiver<Input>) -> io::Result<()> {
    loop {
        let header = receiver.receive()?;
        let mut socket = socket.lock();
        if !socket.channel.ending {
            socket.handle(header, receiver.body())?;
            socket.channel.sender.flush()?;
        }
        if socket.channel.ending {
            return Ok(());
        }
        receiver.allow_messages_of(socket.channel.max_message_length);
    }
}

fn serve_waits(socket: &Mutex<Socket>, alarm: &Alarm) {
    let _end = EndOnDrop(socket);
    let mut deadline = None;
    loop {
        alarm.sleep(deadline);
        let mut socket = socket.lock();
        match socket.resume_waits() {
            Ok(next) if !socket.channel.ending => deadline = next,
            _ => {
                // Set under this lock, so that no call is served after a failed delivery.
                socket.channel.ending = true;
                return;
            }
        }
    }
}

impl Socket<'_> {
    /// Returns when the next wait runs out.
    fn resume_waits(&mut self) -> io::Result<Option<Instant>> {
        for conversation in self.conversations.values_mut() {
            conversation.resume_waits(&mut self.channel)?;
        }
        self.channel.sender.flush()?;
        Ok(self.conversations.values().filter_map(Conversation::next_deadline).min())
    }

    fn handle(&mut self, header: Header, body: &[u8]) -> io::Result<()> {
        match header.kind {
            kind::ID => self.negotiate(header, body),
            _ if header.big_endian => Err(malformed("a big-endian segment after the first")),
            kind::HEARTBEAT if header.flags & flag::CONFIRM == 0 => Ok(()),
            kind::HEARTBEAT => self.channel.sender.segment(header.framing, kind::HEARTBEAT, flag::NONE, &[]),
            kind::STATUS => {
                self.channel.ending |= header.flags & flag::CLOSE != 0;
                Ok(())
            }
            kind::SOCKET_ACTION => self.socket_action(header, body),
            _ => match self.conversations.get_mut(&header.conversation()) {
                Some(conversation) => conversation.handle(&mut self.channel, header, body),
                None => Err(malformed("a call outside any conversation")),
            },
        }
    }

    fn negotiate(&mut self, header: Header, body: &[u8]) -> io::Result<()> {
        let proposed = Greeting::read(body, header.big_endian)?;
        let Some(settled) = self.settle(&proposed) else {
            self.channel.ending = true;
            let status = Writer::new().words(&wire::UNKNOWN_CHANNEL);
            return self.channel.sender.segment(
                header.framing,
                kind::STATUS,
                flag::ERROR | flag::CLOSE,
                &[&status],
            );
        };
        let timeout = wire::receive_timeout(settled.heartbeat_seconds);
        self.stream.set_read_timeout(timeout)?;
        self.stream.set_write_timeout(timeout)?;
        self.channel.max_message_length = settled.max_message_length as usize;
        self.channel.is_own_client = proposed.product == wire::OWN_PRODUCT;
        self.start_conversation(header.conversation())?;
        let (answer, refuses_something) = settled.answer(&proposed, body);
        let flags = if refuses_something { flag::ERROR } else { flag::NONE };
        self.channel.sender.segment(header.framing, kind::ID, flags, &[&answer])
    }

    /// The smaller message length and the longer heartbeat win, but either end can turn heartbeats off.
    fn settle(&self, proposed: &Greeting) -> Option<Greeting> {
        let manager = self.channel.shared.manager.lock();
        let defined = manager.channels.get(&proposed.channel)?;
        let or_else = |length: i32, otherwise: i32| if length > 0 { length } else { otherwise };
        let own_length = or_else(defined.max_message_length, manager.attributes.max_message_length);
        let heartbeats = [defined.heartbeat_seconds, proposed.heartbeat_seconds];
        Some(Greeting {
            channel: proposed.channel.clone(),
            max_message_length: own_length.min(or_else(proposed.max_message_length, own_length)),
            heartbeat_seconds: if heartbeats.contains(&0) { 0 } else { heartbeats[0].max(heartbeats[1]) },
            product: PRODUCT.to_owned(),
            queue_manager: manager.name.clone(),
            queue_manager_id: manager.identifier.clone(),
        })
    }

    fn socket_action(&mut self, header: Header, body: &[u8]) -> io::Result<()> {
        let mut reader = Reader::new(body);
        let (id, _, action) = (reader.integer()?, reader.integer()?, reader.integer()?);
        self.channel.ending |= header.flags & flag::CLOSE != 0;
        match action {
            action::START_CONVERSATION if self.channel.max_message_length == 0 => {
                Err(malformed("a conversation before the channel was negotiated"))
            }
            action::START_CONVERSATION => {
                self.start_conversation(id as u32)?;
                let framing = Framing::Conversation { id: id as u32, request: 0 };
                let answer = Writer::new().words(&[id, 0, action::STARTED, 1, 1]);
                self.channel.sender.segment(framing, kind::SOCKET_ACTION, flag::NONE, &[&answer])
            }
            action::END_CONVERSATION => {
                self.conversations.remove(&(id as u32));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn start_conversation(&mut self, id: u32) -> io::Result<()> {
        self.conversations.entry(id).or_insert_with(|| Conversation::new(id, self.channel.shared));
        if self.conversations.len() > wire::CONVERSATIONS_PER_SOCKET {
            return Err(malformed("more conversations than were agreed"));
        }
        Ok(())
    }
}
