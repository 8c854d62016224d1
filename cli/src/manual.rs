//! The man page and the shell completions, both made from the definitions of the arguments.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};
use vkcl_settings::VARIABLES;

use crate::Command;

/// The end of `vkcl --help`.
pub fn environment() -> String {
    let rows = VARIABLES.iter().map(|it| format!("\n  {:23}{}", it.name, it.help));
    format!("Environment:{}", rows.collect::<String>())
}

pub fn completions(shell: clap_complete::Shell) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "vkcl", &mut script);
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}

/// Prints one page that has a section for each command.
pub fn man_page() -> Result<ExitCode> {
    let mut top = Command::command().disable_help_subcommand(true);
    top.build();
    let (man, out) = (Man::new(top.clone()), &mut io::stdout().lock());
    man.render_title(out)?;
    man.render_name_section(out)?;
    man.render_synopsis_section(out)?;
    for command in top.get_subcommands() {
        let (man, mut section) = (Man::new(command.clone()), Vec::new());
        man.render_synopsis_section(&mut section)?;
        man.render_description_section(&mut section)?;
        man.render_options_section(&mut section)?;
        writeln!(out, ".SH \"VKCL {}\"", command.get_name().to_uppercase())?;
        for line in String::from_utf8(section)?.lines() {
            writeln!(out, "{}", if line.starts_with(".SH") { ".PP" } else { line })?;
        }
    }
    let mut roff = Roff::new();
    roff.control("SH", ["ENVIRONMENT"]);
    for variable in VARIABLES {
        roff.control("TP", []).text([bold(variable.name)]);
        roff.text([roman(format!("{} It takes {}.", variable.help, variable.values))]);
    }
    roff.to_writer(out)?;
    Ok(ExitCode::SUCCESS)
}
