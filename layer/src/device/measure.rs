//! Measures the arithmetic of a driver that [nothing is known of](super::drivers).
//!
//! GLSL.std.450 gives every `Fma` that is marked `NoContraction` the same precision, so one kernel
//! speaks for all. Roots and powers are sampled, and must stay well within the bound to count.

use bytemuck::{Pod, Zeroable};
use fastrand::Rng;
use vkcl_cache::{Key, Store};
use vkcl_compiler::{
    Capabilities, Checks, Executable, Facts, Language, Options, Settings, Shader, Source, Stage,
    Target, Variant, compile,
};
use vkcl_settings::log;

use super::{Probe, trial};
use crate::{Error, Result};

const SOURCE: &str = include_str!("../../../shaders/runtime/measure.cl");
const SAMPLES: usize = 1 << 14;
const GROUP_SIZE: u32 = 64;

/// The largest error of a sample, in ulp. OpenCL allows `sqrt` 3, and the library `Exp2` 2.
const ROOT_ERROR: f64 = 2.0;
const POWER_ERROR: f64 = 1.5;

#[repr(C)]
#[derive(Clone, Copy)]
struct Sample {
    x: f32,
    root: f32,
    inverse_root: f32,
    exponent: f32,
    power: f32,
    /// Two factors and an addend, which the result replaces.
    narrow: [f32; 3],
    wide: [f64; 3],
}

// SAFETY: it holds only numbers.
unsafe impl Zeroable for Sample {}
// SAFETY: and the floats fill a multiple of 8 bytes, so there is no padding.
unsafe impl Pod for Sample {}

/// What was found out.
#[derive(Clone, Copy, Default)]
pub(super) struct Measured {
    pub capabilities: Capabilities,
    /// Where a buffer was put.
    pub address: u64,
}

/// What the device can do beyond `target`. A failure gives nothing, and is not remembered.
pub(super) fn recall_or_measure(
    instance: &ash::Instance,
    probe: &Probe,
    target: &Target,
) -> Measured {
    let settings = vkcl_settings::get();
    let folder = settings.cache_folder().filter(|_| settings.cache);
    let store = folder.map(|folder| Store::new(&folder, settings.cache_bytes()));
    let key = Key::of(&(env!("COMPILER_BUILD"), SOURCE, probe.compiler_identity(), target));
    let read = |store: &Store| bytemuck::try_pod_read_unaligned::<[u64; 2]>(&store.get(&key)?).ok();
    if let Some([bits, address]) = store.as_ref().and_then(read) {
        return Measured { capabilities: Capabilities::from_bits_truncate(bits), address };
    }
    let measured = match measure(instance, probe, target) {
        Ok(measured) => measured,
        Err(error) => {
            log!(Warn, "the arithmetic of {} could not be measured: {error}", probe.name);
            return Measured::default();
        }
    };
    log!(Info, "{} was measured: {:?}", probe.name, measured.capabilities);
    let entry = [measured.capabilities.bits(), measured.address];
    if let Some(Err(error)) = store.map(|store| store.put(&key, bytemuck::bytes_of(&entry))) {
        log!(Warn, "an entry could not be added to the cache: {error}");
    }
    measured
}

fn measure(instance: &ash::Instance, probe: &Probe, target: &Target) -> Result<Measured> {
    let before = samples();
    let mut after = before.clone();
    let (groups, data) = (SAMPLES as u32 / GROUP_SIZE, bytemuck::cast_slice_mut(&mut after));
    let address = trial::run(instance, probe, &shader(target)?, groups, data)?;
    Ok(Measured { capabilities: judge(&before, &after), address })
}

fn shader(target: &Target) -> Result<Shader> {
    // The driver's own instructions are wanted, with nothing around them.
    let mut target = target.clone();
    target.capabilities |= Capabilities::DENORMALS_64;
    target.capabilities -= Capabilities::FMA_INSTRUCTION;
    target.checks = Checks::empty();
    target.address_bias = 0;
    let doubles = target.can(Capabilities::FLOAT64).then(|| "cl_khr_fp64".to_owned());
    let language = Language {
        device_version: 120,
        c_versions: vec![120],
        extensions: doubles.into_iter().collect(),
        features: Vec::new(),
        vendor: None,
        is_checked: false,
    };
    let options = Options::parse("", Stage::Build).expect("no option is invalid");
    let built = compile(&Source::new(SOURCE.as_bytes()), &options, &language)
        .and_then(|object| Executable::new(&object, &target, &Settings::default()));
    let executable = built.output.ok_or_else(|| Error::OutOfResources(built.log.to_string()))?;
    let local_size = [GROUP_SIZE, 1, 1];
    let facts = Facts::NO_OFFSET | Facts::SMALL_IDS | Facts::FIRST_GROUP_ZERO;
    let variant = Variant::uniform(local_size, vec![0], facts);
    Ok(executable.shader(0, &variant)?)
}

