//! `mqferry mq`

mod session;

use std::io::{BufRead, BufReader, BufWriter, ErrorKind, Write};
use std::time::Duration;

use anyhow::{Context, Result};
use mqferry_mq::jms::{Body, Received, Sender, Style};
use mqferry_mq::{
    Access, ConnectionNames, Credentials, Destination, Endpoint, Message, MqError, Put, Remedy, Transport,
    check_channel_name, check_object_name,
};
use session::Session;

use crate::library::{self, Library};
use crate::process;

const MESSAGES_PER_COMMIT: usize = 250;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Put each line of standard input as one persistent message
    Put(Arguments),
    /// Remove messages until the queue is empty, and print each one's body as a line
    ///
    /// A message is removed once it is written, even if the reader of a pipe never looks at it. So use
    /// --count or --browse, and not `| head`.
    Get(GetArguments),
    /// Print how many messages are on the queue
    Depth(Arguments),
}

#[derive(clap::Args)]
pub struct Arguments {
    queue: Destination,
    /// The queue manager's addresses, tried in order
    #[arg(long, value_name = "HOST(PORT)", default_value = "localhost(1414)")]
    connection: ConnectionNames,
    #[arg(long, value_name = "NAME", default_value = "QM1", value_parser = checked(check_object_name))]
    queue_manager: String,
    #[arg(long, value_name = "NAME", default_value = "DEV.APP.SVRCONN", value_parser = checked(check_channel_name))]
    channel: String,
    /// The user to log in as
    #[arg(long, env = "MQFERRY_MQ_USER")]
    user: Option<String>,
    #[arg(long, env = "MQFERRY_MQ_PASSWORD", hide_env_values = true)]
    password: Option<String>,
    /// IBM's client library, or `sandbox`. Default: IBM's if it is installed, and else the sandbox's client
    #[arg(long, value_name = "PATH", env = library::VARIABLE)]
    library: Option<String>,
}

#[derive(clap::Args)]
pub struct GetArguments {
    #[command(flatten)]
    place: Arguments,
    /// Stop after this many messages
    #[arg(long, value_name = "N")]
    count: Option<usize>,
    /// Print the messages, and leave them on the queue
    #[arg(long)]
    browse: bool,
}

fn checked(check: fn(&str) -> Result<(), String>) -> impl Fn(&str) -> Result<String, String> + Clone {
    move |name| check(name).map(|()| name.to_owned())
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Put(arguments) => put(&arguments),
        Command::Get(GetArguments { place, count, browse: only_look }) => {
            let count = count.unwrap_or(usize::MAX);
            if only_look { browse(&place, count) } else { get(&place, count) }
        }
        Command::Depth(arguments) => {
            process::say(open(&arguments, Access::Inquire)?.call(|mq, queue| mq.depth(queue))?);
            Ok(())
        }
    }
}

fn open(arguments: &Arguments, access: Access) -> Result<Session> {
    let transport = Transport::Client {
        connection_names: arguments.connection.clone(),
        channel: arguments.channel.clone(),
    };
    let password = arguments.password.clone().unwrap_or_default();
    let credentials = arguments.user.clone().map(|user| Credentials::password(user, password));
    let endpoint = Endpoint { credentials, ..Endpoint::new(&arguments.queue_manager, transport) };
    Session::open(&Library::named(arguments.library.as_deref()), &endpoint, &arguments.queue, access)
}

