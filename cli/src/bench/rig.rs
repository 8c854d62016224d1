//! What benchmarks share: a queue, a stopwatch, input data and checks.

use std::fmt::{self, Debug};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde::Serialize;
use vkcl_client::sys::*;
use vkcl_client::{Arg, Buffer, Context, Device, Info, Kernel, Pod, Queue};

/// How large the problems are. All devices of a run get the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Size {
    Quick,
    Cpu,
    Gpu,
}

impl Size {
    pub fn for_devices(devices: &[Device]) -> Result<Self> {
        for device in devices {
            let is_gpu = device.info::<u64>(CL_DEVICE_TYPE)? & CL_DEVICE_TYPE_GPU != 0;
            if !is_gpu || device.info::<u64>(CL_DEVICE_GLOBAL_MEM_SIZE)? < 2 << 30 {
                return Ok(Self::Cpu);
            }
        }
        Ok(Self::Gpu)
    }
}

/// A measurement.
#[derive(Serialize)]
pub struct Figure {
    /// The time of one repetition.
    pub seconds: f64,
    pub value: f64,
    pub unit: &'static str,
}

/// The time of one repetition.
#[derive(Clone, Copy)]
pub struct Seconds(pub f64);

impl Seconds {
    /// The time that `work` takes.
    pub fn of(work: impl FnOnce() -> Result<()>) -> Result<Self> {
        let start = Instant::now();
        work()?;
        Ok(Self(start.elapsed().as_secs_f64()))
    }

    /// Billions of something per second.
    pub fn rate(self, count: usize, unit: &'static str) -> Figure {
        Figure { seconds: self.0, value: count as f64 / self.0 / 1e9, unit }
    }

    pub fn bandwidth(self, bytes: usize) -> Figure {
        self.rate(bytes, "GB/s")
    }

    pub fn flops(self, operations: usize) -> Figure {
        self.rate(operations, "GFLOP/s")
    }

    /// The time of each of `count` calls.
    pub fn microseconds_each(self, count: usize) -> Figure {
        Figure { seconds: self.0, value: self.0 * 1e6 / count as f64, unit: "µs" }
    }

    pub fn milliseconds(self) -> Figure {
        Figure { seconds: self.0, value: self.0 * 1e3, unit: "ms" }
    }
}

/// The device lacks something that a benchmark needs.
#[derive(Debug)]
pub struct Unsupported(pub &'static str);

impl fmt::Display for Unsupported {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the device lacks {}", self.0)
    }
}

impl std::error::Error for Unsupported {}

pub struct Rig {
    pub queue: Queue,
    pub context: Context,
    pub device: Device,
    size: Size,
    /// The compiler that kernels go through, if they are to be SPIR-V.
    spirv: Option<PathBuf>,
}

impl Rig {
    pub fn new(device: Device, size: Size, spirv: Option<PathBuf>) -> Result<Self> {
        let context = Context::new(&[device])?;
        Ok(Self { queue: context.queue(device, 0)?, context, device, size, spirv })
    }

    /// The quick, CPU or GPU value of a problem size.
    pub fn pick(&self, sizes: [usize; 3]) -> usize {
        sizes[self.size as usize]
    }

    /// Skips the benchmark unless the device has an extension.
    pub fn require(&self, extension: &'static str) -> Result<()> {
        ensure!(self.device.has(extension), Unsupported(extension));
        Ok(())
    }

    /// The side of a square work-group: 16, unless the device allows only 8.
    pub fn tile(&self) -> Result<usize> {
        Ok(if self.device.info::<usize>(CL_DEVICE_MAX_WORK_GROUP_SIZE)? >= 256 { 16 } else { 8 })
    }

