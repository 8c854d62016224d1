//! Diagnostics for people and for editors.

use std::io::{self, Write};

use anstream::AutoStream;
use clap::ColorChoice;
use serde_json::{Value, json};
use vkcl_compiler::{Diagnostic, Message, Report};

pub fn print(log: &Report, as_json: bool, colour: ColorChoice) -> io::Result<()> {
    if as_json {
        let all = Value::from_iter(log.diagnostics.iter().map(diagnostic));
        return writeln!(io::stdout(), "{all:#}");
    }
    let colour = match colour {
        ColorChoice::Auto => AutoStream::choice(&io::stderr()) != anstream::ColorChoice::Never,
        choice => choice == ColorChoice::Always,
    };
    io::stderr().write_all(log.render(colour).as_bytes())
}

fn diagnostic(diagnostic: &Diagnostic) -> Value {
    let mut value = message(&diagnostic.message);
    value["severity"] = diagnostic.severity.as_str().into();
    value["notes"] = diagnostic.notes.iter().map(message).collect();
    value
}

/// What is not known is null.
fn message(message: &Message) -> Value {
    let place = message.place.as_ref();
    let exact = place.filter(|place| place.column != 0);
    json!({
        "message": message.text,
        "file": place.map(|place| &place.file),
        "line": place.map(|place| place.line),
        "column": exact.map(|place| place.column),
        "length": exact.map(|place| place.span.len()),
    })
}
