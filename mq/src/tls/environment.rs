//! IBM's library keeps one TLS set-up for the whole process, from its first TLS connection until its last has
//! ended, and meanwhile ignores any other, at best with a warning. So another never gets as far as the library.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use tempfile::{NamedTempFile, TempDir};

use super::{RepositoryContent, Tls, TlsSetup, check_repository_path};

static ENVIRONMENT: Mutex<Environment> =
    Mutex::new(Environment { in_use: Vec::new(), offered: Offered::Nothing });

struct Environment {
    in_use: Vec<Weak<Installed>>,
    offered: Offered,
}

/// The set-ups that the library may be holding. A connection that failed may have left its own behind.
enum Offered {
    Nothing,
    Only(TlsSetup),
    Several,
}

fn environment() -> MutexGuard<'static, Environment> {
    ENVIRONMENT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A set-up whose key repository is on disk.
struct Installed {
    setup: TlsSetup,
    path: String,
    is_contested: AtomicBool,
    _files: Option<(NamedTempFile, TempDir)>,
}

/// The right to connect with a set-up. It must outlive the connection.
pub(crate) struct Lease(Arc<Installed>);

pub(crate) enum Refusal {
    AnotherInUse,
    Unwritable(io::Error),
}

impl Lease {
    pub fn take(tls: &Tls) -> Result<Self, Refusal> {
        let mut environment = environment();
        environment.in_use.retain(|installed| installed.strong_count() > 0);
        let in_use: Vec<_> = environment.in_use.iter().filter_map(Weak::upgrade).collect();
        let installed = match in_use.iter().find(|installed| installed.setup == tls.setup) {
            Some(same) => same.clone(),
            None if in_use.is_empty() || tls.is_per_connection => {
                let installed = Arc::new(Installed::new(&tls.setup).map_err(Refusal::Unwritable)?);
                environment.in_use.push(Arc::downgrade(&installed));
                installed
            }
            None => {
                in_use.iter().for_each(|other| other.is_contested.store(true, Ordering::Relaxed));
                return Err(Refusal::AnotherInUse);
            }
        };
        environment.offered = match &environment.offered {
            Offered::Nothing => Offered::Only(tls.setup.clone()),
            Offered::Only(only) if *only == tls.setup => Offered::Only(tls.setup.clone()),
            _ => Offered::Several,
        };
        Ok(Self(installed))
    }

    /// Its password opens the file at [`Self::path`], which that of an equal set-up would not.
    pub fn setup(&self) -> &TlsSetup {
        &self.0.setup
    }

    pub fn path(&self) -> &str {
        &self.0.path
    }

    /// Whether a connection that was just made has this set-up, given whether the library warned that it had kept
    /// an earlier one.
    pub fn confirm(&self, was_ignored: bool) -> bool {
        let mut environment = environment();
        if was_ignored {
            return matches!(&environment.offered, Offered::Only(only) if only == self.setup());
        }
        if environment.in_use.iter().filter(|installed| installed.strong_count() > 0).count() == 1 {
            environment.offered = Offered::Only(self.setup().clone());
        }
        true
    }

    /// Whether another set-up has been refused because of this one.
    pub fn is_contested(&self) -> bool {
        self.0.is_contested.load(Ordering::Relaxed)
    }
}

impl Installed {
    fn new(setup: &TlsSetup) -> io::Result<Self> {
        let (path, files) = match &setup.repository.content {
            RepositoryContent::Stashed(stem) => (stem.clone(), None),
            RepositoryContent::Pkcs12 { bytes, .. } => {
                let folder = private_folder()?;
                // The library tells the format by the ending.
                let mut file = tempfile::Builder::new().prefix("key").suffix(".p12").tempfile_in(&folder)?;
                file.write_all(bytes)?;
                (file.path().to_string_lossy().into_owned(), Some((file, folder)))
            }
        };
        check_repository_path(&path).map_err(io::Error::other)?;
        Ok(Self { setup: setup.clone(), path, is_contested: AtomicBool::new(false), _files: files })
    }
}

pub(super) fn private_folder() -> io::Result<TempDir> {
    use std::os::unix::fs::PermissionsExt;
    tempfile::Builder::new().prefix("mqferry-").permissions(std::fs::Permissions::from_mode(0o700)).tempdir()
}