    pub fn input<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        Ok(self.context.buffer_with(CL_MEM_READ_ONLY, data)?)
    }

    /// A buffer of zeros, so that no earlier result can pass for a new one.
    pub fn output<T: Pod>(&self, length: usize) -> Result<Buffer<T>> {
        let buffer = self.context.empty_buffer(CL_MEM_READ_WRITE, length)?;
        self.queue.fill(&buffer, 0u8, 0, length * size_of::<T>())?;
        Ok(buffer)
    }

    /// The kernel `k` of a source, with its arguments set. `TILE` is defined as [`Self::tile`].
    pub fn kernel(&self, source: &str, args: &[&dyn Arg]) -> Result<Kernel> {
        let options = format!("-DTILE={}", self.tile()?);
        let kernel = self
            .context
            .build_via(self.spirv.as_deref(), source.as_bytes(), &options)?
            .kernel("k")?;
        kernel.set_args(args)?;
        Ok(kernel)
    }

    /// Times launches of the kernel `k` of a source.
    pub fn time_kernel(
        &self,
        source: &str,
        args: &[&dyn Arg],
        global: &[usize],
        local: &[usize],
    ) -> Result<Seconds> {
        let kernel = self.kernel(source, args)?;
        self.time(|| self.queue.launch(&kernel, global, local))
    }

    /// Times a command. After a warm-up it runs in batches that are long enough to hide the wait
    /// at their end, and the median batch counts.
    pub fn time(&self, mut enqueue: impl FnMut() -> vkcl_client::Result) -> Result<Seconds> {
        const MOST_REPEATS: f64 = 2000.0;
        let mut batch = |repeats: usize| {
            let total = Seconds::of(|| {
                (0..repeats).try_for_each(|_| enqueue())?;
                Ok(self.queue.finish()?)
            });
            total.map(|total| Seconds(total.0 / repeats as f64))
        };
        batch(1)?;
        let batch_seconds = if self.size == Size::Quick { 0.002 } else { 0.04 };
        let repeats = (batch_seconds / batch(1)?.0).clamp(1.0, MOST_REPEATS) as usize;
        self.median(|| batch(repeats))
    }

    /// The median of several measurements.
    pub fn median(&self, mut measure: impl FnMut() -> Result<Seconds>) -> Result<Seconds> {
        let mut times: Vec<_> =
            (0..self.pick([1, 5, 5])).map(|_| measure()).collect::<Result<_>>()?;
        times.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(times[times.len() / 2])
    }

    /// Checks a sample of a buffer's elements against a reference.
    pub fn check<T: Pod + PartialEq + Debug>(
        &self,
        buffer: &Buffer<T>,
        expected: impl Fn(usize) -> T,
    ) -> Result<()> {
        let results = self.queue.read(buffer)?;
        for index in sample(results.len()) {
            let (result, expected) = (results[index], expected(index));
            ensure!(result == expected, "element {index} is {result:?} but should be {expected:?}");
        }
        Ok(())
    }

    /// As [`Self::check`], with a tolerance that is relative for values above 1.
    pub fn check_close<T: Pod + Into<f64>>(
        &self,
        buffer: &Buffer<T>,
        tolerance: f64,
        expected: impl Fn(usize) -> f64,
    ) -> Result<()> {
        let results = self.queue.read(buffer)?;
        for index in sample(results.len()) {
            let (result, expected): (f64, f64) = (results[index].into(), expected(index));
            let is_close = (result - expected).abs() <= tolerance * expected.abs().max(1.0);
            ensure!(is_close, "element {index} is {result} but should be {expected}");
        }
        Ok(())
    }
}

/// The first and last indices, and 500 scattered ones.
fn sample(length: usize) -> impl Iterator<Item = usize> {
    (0..500).map(move |draw| noise(draw) as usize % length).chain([0, length - 1])
}

/// Bits that look random and depend only on `index`.
pub fn noise(index: usize) -> u32 {
    let mixed = (index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) as u32
}

pub fn random_words(length: usize) -> Vec<u32> {
    (0..length).map(noise).collect()
}

pub fn random_bytes(length: usize) -> Vec<u8> {
    (0..length).map(|index| noise(index) as u8).collect()
}

/// Values from 0 to 1. Each `stream` is different.
pub fn random_floats(length: usize, stream: usize) -> Vec<f32> {
    (0..length)
        .map(|index| (noise(index + (stream << 32)) >> 8) as f32 / (1 << 24) as f32)
        .collect()
}
