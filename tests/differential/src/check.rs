//! Runs one kernel everywhere, and compares the results.
//!
//! Every kernel is called `k` and takes [`PARAMETERS`]. `GROUP` is its work-group size, and there
//! are two groups.

use std::error::Error;

use fastrand::Rng;
use vkcl_client::{Context, Device, Local, Queue};
use vkcl_compiler::ir::interp::{self, Arg, Launch, Trap};
use vkcl_compiler::ir::{Function, Module, verify};
use vkcl_compiler::{Capabilities, Executable, Language, Options, Quirks, Source, Stage, Target};

/// `data` and `in` start with random bytes, and `data` is compared afterwards.
pub(crate) const PARAMETERS: &str =
    "global uchar *data, global const uchar *in, local uchar *scratch, int n";

/// The bytes per work-item in each buffer.
pub(crate) const ITEM_BYTES: usize = 256;

/// The first line of a kernel that needs [`MODERN_FEATURES`].
pub(crate) const MODERN: &str = "// OpenCL C 3.0\n";
const MODERN_FEATURES: [&str; 2] =
    ["__opencl_c_generic_address_space", "__opencl_c_program_scope_global_variables"];

/// A kernel that names one of these needs it.
const EXTENSIONS: [&str; 2] = ["cl_khr_fp16", "cl_khr_fp64"];

/// Starts a line that gives, as a `ulong`, the first bytes that a kernel must leave in `data`.
pub(crate) const EXPECTED: &str = "// Expected: ";

/// A kernel is skipped if it takes more steps than this per work-item. One that runs in a single
/// work-item stays under the loop cap of old lavapipes.
const MAX_ITEM_STEPS: u64 = 40_000;

/// What came of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Every run left the same memory.
    Agreed,
    /// The kernel runs too long, or needs a feature that the device lacks.
    Skipped,
    /// What went wrong. The first line tells the kind of fault.
    Failed(String),
}

/// The interpreter, and perhaps a device.
pub struct Checker {
    group: usize,
    device: Option<(Device, Context, Queue)>,
}

type Result<T> = std::result::Result<T, Box<dyn Error>>;

impl Checker {
    /// `group` is the work-group size.
    pub fn new(group: usize, device: Option<Device>) -> vkcl_client::Result<Self> {
        let open = |device| {
            let context = Context::new(&[device])?;
            let queue = context.queue(device, 0)?;
            vkcl_client::Result::Ok((device, context, queue))
        };
        Ok(Self { group, device: device.map(open).transpose()? })
    }

    /// Runs a kernel.
    pub fn check(&self, source: &str) -> Verdict {
        self.compare(source).unwrap_or_else(|error| Verdict::Failed(error.to_string()))
    }

    fn compare(&self, source: &str) -> Result<Verdict> {
        let modern = source.starts_with(MODERN);
        let extensions = EXTENSIONS.iter().filter(|&name| source.contains(name));
        let mut needs = MODERN_FEATURES.iter().filter(|_| modern).chain(extensions);
        if self.device.as_ref().is_some_and(|(device, ..)| needs.any(|name| !device.has(name))) {
            return Ok(Verdict::Skipped);
        }
        let version = if modern { "3.0" } else { "1.2" };
        let options = format!("-w -cl-std=CL{version} -DGROUP={}", self.group);
        let executable = build(source, &options)?;
        let module = executable.module();
        let kernel = module.functions.values().find(|func| func.kernel.is_some());
        let expected = match self.interpret(module, kernel.ok_or("there is no kernel")?) {
            Err(Trap::TooLong) => return Ok(Verdict::Skipped),
            result => result.map_err(|trap| format!("before optimisation, {trap}"))?,
        };
        if let Some(number) = source.lines().find_map(|line| line.strip_prefix(EXPECTED)) {
            same(&number.parse::<u64>()?.to_le_bytes(), &expected, "the interpreter")?;
        }
        let mut optimized = executable.optimized(0)?.clone();
        let passes = vkcl_opt::PassManager { module, settings: executable.settings() };
        passes.remove_accesses(&mut optimized, |_| true);
        vkcl_legalize::tune_for_gpu(&mut optimized, passes);
        verify::verify_function(&optimized, Some(module))?;
        let result = self.interpret(module, &optimized);
        let result = result.map_err(|trap| format!("after optimisation, {trap}"))?;
        same(&expected, &result, "the optimised kernel")?;
        if let Some((_, context, queue)) = &self.device {
            same(&expected, &self.launch(context, queue, source, &options)?, "the device")?;
        }
        Ok(Verdict::Agreed)
    }

