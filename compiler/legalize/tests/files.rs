//! Runs the cases in `files/`. A case starts at a `; case NAME` line, and is a module whose last
//! function is the subject. One line says what is done with it:
//!
//! - `; after NAME`: it is legalised, and its text is taken after that phase or pass.
//! - `; tune`: it is optimised and tuned. It takes a buffer of 64 words and a word, and must leave
//!   the same buffer before and after.
//! - `; PHASE rejects TEXT`: the verifier of that phase must refuse it as it stands, with `TEXT` in
//!   its message.
//!
//! The device has every capability, no quirk and 128 bytes of push constants, unless the case has
//! `; without NAMES` or `; quirks NAMES`. The launch has every fact, and groups of 64 by 1 by 1.
//! `; has TEXT`, `; lacks TEXT` and `; count N TEXT` state what the text must be like.

use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};

use bitflags::Flags;
use libtest_mimic::{Arguments, Failed, Trial};
use vkcl_ir::interp::{self, Arg, Launch};
use vkcl_ir::text::{parse_module, print_function};
use vkcl_ir::verify::verify_module;
use vkcl_ir::{Function, Module};
use vkcl_legalize::{
    Capabilities, DataLayout, Facts, Target, Variant, legalize, pass_names, tune_for_gpu,
    verify_phase,
};
use vkcl_opt::{PassManager, Settings};

fn main() -> std::io::Result<()> {
    let mut trials = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files"))? {
        let path = entry?.path();
        for case in fs::read_to_string(&path)?.split("; case ").skip(1) {
            let (name, text) = case.split_once('\n').unwrap_or_default();
            let name = format!("{}::{name}", path.file_stem().unwrap_or_default().display());
            let text = text.to_owned();
            trials.push(Trial::test(name, move || check(&text)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}

fn check(text: &str) -> Result<(), Failed> {
    let module = parse_module(text)?;
    verify_module(&module)?;
    let (_, func) = module.functions.last().ok_or("no function")?;
    let directives: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("; ")).collect();
    let directive = |start| directives.iter().find_map(|line| line.strip_prefix(start));
    let target = Target {
        capabilities: Capabilities::all() - flags(directive("without "))?,
        quirks: flags(directive("quirks "))?,
        push_constant_bytes: 128,
        sub_group_size: 32,
        sub_group_control: Default::default(),
        private_bytes: 8192,
        address_bias: 0,
        checks: Default::default(),
    };
    if let Some((phase, rule)) = directives.iter().find_map(|line| line.split_once(" rejects ")) {
        let error = verify_phase(func, phase.parse()?, &target).err().ok_or("it was accepted")?;
        return if error.message.contains(rule) { Ok(()) } else { Err(error.into()) };
    }
    let printed = match directive("after ") {
        Some(name) => text_after(name, &module, func, &target)?,
        None if directives.contains(&"tune") => tuned(&module, func)?,
        None => return Err("the case asks for nothing".into()),
    };
    match directives.iter().find(|line| holds(line, &printed) == Some(false)) {
        Some(line) => Err(format!("{line}\n{printed}").into()),
        None => Ok(()),
    }
}

fn flags<F: Flags>(names: Option<&str>) -> Result<F, Failed> {
    names.unwrap_or_default().split_whitespace().try_fold(F::empty(), |flags, name| {
        Ok(flags.union(F::from_name(&name.to_uppercase()).ok_or(format!("unknown name {name}"))?))
    })
}

fn text_after(
    name: &str,
    module: &Module,
    kernel: &Function,
    target: &Target,
) -> Result<String, Failed> {
    let texts = Arc::new(Mutex::new(Vec::new()));
    let sink = Arc::clone(&texts);
    let settings = Settings {
        verify: true,
        print_after: vec!["all".into()],
        print: Arc::new(move |text| sink.lock().unwrap().push(text.to_owned())),
        ..Settings::default()
    };
    let variant = Variant::uniform([64, 1, 1], vec![0; kernel.params.len()], Facts::all());
    let passes = PassManager { module, settings: &settings };
    legalize(kernel, passes, &DataLayout::new(module), target, &variant)?;
    let mut found = None;
    for text in texts.lock()?.iter() {
        let heading = text.strip_prefix("; after ").and_then(|rest| rest.split_once('\n'));
        let (pass, code) = heading.ok_or("a function has no heading")?;
        if !pass_names().any(|known| known == pass) {
            return Err(format!("{pass} is missing from the list of passes").into());
        } else if pass == name {
            found = Some(code.to_owned());
        }
    }
    Ok(found.ok_or("that pass did not run")?)
}

fn tuned(module: &Module, before: &Function) -> Result<String, Failed> {
    let settings = Settings { verify: true, ..Settings::default() };
    let passes = PassManager { module, settings: &settings };
    let mut after = before.clone();
    passes.optimize(&mut after);
    tune_for_gpu(&mut after, passes);
    let printed = print_function(&after, module);
    for word in [0, 1, 2, 7, 0x8000_0000, u32::MAX] {
        if results(module, before, word)? != results(module, &after, word)? {
            return Err(format!("the results differ for {word}\n{printed}").into());
        }
    }
    Ok(printed)
}

fn results(module: &Module, kernel: &Function, word: u32) -> Result<Arg, Failed> {
    let mut rng = fastrand::Rng::with_seed(1);
    // Large, middling and small numbers in turn.
    let words = (1..=64).map(|index| rng.u32(..) >> (index % 3 * 14));
    let buffer = Arg::Buffer(words.flat_map(u32::to_le_bytes).collect());
    let mut args = [buffer, Arg::Value(word.to_le_bytes().into())];
    interp::run(module, kernel, &Launch::new(1, 1), &mut args)?;
    Ok(args[0].clone())
}

fn holds(line: &str, printed: &str) -> Option<bool> {
    match line.split_once(' ')? {
        ("has", text) => Some(printed.contains(text)),
        ("lacks", text) => Some(!printed.contains(text)),
        ("count", rest) => {
            let (count, text) = rest.split_once(' ')?;
            Some(count.parse() == Ok(printed.matches(text).count()))
        }
        _ => None,
    }
}
