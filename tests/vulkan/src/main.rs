//! Small Vulkan programs that show what a driver does without vkcl: the floor under a benchmark,
//! or a fault that is the driver's own. Comparisons use the first OpenCL platform.

mod vulkan;

use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use clap::Parser;
use vkcl_client::{Buffer, Context, Kernel, Platform, Queue};

use vulkan::{Gpu, compile};

#[derive(Parser)]
enum Experiment {
    /// Times one float kernel as a shader and as OpenCL C indexed by size_t
    Saxpy,
    /// Times a dispatch and its wait, and an OpenCL launch and finish
    Launch,
    /// Times the creation and first run of a one-line shader
    Pipeline,
    /// Shows whether functions that are marked DontInline stay functions
    Calls,
    /// Times a copy of 256 MiB from the host's memory to the device's, and one back
    Link,
    /// Times a copy to the device beside one from it, on each pair of queues
    Duplex,
    /// Shows whether double-precision arithmetic keeps denormals
    Denormals,
    /// Shows whether doubles are rounded to the right whole numbers
    Rounding,
}

fn main() -> Result<()> {
    let experiment = Experiment::parse();
    let mut gpu = Gpu::open()?;
    println!("{}", gpu.name);
    match experiment {
        Experiment::Saxpy => saxpy(&mut gpu),
        Experiment::Launch => launch(&mut gpu),
        Experiment::Pipeline => pipeline(&mut gpu),
        Experiment::Calls => calls(&mut gpu),
        Experiment::Link => link(&mut gpu),
        Experiment::Duplex => duplex(&mut gpu),
        Experiment::Denormals => denormals(&mut gpu),
        Experiment::Rounding => rounding(&mut gpu),
    }
}

/// A shader of `size` work-items per group, with an array `data` of `element`.
fn shader(size: usize, element: &str, body: &str) -> Result<Vec<u32>> {
    shader_with("", size, element, body)
}

fn shader_with(functions: &str, size: usize, element: &str, body: &str) -> Result<Vec<u32>> {
    compile(&format!(
        "#version 450
        layout(local_size_x = {size}) in;
        layout(binding = 0) buffer Data {{ {element} data[]; }};
        {functions}
        void main() {{ uint i = gl_GlobalInvocationID.x; {body} }}"
    ))
}

/// An OpenCL kernel with the same body, on a copy of `data`.
fn opencl(data: &[f32], body: &str) -> Result<(Queue, Kernel, Buffer<f32>)> {
    let platform = *Platform::all()?.first().context("no OpenCL platform")?;
    let device = *platform.devices()?.first().context("no OpenCL device")?;
    let context = Context::new(&[device])?;
    let source =
        format!("kernel void k(global float *data) {{ size_t i = get_global_id(0); {body} }}");
    let (kernel, buffer) = (context.build(source, "")?.kernel("k")?, context.buffer(data)?);
    kernel.set_args(&[&buffer])?;
    Ok((context.queue(device, 0)?, kernel, buffer))
}

/// The median time of each piece of work. They take turns, so that all meet the same load.
fn medians<const N: usize>(
    rounds: usize,
    mut work: impl FnMut(usize) -> Result<()>,
) -> Result<[Duration; N]> {
    let mut times = [(); N].map(|()| Vec::new());
    for _ in 0..rounds {
        for (index, times) in times.iter_mut().enumerate() {
            let start = Instant::now();
            work(index)?;
            times.push(start.elapsed());
        }
    }
    Ok(times.map(|mut times| *times.select_nth_unstable(rounds / 2).1))
}

fn saxpy(gpu: &mut Gpu) -> Result<()> {
    const ITEMS: usize = 1 << 22;
    const GROUP: usize = 256;
    let body = format!("data[i] += 2.0f * data[i + {ITEMS}];");
    let data: Vec<f32> = (0..2 * ITEMS).map(|i| (i % 1000) as f32).collect();
    let buffer = gpu.buffer(&data)?;
    let dispatch = gpu.record(&shader(GROUP, "float", &body)?, &buffer, (ITEMS / GROUP) as u32)?;
    let (queue, kernel, copy) = opencl(&data, &body)?;
    let [bare, opencl] = medians(41, |which| match which {
        0 => gpu.run(dispatch, false),
        _ => Ok(queue.launch(&kernel, &[ITEMS], &[GROUP]).and_then(|()| queue.finish())?),
    })?;
    ensure!(queue.read(&copy)?[..4096] == buffer.contents[..4096], "the results differ");
    println!(
        "Vulkan {bare:.2?}, OpenCL {opencl:.2?}: {:.2}x the time",
        opencl.div_duration_f64(bare)
    );
    Ok(())
}

fn launch(gpu: &mut Gpu) -> Result<()> {
    let body = "data[i] += 1.0f;";
    let dispatch = gpu.record(&shader(1, "float", body)?, &gpu.buffer(&[0f32])?, 1)?;
    let [blocking] = medians(2001, |_| gpu.run(dispatch, false))?;
    let [polling] = medians(2001, |_| gpu.run(dispatch, true))?;
    let (queue, kernel, _buffer) = opencl(&[0.0], body)?;
    let [opencl] =
        medians(2001, |_| Ok(queue.launch(&kernel, &[1], &[1]).and_then(|()| queue.finish())?))?;
    println!("Vulkan {blocking:.1?} blocking, {polling:.1?} polling; OpenCL {opencl:.1?}");
    Ok(())
}

