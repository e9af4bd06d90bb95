//! The server end of the channel.
//!
//! Each socket has two threads. One reads and answers calls, and never waits for a message. The
//! other sleeps until a waiting get may have one, or runs out of time. Neither writes to the
//! socket while it holds the queue manager, so a stalled client holds up nobody else.

mod calls;
mod conversation;
mod delay;
mod deliveries;
mod gets;
mod holds;
mod listener;
mod logins;
mod polling;
mod socket;
mod spi;

use std::sync::atomic::AtomicBool;

use parking_lot::Mutex;

pub use listener::Listener;

use crate::fault::Faults;
use crate::hold::Holds;
use crate::manager::QueueManager;

/// What all sockets share. No two of these locks are ever held together.
pub struct Shared {
    pub manager: Mutex<QueueManager>,
    pub faults: Mutex<Faults>,
    pub holds: Mutex<Holds>,
    pub logins: Mutex<logins::Logins>,
    pub reply_delay: delay::Delay,
    pub is_polling: AtomicBool,
}

impl Shared {
    pub fn new(manager: QueueManager) -> Self {
        Self {
            manager: Mutex::new(manager),
            faults: Mutex::default(),
            holds: Mutex::default(),
            logins: Mutex::default(),
            reply_delay: delay::Delay::default(),
            is_polling: AtomicBool::new(false),
        }
    }
}
