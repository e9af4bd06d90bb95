//! What an administrator can set, with MQ's defaults.

const FOUR_MIB: i32 = 4 * 1024 * 1024;

#[derive(Clone)]
pub struct ManagerAttributes {
    pub max_message_length: i32,
    pub max_uncommitted: i32,
    pub max_handles: i32,
    pub dead_letter_queue: String,
    pub default_transmission_queue: String,
}

impl Default for ManagerAttributes {
    fn default() -> Self {
        Self {
            max_message_length: FOUR_MIB,
            max_uncommitted: 10_000,
            max_handles: 256,
            dead_letter_queue: "DEV.DEAD.LETTER.QUEUE".to_owned(),
            default_transmission_queue: String::new(),
        }
    }
}

#[derive(Clone)]
pub struct QueueAttributes {
    pub max_depth: i32,
    pub max_message_length: i32,
    /// CAPEXPRY, in tenths of a second.
    pub longest_expiry: Option<i32>,
    pub get_inhibited: bool,
    pub put: PutAttributes,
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
    /// USAGE(XMITQ).
    pub is_for_transmission: bool,
}

impl Default for QueueAttributes {
    fn default() -> Self {
        Self {
            max_depth: 5000,
            max_message_length: FOUR_MIB,
            longest_expiry: None,
            get_inhibited: false,
            put: PutAttributes::default(),
            default_exclusive: false,
            shareable: true,
            first_in_first_out: false,
            backout_threshold: 0,
            backout_queue: String::new(),
            stream_queue: String::new(),
            must_duplicate: false,
            is_for_transmission: false,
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

/// What a local queue, an alias and a remote queue all say about a put.
#[derive(Clone, Copy, Default)]
pub struct PutAttributes {
    pub inhibited: bool,
    pub default_priority: i32,
    pub default_persistent: bool,
}

#[derive(Clone, Default)]
pub struct AliasAttributes {
    pub target: String,
    /// TARGTYPE(TOPIC).
    pub is_for_topic: bool,
    pub get_inhibited: bool,
    pub put: PutAttributes,
}

/// With no `remote_queue`, this is an alias for a queue manager.
#[derive(Clone, Default)]
pub struct RemoteAttributes {
    pub remote_queue: String,
    pub remote_manager: String,
    pub transmission_queue: String,
    pub put: PutAttributes,
}

/// `None` is ASPARENT.
#[derive(Clone, Default)]
pub struct TopicAttributes {
    pub string: String,
    pub publishing_inhibited: Option<bool>,
    pub subscribing_inhibited: Option<bool>,
    pub durability_inhibited: Option<bool>,
    pub default_priority: Option<i32>,
    pub default_persistent: Option<bool>,
    pub blocks_wildcards: bool,
}

#[derive(Clone)]
pub struct SubscriptionAttributes {
    pub topic_object: String,
    pub topic_string: String,
    /// WSCHEMA(CHAR).
    pub character_wildcards: bool,
    pub selector: String,
    pub managed: bool,
    pub destination: String,
    pub destination_manager: String,
    pub durable: bool,
    /// All zeros keeps the publisher's.
    pub correl_id: [u8; 24],
    pub user: String,
    pub any_user: bool,
    pub user_data: String,
    /// False for PSPROP(NONE).
    pub adds_topic: bool,
}

impl Default for SubscriptionAttributes {
    fn default() -> Self {
        Self {
            topic_object: String::new(),
            topic_string: String::new(),
            character_wildcards: false,
            selector: String::new(),
            managed: false,
            destination: String::new(),
            destination_manager: String::new(),
            durable: true,
            correl_id: [0; 24],
            user: "mqm".to_owned(),
            any_user: true,
            user_data: String::new(),
            adds_topic: true,
        }
    }
}
