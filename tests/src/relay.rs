//! Carries the connections between workers, so that a test can cut them and see what they hold.

use std::collections::HashSet;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};

#[derive(Default)]
struct Shared {
    /// Workers, each by its process id and by the port that it listens on.
    cut_off: Mutex<Vec<(u32, u16)>>,
    healed: Condvar,
    traffic: Mutex<Vec<u8>>,
}

#[derive(Clone, Default)]
pub struct Relays(Arc<Shared>);

impl Relays {
    /// Returns the port of a new relay to `port`.
    pub fn to(&self, port: u16) -> u16 {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a free port");
        let (own_port, shared) = (listener.local_addr().expect("an address").port(), self.0.clone());
        std::thread::spawn(move || {
            for near in listener.incoming().flatten() {
                let Ok(far) = TcpStream::connect((Ipv4Addr::LOCALHOST, port)) else { continue };
                let caller = near.peer_addr().ok().and_then(|address| socket_name(address.port(), own_port));
                let (near, far) = (Arc::new(near), Arc::new(far));
                for (from, to) in [(near.clone(), far.clone()), (far, near)] {
                    let (shared, caller) = (shared.clone(), caller.clone());
                    std::thread::spawn(move || shared.carry(&from, &to, caller, port));
                }
            }
        });
        own_port
    }

    /// Holds back every byte to or from the worker, as a network that drops its packets would.
    pub fn cut_off(&self, process: u32, port: u16) {
        self.0.cut_off.lock().expect("no panic").push((process, port));
    }

    pub fn heal(&self) {
        self.0.cut_off.lock().expect("no panic").clear();
        self.0.healed.notify_all();
    }

    pub fn traffic(&self) -> Vec<u8> {
        self.0.traffic.lock().expect("no panic").clone()
    }
}

impl Shared {
    fn carry(&self, mut from: &TcpStream, mut to: &TcpStream, caller: Option<String>, port: u16) {
        let is_end = |&(process, own_port): &(u32, u16)| {
            own_port == port || caller.as_ref().is_some_and(|socket| open_files(process).contains(socket))
        };
        to.set_nodelay(true).ok();
        let mut buffer = [0; 16384];
        while let Ok(count @ 1..) = from.read(&mut buffer) {
            self.traffic.lock().expect("no panic").extend(&buffer[..count]);
            drop(
                self.healed
                    .wait_while(self.cut_off.lock().expect("no panic"), |cut_off| cut_off.iter().any(is_end)),
            );
            if to.write_all(&buffer[..count]).is_err() {
                break;
            }
        }
        to.shutdown(Shutdown::Both).ok();
    }
}

/// What Linux calls the socket between two loopback ports, among the open files of its process.
pub(crate) fn socket_name(from: u16, to: u16) -> Option<String> {
    let ends = format!(":{from:04X} 0100007F:{to:04X} ");
    let table = std::fs::read_to_string("/proc/net/tcp").ok()?;
    Some(format!("socket:[{}]", table.lines().find(|row| row.contains(&ends))?.split_whitespace().nth(9)?))
}

pub(crate) fn open_files(process: u32) -> HashSet<String> {
    let entries = std::fs::read_dir(format!("/proc/{process}/fd")).into_iter().flatten().flatten();
    entries.filter_map(|entry| Some(std::fs::read_link(entry.path()).ok()?.to_str()?.to_owned())).collect()
}
