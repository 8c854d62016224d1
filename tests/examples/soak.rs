//! Runs random sequences of commands on eight threads, and checks the data and the process's size.
//!
//! Usage: `soak SECONDS [FIRST_SEED]`

use std::process::ExitCode;
use std::time::Instant;

use vkcl_tests::process::resident_kib;
use vkcl_tests::sequence::World;

const THREADS: u64 = 8;
const STEPS: u32 = 1000;
/// How much the resident size may grow in the second half of the run, when pools are full.
const MAX_GROWTH: f64 = 1.15;

fn main() -> ExitCode {
    let numbers: Result<Vec<u64>, _> = std::env::args().skip(1).map(|word| word.parse()).collect();
    let (seconds, first_seed) = match numbers.as_deref() {
        Ok(&[seconds]) => (seconds, 0),
        Ok(&[seconds, seed]) => (seconds, seed),
        _ => {
            eprintln!("usage: soak SECONDS [FIRST_SEED]");
            return ExitCode::FAILURE;
        }
    };
    let (world, start, mut sizes) = (World::open(), Instant::now(), Vec::new());
    while sizes.len() < 4 || start.elapsed().as_secs() < seconds {
        world.run(first_seed + THREADS * sizes.len() as u64, THREADS, STEPS);
        sizes.push(resident_kib() / 1024);
    }
    let peak = |quarter: usize| {
        let range = sizes.len() * quarter / 4..sizes.len() * (quarter + 1) / 4;
        sizes[range].iter().copied().max().unwrap_or_default()
    };
    let (peaks, steps) = ([0, 1, 2, 3].map(peak), sizes.len() as u64 * THREADS * u64::from(STEPS));
    println!("{steps} steps agree with the model; resident MiB in each quarter: {peaks:?}");
    if peaks[3] as f64 > peaks[0].max(peaks[1]) as f64 * MAX_GROWTH {
        eprintln!("the process has grown");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
