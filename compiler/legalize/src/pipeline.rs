//! The passes of each [`Phase`], in order.

use strum::{VariantArray, VariantNames};
use vkcl_ir::analysis::{Cfg, Dominators, Loops, routine_entries};
use vkcl_ir::{Function, Type};
use vkcl_opt::PassManager;

use crate::arguments::Arguments;
use crate::error::MAX_INSTRUCTIONS;
use crate::rewrite::instructions;
use crate::specialize::{images, launch, printf, trap};
use crate::sub_groups::{self, Width};
use crate::workarounds::{
    bias, fences, float_folds, frame, long_division, mixed_widths, negations, overflow_tests,
    rotations, small_idioms, three_way, wide_products,
};
use crate::{
    ArgUse, Capabilities, Checks, Context, DataLayout, Error, FieldSource, ImageUse, Interface,
    Phase, Structure, Target, Variant, check, denormals, division, emulate, expand, floats, flow,
    memory, narrow, rounding, tune, verify_phase,
};

/// The names of this crate's passes, a line for each phase.
#[rustfmt::skip]
const PASSES: &[&str] = &[
    "check", "launch", "is_constant", "idioms", "logic", "throughput", "shuffles", "images", "printf",
    "trap", "contract",
    "wide_accesses", "copies", "generic", "atomics", "pointers", "fences",
    "expand", "narrow_by_range", "narrow_by_demand", "division", "long_division", "denormals",
    "rounding", "floats", "float_folds", "strict_fma", "negations", "wide_products", "rotations",
    "three_way", "overflow_tests", "mixed_widths", "small_idioms",
    "long_blocks", "layout", "bias",
    "small_integers", "long_integers",
    "reducible", "sub_groups", "dispatch", "returns", "switches",
];

/// Every pass and phase, of the optimiser too, after which a function can be printed.
pub fn pass_names() -> impl Iterator<Item = &'static str> {
    [vkcl_opt::PASSES, PASSES, <Phase as VariantNames>::VARIANTS].into_iter().flatten().copied()
}

/// A kernel that maps onto Vulkan SPIR-V one instruction at a time.
pub struct Legalized {
    /// The code.
    pub func: Function,
    /// Its control flow. A report of a loop that was cut short finds [`FieldSource::Status`] at
    /// offset 0.
    pub structure: Structure,
    /// The shader's work-group size.
    pub local_size: [u32; 3],
    /// One per binding.
    pub images: Vec<ImageUse>,
    /// What the runtime must give it.
    pub interface: Interface,
}

/// Lowers a flattened kernel for one device and one kind of launch.
///
/// # Panics
/// If the settings ask for the verifier, and it finds that a pass or a phase broke a rule.
pub fn legalize(
    kernel: &Function,
    passes: PassManager,
    data: &DataLayout,
    target: &Target,
    variant: &Variant,
) -> Result<Legalized, Error> {
    match lower(kernel, passes, data, target, variant) {
        Err(Error::Size(_)) if target.checks.intersects(!Checks::BOUNDS) => {
            let target = Target { checks: Checks::BOUNDS, ..target.clone() };
            let mut reduced = lower(kernel, passes, data, &target, variant)?;
            reduced.interface.checks.iter_mut().for_each(|plan| plan.is_reduced = true);
            Ok(reduced)
        }
        outcome => outcome,
    }
}

fn lower(
    kernel: &Function,
    passes: PassManager,
    data: &DataLayout,
    target: &Target,
    variant: &Variant,
) -> Result<Legalized, Error> {
    let args = kernel.kernel.as_ref().map_or(&[][..], |info| &info.args);
    let width = Width::new(kernel, target, variant);
    let target = &width.as_seen(target);
    let mut legalizer = Legalizer {
        width,
        cx: &Context { module: passes.module, data, target, variant, args },
        passes,
        arguments: Arguments::default(),
        pointers: (0..args.len() as u32).map(FieldSource::Arg).collect(),
        local_size: variant.local_size,
        keeps_denormals: kernel.kernel.as_ref().is_none_or(|info| info.keeps_denormals()),
        is_for_intel: kernel
            .kernel
            .as_ref()
            .is_some_and(|it| it.required_sub_group_size().is_some()),
        images: Vec::new(),
        interface: Interface { arg_uses: vec![ArgUse::empty(); args.len()], ..Default::default() },
    };
    let mut func = kernel.clone();
    // Passes add and remove parameters, after which the descriptions would no longer fit them.
    func.kernel = None;
    for &phase in <Phase as VariantArray>::VARIANTS {
        legalizer.run(phase, &mut func)?;
    }
    let structure = Structure::new(&func, target.workarounds());
    if target.workarounds().limit_flag_spans {
        flow::check_spans(&structure.body)?;
    }
    let Legalizer { local_size, images, mut interface, .. } = legalizer;
    interface.sub_group_size = uses_sub_groups(&func).then_some(width.real);
    Ok(Legalized { func, structure, local_size, images, interface })
}

