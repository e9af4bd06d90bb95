//! What the tests share.

#[allow(unsafe_code)]
mod endpoint;
mod relay;

pub use endpoint::Endpoint;
pub use mqferry_contract::*;
pub use relay::Relay;
