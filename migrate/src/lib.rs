//! Moves connectors from Kafka Connect to mqferry and back, over the two REST APIs.
//!
//! Nothing is kept here between runs. While a connector moves, its config on mqferry has the key [`MARK`], and
//! each direction is a series of steps that can be repeated from wherever either was interrupted.

mod connector;
mod helm;
mod inherited;
mod moving;
mod offsets;
mod plan;
mod resource;
mod risks;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::time::Duration;

pub use helm::{HelmValues, helm_values};
pub use inherited::WorkerSettings;
pub use moving::Failure;
use mqferry_client::{ClientError, ClusterStatus, Config, Connectors, ServerInfo};
pub use plan::{Entry, Verdict};
pub use resource::{KafkaConnect, is_resource};

/// Its value is `1`, the format, then a colon and the state that the connector is to have where it arrives.
pub const MARK: &str = "mqferry.migration";

/// What needs mqferry's own code, or a connection to MQ, on the machine that runs the migration.
pub trait Local {
    /// Gives a valid config's warnings, or an invalid one's faults.
    fn review(&self, config: &Config) -> Result<Vec<String>, Vec<String>>;
    /// Proves that [`Self::hand_to_ibm`] could reach what it needs. It changes nothing.
    fn reach_state(&self, config: &Config) -> Result<(), String>;
    /// Sends what is staged, and leaves the state that IBM's connector expects.
    fn hand_to_ibm(&self, config: &Config) -> Result<(), String>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    ToMqferry,
    Back,
}

pub struct Options {
    pub way: Way,
    /// Of Kafka Connect's workers, whose REST API does not show them.
    pub settings: Option<WorkerSettings>,
    /// The user's word that mqferry's workers have the same.
    pub has_same_settings: bool,
    /// To each config that is written. `None` removes the key.
    pub changes: BTreeMap<String, Option<String>>,
    /// The connectors whose risks the user accepts.
    pub confirmed: Vec<String>,
    pub confirms_all: bool,
    /// For each wait.
    pub timeout: Duration,
    /// How long the tasks must work where they arrive.
    pub settle: Duration,
    pub poll: Duration,
}

pub struct Migration<'a> {
    connect: Connectors<'a>,
    ferry: Option<Connectors<'a>>,
    local: &'a dyn Local,
    options: Options,
    connect_info: ServerInfo,
    ferry_info: Option<ServerInfo>,
}

impl<'a> Migration<'a> {
    /// Without `ferry` it can only report.
    pub fn new(
        connect: Connectors<'a>,
        ferry: Option<Connectors<'a>>,
        local: &'a dyn Local,
        options: Options,
    ) -> Result<Self, String> {
        let connect_info: ServerInfo = connect.get("/").map_err(on_connect)?;
        let ferry_info = ferry.map(|ferry| ferry.get::<ServerInfo>("/")).transpose().map_err(on_ferry)?;
        if let Some((ferry, info)) = ferry.zip(ferry_info.as_ref()) {
            if !is_mqferry(info) {
                return Err("--to is not mqferry. --from is always Kafka Connect, also with --back".into());
            }
            let cluster = |api: Connectors| api.get::<ClusterStatus>("/cluster").map(|it| it.cluster_id);
            if is_mqferry(&connect_info)
                && cluster(connect).map_err(on_connect)? == cluster(ferry).map_err(on_ferry)?
            {
                return Err("--from and --to are the same cluster".into());
            }
        }
        Ok(Self { connect, ferry, local, options, connect_info, ferry_info })
    }

    pub fn connect_version(&self) -> &str {
        &self.connect_info.version
    }

    fn ferry(&self) -> Result<Connectors<'a>, String> {
        self.ferry.ok_or_else(|| "name mqferry's REST API with --to".into())
    }
}

fn is_mqferry(info: &ServerInfo) -> bool {
    info.version.ends_with("-mqferry")
}

fn on_connect(error: ClientError) -> String {
    format!("Kafka Connect: {error}")
}

fn on_ferry(error: ClientError) -> String {
    format!("mqferry: {error}")
}

/// As Kafka Connect before 3.5 answers for `/stop` and `/offsets`.
fn is_unknown_route(error: &ClientError) -> bool {
    matches!(error, ClientError::Refused { status: 404 | 405, .. }) && !error.is_no_such_connector()
}
