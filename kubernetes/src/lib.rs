//! Runs the connectors that `KafkaConnector` resources describe. `docs/kubernetes.md` says how it behaves.
//!
//! The leader looks at all resources whenever one changes, or a connector does, and gives each a job that brings
//! its connector in line. It keeps nothing but a mark in each connector's config, so any leader can go on.

mod api;
mod apply;
mod controller;
mod decide;
mod job;
mod resource;
mod status;
#[cfg(test)]
mod tests;

pub use controller::Controller;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    /// The value of the cluster label on this cluster's resources.
    pub cluster: String,
    /// By default the pod's, or the kubeconfig's.
    pub namespace: Option<String>,
}
