//! The command that runs many seeds, and saves each kernel that fails.

mod worker;

use std::collections::HashMap;
use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Mutex;
use std::time::Instant;
use std::{fs, io, thread};

use clap::Parser;
use vkcl_client::{Device, Info, Platform, sys};
use vkcl_differential::{Checker, Family, Marked, Verdict, csmith};

use crate::worker::Worker;

/// Runs random kernels in the interpreter, before and after optimisation, and on a device.
#[derive(Parser)]
struct Args {
    /// Check these saved kernels instead
    files: Vec<PathBuf>,
    /// Also run on the first device of the platform whose name has this text
    #[arg(long, short)]
    platform: Option<String>,
    /// The kinds of kernel. Seeds take them in turn
    #[arg(
        long,
        short,
        value_delimiter = ',',
        default_value = "mixed,deep,calls,formulas,floats,idioms"
    )]
    family: Vec<Family>,
    /// The first seed
    #[arg(long, short, default_value_t = 0)]
    seed: u64,
    /// The number of seeds
    #[arg(long, short = 'n', default_value_t = 100)]
    count: u64,
    /// Start no more seeds after this many seconds
    #[arg(long, short = 't')]
    seconds: Option<u64>,
    /// The number of processes
    #[arg(long, short, default_value_t = 1)]
    jobs: usize,
    /// The work-group size
    #[arg(long, short, default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..=256))]
    group: u16,
    /// Make the kernels with `csmith`, and compare them with `cc` too
    #[arg(long)]
    csmith: bool,
    /// How many kernels to shrink for each kind of fault
    #[arg(long, default_value_t = 1)]
    shrink: u32,
    /// The folder for kernels that fail
    #[arg(long, short, default_value = ".")]
    out: PathBuf,
    /// Save every kernel, and check none
    #[arg(long)]
    save: bool,
    #[arg(long, hide = true)]
    serve: bool,
}

#[derive(Default)]
struct Tally {
    started: u64,
    agreed: u64,
    skipped: u64,
    faults: HashMap<String, u32>,
}

struct Run {
    args: Args,
    start: Instant,
    tally: Mutex<Tally>,
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let args = Args::parse();
    let device = args.platform.as_deref().map(find_device).transpose()?;
    if args.serve {
        worker::serve(&Checker::new(args.group.into(), device)?)?;
        return Ok(ExitCode::SUCCESS);
    }
    fs::create_dir_all(&args.out)?;
    let run = Run { args, start: Instant::now(), tally: Mutex::default() };
    thread::scope(|scope| {
        let jobs: Vec<_> = (0..run.args.jobs).map(|_| scope.spawn(|| run.job())).collect();
        jobs.into_iter().try_for_each(|job| job.join().expect("a job does not panic"))
    })?;
    let Tally { agreed, skipped, faults, .. } = &*run.tally();
    faults.iter().for_each(|(kind, count)| println!("{count:6} {kind}"));
    let (failed, seconds) = (faults.values().sum::<u32>(), run.start.elapsed().as_secs());
    println!("{agreed} agreed, {failed} failed, {skipped} skipped, in {seconds} s");
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn find_device(name: &str) -> Result<Device, Box<dyn Error>> {
    for platform in Platform::all()? {
        if platform.text(sys::CL_PLATFORM_NAME)?.to_lowercase().contains(&name.to_lowercase()) {
            return Ok(*platform.devices()?.first().ok_or("the platform has no device")?);
        }
    }
    Err(format!("no platform has '{name}' in its name").into())
}

/// What stays the same while a kernel shrinks.
fn kind(why: &str) -> String {
    why.lines().next().unwrap_or_default().replace(|c: char| c.is_ascii_digit(), "")
}

impl Run {
    fn tally(&self) -> std::sync::MutexGuard<'_, Tally> {
        self.tally.lock().expect("a job does not panic")
    }

    fn job(&self) -> io::Result<()> {
        let mut worker = Worker::default();
        while let Some(index) = self.next() {
            let seed = self.args.seed + index;
            let (name, kernel, expected) = if let Some(path) = self.args.files.get(index as usize) {
                let name = path.file_stem().unwrap_or_default().display();
                (format!("{name}-again"), Marked::whole(fs::read_to_string(path)?), Some("".into()))
            } else if self.args.csmith {
                let (kernel, expected) = csmith(seed)?;
                (format!("csmith-{seed}"), kernel, expected)
            } else {
                let family = self.args.family[seed as usize % self.args.family.len()];
                let name = format!("{family:?}-{seed}").to_lowercase();
                (name, family.generate(seed), Some(String::new()))
            };
            match expected {
                Some(expected) => self.test(&mut worker, &name, kernel, &expected)?,
                None => self.tally().skipped += 1,
            }
        }
        Ok(())
    }

    fn next(&self) -> Option<u64> {
        let Args { files, count, seconds, .. } = &self.args;
        let count = if files.is_empty() { *count } else { files.len() as u64 };
        let in_time = seconds.is_none_or(|limit| self.start.elapsed().as_secs() < limit);
        let mut tally = self.tally();
        tally.started += 1;
        (tally.started <= count && in_time).then_some(tally.started - 1)
    }

    fn test(
        &self,
        worker: &mut Worker,
        name: &str,
        kernel: Marked,
        expected: &str,
    ) -> io::Result<()> {
        let (path, source) = (self.args.out.join(format!("{name}.cl")), kernel.source() + expected);
        if self.args.save {
            return fs::write(path, source);
        }
        let verdict = worker.check(&source);
        let Verdict::Failed(why) = verdict else {
            let mut tally = self.tally();
            *if verdict == Verdict::Agreed { &mut tally.agreed } else { &mut tally.skipped } += 1;
            return Ok(());
        };
        fs::write(&path, &source)?;
        println!("{}: {why}", path.display());
        let fault = kind(&why);
        let seen = *self.tally().faults.entry(fault.clone()).and_modify(|n| *n += 1).or_insert(1);
        if seen <= self.args.shrink {
            let fails = |source: &str| matches!(worker.check(source), Verdict::Failed(why) if kind(&why) == fault);
            fs::write(path.with_extension("min.cl"), kernel.shrink(fails).source())?;
        }
        Ok(())
    }
}
