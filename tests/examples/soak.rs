//! Runs random sequences of commands on eight threads, and checks the data and the process's size.
//! If the device shares memory with OpenGL and Vulkan, a ninth thread runs laps of that.
//!
//! Usage: `soak SECONDS [FIRST_SEED]`

use std::process::ExitCode;
use std::thread;
use std::time::Instant;

use vkcl_tests::process::{open_descriptors, resident_kib};
use vkcl_tests::sequence::World;

const THREADS: u64 = 8;
const STEPS: u32 = 1000;
/// How much the resident size may grow in the second half of the run, when pools are full.
const MAX_GROWTH: f64 = 1.15;

/// The most that the process used in each quarter of the run.
fn peaks(samples: &[u64]) -> [u64; 4] {
    [0, 1, 2, 3].map(|quarter| {
        let range = samples.len() * quarter / 4..samples.len() * (quarter + 1) / 4;
        samples[range].iter().copied().max().unwrap_or_default()
    })
}

/// Gives the number of laps.
#[cfg(target_os = "linux")]
fn relay(goes_on: impl Fn() -> bool) -> usize {
    use vkcl_tests::{Rig, relay::Relay};
    let rig = Rig::open();
    if !Relay::EXTENSIONS.iter().all(|name| rig.has(name)) {
        return 0;
    }
    let relay = Relay::new(&rig);
    (0..).take_while(|_| goes_on()).map(|seed| relay.lap(seed)).count()
}

#[cfg(not(target_os = "linux"))]
fn relay(_: impl Fn() -> bool) -> usize {
    0
}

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
    let (world, start) = (World::open(), Instant::now());
    let sequences = thread::spawn(move || {
        let (mut sizes, mut descriptors) = (Vec::new(), Vec::new());
        while sizes.len() < 4 || start.elapsed().as_secs() < seconds {
            world.run(first_seed + THREADS * sizes.len() as u64, THREADS, STEPS);
            sizes.push(resident_kib() / 1024);
            descriptors.push(open_descriptors() as u64);
        }
        (sizes.len() as u64 * THREADS * u64::from(STEPS), peaks(&sizes), peaks(&descriptors))
    });
    let laps = relay(|| !sequences.is_finished());
    let (steps, sizes, descriptors) = sequences.join().expect("a wrong byte ends the process");
    println!("{steps} steps and {laps} laps agree with the model");
    println!("In each quarter: resident MiB {sizes:?}, descriptors {descriptors:?}");
    let has_grown = |peaks: [u64; 4]| peaks[3] as f64 > peaks[0].max(peaks[1]) as f64 * MAX_GROWTH;
    if has_grown(sizes) || has_grown(descriptors) {
        eprintln!("the process has grown");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
