//! What an administrator can set, with MQ's defaults.

const FOUR_MIB: i32 = 4 * 1024 * 1024;

#[derive(Clone)]
pub struct ManagerAttributes {
    pub max_message_length: i32,
    pub max_uncommitted: i32,
    pub max_handles: i32,
    pub dead_letter_queue: String,
}

impl Default for ManagerAttributes {
    fn default() -> Self {
        Self {
            max_message_length: FOUR_MIB,
            max_uncommitted: 10_000,
            max_handles: 256,
            dead_letter_queue: "DEV.DEAD.LETTER.QUEUE".to_owned(),
        }
    }
}

#[derive(Clone)]
pub struct QueueAttributes {
    pub max_depth: i32,
    pub max_message_length: i32,
    pub get_inhibited: bool,
    pub put_inhibited: bool,
    pub default_priority: i32,
    pub default_persistent: bool,
    /// DEFSOPT(EXCL).
    pub default_exclusive: bool,
    pub shareable: bool,
    /// MSGDLVSQ(FIFO).
    pub first_in_first_out: bool,
    pub backout_threshold: i32,
    pub backout_queue: String,
    /// STREAMQ: gets a copy of each message. Empty for none.
    pub stream_queue: String,
    /// STRMQOS(MUSTDUP).
    pub must_duplicate: bool,
}

impl Default for QueueAttributes {
    fn default() -> Self {
        Self {
            max_depth: 5000,
            max_message_length: FOUR_MIB,
            get_inhibited: false,
            put_inhibited: false,
            default_priority: 0,
            default_persistent: false,
            default_exclusive: false,
            shareable: true,
            first_in_first_out: false,
            backout_threshold: 0,
            backout_queue: String::new(),
            stream_queue: String::new(),
            must_duplicate: false,
        }
    }
}

/// A server-connection channel. A connection keeps the values that it started with.
#[derive(Clone)]
pub struct ChannelAttributes {
    pub max_message_length: i32,
    pub heartbeat_seconds: i32,
}

impl Default for ChannelAttributes {
    fn default() -> Self {
        Self { max_message_length: FOUR_MIB, heartbeat_seconds: 300 }
    }
}
