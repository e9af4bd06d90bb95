//! What a connector can ask of Kafka.

mod patterns;
