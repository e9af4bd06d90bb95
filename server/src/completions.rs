//! `mqferry completions`

use std::io::Write;

use anyhow::Result;

#[derive(clap::Args)]
pub struct Arguments {
    shell: clap_complete::Shell,
}

pub fn run(Arguments { shell }: Arguments, mut command: clap::Command) -> Result<()> {
    // Not straight to the output, where the generator panics if the reader has gone.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "mqferry", &mut script);
    match std::io::stdout().write_all(&script) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
