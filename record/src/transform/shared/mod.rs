//! What several transforms have in common.

mod by_name;
pub mod maps;
mod part;
mod schema_cache;
pub mod settings;
pub mod structs;

pub use by_name::ByName;
pub use part::{Edit, Part};
pub use schema_cache::{SchemaCache, is_small};

pub(super) use part::key_and_value;
