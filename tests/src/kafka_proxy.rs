//! Stands in front of a broker, so that a test can hold one request or its reply.
//!
//! It reads little more than the headers. A test knows its own requests by the names in their bytes.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Instant;

use mqferry_sandbox::When;

use crate::wait;

/// By Kafka's API keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    Produce = 0,
    Fetch = 1,
    OffsetCommit = 8,
    InitProducerId = 22,
    AddPartitionsToTxn = 24,
    EndTxn = 26,
}

#[derive(Clone)]
pub struct KafkaProxy {
    port: u16,
    holds: Arc<Mutex<Vec<Arc<Hold>>>>,
    shunned: Arc<Mutex<Vec<String>>>,
}

/// Dropping it loses what is held, and closes that connection.
#[must_use]
pub struct HeldRequest {
    hold: Arc<Hold>,
    proxy: KafkaProxy,
}

struct Hold {
    when: When,
    api: Api,
    texts: Vec<String>,
    /// The reply to an earlier request is not held.
    since: Instant,
    stage: Mutex<Stage>,
    changed: Condvar,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Awaited,
    Held,
    Released,
    Answered,
    Lost,
}

/// A request that the broker has yet to answer, and its hold if it was held.
type Sent = (Arc<Frame>, Option<Arc<Hold>>);

/// A request or a reply, with its length in front.
struct Frame {
    bytes: Vec<u8>,
    arrived_at: Instant,
}

impl KafkaProxy {
    pub fn to(broker_port: u16) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a free port");
        let proxy = Self {
            port: listener.local_addr().expect("an address").port(),
            holds: Arc::default(),
            shunned: Arc::default(),
        };
        let shared = proxy.clone();
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let Ok(broker) = TcpStream::connect((Ipv4Addr::LOCALHOST, broker_port)) else { continue };
                let proxy = shared.clone();
                std::thread::spawn(move || proxy.carry(&client, &broker));
            }
        });
        proxy
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    /// Holds the next request that has all of `texts` in it: before the broker sees it, or after it has answered.
    pub fn hold(&self, when: When, api: Api, texts: &[&str]) -> HeldRequest {
        let texts = texts.iter().map(|&text| text.into()).collect();
        let hold = Arc::new(Hold {
            when,
            api,
            texts,
            since: Instant::now(),
            stage: Mutex::new(Stage::Awaited),
            changed: Condvar::new(),
        });
        lock(&self.holds).push(hold.clone());
        HeldRequest { hold, proxy: self.clone() }
    }

    /// While `during` runs, any request from one of these client ids closes its connection.
    pub fn shunning(&self, client_ids: &[String], during: impl FnOnce()) {
        lock(&self.shunned).extend_from_slice(client_ids);
        during();
        lock(&self.shunned).retain(|id| !client_ids.contains(id));
    }

    fn carry(&self, client: &TcpStream, broker: &TcpStream) {
        let sockets = [client, broker];
        sockets.iter().for_each(|socket| _ = socket.set_nodelay(true));
        let close = || sockets.iter().for_each(|socket| _ = socket.shutdown(Shutdown::Both));
        let (sent, unanswered) = mpsc::channel();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                self.carry_replies(broker, client, &unanswered).ok();
                close();
                unanswered.iter().filter_map(|(_, hold)| hold).for_each(|hold| hold.advance(Stage::Lost));
            });
            self.carry_requests(client, broker, sent).ok();
            close();
        });
    }

    fn carry_requests(
        &self,
        client: &TcpStream,
        mut broker: &TcpStream,
        sent: Sender<Sent>,
    ) -> io::Result<()> {
        loop {
            let request = Arc::new(Frame::read(client)?);
            if lock(&self.shunned).iter().any(|id| request.is_from(id)) {
                return Ok(());
            }
            let hold = self.pass(When::Before, &request)?;
            sent.send((request.clone(), hold.clone())).map_err(io::Error::other)?;
            broker.write_all(&request.bytes)?;
            // Its client may be dead, and closing now could keep the broker from acting on it.
            hold.inspect(|hold| _ = hold.wait_for(Stage::Answered));
        }
    }

    fn carry_replies(
        &self,
        broker: &TcpStream,
        mut client: &TcpStream,
        unanswered: &Receiver<Sent>,
    ) -> io::Result<()> {
        loop {
            let reply = Frame::read(broker)?;
            let same_correlation_id = |(request, _): &Sent| request.bytes.get(8..12) == reply.bytes.get(4..8);
            let (request, hold) =
                unanswered.iter().find(same_correlation_id).ok_or(io::ErrorKind::InvalidData)?;
            let held_reply = if reply.refuses(&request) { None } else { self.pass(When::After, &request)? };
            // A dead client's later requests still need their answers read.
            client.write_all(&reply.bytes).ok();
            hold.iter().chain(&held_reply).for_each(|hold| hold.advance(Stage::Answered));
        }
    }

    /// Waits while a hold has the request, and fails if that loses it.
    fn pass(&self, when: When, request: &Frame) -> io::Result<Option<Arc<Hold>>> {
        let chooses = |hold: &mut Arc<Hold>| {
            hold.when == when
                && hold.since <= request.arrived_at
                && request.is(hold.api)
                && hold.texts.iter().all(|text| request.contains(text))
        };
        let Some(hold) = lock(&self.holds).extract_if(.., chooses).next() else { return Ok(None) };
        hold.advance(Stage::Held);
        match hold.wait_for(Stage::Released) {
            Stage::Lost => Err(io::ErrorKind::ConnectionAborted.into()),
            _ => Ok(Some(hold)),
        }
    }
}

