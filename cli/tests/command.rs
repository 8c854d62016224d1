//! The command, as a user runs it. This test program also plays the OpenCL application.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use serde_json::{Value, json};
use tempfile::TempDir;
use vkcl_client::{Context, Info, Platform};

/// A folder that is the command's home and working folder.
struct Home(TempDir);

/// The exit code, standard output and standard error.
type Outcome = (i32, String, String);

impl Home {
    fn new() -> Self {
        Self(tempfile::Builder::new().prefix("vkcl é ").tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    /// The command with these arguments, among which `APP` is the application.
    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_vkcl"));
        for word in words.split(' ') {
            match word {
                "APP" => command.arg(env::current_exe().unwrap()).args(["--exact", "application"]),
                _ => command.arg(word),
            };
        }
        command.current_dir(&self.0).env("XDG_CACHE_HOME", self.path("cache"));
        command.env("TMPDIR", self.0.path()).env_remove("VKCL_CACHE_DIR").env("TEST_ITEMS", "4");
        command
    }

    fn run(&self, words: &str) -> Outcome {
        outcome(&mut self.command(words))
    }

    #[track_caller]
    fn succeed(&self, words: &str) -> String {
        let (code, out, errors) = self.run(words);
        assert!(code == 0 && !errors.contains("vkcl:"), "{out}{errors}");
        out
    }

    /// Gives standard error.
    #[track_caller]
    fn fail(&self, words: &str, expected: i32) -> String {
        let (code, out, errors) = self.run(words);
        assert_eq!(code, expected, "{out}{errors}");
        errors
    }
}

fn outcome(command: &mut Command) -> Outcome {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    (output.status.code().expect("no signal"), text(&output.stdout), text(&output.stderr))
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// As a test, this checks that vkcl is what `vkcl run` gives. Under that command, it fills a
/// buffer of four with `TEST_ITEMS` work-items.
#[test]
fn application() {
    let Ok(items) = env::var("TEST_ITEMS") else {
        return assert_has(&Home::new().succeed("run APP"), "1 passed");
    };
    let [platform] = Platform::all().unwrap()[..] else { panic!("there are other platforms") };
    assert_eq!(platform.text(vkcl_client::sys::CL_PLATFORM_NAME).unwrap(), "vkcl");
    let device = platform.devices().unwrap()[0];
    let context = Context::new(&[device]).unwrap();
    let source = "kernel void ones(global int *out) { out[get_global_id(0)] = 1; }";
    let kernel = context.build(source, "").unwrap().kernel("ones").unwrap();
    let (queue, buffer) = (context.queue(device, 0).unwrap(), context.buffer(&[0; 4]).unwrap());
    kernel.set_args(&[&buffer]).unwrap();
    queue.launch(&kernel, &[items.parse().unwrap()], &[]).unwrap();
    assert_eq!(queue.read(&buffer).unwrap(), [1; 4]);
}

#[test]
fn run_passes_on_statuses_and_signals() {
    let home = Home::new();
    for run in ["run -- sh -c", "run --check sh -c"] {
        assert_eq!(outcome(home.command(run).arg("echo --help; exit 7")).0, 7);
        let status = home.command(run).arg("kill -TERM $$").status().unwrap();
        assert_eq!(status.signal(), Some(libc::SIGTERM));

        let mut command = home.command(run);
        command.arg("trap 'exit 9' TERM; sleep 0.2; echo ready; while :; do sleep 0.05; done");
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        Command::new("sh").arg("-c").arg(format!("kill -TERM {}", child.id())).status().unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(9));
    }
    assert_has(&home.fail("run ./absent", 127), "cannot run ./absent");
    assert_has(&home.fail("run --check /", 126), "cannot run /");
}

#[test]
fn run_passes_on_the_vendor() {
    let home = Home::new();
    let mut command = home.command("run --vendor amd printenv VKCL_VENDOR");
    assert_eq!(outcome(&mut command).1, "amd\n");
}

#[test]
fn run_works_with_no_home_and_mends_its_copy_of_the_driver() {
    let home = Home::new();
    home.write("cache", "a file, so that no folder can be made here");
    let (_, vendors, _) = outcome(home.command("run sh -c").arg("printf %s \"$OCL_ICD_VENDORS\""));
    assert!(Path::new(&vendors).starts_with(&home.0) && vendors.ends_with('/'));
    fs::write(Path::new(&vendors).join("libvkcl.so"), "damaged").unwrap();
    home.succeed("run APP");
}

#[test]
fn with_no_device_the_cause_and_the_fix_are_named() {
    let home = Home::new();
    for (words, status) in [("run touch ran", 125), ("doctor", 1)] {
        let (code, _, errors) = outcome(home.command(words).env("VK_DRIVER_FILES", "/absent.json"));
        assert_eq!(code, status);
        assert_has(&errors, "no Vulkan driver");
        assert_has(&errors, "fix: VK_DRIVER_FILES");
    }
    assert_has(&home.fail("run --device abacus touch ran", 125), "\"abacus\" matches none");
    assert!(!home.path("ran").exists());
}

#[test]
fn a_mistyped_setting_is_named_once() {
    let (code, _, errors) = outcome(Home::new().command("run APP").env("VKCL_CHECK", "maybe"));
    let message =
        "vkcl: ignoring VKCL_CHECK=\"maybe\": expected 0, 1 or a list of classes of fault\n";
    assert_eq!((code, errors.matches(message).count()), (0, 1), "{errors}");
}

#[test]
fn check_fails_only_for_an_invalid_access() {
    let home = Home::new();
    home.succeed("run --check APP");
    let mut through_a_script = home.command("run --check sh -c");
    through_a_script.arg("\"$0\" --exact application; exit 0").arg(env::current_exe().unwrap());
    let (code, _, errors) = outcome(through_a_script.env("TEST_ITEMS", "5"));
    assert_eq!(code, 1);
    assert_has(&errors, "<source>:1: kernel 'ones': out-of-bounds write of global argument 'out'");
}

#[test]
fn check_finds_nothing_in_the_benchmarks_and_changes_no_result() {
    let home = Home::new();
    let mut command = home.command("run --check");
    command.arg(env!("CARGO_BIN_EXE_vkcl")).args(["bench", "--quick", "kernel"]);
    let (code, out, errors) = outcome(&mut command);
    assert_eq!(code, 0, "{out}{errors}");
    assert_has(&out, "GFLOP/s");
}

#[test]
fn a_kernel_too_large_for_every_check_keeps_that_of_bounds() {
    let (home, steps) = (Home::new(), "x = p[x]; p[x + 1] = x;".repeat(1600));
    home.write("k.cl", &format!("kernel void k(global int *p, int x) {{ {steps} }}"));
    let shader = home.succeed("compile --check --emit legalized k.cl");
    assert!(shader.contains("atomic.add") && !shader.contains("atomic.exchange"));
}

#[test]
fn the_processes_of_a_run_share_one_trace() {
    let home = Home::new();
    home.write("trace.json", "an older trace");
    let mut command = home.command("run --trace trace.json --profile sh -c");
    command.arg("cd /; for i in 1 2; do \"$0\" --exact application; done");
    let (code, _, errors) = outcome(command.arg(env::current_exe().unwrap()));
    assert_eq!((code, errors.matches("  ones\n").count()), (0, 2), "{errors}");
    let trace: Value = serde_json::from_slice(&fs::read(home.path("trace.json")).unwrap()).unwrap();
    let events = trace["traceEvents"].as_array().unwrap().iter();
    let launches: Vec<_> = events.filter(|event| event["name"] == "ones").collect();
    assert!(launches.len() == 2 && launches[0]["pid"] != launches[1]["pid"]);
    assert_has(&home.fail("run --trace absent/trace.json true", 125), "absent/trace.json");
}

#[test]
fn doctor_runs_a_kernel_and_lists_what_is_emulated() {
    let (code, out, _) =
        outcome(Home::new().command("doctor").env("VKCL_DISABLE", "int64,float64"));
    assert_eq!(code, 0, "{out}");
    let row = |name: &str| out.lines().find(|line| line.trim().starts_with(name)).unwrap();
    assert_has(row("Kernel"), "ok");
    assert_has(row("Emulated"), "long");
    assert_has(row("Absent"), "double");
}

#[test]
fn the_cache_is_shown_and_cleared() {
    let home = Home::new();
    assert_has(&home.succeed("cache"), "Entries: 0\n");
    home.succeed("run APP");
    assert!(!home.succeed("cache show").contains("Entries: 0\n"));
    home.succeed("cache clear");
    assert_eq!(home.path("cache/vkcl").read_dir().unwrap().count(), 0);
}

#[test]
fn install_registers_beside_others_and_uninstall_leaves_nothing() {
    let home = Home::new();
    let folders = "--prefix opt/local --vendors etc/vendors";
    home.succeed(&format!("install {folders}"));
    home.succeed(&format!("install {folders}"));
    let mut application = Command::new(env::current_exe().unwrap());
    application.args(["--exact", "application"]).env("TEST_ITEMS", "4").env("VKCL_CACHE", "0");
    assert_eq!(
        outcome(
            application
                .env("OCL_ICD_VENDORS", home.path("etc/vendors/"))
                .env_remove("OCL_ICD_FILENAMES")
        )
        .0,
        0
    );
    assert_has(&home.fail("uninstall --prefix x --vendors etc/vendors", 1), "another installation");
    home.succeed(&format!("uninstall {folders}"));
    assert_eq!(home.0.path().read_dir().unwrap().count(), 0);

    home.succeed(&format!("install {folders}"));
    home.write("etc/vendors/other.icd", "libother.so");
    home.succeed(&format!("uninstall {folders}"));
    assert!(home.path("etc/vendors/other.icd").exists() && !home.path("opt").exists());

    home.fail("install --prefix opt --vendors etc/vendors/other.icd/below", 1);
    assert!(!home.path("opt").exists());
}

#[test]
fn installed_files_are_for_all_users_whatever_the_umask() {
    let home = Home::new();
    let mut shell = Command::new("sh");
    shell.args(["-c", "umask 077; \"$0\" install --prefix p --vendors v"]).current_dir(&home.0);
    assert_eq!(outcome(shell.arg(env!("CARGO_BIN_EXE_vkcl"))).0, 0);
    let mode = |name| home.path(name).metadata().unwrap().mode() & 0o777;
    let modes = ["p/lib/vkcl", "p/lib/vkcl/libvkcl.so", "v/vkcl.icd"].map(mode);
    assert_eq!(modes, [0o755, 0o644, 0o644]);
}

#[test]
fn compile_writes_every_stage() {
    let home = Home::new();
    home.write("scale.h", "#define SCALED(x) (x * FACTOR)");
    home.write(
        "two.cl",
        "#include \"scale.h\"\n\
         kernel void a(global long *p) { p[get_global_id(0)] = SCALED(p[0]); }\n\
         kernel void b(read_only image2d_t i, sampler_t s, local float4 *l, global float4 *p) {\n\
             *l = read_imagef(i, s, (int2)0); *p = *l; }",
    );
    let emit = |rest: &str| home.succeed(&format!("compile two.cl -DFACTOR=77 {rest}"));
    assert_eq!(emit("--check"), "");
    assert_has(&emit("-e preprocessed").replace(' ', ""), "(p[0]*77)");
    assert_has(&emit("-e ir"), "call ");
    assert!(!emit("-e optimized").contains("call "));
    assert_has(&emit("-e legalized -k a"), "i64");
    assert!(!emit("-e legalized -k a --minimal").contains("i64"));
    emit("-e spirv -o .");
    emit("-e binary -o two.bin");
    home.succeed("compile two.bin -e spirv -k a -o again.spv");
    let [a, b, again] = ["a.spv", "b.spv", "again.spv"].map(|it| fs::read(home.path(it)).unwrap());
    assert!(a == again && a != b && b.starts_with(&[3, 2, 0x23, 7]));
    assert_has(&home.fail("compile two.bin -e spirv -o x.spv", 1), "--kernel");
    assert_has(&home.fail("compile two.bin -k c", 1), "only [\"a\", \"b\"]");
    assert_has(&home.fail("compile two.cl -- -cl-bogus", 1), "unknown option '-cl-bogus'");
    assert_has(&home.fail("compile absent.cl", 1), "cannot read absent.cl");
}

#[test]
fn compile_reports_to_people_and_to_editors() {
    let home = Home::new();
    home.write("a\"b.cl", "\u{feff}// é\r\nkernel void k() {\r\n    int x = missing;\r\n}");
    let plain = home.fail("compile a\"b.cl", 1);
    assert_has(&plain, "a\"b.cl:3:13: error: use of undeclared identifier 'missing'");
    assert!(!plain.contains('\x1b'));
    assert_has(&home.fail("compile a\"b.cl --color always", 1), "\x1b[");

    let (code, out, errors) = home.run("compile a\"b.cl --json");
    let expected = json!([{
        "severity": "error", "message": "use of undeclared identifier 'missing'",
        "file": "a\"b.cl", "line": 3, "column": 13, "length": 7, "notes": [],
    }]);
    assert_eq!((code, serde_json::from_str::<Value>(&out).unwrap(), &*errors), (1, expected, ""));
    assert_eq!(home.succeed("compile a\"b.cl --json -D missing=1"), "[]\n");
}

#[test]
fn the_manual_and_the_completions_cover_the_commands() {
    let home = Home::new();
    let page = home.succeed("man");
    ["VKCL RUN", "\\-\\-profile", "VKCL_CACHE_DIR"].iter().for_each(|it| assert_has(&page, it));
    for shell in ["bash", "zsh", "fish"] {
        assert_has(&home.succeed(&format!("completions {shell}")), "local-size");
    }
}
