//! Generated kernels, against the interpreter.

use vkcl_differential::{Checker, Family, Verdict};
use vkcl_tests::Case;

fn seeds_agree(case: Case, family: Family, seeds: std::ops::Range<u64>) {
    case.run(|rig| {
        let checker = Checker::new(10, Some(rig.device)).unwrap();
        let verdicts = seeds.map(|seed| (seed, checker.check(&family.generate(seed).source())));
        let (failed, others): (Vec<_>, Vec<_>) =
            verdicts.partition(|(_, verdict)| matches!(verdict, Verdict::Failed(_)));
        assert_eq!(failed, []);
        assert!(others.iter().any(|(_, verdict)| *verdict == Verdict::Agreed));
    });
}

#[test]
fn random_kernels() {
    seeds_agree(Case::default(), Family::Mixed, 0..16);
}

#[test]
fn random_kernels_with_every_workaround() {
    seeds_agree(Case::default().env("VKCL_QUIRKS", "all"), Family::Mixed, 16..24);
}

#[test]
fn random_call_graphs() {
    seeds_agree(Case::default(), Family::Calls, 0..8);
}

#[test]
fn random_call_graphs_with_no_inlining() {
    seeds_agree(Case::default().env("VKCL_INLINE_BUDGET", "0"), Family::Calls, 8..16);
}

#[test]
fn random_deep_kernels() {
    seeds_agree(Case::default(), Family::Deep, 0..8);
}

#[test]
fn random_idioms() {
    seeds_agree(Case::default(), Family::Idioms, 0..8);
}

#[test]
fn random_floats() {
    seeds_agree(Case::default(), Family::Floats, 0..16);
}

#[test]
fn random_formulas_with_every_workaround_of_nvidia() {
    let quirks = "byte_swap,small_negation,short_bounds,lost_negation,wide_product,mixed_widths,\
                  signed_rotation,overflow_test,loose_halves,folds_bounds,slow_long_division,\
                  little_tuning";
    for (family, count) in [(Family::Formulas, 16), (Family::Floats, 4), (Family::Idioms, 8)] {
        seeds_agree(Case::default().env("VKCL_QUIRKS", quirks), family, 0..count);
    }
}

/// The reason for the `SPLIT_WARPS` quirk.
#[test]
fn a_ladder_in_a_loop_with_a_shared_counter() {
    vkcl_tests::run(|rig| {
        let checker = Checker::new(40, Some(rig.device)).unwrap();
        assert_eq!(checker.check(include_str!("ladder.cl")), Verdict::Agreed);
    });
}
