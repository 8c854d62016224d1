//! The vkcl command.

mod bench;

use std::process::ExitCode;

use clap::Parser;

/// OpenCL on Vulkan.
#[derive(Parser)]
#[command(version)]
enum Command {
    Bench(bench::Args),
}

fn main() -> anyhow::Result<ExitCode> {
    match Command::parse() {
        Command::Bench(args) => bench::run(&args),
    }
}