    /// `data` and `in`. Bytes that make words small, or large, are frequent.
    fn buffers(&self) -> [Vec<u8>; 2] {
        let mut rng = Rng::with_seed(1);
        let mut byte =
            |_| [0, 0, 0xff, 0x80, 1, rng.u8(..), rng.u8(..), rng.u8(..)][rng.usize(..8)];
        [(); 2].map(|()| (0..2 * self.group * ITEM_BYTES).map(&mut byte).collect())
    }

    fn interpret(&self, module: &Module, kernel: &Function) -> std::result::Result<Vec<u8>, Trap> {
        let ([data, input], group) = (self.buffers(), self.group as u64);
        let scratch = Arg::Local(self.group * ITEM_BYTES / 4);
        let mut args = [Arg::Buffer(data), Arg::Buffer(input), scratch, Arg::Value(N.into())];
        let max_steps = 2 * group * MAX_ITEM_STEPS;
        interp::run(
            module,
            kernel,
            &Launch { max_steps, ..Launch::new(2 * group, group) },
            &mut args,
        )?;
        let [Arg::Buffer(data), ..] = args else { unreachable!("it was a buffer") };
        Ok(data)
    }

    fn launch(
        &self,
        context: &Context,
        queue: &Queue,
        text: &str,
        options: &str,
    ) -> Result<Vec<u8>> {
        let kernel = context.build(text, options)?.kernel("k")?;
        let [data, input] = self.buffers();
        let (data, input) = (context.buffer(&data)?, context.buffer(&input)?);
        let scratch = Local(self.group * ITEM_BYTES / 4);
        kernel.set_args(&[&data, &input, &scratch, &i32::from_le_bytes(N)])?;
        queue.launch_after(&[], &kernel, &[], &[2 * self.group], &[self.group])?.wait()?;
        Ok(queue.read(&data)?)
    }
}

/// The last argument.
const N: [u8; 4] = 3i32.to_le_bytes();

fn build(source: &str, options: &str) -> Result<Executable> {
    let language = Language {
        device_version: 300,
        c_versions: vec![120, 300],
        vendor: None,
        is_checked: false,
        extensions: EXTENSIONS.map(Into::into).into(),
        features: MODERN_FEATURES
            .iter()
            .chain(&["__opencl_c_int64", "__opencl_c_fp64"])
            .map(|&it| it.into())
            .collect(),
    };
    // These are the features of `Launch::new`.
    let target = Target {
        capabilities: Capabilities::INT64
            | Capabilities::FLOAT16
            | Capabilities::FLOAT64
            | Capabilities::FUSED_FMA
            | Capabilities::FUSED_FMA64,
        quirks: Quirks::empty(),
        push_constant_bytes: 128,
        sub_group_size: 1,
        sub_group_control: Default::default(),
        private_bytes: 0,
        address_bias: 0,
        checks: Default::default(),
    };
    let options = Options::parse(options, Stage::Build)?;
    let built = vkcl_compiler::compile(&Source::new(source.as_bytes()), &options, &language)
        .and_then(|object| Executable::new(&object, &target, &Default::default()));
    Ok(built.output.ok_or_else(|| built.log.to_string())?)
}

fn same(expected: &[u8], found: &[u8], runner: &str) -> Result<()> {
    match expected.iter().zip(found).position(|(a, b)| a != b) {
        None => Ok(()),
        Some(at) => {
            let (found, expected) = (found[at], expected[at]);
            Err(format!("{runner} differs: data[{at}] is {found}, not {expected}").into())
        }
    }
}
