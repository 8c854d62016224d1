#[test]
fn kernels_print_every_kind_of_argument() {
    let output = vkcl_tests::run(|rig| {
        let source = r#"kernel void k(int n, float x) {
            printf("%-4d|%#lx|%c|%5.2s|100%%\n", n, (ulong)n << 40, 'a' + n, "text");
            printf("%.2f %g %a\n", x, x * 0x1p20f, x);
            printf("%v3hhd %.1v2hlf %v2ld\n", (char3)(n, -n, 0), (float2)(x, -x), (long2)(-n));
            printf(n > 0 ? "%s\n" : "never", n > 5 ? "large" : "small");
        }"#;
        rig.run(source, &[1], &mut [&mut 3, &mut 1.5f32]);
    });
    let lines = ["3   |0x30000000000|d|   te|100%", "1.50 1.57286e+06 0x1.8p+0"];
    assert_eq!(output.stdout, lines.join("\n") + "\n3,-3,0 1.5,-1.5 -3,-3\nsmall\n");
}

#[test]
fn output_past_the_buffer_is_cut_at_a_call_and_reported() {
    const ITEMS: usize = 1 << 18;
    let output = vkcl_tests::run(|rig| {
        let source = r#"kernel void k(global uint *printed) {
            if (printf("%v16lx\n", (ulong16)10) == 0)
                atomic_inc(printed);
        }"#;
        let mut printed = vec![0u32];
        rig.run(source, &[ITEMS], &mut [&mut printed]);
        rig.run(r#"kernel void k(uint n) { printf("%u", n); }"#, &[1], &mut [&mut printed[0]]);
    });
    let (lines, printed) = output.stdout.rsplit_once('\n').unwrap();
    let printed: usize = printed.parse().unwrap();
    assert!((1..ITEMS).contains(&printed));
    assert!(lines == vec![["a"; 16].join(","); printed].join("\n"));
}
