//! Runs a test's closure in a process of its own, and inspects what that process left.

use std::cell::Cell;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{self, Command, ExitStatus};
use std::time::Duration;
use std::{env, io, thread};

use vkcl_system::loader;
use wait_timeout::ChildExt;

use crate::Rig;

#[expect(unsafe_code, reason = "it is C's")]
unsafe extern "C" {
    /// Unlike `process::exit`, it calls the exit handlers on Windows too.
    pub safe fn exit(status: i32) -> !;
}

/// Set in the child, to the number of the test's case that it is to run.
const CHILD: &str = "TEST_VKCL_CASE";
/// Separates what the test runner prints in the child from what the case does.
const START: &str = "\n-- case --\n";
/// What marks a message of Vulkan's validation layer.
const VALIDATION: [&str; 4] = ["Validation Error", "Validation Warning", "VUID-", "SYNC-HAZARD"];
/// The exit code of a case that was skipped, as in Automake.
const SKIPPED: i32 = 77;
const TIME_LIMIT: Duration = Duration::from_secs(300);

thread_local! {
    /// How many cases the current test has started.
    static STARTED: Cell<u32> = const { Cell::new(0) };
}

/// What a case printed.
#[derive(Debug, Default)]
pub struct Output {
    /// Its standard output, where kernels print.
    pub stdout: String,
    /// Its standard error, where the driver logs.
    pub stderr: String,
    /// Whether it ended with [`skip`].
    pub skipped: bool,
}

/// Ends the current case as skipped. `reason` says what is missing.
pub fn skip(reason: &str) -> ! {
    assert!(env::var_os(CHILD).is_some(), "only the body of a case can skip");
    println!("\n{reason}");
    process::exit(SKIPPED)
}

/// Runs `body` with a context and a queue on the first device, in a process of its own.
pub fn run(body: impl FnOnce(&Rig)) -> Output {
    Case::default().run(body)
}

/// A process to run a part of a test in.
///
/// A test may run several. Each child runs the test from its start and skips the earlier cases, so
/// look at outputs only after the last.
#[derive(Default)]
pub struct Case {
    variables: Vec<(&'static str, OsString)>,
    without_loader: bool,
    /// The command that runs it, if any.
    tool: Vec<OsString>,
}

impl Case {
    /// Sets an environment variable.
    #[must_use]
    pub fn env(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.variables.push((name, value.into()));
        self
    }

    /// Has the library stand in for the ICD loader.
    #[must_use]
    pub fn without_loader(self) -> Self {
        Self { without_loader: true, ..self }
    }

    /// Runs it through a command, such as a debugger's. It is skipped if that is not installed.
    #[must_use]
    pub fn under(self, tool: &[&str]) -> Self {
        Self { tool: tool.iter().map(OsString::from).collect(), ..self }
    }

    /// Runs `body` with a context and a queue on the first device.
    pub fn run(self, body: impl FnOnce(&Rig)) -> Output {
        self.run_bare(|| body(&Rig::open()))
    }

    /// Runs `body` before any OpenCL call has been made.
    pub fn run_bare(self, body: impl FnOnce()) -> Output {
        let number = STARTED.replace(STARTED.get() + 1).to_string();
        match env::var(CHILD) {
            Ok(wanted) if wanted == number => {
                print!("{START}");
                io::stdout().flush().expect("standard output is a file");
                if self.without_loader || !loader::OPENCL_IS_LOADER {
                    let path = library().expect("the library has a path");
                    vkcl_client::use_library(&path).expect("the library loads");
                }
                body();
                exit(0)
            }
            Ok(_) => Output::default(),
            Err(_) => self.supervise(&number).expect("the case can be started"),
        }
    }

