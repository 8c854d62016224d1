//! Runs random sequences of commands on eight threads, and checks the data and the process's size.
//! If the device shares memory with OpenGL and Vulkan, a ninth thread runs laps of that.
//! With `VKCL_FAULT='lose:*/N'`, it uses one context after another until each is lost.
//!
//! Usage: `soak SECONDS [FIRST_SEED]`

use std::process::ExitCode;
use std::thread;
use std::time::Instant;

use vkcl_tests::Rig;
use vkcl_tests::process::{open_descriptors, resident_kib};
use vkcl_tests::recovery::use_until_lost;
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

/// Gives the number of turns, and the peaks of the resident MiB and of the descriptors after them.
fn repeat(seconds: u64, mut turn: impl FnMut(u64)) -> (u64, ([u64; 4], [u64; 4])) {
    let (start, mut sizes, mut descriptors) = (Instant::now(), Vec::new(), Vec::new());
    while sizes.len() < 4 || start.elapsed().as_secs() < seconds {
        turn(sizes.len() as u64);
        sizes.push(resident_kib() / 1024);
        descriptors.push(open_descriptors() as u64);
    }
    (sizes.len() as u64, (peaks(&sizes), peaks(&descriptors)))
}

/// Gives the number of laps.
#[cfg(target_os = "linux")]
fn relay(goes_on: impl Fn() -> bool) -> usize {
    use vkcl_tests::relay::Relay;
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
    let fault = std::env::var("VKCL_FAULT").ok();
    if fault.as_ref().is_some_and(|fault| !fault.starts_with("lose:*/")) {
        eprintln!("soak takes no VKCL_FAULT but lose:*/N");
        return ExitCode::FAILURE;
    }
    let (sizes, descriptors) = if fault.is_some() {
        let Rig { platform, device, .. } = Rig::open();
        let mut rounds = 0;
        let (losses, peaks) = repeat(seconds, |_| rounds += use_until_lost(platform, device));
        println!("{rounds} rounds were right, and the device was lost {losses} times");
        peaks
    } else {
        let world = World::open();
        let run = move |turn| world.run(first_seed + THREADS * turn, THREADS, STEPS);
        let sequences = thread::spawn(move || repeat(seconds, run));
        let laps = relay(|| !sequences.is_finished());
        let (turns, peaks) = sequences.join().expect("a wrong byte ends the process");
        println!(
            "{} steps and {laps} laps agree with the model",
            turns * THREADS * u64::from(STEPS)
        );
        peaks
    };
    println!("In each quarter: resident MiB {sizes:?}, descriptors {descriptors:?}");
    let has_grown = |peaks: [u64; 4]| peaks[3] as f64 > peaks[0].max(peaks[1]) as f64 * MAX_GROWTH;
    if has_grown(sizes) || has_grown(descriptors) {
        eprintln!("the process has grown");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
