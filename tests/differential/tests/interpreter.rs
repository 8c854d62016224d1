//! The first seeds, with no device.

use vkcl_differential::{Checker, Family, Verdict};

fn optimisation_keeps_results(family: Family, count: u64) {
    let checker = Checker::new(3, None).unwrap();
    for seed in 0..count {
        assert_eq!(checker.check(&family.generate(seed).source()), Verdict::Agreed, "seed {seed}");
    }
}

#[test]
fn mixed_kernels() {
    optimisation_keeps_results(Family::Mixed, 500);
}

#[test]
fn deep_kernels() {
    optimisation_keeps_results(Family::Deep, 100);
}

#[test]
fn call_graphs() {
    optimisation_keeps_results(Family::Calls, 100);
}

#[test]
fn formulas() {
    optimisation_keeps_results(Family::Formulas, 200);
}

#[test]
fn floats() {
    optimisation_keeps_results(Family::Floats, 200);
}

#[test]
fn idioms() {
    optimisation_keeps_results(Family::Idioms, 200);
}

#[test]
fn a_wrong_result_is_noticed() {
    let source = "kernel void k(global uchar *data, global uchar *in, local uchar *s, int n) {
        *(global ulong *)data = n;
    }\n// Expected: ";
    let checker = Checker::new(1, None).unwrap();
    assert_eq!(checker.check(&format!("{source}3")), Verdict::Agreed);
    let why = "the interpreter differs: data[0] is 3, not 4";
    assert_eq!(checker.check(&format!("{source}4")), Verdict::Failed(why.into()));
}
