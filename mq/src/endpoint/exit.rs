//! A channel security exit, written in C.

use std::fmt;
use std::path::Path;

use libmqm_sys as sys;

use super::names::check_text;

/// Native code that the client library loads, and calls while it connects.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SecurityExit {
    library: String,
    function: String,
    data: String,
}

impl SecurityExit {
    /// Takes `/path/library(Function)`.
    pub fn new(name: &str) -> Result<Self, String> {
        check_text(name, sys::MQ_EXIT_NAME_LENGTH)?;
        let is_symbol =
            |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        match name.strip_suffix(')').and_then(|name| name.split_once('(')) {
            Some((library, function))
                if library.starts_with('/') && !library.contains(' ') && is_symbol(function) =>
            {
                Ok(Self { library: library.into(), function: function.into(), data: String::new() })
            }
            _ => Err("expected a C library's absolute path and its function, such as \
                      /var/mqm/exits64/mqccred(ChlExit). A Java class cannot be loaded"
                .into()),
        }
    }

    /// `data` is what the exit is given, as the channel's SCYDATA.
    pub fn with_data(self, data: &str) -> Result<Self, String> {
        check_text(data, sys::MQ_EXIT_DATA_LENGTH).map(|()| Self { data: data.into(), ..self })
    }

    pub fn library(&self) -> &Path {
        Path::new(&self.library)
    }

    pub(crate) fn name(&self) -> String {
        format!("{}({})", self.library, self.function)
    }

    pub(crate) fn data(&self) -> &str {
        &self.data
    }
}

impl fmt::Debug for SecurityExit {
    /// The data can be a secret.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name())
    }
}