/// A constant that no earlier run used, which keeps the driver's own cache from answering.
fn fresh_constant() -> Result<u32> {
    Ok(std::time::UNIX_EPOCH.elapsed()?.subsec_micros())
}

fn pipeline(gpu: &mut Gpu) -> Result<()> {
    let seed = fresh_constant()?;
    let shaders =
        (seed..seed + 9).map(|unique| shader(64, "uint", &format!("data[i] += {unique}u;")));
    let (mut shaders, buffer) = (shaders.collect::<Result<Vec<_>>>()?, gpu.buffer(&[0u32; 64])?);
    let [time] = medians(shaders.len(), |_| {
        let dispatch = gpu.record(&shaders.swap_remove(0), &buffer, 1)?;
        gpu.run(dispatch, true)
    })?;
    println!("SPIR-V to first result: {time:.2?}");
    Ok(())
}

/// Each level of the tree adds one function, and makes four times the code if calls are inlined.
fn calls(gpu: &mut Gpu) -> Result<()> {
    let mut tree = format!("uint f0(uint v) {{ return (v ^ v >> 7) * {}u; }}", fresh_constant()?);
    let buffer = gpu.buffer(&[0u32; 64])?;
    for level in 1..=8 {
        let case = |way| format!("case {way}: return f{}(v / 4 + {way}) + {way};", level - 1);
        let cases: String = (0..4).map(case).collect();
        tree += &format!("uint f{level}(uint v) {{ switch (v % 4) {{ {cases} }} return 0; }}");
        let mut code = shader_with(&tree, 64, "uint", &format!("data[i] = f{level}(data[i]);"))?;
        forbid_inlining(&mut code);
        let start = Instant::now();
        let dispatch = gpu.record(&code, &buffer, 1)?;
        gpu.run(dispatch, false)?;
        println!("{level} levels: {:.2?} to the first result", start.elapsed());
        if start.elapsed() > Duration::from_secs(1) {
            break;
        }
    }
    Ok(())
}

/// Marks every function `DontInline`, which GLSL cannot say.
fn forbid_inlining(code: &mut [u32]) {
    const HEADER_WORDS: usize = 5;
    const OP_FUNCTION: u32 = 54;
    const DONT_INLINE: u32 = 2;
    let mut at = HEADER_WORDS;
    while let Some(&first) = code.get(at) {
        if first & 0xffff == OP_FUNCTION {
            code[at + 3] = DONT_INLINE;
        }
        at += first as usize >> 16;
    }
}

fn link(gpu: &mut Gpu) -> Result<()> {
    const SIZE: usize = 256 << 20;
    let copies = gpu.record_copies(SIZE, 0)?;
    let times: [Duration; 2] = medians(11, |which| gpu.run(copies[which], false))?;
    let [up, down] = times.map(|time| SIZE as f64 / time.as_secs_f64() / 1e9);
    println!("{up:.1} GB/s to the device, {down:.1} GB/s from it");
    Ok(())
}

fn duplex(gpu: &mut Gpu) -> Result<()> {
    const SIZE: usize = 32 << 20;
    let queues = 0..gpu.queues.len();
    let copies: Result<Vec<_>> = queues.clone().map(|it| gpu.record_copies(SIZE, it)).collect();
    let (copies, pairs) =
        (copies?, queues.clone().flat_map(|a| queues.clone().map(move |b| (a, b))));
    for (up, down) in pairs.filter(|(up, down)| up != down) {
        let both = [copies[up][0], copies[down][1]];
        let choices = [&both[..1], &both[1..], &both];
        let [there, back, together] = medians(11, |which| gpu.run_together(choices[which], true))?;
        let [up, down] = [up, down].map(|index| &gpu.queues[index].name);
        println!("Up on {up}: {there:.2?}. Down on {down}: {back:.2?}. Together: {together:.2?}");
    }
    Ok(())
}

fn denormals(gpu: &mut Gpu) -> Result<()> {
    let buffer = gpu.buffer(&[f64::MIN_POSITIVE, 0.5, 1.0])?;
    let dispatch = gpu.record(&shader(1, "double", "data[2] = data[0] * data[1];")?, &buffer, 1)?;
    gpu.run(dispatch, false)?;
    println!(
        "2^-1022 * 0.5 = {:e}, and should be {:e}",
        buffer.contents[2],
        f64::MIN_POSITIVE / 2.0
    );
    Ok(())
}

fn rounding(gpu: &mut Gpu) -> Result<()> {
    let (large, near_tie) = (1e9 + 0.25, 0.5f64.next_up());
    let buffer = gpu.buffer(&[large, near_tie])?;
    // The operand differs between lanes, so that the driver rounds a whole vector.
    let body = "data[i] = i == 0 ? trunc(data[i]) : roundEven(data[i]);";
    let dispatch = gpu.record(&shader(2, "double", body)?, &buffer, 1)?;
    gpu.run(dispatch, false)?;
    let (truncated, rounded) = (buffer.contents[0], buffer.contents[1]);
    println!("trunc({large}) = {truncated}, and should be {}", large.trunc());
    println!("roundEven({near_tie}) = {rounded}, and should be {}", near_tie.round_ties_even());
    Ok(())
}
