//! A whole program, ready to give shaders for one device.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};
use vkcl_ir::{Func, Function, KernelInfo, Module, Op, Space};
use vkcl_legalize::{DataLayout, Error, Legalized, MAX_PRIVATE_BYTES};
use vkcl_opt::Optimizer;

use crate::object::place;
use crate::{
    Built, CheckPlan, Checks, Finding, Geometry, GroupUse, Interface, Object, Report, Settings,
    Target, Variant, check, floats, guard,
};

/// A kernel of an executable.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// Its name.
    pub name: String,
    /// Its arguments and attributes.
    pub info: KernelInfo,
}

/// The memory that a kernel needs, whatever its arguments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MemoryUse {
    /// Its local variables, per work-group.
    pub local_bytes: u64,
    /// An estimate of its private memory, per work-item.
    pub private_bytes: u64,
}

/// A Vulkan compute shader.
#[derive(Clone, Debug)]
pub struct Shader {
    /// The SPIR-V module. Its entry point is `main`.
    pub words: Vec<u32>,
    /// What a dispatch must give it.
    pub interface: Interface,
}

/// Why a kernel could not become a shader, as a sentence for the log.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ShaderError(String);

/// A whole program for one device. Its methods may run on several threads at once.
pub struct Executable {
    target: Target,
    optimizer: Optimizer,
    data: DataLayout,
    kernels: Vec<Kernel>,
    /// One per kernel.
    functions: Vec<Func>,
    /// One per kernel.
    optimized: Vec<OnceLock<Result<Function, ShaderError>>>,
}

impl Executable {
    /// Adds the built-in functions to an object of any kind, and checks that it is a whole
    /// program that the device can run. No kernel is optimised until it is needed.
    pub fn new(object: &Object, target: &Target, settings: &Settings) -> Built<Self> {
        guard::build(|| Built::collect(|log| Self::checked(&object.module, target, settings, log)))
    }

    /// Builds kernels of the runtime's own. They are OpenCL C 1.2, with no extension.
    pub fn of_runtime(source: &str, target: &Target, settings: &Settings) -> Built<Self> {
        guard::build(|| {
            let config = vkcl_frontend::Config::default();
            let (output, log) = vkcl_frontend::compile(
                &config,
                "<runtime>",
                source.as_bytes(),
                vkcl_shaders::BUILTINS,
            );
            Built { output, log }.and_then(|module| {
                Built::collect(|log| Self::checked(&module, target, settings, log))
            })
        })
    }

    fn checked(
        module: &Module,
        target: &Target,
        settings: &Settings,
        log: &mut Report,
    ) -> Option<Self> {
        check::program(module, target, log);
        if log.has_errors() {
            return None;
        }
        let defined = module.functions.iter().filter(|(_, func)| !func.is_declaration());
        let (functions, kernels): (Vec<_>, Vec<_>) = defined
            .filter_map(|(id, func)| {
                Some((
                    id,
                    Kernel { name: func.name.clone(), info: func.kernel.as_deref()?.clone() },
                ))
            })
            .unzip();
        let program = module;
        let mut module = program.clone();
        floats::link_library(&mut module, target);
        let is_own = |id| program.functions.get(id).is_some_and(|func| !func.is_declaration());
        prepare_checks(&mut module, target.checks, is_own);
        let data = DataLayout::new(&module);
        let optimizer = Optimizer::new(module, |feature| target.has(feature), settings.clone())
            .with_builtins(|id| !is_own(id));
        check::calls(&optimizer, &functions, log);
        let optimized = functions.iter().map(|_| OnceLock::new()).collect();
        let this = Self { target: target.clone(), optimizer, data, kernels, functions, optimized };
        if !log.has_errors() {
            this.check_private_memory(log);
        }
        Some(this)
    }

    /// Only optimising a kernel tells its private memory, so that is done now if it may be too much.
    fn check_private_memory(&self, log: &mut Report) {
        let mut known = FxHashMap::default();
        for (kernel, &func) in self.functions.iter().enumerate() {
            if check::inlined_frame_bytes(self.module(), func, &mut known) > MAX_PRIVATE_BYTES
                && let Ok(MemoryUse { private_bytes, .. }) = self.memory_use(kernel)
                && private_bytes > MAX_PRIVATE_BYTES
            {
                let place = place(self.module(), self.module().functions[func].loc);
                log.error(place, Error::PrivateMemory(private_bytes).to_string());
            }
        }
    }

    /// The program's code, with the built-in functions that it needs.
    pub fn module(&self) -> &Module {
        self.optimizer.module()
    }

    /// The settings that it was made with.
    pub fn settings(&self) -> &Settings {
        self.optimizer.passes().settings
    }

    /// The text of all that its shaders depend on. Programs with equal text and settings give equal
    /// shaders.
    pub fn code_text(&self) -> String {
        vkcl_ir::text::print_code(self.module())
    }

