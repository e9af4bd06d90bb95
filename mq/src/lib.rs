//! A safe layer over IBM MQ's MQI: connections, messages, RFH2 and the JMS mapping.
//!
//! Everything here runs on any [`Mqi`], and never asks which one it is.

mod charset;
mod connection;
mod cure;
mod destination;
mod endpoint;
mod error;
mod field;
mod get_buffer;
mod hash_order;
pub mod jms;
mod library;
mod message;
mod rfh2;
mod tls;

pub use connection::{
    Access, Backout, Connection, Depth, Input, LARGEST_MESSAGE, Manager, Pick, Put, Queue, Reading, Request,
    TlsHold, describe,
};
pub use destination::{Destination, MessageContext};
pub use endpoint::{
    CcdtUrl, ConnectionNames, Credentials, Endpoint, Login, Member, Reconnect, SecurityExit, TableSurvey,
    Transport, check_application_name, check_channel_name, check_object_name, check_queue_manager_name,
};
pub use error::{Call, MessageError, MqError, Remedy};
pub use library::{LibraryError, load_library};
pub use message::{Descriptor, Format, Message};
pub use tls::{
    ClientIni, KeyRepository, RepositoryContent, Tls, TlsSetup, check_certificate_label, check_peer_name,
    check_repository_path, cipher_spec,
};

/// The one seam below which a queue manager is reached.
pub type Mqi = std::sync::Arc<dyn libmqm_sys::Mqi + Send + Sync>;
