//! The Java keys that each kind of client takes, with librdkafka's names for them.

/// Pairs of a Java name and librdkafka's. Without the latter, the key is applied in some other way.
type Names = &'static [(&'static str, &'static str)];

const fn same(name: &'static str) -> (&'static str, &'static str) {
    (name, name)
}

const SHARED: Names = &[
    same("bootstrap.servers"),
    same("client.dns.lookup"),
    same("client.id"),
    same("client.rack"),
    same("connections.max.idle.ms"),
    same("metadata.recovery.rebootstrap.trigger.ms"),
    same("metadata.recovery.strategy"),
    same("reconnect.backoff.ms"),
    same("reconnect.backoff.max.ms"),
    same("retry.backoff.ms"),
    same("retry.backoff.max.ms"),
    same("socket.connection.setup.timeout.ms"),
    ("metadata.max.age.ms", "topic.metadata.refresh.interval.ms"),
    ("receive.buffer.bytes", "socket.receive.buffer.bytes"),
    ("request.timeout.ms", "socket.timeout.ms"),
    ("send.buffer.bytes", "socket.send.buffer.bytes"),
];

/// Where Java takes more than librdkafka does, the nearest value serves. 0 is librdkafka's for Java's -1.
pub(super) const RANGES: &[(&str, i64, i64)] = &[
    ("batch.size", 1, i32::MAX as i64),
    ("connections.max.idle.ms", 0, i32::MAX as i64),
    ("request.timeout.ms", 1, 900_000),
    ("retry.backoff.max.ms", 1, 300_000),
    ("retry.backoff.ms", 1, 300_000),
    ("socket.connection.setup.timeout.ms", 1000, i32::MAX as i64),
    ("socket.receive.buffer.bytes", 0, 100_000_000),
    ("socket.send.buffer.bytes", 0, 100_000_000),
    ("socket.timeout.ms", 10, 300_000),
    ("topic.metadata.refresh.interval.ms", 1, 3_600_000),
];

pub(super) struct Role {
    pub name: &'static str,
    keys: Names,
    pub defaults: &'static [(&'static str, &'static str)],
}

impl Role {
    pub fn native_name(&self, key: &str) -> Option<&'static str> {
        self.keys.iter().chain(SHARED).find(|(java, _)| *java == key).map(|(_, native)| *native)
    }
}

pub(super) const ADMIN: Role = Role { name: "admin", keys: &[], defaults: &[] };

pub(super) const PRODUCER: Role = Role {
    name: "producer",
    keys: &[
        same("acks"),
        same("batch.size"),
        same("compression.type"),
        same("linger.ms"),
        same("request.timeout.ms"),
        ("max.request.size", "message.max.bytes"),
        ("compression.gzip.level", ""),
        ("compression.lz4.level", ""),
        ("compression.zstd.level", ""),
        ("enable.idempotence", ""),
        ("max.in.flight.requests.per.connection", ""),
        ("partitioner.ignore.keys", ""),
        ("transaction.timeout.ms", ""),
    ],
    defaults: &[
        ("partitioner", "murmur2_random"),
        ("message.max.bytes", "1048576"),
        ("batch.size", "1000000"),
        // The batch stays locked on the queue for as long as Kafka is away.
        ("message.timeout.ms", "0"),
        // A batch is bounded by its own limits.
        ("queue.buffering.max.messages", "0"),
    ],
};

pub(super) const CONSUMER: Role = Role {
    name: "consumer",
    keys: &[
        same("allow.auto.create.topics"),
        same("auto.offset.reset"),
        same("check.crcs"),
        same("fetch.max.bytes"),
        same("fetch.min.bytes"),
        same("group.id"),
        same("isolation.level"),
        same("max.partition.fetch.bytes"),
        ("fetch.max.wait.ms", "fetch.wait.max.ms"),
        // The task applies it; librdkafka's namesake is for share consumers.
        ("max.poll.records", ""),
    ],
    defaults: &[
        ("enable.auto.commit", "false"),
        ("enable.auto.offset.store", "false"),
        ("auto.offset.reset", "earliest"),
        ("isolation.level", "read_uncommitted"),
        ("allow.auto.create.topics", "true"),
        ("check.crcs", "true"),
        ("fetch.wait.max.ms", "500"),
        ("queued.min.messages", "2000"),
        // Each 4 MiB that fills the queue pauses the fetches this long. A stalled task wakes this often.
        ("fetch.queue.backoff.ms", "5"),
        // Room for MQ's largest message, which the default of 100,000,000 bytes lacks.
        ("receive.message.max.bytes", "2147483647"),
        // The task never joins its group, so this only bounds the wait for a coordinator.
        ("session.timeout.ms", "10000"),
    ],
};