    fn supervise(self, number: &str) -> io::Result<Output> {
        let (folder, tool) = (tempfile::tempdir()?, self.tool.first().cloned());
        let status = match (self.spawn(number, folder.path()), tool) {
            (Err(error), Some(tool)) if error.kind() == io::ErrorKind::NotFound => {
                record(number, Some(&format!("there is no {}", tool.display())))?;
                return Ok(Output { skipped: true, ..Output::default() });
            }
            (status, _) => status?,
        };
        let text = |name| fs::read(folder.path().join(name));
        let stdout = String::from_utf8_lossy(&text("stdout")?).into_owned();
        let stderr = String::from_utf8_lossy(&text("stderr")?).into_owned();
        let both = format!("{stdout}{stderr}");
        let status = status.unwrap_or_else(|| panic!("no result after {TIME_LIMIT:?}\n{both}"));
        validate_modules(&folder.path().join("dump"))?;
        let skipped = status.code() == Some(SKIPPED);
        assert!(status.success() || skipped, "the case ended with {status}\n{both}");
        assert!(
            !VALIDATION.iter().any(|mark| both.contains(mark)),
            "invalid use of Vulkan\n{both}"
        );
        let (_, stdout) = stdout.split_once(START).expect("the child reached the case");
        record(number, stdout.lines().last().filter(|_| skipped))?;
        Ok(Output { stdout: stdout.to_owned(), stderr, skipped })
    }

    /// Runs the child, and gives its status unless it ran out of time.
    fn spawn(self, number: &str, folder: &Path) -> io::Result<Option<ExitStatus>> {
        fs::write(folder.join("vkcl.icd"), library()?.as_os_str().as_encoded_bytes())?;
        fs::create_dir(folder.join("dump"))?;
        // An emulator of another processor does not follow its program into a child.
        let tools = self.tool.into_iter().chain(env::var_os("TEST_EMULATOR"));
        let mut words = tools.chain([env::current_exe()?.into()]);
        let mut child = Command::new(words.next().expect("there is a program"))
            .args(words)
            .args(["--exact", &test_name(), "--nocapture"])
            .env(CHILD, number)
            // The loader that comes with CUDA needs the last slash.
            .env("OCL_ICD_VENDORS", folder.join(""))
            .env("VKCL_DUMP_DIR", folder.join("dump"))
            .env("VKCL_CACHE_DIR", folder.join("cache"))
            .envs(self.variables)
            .stdout(File::create(folder.join("stdout"))?)
            .stderr(File::create(folder.join("stderr"))?)
            .spawn()?;
        let status = child.wait_timeout(TIME_LIMIT)?;
        if status.is_none() {
            child.kill()?;
            child.wait()?;
        }
        Ok(status)
    }
}

fn test_name() -> String {
    thread::current().name().expect("a test's thread has its name").to_owned()
}

/// Notes that a case of the current test ran, or why it did not.
fn record(number: &str, skip_reason: Option<&str>) -> io::Result<()> {
    let test = test_name();
    if let Some(reason) = skip_reason {
        // The test runner would hide what `eprintln!` prints.
        io::stderr().write_all(format!("skipped {test}: {reason}\n").as_bytes())?;
    }
    let Some(path) = env::var_os("TEST_RECORD") else { return Ok(()) };
    let outcome = if skip_reason.is_some() { "skipped" } else { "ran" };
    // One write, so that the lines of parallel tests do not mix.
    let line = format!("{outcome} {test}#{number}\n");
    File::options().create(true).append(true).open(path)?.write_all(line.as_bytes())
}

fn library() -> io::Result<PathBuf> {
    let path = match env::var_os("TEST_VKCL_LIBRARY") {
        Some(path) => std::path::absolute(path)?,
        None => env::current_exe()?.with_file_name("..").join(loader::DRIVER),
    };
    assert!(path.exists(), "{} is missing: run `cargo build -p vkcl-icd`", path.display());
    Ok(path)
}

/// Runs `spirv-val`, or the program that `TEST_SPIRV_VAL` names, on each module in a folder.
/// If that variable is empty, there is no validator.
fn validate_modules(folder: &Path) -> io::Result<()> {
    let validator = env::var_os("TEST_SPIRV_VAL").unwrap_or_else(|| "spirv-val".into());
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "spv") && !validator.is_empty() {
            let output = Command::new(&validator)
                .args(["--target-env", "vulkan1.1spv1.4"])
                .arg(&path)
                .output()
                .expect("spirv-val, from the spirv-tools package, is installed");
            let complaint = String::from_utf8_lossy(&output.stderr);
            assert!(output.status.success(), "{} is invalid:\n{complaint}", path.display());
        }
    }
    Ok(())
}