/// What passes leave for later ones, beside the function itself.
struct Legalizer<'a> {
    cx: &'a Context<'a>,
    passes: PassManager<'a>,
    /// What each `Argument` reads.
    arguments: Arguments,
    /// Where each parameter comes from, until [`Phase::Memory`] removes them.
    pointers: Vec<FieldSource>,
    /// The shader's work-group size, which may be the launch's laid out in one row.
    local_size: [u32; 3],
    width: Width,
    keeps_denormals: bool,
    /// Whether it requires a size of sub-group, which is Intel's extension.
    is_for_intel: bool,
    images: Vec<ImageUse>,
    interface: Interface,
}

impl Legalizer<'_> {
    fn run(&mut self, phase: Phase, func: &mut Function) -> Result<(), Error> {
        match phase {
            Phase::Specialize => self.specialize(func)?,
            Phase::Memory => self.memory(func)?,
            Phase::Arithmetic => self.arithmetic(func),
            Phase::Arguments => self.arguments(func),
            Phase::Types => self.types(func)?,
            Phase::Flow => self.flow(func)?,
        }
        self.passes.print(phase.into(), func);
        if self.passes.settings.verify
            && let Err(error) = verify_phase(func, phase, self.cx.target)
        {
            panic!("after {phase}: {error}\n{func}");
        }
        Ok(())
    }

    fn specialize(&mut self, func: &mut Function) -> Result<(), Error> {
        let Self { cx, passes, arguments, pointers, interface, .. } = self;
        // The checker comes first, while every access that the source makes is still there.
        if !cx.target.checks.is_empty() {
            let instrument = |func: &mut _| check::instrument(func, cx, arguments, pointers);
            interface.checks = Some(passes.run("check", func, instrument));
            passes.inline_all(func).map_err(|_| Error::Size(func.values.len()))?;
        }
        self.local_size = passes.run("launch", func, |func| launch::bind(func, cx, arguments));
        passes.optimize(func);
        if passes.changes("is_constant", func, launch::resolve_is_constant) {
            passes.optimize(func);
        }
        passes.remove_accesses(func, |index| cx.is_unaliased(index));
        if cx.target.workarounds().tune_for_gpu {
            tune::tune_for_gpu(func, *passes);
        }
        if self.is_for_intel {
            passes.run("shuffles", func, sub_groups::shuffles::hoist);
        }
        // Only optimisation shows which image and sampler each operation has.
        self.images = passes.run("images", func, |func| images::bind(func, cx, interface))?;
        interface.printf_sites = passes.run("printf", func, |func| printf::lower(func, pointers));
        passes.run("trap", func, |func| trap::lower(func, pointers));
        passes.run("contract", func, floats::contract);
        Ok(())
    }

    fn memory(&mut self, func: &mut Function) -> Result<(), Error> {
        let Self { cx, passes, arguments, pointers, local_size, interface, .. } = self;
        let workarounds = cx.target.workarounds();
        if workarounds.limit_frame {
            passes.run("wide_accesses", func, frame::roll_wide_accesses);
        }
        passes.run("copies", func, memory::copies::expand);
        passes.run("generic", func, |func| memory::generic::resolve(func, cx));
        passes.run("atomics", func, |func| memory::atomics::simplify(func, cx.target));
        passes.run("pointers", func, |func| {
            memory::lower(func, cx, arguments, pointers, *local_size, interface)
        })?;
        passes.run("fences", func, |func| fences::run(func, workarounds));
        Ok(())
    }

    fn arithmetic(&mut self, func: &mut Function) {
        let Self { cx, passes, arguments, local_size, keeps_denormals, .. } = self;
        let workarounds = cx.target.workarounds();
        passes.run("expand", func, expand::run);
        passes.clean(func);
        passes.run("narrow_by_range", func, |func| {
            narrow::by_range(func, cx, arguments, *local_size);
        });
        passes.clean(func);
        passes.run("narrow_by_demand", func, narrow::by_demand);
        passes.clean(func);
        passes.run("division", func, division::by_constants);
        if workarounds.divide_longs && cx.target.supports(Type::I64) {
            passes.run("long_division", func, long_division::expand);
        }
        if *keeps_denormals && !cx.target.can(Capabilities::DENORMALS_64) {
            passes.run("denormals", func, |func| denormals::keep(func, cx.target));
        }
        passes.run("rounding", func, |func| rounding::run(func, cx.target));
        passes.run("floats", func, |func| floats::mend(func, cx.target));
        passes.run("float_folds", func, |func| float_folds::hide(func, cx.target, arguments));
        if workarounds.strict_as_fma {
            passes.run("strict_fma", func, |func| floats::strict_as_fma(func, arguments));
        }
        self.disguise(func);
    }

    /// Hides from the driver's optimiser what it would get wrong.
    fn disguise(&mut self, func: &mut Function) {
        let Self { cx, passes, arguments, local_size, .. } = self;
        let workarounds = cx.target.workarounds();
        if workarounds.hide_small_negations {
            passes.run("negations", func, |func| negations::hide_extended(func, arguments));
            passes.run("negations", func, |func| negations::hide_small(func, arguments));
        }
        if workarounds.hide_bounded_negations {
            passes.run("negations", func, |func| negations::hide_from_bounds(func, arguments));
        }
        if workarounds.hide_wide_products {
            passes.run("wide_products", func, |func| wide_products::hide(func, arguments));
        }
        if workarounds.hide_rotations {
            passes.run("rotations", func, |func| rotations::hide(func, arguments));
        }
        let mixes_widths = workarounds.hide_from_wide_rules && mixed_widths::is_at_risk(func);
        // It pairs comparisons by their operands, which the next passes change.
        if mixes_widths {
            passes.run("three_way", func, |func| three_way::hide(func, arguments));
        }
        if workarounds.hide_overflow_tests {
            passes.run("overflow_tests", func, |func| overflow_tests::hide(func, arguments));
        }
        if mixes_widths {
            let ranges = narrow::Ranges::new(func, cx, arguments, *local_size);
            passes.run("mixed_widths", func, |func| mixed_widths::hide(func, &ranges, arguments));
        }
        passes.run("small_idioms", func, |func| small_idioms::hide(func, workarounds, arguments));
    }

    /// It follows every pass that reads an argument, and precedes the emulation of the 64-bit
    /// address of those that spill.
    fn arguments(&mut self, func: &mut Function) {
        let Self { cx: Context { target, .. }, passes, arguments, interface, .. } = self;
        passes.run("long_blocks", func, |func| flow::split_long_blocks(func, arguments));
        // A cycle with several entries counts as a loop only once it has a header.
        passes.run("reducible", func, flow::make_reducible);
        let status = target.workarounds().report_cut_loops && may_loop(func, target);
        passes.run("layout", func, |func| {
            arguments.place(func, target.push_constant_bytes, status, interface);
        });
        if target.address_bias != 0 {
            passes.run("bias", func, |func| bias::add(func, target.address_bias));
        }
    }

    fn types(&mut self, func: &mut Function) -> Result<(), Error> {
        let (passes, target) = (self.passes, self.cx.target);
        passes.run("small_integers", func, |func| emulate::small::run(func, target));
        if !target.supports(Type::I64) {
            passes.run("long_integers", func, emulate::long::run);
        }
        passes.clean(func);
        // Only now is it known what the shader really uses.
        emulate::check_support(func, target)?;
        if target.workarounds().limit_frame {
            frame::check(func)?;
        }
        Ok(())
    }

    fn flow(&mut self, func: &mut Function) -> Result<(), Error> {
        let passes = self.passes;
        let size = instructions(func).count();
        if size > MAX_INSTRUCTIONS {
            return Err(Error::Size(size));
        }
        passes.run("reducible", func, flow::make_reducible);
        let Self { width, local_size, interface, .. } = self;
        let exchange = passes.run("sub_groups", func, |func| {
            sub_groups::resize(func, *width, local_size[0], interface)
        });
        if exchange.is_some() || flow::needs_dispatch(func, self.cx.target.workarounds()) {
            passes.run("dispatch", func, |func| flow::dispatch(func, exchange.as_ref()))?;
        }
        passes.run("returns", func, flow::merge_returns);
        passes.run("switches", func, flow::split_switches);
        Ok(())
    }
}

fn uses_sub_groups(func: &Function) -> bool {
    use vkcl_ir::Builtin::{SubGroupId, SubGroupLocalId};
    use vkcl_ir::{Op, Scope};
    instructions(func).any(|(_, inst)| match inst.op {
        Op::Builtin(input, _) => matches!(input, SubGroupId | SubGroupLocalId),
        op => matches!(op, Op::SubGroup(_) | Op::Barrier(Scope::SubGroup)),
    })
}

/// Whether the function has a loop, or may get one from its calls or an emulated division.
fn may_loop(func: &Function, target: &Target) -> bool {
    let cfg = Cfg::new(func);
    !target.supports(Type::I64)
        || routine_entries(func).next().is_some()
        || !Loops::new(&cfg, &Dominators::new(&cfg)).headers().is_empty()
}
