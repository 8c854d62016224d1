//! Moving the contents of buffers.

use anyhow::{Result, ensure};
use vkcl_client::Rect;

use super::Benchmark;
use super::rig::{Figure, Rig, random_bytes, random_words};

pub const HOST: &[Benchmark] =
    &[("write-buffer", write), ("read-buffer", read), ("map-buffer", map)];
pub const DEVICE: &[Benchmark] = &[
    ("copy-buffer", copy),
    ("fill-buffer", fill),
    ("rect-wide", |rig| rect(rig, 4096, rig.pick([64, 4096, 16384]), 8192)),
    ("rect-narrow", |rig| rect(rig, 16, rig.pick([1024, 65536, 1 << 20]), 64)),
    ("rect-unaligned", |rig| rect(rig, 1001, rig.pick([64, 8192, 32768]), 1503)),
];

/// The number of words that are moved: 256 MiB on a GPU.
const WORDS: [usize; 3] = [1 << 18, 1 << 24, 1 << 26];

fn write(rig: &Rig) -> Result<Figure> {
    let data = random_words(rig.pick(WORDS));
    let buffer = rig.output::<u32>(data.len())?;
    let time = rig.time(|| rig.queue.write(&buffer, 0, &data))?;
    ensure!(rig.queue.read(&buffer)? == data, "the buffer does not hold what was written");
    Ok(time.bandwidth(4 * data.len()))
}

fn read(rig: &Rig) -> Result<Figure> {
    let data = random_words(rig.pick(WORDS));
    let (buffer, mut back) = (rig.output::<u32>(data.len())?, vec![0u32; data.len()]);
    rig.queue.write(&buffer, 0, &data)?;
    let time = rig.time(|| rig.queue.read_into(&buffer, 0, &mut back))?;
    ensure!(back == data, "what was read is not what the buffer holds");
    Ok(time.bandwidth(4 * data.len()))
}

/// Maps for reading and writing, changes a word, and unmaps.
fn map(rig: &Rig) -> Result<Figure> {
    let buffer = rig.output::<u32>(rig.pick(WORDS) / 4)?;
    let mut maps = 0;
    let time = rig.time(|| {
        maps += 1;
        rig.queue.with_mapped(&buffer, |words| words[0] += 1)
    })?;
    rig.check(&buffer, |i| if i == 0 { maps } else { 0 })?;
    Ok(time.microseconds_each(1))
}

fn copy(rig: &Rig) -> Result<Figure> {
    let data = random_words(rig.pick(WORDS));
    let (from, to) = (rig.input(&data)?, rig.output::<u32>(data.len())?);
    let time = rig.time(|| rig.queue.copy((&from, 0), (&to, 0), 4 * data.len()))?;
    rig.check(&to, |i| data[i])?;
    Ok(time.bandwidth(4 * data.len()))
}

fn fill(rig: &Rig) -> Result<Figure> {
    let (words, pattern) = (rig.pick(WORDS), [1u32, 2, 3, 4]);
    let buffer = rig.output::<u32>(words)?;
    let time = rig.time(|| rig.queue.fill(&buffer, pattern, 0, 4 * words))?;
    rig.check(&buffer, |i| pattern[i % 4])?;
    Ok(time.bandwidth(4 * words))
}

/// Packs rows of `width` bytes that are `pitch` apart.
fn rect(rig: &Rig, width: usize, rows: usize, pitch: usize) -> Result<Figure> {
    let data = random_bytes(rows * pitch);
    let (from, to) = (rig.input(&data)?, rig.output::<u8>(rows * width)?);
    let spread = Rect { row: pitch, ..Rect::default() };
    let time = rig
        .time(|| rig.queue.copy_rect((&from, spread), (&to, Rect::default()), [width, rows, 1]))?;
    rig.check(&to, |i| data[i / width * pitch + i % width])?;
    Ok(time.bandwidth(rows * width))
}