    /// The kernels, in the order of their definitions. Other methods take an index into these.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// The size of the program's variables and constants on the device. It may be zero.
    pub fn data_size(&self) -> u64 {
        self.data.size()
    }

    /// Their initial bytes, when they are placed at `address`, a multiple of [`Self::data_align`].
    pub fn data_image(&self, address: u64) -> Vec<u8> {
        self.data.image(self.module(), address)
    }

    /// The alignment that the program's data needs.
    pub fn data_align(&self) -> u64 {
        self.data.align()
    }

    /// `CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE`. Unless it is zero, kernels may write the data.
    pub fn global_variable_bytes(&self) -> u64 {
        let variables = self.module().globals.values().filter(|data| data.space == Space::Global);
        variables.map(|data| data.size).sum()
    }

    /// A kernel as one optimised function. The first call for each kernel does the work.
    pub fn optimized(&self, kernel: usize) -> Result<&Function, ShaderError> {
        let flatten = || self.guarded(kernel, || self.optimizer.flatten(self.functions[kernel]));
        self.optimized[kernel].get_or_init(flatten).as_ref().map_err(Clone::clone)
    }

    /// The memory that a kernel needs. This optimises the kernel, unless that was done before.
    pub fn memory_use(&self, kernel: usize) -> Result<MemoryUse, ShaderError> {
        let func = self.optimized(kernel)?;
        let used: FxHashSet<_> = check::used_variables(func).collect();
        let variables = used.into_iter().map(|global| &self.module().globals[global]);
        // Applications give a local argument all that is left, so the padding before it counts.
        let is_local = |arg: &vkcl_ir::ArgInfo| arg.kind == vkcl_ir::ArgKind::Pointer(Space::Local);
        let unit = if self.kernels()[kernel].info.args.iter().any(is_local) { 16 } else { 1 };
        let locals = variables.filter(|it| it.space == Space::Local);
        let local_bytes = locals.map(|it| it.size.next_multiple_of(unit)).sum();
        Ok(MemoryUse { local_bytes, private_bytes: check::frame_bytes(func) })
    }

    /// What the checker found in a launch, from its buffer of records.
    pub fn findings(
        &self,
        kernel: usize,
        plan: &CheckPlan,
        launch: &Geometry,
        buffer: &[u8],
    ) -> Vec<Finding> {
        plan.findings(self.module(), self.functions[kernel], launch, buffer)
    }

    /// What a kernel's code does with its work-group.
    pub fn group_use(&self, kernel: usize) -> Result<GroupUse, ShaderError> {
        if self.target.checks.contains(Checks::RACES) {
            return Ok(GroupUse::ALL);
        }
        self.optimized(kernel).map(GroupUse::of)
    }

    /// One variant of a kernel, as it is just before it becomes SPIR-V.
    pub fn legalized(&self, kernel: usize, variant: &Variant) -> Result<Function, ShaderError> {
        self.lower(kernel, variant, |legalized| legalized.func)
    }

    /// Makes the shader for one variant of a kernel. The caller keeps it: only the work that all
    /// variants share is remembered here.
    pub fn shader(&self, kernel: usize, variant: &Variant) -> Result<Shader, ShaderError> {
        self.lower(kernel, variant, |legalized| Shader {
            words: vkcl_spirv::write(&legalized, &self.target),
            interface: legalized.interface,
        })
    }

    fn lower<T>(
        &self,
        kernel: usize,
        variant: &Variant,
        finish: impl FnOnce(Legalized) -> T,
    ) -> Result<T, ShaderError> {
        let func = self.optimized(kernel)?;
        self.guarded(kernel, || {
            vkcl_legalize::legalize(
                func,
                self.optimizer.passes(),
                &self.data,
                &self.target,
                variant,
            )
            .map(finish)
        })
    }

    /// Runs a stage on a kernel, and names the kernel in its error.
    fn guarded<T, E: ToString>(
        &self,
        kernel: usize,
        stage: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, ShaderError> {
        guard::run(|| stage().map_err(|error| error.to_string()))
            .flatten()
            .map_err(|text| ShaderError(format!("kernel '{}': {text}", self.kernels[kernel].name)))
    }
}

/// A binary that was made under the checker has its marks, which are dropped without it.
fn prepare_checks(module: &mut Module, checks: Checks, is_own: impl Fn(Func) -> bool) {
    if !checks.is_empty() {
        vkcl_legalize::prepare_checks(module, checks, is_own);
        return vkcl_shaders::link(module);
    }
    for (_, func) in module.functions.iter_mut().filter(|(id, _)| is_own(*id)) {
        for block in func.blocks.values_mut() {
            block.insts.retain(|&value| !matches!(func.values[value].op, Op::Check(_)));
        }
    }
}