fn put(arguments: &Arguments) -> Result<()> {
    let mut session = open(arguments, Access::Put)?;
    let sender = Sender::plain(arguments.queue.clone());
    let mut input = BufReader::new(std::io::stdin().lock());
    let (mut lines, mut committed) = (0, 0);
    let stopped_at = |committed: usize| format!("the lines from {} on were not put", committed + 1);
    while let Some(body) = read_line(&mut input).with_context(|| stopped_at(committed))? {
        let message = sender.message(body, 0);
        let mut outcome = session.call(|mq, queue| mq.put(queue, &message, Put::Synchronous));
        // The lines before a refused one are kept, and that may also make room in the unit of work.
        if outcome.as_ref().is_err_and(MqError::leaves_work_intact) {
            session.call(|mq, _| mq.commit()).with_context(|| in_doubt(committed, lines))?;
            committed = lines;
            outcome = session.call(|mq, queue| mq.put(queue, &message, Put::Synchronous));
        }
        outcome.with_context(|| stopped_at(committed))?;
        lines += 1;
        // Also when no whole line is waiting, so that one typed by hand arrives at once.
        if lines - committed == MESSAGES_PER_COMMIT || !input.buffer().contains(&b'\n') {
            session.call(|mq, _| mq.commit()).with_context(|| in_doubt(committed, lines))?;
            committed = lines;
        }
    }
    Ok(())
}

fn in_doubt(committed: usize, lines: usize) -> String {
    format!("lines {} to {lines} may or may not have been put, and later ones were not", committed + 1)
}

/// A line that is not UTF-8 becomes a bytes message.
fn read_line(input: &mut impl BufRead) -> std::io::Result<Option<Body>> {
    let mut line = Vec::new();
    if input.read_until(b'\n', &mut line)? == 0 {
        return Ok(None);
    }
    if line.pop_if(|last| *last == b'\n').is_some() {
        line.pop_if(|last| *last == b'\r');
    }
    Ok(Some(Body::text_or_bytes(line.into())))
}

/// Commits only what has been written, so a failed write leaves its batch on the queue.
fn get(arguments: &Arguments, count: usize) -> Result<()> {
    let mut session = open(arguments, Access::Get)?;
    let mut output = BufWriter::new(std::io::stdout().lock());
    let mut removed = 0;
    loop {
        let so_far = |removed| {
            let messages = if removed == 1 { "message was" } else { "messages were" };
            format!("{removed} {messages} removed from {}", arguments.queue)
        };
        let got = write_batch(&mut session, &mut output, MESSAGES_PER_COMMIT.min(count - removed));
        let got = got.map_err(|error| {
            let advice = match is_broken_pipe(&error) && removed > 0 {
                true => ", and the reader may not have seen them all (use --count or --browse, not head)",
                false => "",
            };
            error.context(format!("{}{advice}", so_far(removed)))
        })?;
        if got == 0 {
            return Ok(());
        }
        session
            .call(|mq, _| mq.commit())
            .with_context(|| format!("{}, and perhaps {got} more", so_far(removed)))?;
        removed += got;
    }
}

fn write_batch(session: &mut Session, output: &mut impl Write, most: usize) -> Result<usize> {
    let mut got = 0;
    while got < most {
        match session.call(|mq, queue| mq.get(queue, Duration::ZERO)) {
            Ok(Some(message)) => write_line(output, &message)?,
            Ok(None) => break,
            Err(error) if got > 0 && error.remedy() == Remedy::CommitFirst => break,
            Err(error) => return Err(error.into()),
        }
        got += 1;
    }
    output.flush()?;
    Ok(got)
}

fn browse(arguments: &Arguments, count: usize) -> Result<()> {
    let mut session = open(arguments, Access::Browse)?;
    let mut output = BufWriter::new(std::io::stdout().lock());
    let mut write_all = || -> Result<()> {
        for _ in 0..count {
            let Some(message) = session.call(|mq, queue| mq.browse(queue))? else { break };
            write_line(&mut output, &message)?;
        }
        Ok(output.flush()?)
    };
    // A reader that has seen enough has lost nothing.
    write_all().or_else(|error| if is_broken_pipe(&error) { Ok(()) } else { Err(error) })
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}

/// A message that JMS could not read is written whole, as it is.
fn write_line(output: &mut impl Write, message: &Message) -> std::io::Result<()> {
    match Received::of(message, Style::Jms).and_then(|received| received.body()) {
        Ok(body) => output.write_all(&body.into_bytes().unwrap_or_default())?,
        Err(_) => output.write_all(&message.data)?,
    }
    output.write_all(b"\n")
}
