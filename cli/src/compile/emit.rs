//! The stages that each kernel goes through by itself.

use anyhow::{Result, ensure};
use vkcl_compiler::ir::text::print_function;
use vkcl_compiler::{ArgKind, Executable, Facts, KernelInfo, Report, ShaderError, Space, Variant};

use super::{Args, Artifact, Emit};

/// The size assumed for the memory behind a local pointer argument.
const LOCAL_ARGUMENT_BYTES: u32 = 1024;
/// `CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST`
const SAMPLER: u32 = 0x12;

/// What was asked for of each kernel, or `None` if one of them fails.
pub fn kernels(
    args: &Args,
    executable: &Executable,
    log: &mut Report,
) -> Result<Option<Vec<Artifact>>> {
    let names: Vec<_> = executable.kernels().iter().map(|kernel| &kernel.name).collect();
    if let Some(name) = &args.kernel {
        ensure!(names.contains(&name), "there is no kernel {name:?}, only {names:?}");
    }
    let mut artifacts = Vec::new();
    for (index, &name) in names.iter().enumerate() {
        if args.kernel.as_ref().is_none_or(|wanted| wanted == name) {
            // A name from SPIR-V may be any text.
            let stem = name.replace('/', "_");
            match kernel(args, executable, index) {
                Ok((extension, bytes)) => artifacts.push((format!("{stem}.{extension}"), bytes)),
                Err(error) => log.error(None, error.to_string()),
            }
        }
    }
    artifacts.retain(|_| args.emit.is_some());
    Ok((!log.has_errors()).then_some(artifacts))
}

/// A file's extension and contents.
fn kernel(
    args: &Args,
    executable: &Executable,
    index: usize,
) -> Result<(&'static str, Vec<u8>), ShaderError> {
    let variant = typical_launch(&executable.kernels()[index].info, &args.local_size);
    let text = |func: &_| ("ir", print_function(func, executable.module()).into());
    Ok(match args.emit {
        Some(Emit::Optimized) => text(executable.optimized(index)?),
        Some(Emit::Legalized) => text(&executable.legalized(index, &variant)?),
        _ => {
            let words = executable.shader(index, &variant)?.words;
            ("spv", words.into_iter().flat_map(u32::to_le_bytes).collect())
        }
    })
}

/// A launch with no offset, on distinct buffers below 2 GiB, and on RGBA images.
fn typical_launch(kernel: &KernelInfo, sizes: &[u32]) -> Variant {
    let given = [0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(1));
    let local_size = kernel.required_size.unwrap_or(given);
    let states = kernel.args.iter().map(|arg| match arg.kind {
        ArgKind::Pointer(Space::Local) => LOCAL_ARGUMENT_BYTES,
        ArgKind::Sampler => SAMPLER,
        _ => 0,
    });
    Variant::uniform(local_size, states.collect(), Facts::all())
}