impl HeldRequest {
    pub fn is_reached(&self) -> bool {
        *lock(&self.hold.stage) >= Stage::Held
    }

    /// Sends it on, even if its client has died, and returns once the broker has answered.
    #[track_caller]
    pub fn release(self) {
        assert!(self.is_reached(), "no request is held");
        self.hold.advance(Stage::Released);
        wait::until_true("the broker's answer", || *lock(&self.hold.stage) == Stage::Answered);
    }
}

impl Drop for HeldRequest {
    fn drop(&mut self) {
        lock(&self.proxy.holds).retain(|hold| !Arc::ptr_eq(hold, &self.hold));
        self.hold.advance(Stage::Lost);
    }
}

impl Hold {
    fn advance(&self, to: Stage) {
        let mut stage = lock(&self.stage);
        *stage = to.max(*stage);
        self.changed.notify_all();
    }

    fn wait_for(&self, least: Stage) -> Stage {
        *self.changed.wait_while(lock(&self.stage), |stage| *stage < least).expect("no panic")
    }
}

impl Frame {
    fn read(mut from: &TcpStream) -> io::Result<Self> {
        let mut length = [0; 4];
        from.read_exact(&mut length)?;
        let mut bytes = length.to_vec();
        bytes.resize(4 + u32::from_be_bytes(length) as usize, 0);
        from.read_exact(&mut bytes[4..])?;
        Ok(Self { bytes, arrived_at: Instant::now() })
    }

    fn short_at(&self, index: usize) -> i16 {
        i16::from_be_bytes([self.bytes[index], self.bytes[index + 1]])
    }

    fn is(&self, api: Api) -> bool {
        self.short_at(4) == api as i16
    }

    fn is_from(&self, client_id: &str) -> bool {
        self.short_at(12) as usize == client_id.len() && self.bytes[14..].starts_with(client_id.as_bytes())
    }

    fn contains(&self, text: &str) -> bool {
        self.bytes.windows(text.len()).any(|window| window == text.as_bytes())
    }

    /// A transaction's coordinator often says to try again, and such a request has had no effect.
    fn refuses(&self, request: &Self) -> bool {
        let version = request.short_at(6);
        // After the correlation id, the header's tags in a flexible version, and the throttle time.
        let first_error = |flexible_from| self.short_at(12 + usize::from(version >= flexible_from));
        (request.is(Api::InitProducerId) && first_error(2) != 0)
            || (request.is(Api::EndTxn) && first_error(3) != 0)
            || (request.is(Api::AddPartitionsToTxn)
                && version < 3
                && self.short_at(self.bytes.len() - 2) != 0)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no panic")
}
