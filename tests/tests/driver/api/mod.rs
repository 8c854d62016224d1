//! The entry points: their rules and error codes.

#[test]
fn a_kernel_runs() {
    vkcl_tests::run(|rig| {
        let mut data = vec![1, 2, 3];
        let source = "kernel void k(global int *p, int n) { p[get_global_id(0)] += n; }";
        rig.run(source, &[3], &mut [&mut data, &mut 10]);
        assert_eq!(data, [11, 12, 13]);
    });
}
