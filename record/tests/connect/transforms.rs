//! Transforms and predicates against Connect.
