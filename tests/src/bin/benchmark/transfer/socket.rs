//! Less than any MQ client must do for a sink: one write for each body, and one round trip for each batch.
//!
//! The reader only counts bytes, so nothing here is the sandbox's doing.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use mqferry_tests::broker::Broker;
use serde_json::{Value, json};

use super::{Figures, Load, bare};

pub const ROLE: &str = "socket";

/// A reader that sleeps must be woken, and one that keeps looking contends for the socket. Both slow the writer.
const READ_INTERVAL: Duration = Duration::from_micros(50);

pub fn run(broker: &Broker, load: &Load) -> Result<Figures, String> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a free port");
    let port = listener.local_addr().expect("its address").port();
    let process = bare::spawn(ROLE, json!([port, load.messages, load.bytes, load.batch]));
    let (stream, _) = listener.accept().expect("the writer connects");
    let arrived = AtomicUsize::new(0);
    thread::scope(|scope| {
        scope.spawn(|| discard(stream, load, &arrived).expect("every body is read"));
        bare::watch(broker, &process, load, &|| arrived.load(Ordering::Relaxed))
    })
}

fn discard(mut stream: TcpStream, load: &Load, arrived: &AtomicUsize) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut buffer = vec![0; load.batch * load.bytes];
    for messages in batches(load.messages, load.batch) {
        let mut unread = messages * load.bytes;
        while unread > 0 {
            let due = Instant::now() + READ_INTERVAL;
            while Instant::now() < due {
                thread::yield_now();
            }
            match stream.read(&mut buffer[..unread])? {
                0 => return Err(io::ErrorKind::UnexpectedEof.into()),
                length => unread -= length,
            }
        }
        thread::sleep(load.delay);
        stream.write_all(&[0])?;
        arrived.fetch_add(messages, Ordering::Relaxed);
    }
    Ok(())
}

pub fn obey(order: Value) {
    let (port, messages, bytes, batch) = serde_json::from_value(order).expect("an order from `run`");
    let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).expect("the reader listens");
    // As the sandbox's client does.
    stream.set_nodelay(true).expect("the option is set");
    let body = vec![b'x'; bytes];
    for messages in batches(messages, batch) {
        (0..messages).for_each(|_| stream.write_all(&body).expect("the body is written"));
        stream.read_exact(&mut [0]).expect("the batch is answered");
    }
}

/// The number of messages in each.
fn batches(messages: usize, batch: usize) -> impl Iterator<Item = usize> {
    (0..messages).step_by(batch).map(move |first| batch.min(messages - first))
}
