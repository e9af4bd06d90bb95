//! Accepts sockets, and closes them on demand.

use std::collections::BTreeMap;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::{Shared, socket};

/// Further sockets are closed at once.
const MOST_SOCKETS: usize = 1000;

#[derive(Default)]
struct Sockets {
    open: BTreeMap<u64, Arc<TcpStream>>,
    accepted: u64,
    unreachable: bool,
    stopping: bool,
}

#[derive(Default)]
struct Registry {
    sockets: Mutex<Sockets>,
    closed: Condvar,
}

/// A socket's entry in the registry, which goes when its thread ends, however that happens.
struct Registration {
    registry: Arc<Registry>,
    number: u64,
}

impl Drop for Registration {
    fn drop(&mut self) {
        self.registry.sockets.lock().open.remove(&self.number);
        self.registry.closed.notify_all();
    }
}

pub struct Listener {
    address: SocketAddr,
    registry: Arc<Registry>,
    thread: Option<JoinHandle<()>>,
}

impl Listener {
    pub fn start(address: SocketAddr, shared: Arc<Shared>) -> io::Result<Self> {
        let listener = TcpListener::bind(address)?;
        let address = listener.local_addr()?;
        let registry = Arc::<Registry>::default();
        let thread = thread::Builder::new().name("sandbox-listen".to_owned()).spawn({
            let registry = registry.clone();
            move || accept_until_stopped(&listener, &registry, &shared)
        })?;
        Ok(Self { address, registry, thread: Some(thread) })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn set_reachable(&self, reachable: bool) {
        self.registry.sockets.lock().unreachable = !reachable;
        if !reachable {
            self.drop_connections();
        }
    }

    /// Runs `action` with no socket open.
    pub fn while_closed(&self, action: impl FnOnce()) {
        let was_unreachable = std::mem::replace(&mut self.registry.sockets.lock().unreachable, true);
        self.drop_connections();
        action();
        self.registry.sockets.lock().unreachable = was_unreachable;
    }

    pub fn drop_connections(&self) {
        let mut sockets = self.registry.sockets.lock();
        for stream in sockets.open.values() {
            // An error means that it has closed already.
            let _ = stream.shutdown(Shutdown::Both);
        }
        let newest = sockets.accepted;
        self.registry
            .closed
            .wait_while(&mut sockets, |sockets| sockets.open.range(..=newest).next().is_some());
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.registry.sockets.lock().stopping = true;
        self.drop_connections();
        // Only a connection gets the thread out of `accept`.
        let mut address = self.address;
        if address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() {
                Ipv4Addr::LOCALHOST.into()
            } else {
                Ipv6Addr::LOCALHOST.into()
            });
        }
        if let (Ok(_), Some(thread)) = (TcpStream::connect(address), self.thread.take()) {
            let _ = thread.join();
        }
    }
}

fn accept_until_stopped(listener: &TcpListener, registry: &Arc<Registry>, shared: &Arc<Shared>) {
    loop {
        let accepted = listener.accept();
        if registry.sockets.lock().stopping {
            return;
        }
        if let Err(error) = accepted.and_then(|(stream, _)| start_serving(stream, registry, shared)) {
            tracing::warn!("The sandbox could not accept a connection: {error}");
            // Out of files or threads, most likely, which trying again at once will not cure.
            thread::sleep(Duration::from_millis(100));
        }
    }
}

fn start_serving(stream: TcpStream, registry: &Arc<Registry>, shared: &Arc<Shared>) -> io::Result<()> {
    let stream = Arc::new(stream);
    let registration = {
        let mut sockets = registry.sockets.lock();
        if sockets.unreachable || sockets.stopping {
            return Ok(());
        }
        if sockets.open.len() >= MOST_SOCKETS {
            return Err(io::Error::other(format!("{MOST_SOCKETS} sockets are open already")));
        }
        sockets.accepted += 1;
        let number = sockets.accepted;
        sockets.open.insert(number, stream.clone());
        Registration { registry: registry.clone(), number }
    };
    let shared = shared.clone();
    thread::Builder::new().name("sandbox-socket".to_owned()).spawn(move || {
        let _registration = registration;
        match socket::serve(&stream, &shared) {
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                tracing::warn!("The sandbox hung up on a client that it could not understand: {error}");
            }
            Err(error) => tracing::debug!("A connection to the sandbox ended: {error}"),
            Ok(()) => {}
        }
    })?;
    Ok(())
}
