//! Single message transforms, and the chain that a connector's `transforms` key makes of them.

use std::fmt::Debug;
use std::sync::Arc;

use mqferry_config::{Config, Findings, Key};

use crate::{DataError, Options, Record};

pub trait Transform: Debug + Send + Sync {
    /// `None` means that the record is filtered out.
    fn apply(&self, record: Record) -> Result<Option<Record>, DataError>;
}

pub trait Predicate: Debug + Send + Sync {
    fn test(&self, record: &Record) -> Result<bool, DataError>;
}

pub struct Class<T: ?Sized> {
    /// The Java class that users name.
    pub name: &'static str,
    pub keys: &'static [Key],
    /// Gives `None` only after recording a problem. The keys' types have been checked.
    pub build: fn(&mut Options) -> Option<Arc<T>>,
}

pub const TRANSFORMS: &[Class<dyn Transform>] = &[];
pub const PREDICATES: &[Class<dyn Predicate>] = &[];

#[derive(Clone, Debug, Default)]
pub struct Chain {
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub alias: String,
    pub class: &'static str,
    pub transform: Arc<dyn Transform>,
    /// The predicate, and the answer for which the transform applies.
    pub condition: Option<(Arc<dyn Predicate>, bool)>,
}

impl Chain {
    /// Reads `transforms`, `predicates` and the keys under them. `None` comes with a problem.
    pub fn configure(_config: &Config, _findings: &mut Findings) -> Option<Self> {
        Some(Self::default())
    }
}

impl Step {
    pub fn applies_to(&self, record: &Record) -> Result<bool, DataError> {
        self.condition.as_ref().map_or(Ok(true), |(predicate, wanted)| Ok(predicate.test(record)? == *wanted))
    }

    pub fn apply(&self, record: Record) -> Result<Option<Record>, DataError> {
        if self.applies_to(&record)? { self.transform.apply(record) } else { Ok(Some(record)) }
    }
}
