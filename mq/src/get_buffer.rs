//! Room for MQGET to write in, from which each message is split off without a copy.

use std::mem::MaybeUninit;

use bytes::{Bytes, BytesMut};

const FIRST_LIMIT: usize = 4 * 1024;
/// A limit raised past this is given back once the queue is empty.
const IDLE_LIMIT: usize = 1024 * 1024;
/// Lets many small messages share one allocation.
const LEAST_SLACK: usize = 64 * 1024;

pub(crate) struct GetBuffer {
    /// Always empty. Its spare capacity is the room.
    room: BytesMut,
    /// The longest message that the next get can take.
    limit: usize,
}

impl GetBuffer {
    pub fn new() -> Self {
        Self::with_limit(FIRST_LIMIT)
    }

    pub fn with_limit(limit: usize) -> Self {
        Self { room: BytesMut::new(), limit }
    }

    pub fn room(&mut self) -> &mut [MaybeUninit<u8>] {
        if self.room.capacity() < self.limit {
            self.room = BytesMut::with_capacity(self.limit + self.limit.max(LEAST_SLACK));
        }
        &mut self.room.spare_capacity_mut()[..self.limit]
    }

    /// # Safety
    /// The first `size` bytes of [`Self::room`] have been written.
    #[allow(unsafe_code)]
    pub unsafe fn take(&mut self, size: usize) -> Bytes {
        // SAFETY: as the caller promises.
        unsafe { self.room.set_len(size) };
        self.room.split().freeze()
    }

    pub fn rest(&mut self) {
        if self.limit > IDLE_LIMIT {
            *self = Self::new();
        }
    }
}