fn samples() -> Vec<Sample> {
    let sizes =
        [0.0, 1e-40, f32::MIN_POSITIVE, 1.0, 128.0, 1e10, f32::MAX, f32::INFINITY, f32::NAN];
    let mut specials = sizes.into_iter().flat_map(|size| [size, -size]);
    let mut rng = Rng::with_seed(1);
    let sample = |index: usize| {
        let special = specials.next();
        // Two thirds of the exponents are small, and have bits that large ones lack.
        let span = [256.0, 2.0, 0.01][index % 3];
        let (a, b) = (1.0 + rng.f64(), 1.0 + rng.f64());
        // One addend leaves only the product's error, and the other makes the sum round.
        let addend = |product: f64| if index.is_multiple_of(2) { -product } else { a - b };
        Sample {
            x: special.unwrap_or(f32::from_bits(rng.u32(..f32::INFINITY.to_bits()))),
            exponent: special.unwrap_or(((rng.f64() - 0.5) * span) as f32),
            narrow: [a, b, addend(a * b)].map(|it| it as f32),
            wide: [a, b, addend(a * b)],
            ..Sample::zeroed()
        }
    };
    (0..SAMPLES).map(sample).collect()
}

fn judge(before: &[Sample], after: &[Sample]) -> Capabilities {
    use Capabilities as C;
    let mut all = C::FUSED_FMA | C::FUSED_FMA64 | C::ACCURATE_ROOTS | C::ACCURATE_EXP2;
    for (given, got) in before.iter().zip(after) {
        let ([a, b, c], [x, y, z]) = (given.narrow, given.wide);
        let roots = is_close(got.root, given.x, f64::sqrt, ROOT_ERROR)
            && is_close(got.inverse_root, given.x, |x| x.sqrt().recip(), ROOT_ERROR);
        let holds = [
            (C::FUSED_FMA, got.narrow[2] == libm::fmaf(a, b, c)),
            (C::FUSED_FMA64, got.wide[2] == libm::fma(x, y, z)),
            (C::ACCURATE_ROOTS, roots),
            (C::ACCURATE_EXP2, is_close(got.power, given.exponent, f64::exp2, POWER_ERROR)),
        ];
        holds.into_iter().filter(|(_, holds)| !holds).for_each(|(failed, _)| all -= failed);
    }
    all
}

/// Whether a result is within `bound` ulp of a function's. Denormals may count as zero.
fn is_close(actual: f32, x: f32, function: fn(f64) -> f64, bound: f64) -> bool {
    let flushed = |x: f32| if x.is_subnormal() { 0f32.copysign(x) } else { x };
    [x, flushed(x)].into_iter().map(|x| function(x.into())).any(|wanted| {
        let rounded = wanted as f32;
        if rounded.is_normal() {
            let ulp = rounded.abs() - rounded.abs().next_down();
            return (f64::from(actual) - wanted).abs() <= bound * f64::from(ulp);
        }
        flushed(actual).to_bits() == flushed(rounded).to_bits()
            || actual.is_nan() && wanted.is_nan()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What a device lacks whose results are the host's, but for a fault.
    fn lacks(fault: fn(&Sample, &mut Sample)) -> Capabilities {
        let before = samples();
        let run = |fault: fn(&Sample, &mut Sample)| {
            let compute = |given: &Sample| {
                let ([a, b, c], [x, y, z]) = (given.narrow, given.wide);
                let mut got = Sample {
                    root: given.x.sqrt(),
                    inverse_root: f64::from(given.x).sqrt().recip() as f32,
                    power: f64::from(given.exponent).exp2() as f32,
                    narrow: [a, b, libm::fmaf(a, b, c)],
                    wide: [x, y, libm::fma(x, y, z)],
                    ..*given
                };
                fault(given, &mut got);
                got
            };
            judge(&before, &before.iter().map(compute).collect::<Vec<_>>())
        };
        run(|_, _| {}) - run(fault)
    }

    #[test]
    fn each_fault_costs_its_own_capability() {
        use Capabilities as C;
        let unfused = |given: &Sample, got: &mut Sample| {
            got.narrow[2] = given.narrow[0] * given.narrow[1] + given.narrow[2];
        };
        assert_eq!(lacks(unfused), C::FUSED_FMA);
        assert_eq!(lacks(|_, got| got.wide[2] = (got.wide[2] as f32).into()), C::FUSED_FMA64);
        assert_eq!(lacks(|_, got| got.root = got.root.abs()), C::ACCURATE_ROOTS);
        assert_eq!(lacks(|given, got| got.root = given.x * got.inverse_root), C::ACCURATE_ROOTS);
        assert_eq!(lacks(|_, got| got.power *= 1.0 + f32::EPSILON), C::ACCURATE_EXP2);
        assert_eq!(lacks(|_, got| got.power = got.power.min(f32::MAX)), C::ACCURATE_EXP2);
    }

    #[test]
    fn a_device_that_ran_nothing_is_granted_nothing() {
        assert_eq!(judge(&samples(), &samples()), Capabilities::empty());
    }
}
