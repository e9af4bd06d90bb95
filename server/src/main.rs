//! The `mqferry` command.

mod check;
mod cluster;
mod completions;
mod connectors;
mod dev;
mod exit;
mod files;
#[cfg(all(feature = "jemalloc", target_os = "linux", target_env = "gnu"))]
mod heap;
mod init;
mod json_log;
mod library;
#[cfg(target_os = "linux")]
mod librdkafka;
mod listeners;
mod logging;
mod migrate;
mod mq;
mod node;
mod peers;
mod process;
mod qualify;
mod read;
mod remote;
mod replay;
mod sandbox;
mod settings;
mod state;
mod table;
mod trial;
mod worker;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

/// Moves messages between IBM MQ and Apache Kafka, behind Kafka Connect's REST API.
#[derive(Parser)]
#[command(name = "mqferry", version)]
enum Command {
    /// Try mqferry: a worker with a stand-in queue manager and Kafka, and sample traffic
    Dev(dev::Arguments),
    /// Run a worker against your Kafka and your queue managers
    Worker(worker::Arguments),
    /// Write a connector's file, or the queue manager's set-up for it
    #[command(subcommand)]
    Init(init::Command),
    /// List, create, change or steer the connectors of a running cluster
    Connectors(connectors::Arguments),
    /// Print the record at an offset of a topic, through a running worker
    Read(read::Arguments),
    /// Send records through a sink again: one, a range, or those that its dead letters name
    Replay(replay::Arguments),
    /// Report on a Kafka Connect's connectors, and move them to mqferry or back
    Migrate(Box<migrate::Arguments>),
    /// Show, back up or restore a running cluster
    Cluster(cluster::Arguments),
    /// Run the stand-in queue manager alone, for demos and tests
    Sandbox(sandbox::Arguments),
    /// Put, get or count the messages on a queue
    #[command(subcommand)]
    Mq(mq::Command),
    /// Show or drain the state queue of an exactly-once connector
    #[command(subcommand)]
    State(state::Command),
    /// Validate a connector's file, without connecting to anything
    Check(check::Arguments),
    /// Test your own queue manager and Kafka, on scratch queues and topics, and write a report
    Qualify(qualify::Arguments),
    /// Show what a connector would make of one message, without connecting to anything
    Try(trial::Arguments),
    /// Print a shell's completions for this command
    Completions(completions::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Dev(arguments) => process::serve(dev::run(arguments)),
        Command::Worker(arguments) => process::serve(worker::run(arguments)),
        Command::Init(command) => init::run(command),
        Command::Connectors(arguments) => connectors::run(arguments),
        Command::Read(arguments) => read::run(arguments),
        Command::Replay(arguments) => replay::run(arguments),
        Command::Migrate(arguments) => migrate::run(*arguments),
        Command::Cluster(arguments) => cluster::run(arguments),
        Command::Sandbox(arguments) => process::serve(sandbox::run(arguments)),
        Command::Mq(command) => logging::log_to(std::io::stderr).and_then(|()| mq::run(command)),
        Command::State(command) => logging::log_to(std::io::stderr).and_then(|()| state::run(command)),
        Command::Check(arguments) => check::run(&arguments),
        Command::Qualify(arguments) => qualify::run(&arguments),
        Command::Try(arguments) => trial::run(arguments),
        Command::Completions(arguments) => completions::run(arguments, Command::command()),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            logging::last_words(&error);
            ExitCode::from(exit::code_of(&error))
        }
    }
}
