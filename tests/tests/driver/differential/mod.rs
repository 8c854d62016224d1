//! Generated kernels, against the interpreter.

use vkcl_differential::{Checker, Verdict, generate};
use vkcl_tests::Case;

fn seeds_agree(case: Case, seeds: std::ops::Range<u64>) {
    case.run(|rig| {
        let checker = Checker::new(10, Some(rig.device)).unwrap();
        let verdicts = seeds.map(|seed| (seed, checker.check(&generate(seed).source())));
        let (failed, others): (Vec<_>, Vec<_>) =
            verdicts.partition(|(_, verdict)| matches!(verdict, Verdict::Failed(_)));
        assert_eq!(failed, []);
        assert!(others.iter().any(|(_, verdict)| *verdict == Verdict::Agreed));
    });
}

#[test]
fn random_kernels() {
    seeds_agree(Case::default(), 0..16);
}

#[test]
fn random_kernels_with_every_workaround() {
    seeds_agree(Case::default().env("VKCL_QUIRKS", "all"), 16..24);
}
