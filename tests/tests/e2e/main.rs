//! The built binary against a real Kafka broker, IBM's clients and the sandbox.

// Clippy exempts only the `#[test]` functions themselves.
#![allow(clippy::unwrap_used)]

mod auto_restart;
mod by_offset;
mod check_connect;
mod cluster;
mod commands;
mod connections;
mod connectors_command;
mod copybooks;
mod dead_letters;
mod encryption;
mod exactly_once;
mod exactly_once_faults;
mod flow;
mod ibm_parity;
mod init;
mod jms_mapping;
mod kafka;
mod library;
mod lifecycle;
mod limits;
mod lone_records;
mod memory_budget;
mod messages;
mod migrate;
mod monitoring;
mod nothing_lost;
mod outages;
mod qualify;
mod registry_formats;
mod registry_outages;
mod rest_admin;
mod rest_clients;
mod rest_parity;
mod resting_sinks;
mod sandbox_peers;
mod security;
mod shaping;
mod sink_offsets;
mod source_backlog;
mod source_turns;
mod stuck_clients;
mod trial;
mod tutorial;
mod uniform_cluster;
mod xml;
