//! Measures the compiler, with no device.
//!
//! `stages FILE [OPTIONS...]` prints the processor time of each stage, and each shader's size.
//! `stages` alone prints how the time and memory grow with ten times the source, for each shape of
//! source. `stages SHAPE SIZE` measures one such source.

mod shapes;

use std::error::Error;
use std::process::Command;
use std::{env, fs};

use cpu_time::ThreadTime;
use vkcl_compiler::{
    ArgKind, Capabilities, Executable, Facts, Language, Options, Quirks, Source, Space, Stage,
    Target, Variant,
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// `CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST`, which also serves as a local argument's size.
const ARG_STATE: u32 = 0x12;

fn main() -> Result<()> {
    let args: Vec<String> = env::args().skip(1).collect();
    let Some((first, rest)) = args.split_first() else { return growth() };
    if let (Some((_, _, make)), [size]) = (shapes::ALL.iter().find(|it| it.0 == first), rest) {
        let source = make(size.parse()?);
        let before = peak_kib()?;
        let times = measure(first, source.as_bytes(), "", false)?;
        println!("{} {}", times.map(|ms| format!("{ms:.1}")).join(" "), peak_kib()? - before);
    } else {
        let [build, optimize, lower] = measure(first, &fs::read(first)?, &rest.join(" "), true)?;
        println!("{first}: build {build:.2} ms, optimise {optimize:.2} ms, lower {lower:.2} ms");
    }
    Ok(())
}

/// Each source is measured in a process of its own, for the sake of its peak memory.
fn growth() -> Result<()> {
    let run = |shape: &str, size: usize| -> Result<(f64, f64)> {
        let output = Command::new(env::current_exe()?).args([shape, &size.to_string()]).output()?;
        let numbers = str::from_utf8(&output.stdout)?.split_whitespace().map(str::parse);
        match numbers.collect::<std::result::Result<Vec<f64>, _>>()?[..] {
            [build, optimize, lower, kib] => Ok((build + optimize + lower, kib / 1024.0)),
            _ => Err(String::from_utf8_lossy(&output.stderr).into()),
        }
    };
    println!("| Shape | Size | Time, ms | Ten times the size | Memory, MiB | Ten times the size |");
    println!("|---|--:|--:|--:|--:|--:|");
    for &(shape, size, _) in shapes::ALL {
        let ((time, memory), (more_time, more_memory)) =
            (run(shape, size)?, run(shape, 10 * size)?);
        let (slower, larger) = (more_time / time, more_memory / memory);
        println!("| {shape} | {size} | {time:.1} | {slower:.1}x | {memory:.1} | {larger:.1}x |");
    }
    Ok(())
}

fn peak_kib() -> Result<u64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).ok_or("no VmHWM")?;
    Ok(line.trim_end_matches("kB").trim().parse()?)
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = ThreadTime::now();
    (work(), start.elapsed().as_secs_f64() * 1e3)
}

/// The milliseconds to build a program, and to optimise and lower all its kernels.
fn measure(name: &str, text: &[u8], options: &str, per_kernel: bool) -> Result<[f64; 3]> {
    let language = Language {
        device_version: 300,
        c_versions: vec![100, 110, 120, 300],
        vendor: None,
        is_checked: false,
        extensions: vec!["cl_khr_fp64".into(), "cl_khr_3d_image_writes".into()],
        features: vec!["__opencl_c_int64".into(), "__opencl_c_images".into()],
    };
    let target = Target {
        capabilities: Capabilities::all(),
        quirks: Quirks::empty(),
        push_constant_bytes: 256,
        sub_group_size: 32,
        sub_group_control: Default::default(),
        private_bytes: 8192,
        address_bias: 0,
        checks: Default::default(),
    };
    let (source, options) =
        (Source { name, ..Source::new(text) }, Options::parse(options, Stage::Build)?);
    let (built, build) = timed(|| {
        vkcl_compiler::compile(&source, &options, &language)
            .and_then(|object| Executable::new(&object, &target, &Default::default()))
    });
    let executable = built.output.ok_or_else(|| built.log.to_string())?;
    let mut total = [build, 0.0, 0.0];
    for (index, kernel) in executable.kernels().iter().enumerate() {
        let local_size = kernel.info.required_size.unwrap_or([64, 1, 1]);
        let states = kernel.info.args.iter().map(|arg| match arg.kind {
            ArgKind::Pointer(Space::Local) | ArgKind::Sampler => ARG_STATE,
            _ => 0,
        });
        let (arg_states, facts) = (states.collect(), Facts::all());
        let variant = Variant::uniform(local_size, arg_states, facts);
        let (func, optimize) = timed(|| executable.optimized(index));
        let (shader, lower) = timed(|| executable.shader(index, &variant));
        let (slots, words) = (func?.slots.len(), shader?.words.len());
        if per_kernel {
            let name = &kernel.name;
            println!("{optimize:8.2} + {lower:8.2} ms, {words:7} words, {slots} slots: {name}");
        }
        total[1] += optimize;
        total[2] += lower;
    }
    Ok(total)
}
