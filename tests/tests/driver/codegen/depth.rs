//! Control flow that would nest past what drivers take, if it were written out as it stands.

use super::native_and_emulated;
use vkcl_tests::sys::CL_OUT_OF_RESOURCES;
use vkcl_tests::{Case, Rig};

/// Past Mesa's 80 levels.
const LINKS: u32 = 130;

fn chain(links: u32, link: impl Fn(u32) -> String) -> String {
    (0..links).map(link).collect()
}

/// Runs a body that sets `r` from `x`, for inputs at the start, the middle and the end of a chain.
fn check(rig: &Rig, links: u32, body: &str, expected: impl Fn(u32) -> u32) {
    let source = format!(
        "uint f(uint x, global const uint *table) {{ uint r = 0; {body} return r; }}
        kernel void k(global uint *io, global const uint *table) {{
            io[get_global_id(0)] = f(io[get_global_id(0)], table);
        }}"
    );
    let inputs: Vec<u32> = (0..4).chain(14..30).chain(76..84).chain(links - 2..links + 2).collect();
    let (mut io, mut table) = (inputs.clone(), Vec::from_iter(0..links));
    rig.run(source, &[io.len()], &mut [&mut io, &mut table]);
    assert_eq!(io, inputs.into_iter().map(expected).collect::<Vec<_>>(), "{body:.200}");
}

#[test]
fn chains_choose_the_right_link() {
    let bodies = [
        chain(LINKS, |n| format!("if (x == table[{n}]) r = table[{n}] * 3; else ")) + "r = 1;",
        format!("r = {} 1;", chain(LINKS, |n| format!("x == table[{n}] ? table[{n}] * 3 : "))),
        chain(LINKS, |n| format!("if (x == table[{n}]) return {n} * 3;")) + "r = 1;",
        format!(
            "for (uint i = 0; i <= table[0]; i++) {{ {} r = 1; }}",
            chain(LINKS, |n| format!("if (x == table[{n}]) {{ r = {n} * 3; continue; }}"))
        ),
        format!(
            "r = 1; _Pragma(\"unroll\")
            for (uint i = 0; i < {LINKS}; i++) if (x == table[i]) {{ r = i * 3; break; }}"
        ),
    ];
    native_and_emulated(|rig| {
        for body in &bodies {
            check(rig, LINKS, body, |x| if x < LINKS { x * 3 } else { 1 });
        }
    });
}

#[test]
fn each_of_many_exits_from_nested_loops_runs_its_own_code() {
    let exit = |n| match n % 3 {
        0 => format!("if (x + j == table[{n}]) return r * {n};"),
        1 => format!("if (x + j == table[{n}]) {{ if (i) r += 5; r ^= {n}; break; }}"),
        _ => format!("if (x + j == table[{n}]) {{ r += {n}; goto next; }}"),
    };
    let body = format!(
        "for (uint i = 0; i < table[2]; i++) {{
            for (uint j = 0; j < table[3]; j++) {{ r++; {} }}
            r *= 7;
            next:;
        }}",
        chain(20, |n| exit(n * 4 + 1))
    );
    let expected = |x: u32| {
        let mut r = 0;
        'outer: for i in 0..2 {
            for n in x..x + 3 {
                r += 1;
                match (n % 4 == 1 && n < 80).then_some(n % 3) {
                    Some(0) => return r * n,
                    Some(1) => {
                        r = (r + 5 * i) ^ n;
                        break;
                    }
                    Some(_) => {
                        r += n;
                        continue 'outer;
                    }
                    None => {}
                }
            }
            r *= 7;
        }
        r
    };
    native_and_emulated(|rig| check(rig, LINKS, &body, expected));
}

/// The reason for the `MANY_PATHS` quirk.
#[test]
fn a_loop_has_a_long_row_of_selections() {
    let row =
        chain(70, |n| format!("if (x >> {} & 1) r += table[{n}]; else r ^= table[i];", n % 7));
    let body = format!("for (uint i = 0; i < table[3]; i++) {{ {row} }}");
    let pass =
        |x: u32, r, i| (0..70).fold(r, |r, n| if x >> (n % 7) & 1 == 1 { r + n } else { r ^ i });
    vkcl_tests::run(|rig| check(rig, LINKS, &body, |x| (0..3).fold(0, |r, i| pass(x, r, i))));
}

/// SPIR-V allows 1,023 levels.
#[test]
fn a_chain_is_longer_than_spirv_may_nest() {
    let body = chain(1100, |n| format!("if (x == {n}) r = table[{n}] + 2; else ")) + "r = 1;";
    vkcl_tests::run(|rig| check(rig, 1100, &body, |x| if x < 1100 { x + 2 } else { 1 }));
}

#[test]
fn the_flags_of_a_chain_in_a_loop_are_short_lived() {
    let links = chain(1300, |n| format!("if (x == {n}) r += table[{n}] + 2; else "));
    let body = format!("for (uint i = 0; i <= table[0]; i++) {{ {links} r = 1; }}");
    let case = Case::default().env("VKCL_QUIRKS", "many_paths");
    case.run(|rig| check(rig, 1300, &body, |x| if x < 1300 { x + 2 } else { 1 }));
}

#[test]
fn a_ladder_that_would_exhaust_the_drivers_identifiers_is_refused() {
    let case = Case::default().env("VKCL_QUIRKS", "many_paths").env("VKCL_LOG", "error");
    let output = case.run(|rig| {
        let jumps = chain(2000, |n| format!("if (x == {n}) goto L{n}; r = r * 3 + 1;"));
        let labels = chain(2000, |n| format!("L{n}: r = r * 5 ^ x;"));
        let source = format!(
            "kernel void k(global uint *p) {{ uint x = *p, r = x; {jumps} {labels} *p = r; }}"
        );
        let kernel = rig.kernel(source, "");
        let buffer = rig.buffer(&[1u32]);
        kernel.set_args(&[&buffer]).unwrap();
        assert_eq!(rig.queue.launch(&kernel, &[1], &[1]).unwrap_err().code, CL_OUT_OF_RESOURCES);
    });
    assert!(output.stderr.contains("jumps pass over"), "{}", output.stderr);
}

#[test]
fn nested_conditions_run_what_follows_them() {
    let opening = chain(LINKS, |n| format!("if (x > table[{n}]) {{ r += 1;"));
    let body = opening + &"r *= 3; }".repeat(LINKS as usize);
    let expected = |x: u32| x.min(LINKS).wrapping_mul(3u32.wrapping_pow(x.min(LINKS)));
    native_and_emulated(|rig| check(rig, LINKS, &body, expected));
}

#[test]
fn nested_loops_make_every_pass() {
    const LOOPS: u32 = 90;
    let opening = chain(LOOPS, |n| {
        format!("for (uint i{n} = 0; i{n} <= (x == table[{n}]); i{n}++) {{ r += i{n} + 1;")
    });
    let body = opening + &"}".repeat(LOOPS as usize);
    let expected = |x| if x < LOOPS { 2 * LOOPS - x + 1 } else { LOOPS };
    native_and_emulated(|rig| check(rig, LOOPS, &body, expected));
}

/// With six or seven loops, the `SPLIT_WARPS` quirk has some of them undone.
#[test]
fn a_shared_counter_is_stepped_once_for_work_items_that_went_deep() {
    const LEVELS: u32 = 15;
    for loops in [1, 5, 6, 7] {
        let inner = chain(loops - 1, |n| format!("for (uint i{n} = 0; i{n} <= table[0]; i{n}++)"));
        let opening = chain(LEVELS, |n| format!("if (x != table[{n}]) {{"));
        let closing = chain(LEVELS, |n| format!("r += table[{n}]; }}"));
        let body = format!(
            "for (uint i = 0; i < table[3]; i++, r += 1000 * i) {inner} {{ {opening} {closing} }}"
        );
        let expected = |x: u32| 6000 + 3 * (LEVELS - x.min(LEVELS)..LEVELS).sum::<u32>();
        for quirks in ["", "split_warps"] {
            Case::default().env("VKCL_QUIRKS", quirks).run(|rig| check(rig, 20, &body, expected));
        }
    }
}

#[test]
fn a_kernel_returns_early_at_many_places() {
    let exits = chain(LINKS, |n| format!("if (*p == {n}) {{ *p = table[{n}] * 3; return; }}"));
    let source = format!(
        "kernel void k(global uint *p, global const uint *table) {{
            p += get_global_id(0); {exits} *p = 1;
        }}"
    );
    native_and_emulated(|rig| {
        let (mut io, mut table) = (Vec::from_iter(0..=LINKS), Vec::from_iter(0..LINKS));
        rig.run(&source, &[io.len()], &mut [&mut io, &mut table]);
        assert_eq!(io, (0..LINKS).map(|x| x * 3).chain([1]).collect::<Vec<_>>());
    });
}

#[test]
fn a_barrier_waits_for_work_items_that_went_deep() {
    for levels in [13, 16] {
        let opening = chain(levels, |n| format!("if (id % 20 != table[{n}]) {{"));
        let closing = chain(levels, |n| format!("r += table[{n}] + 1; own[{n}] = r; }}"));
        let source = format!(
            "kernel void k(global uint *out, global uint *rows, global const uint *table) {{
                local uint ring[64];
                uint id = get_local_id(0), r = 1;
                global uint *own = rows + 16 * id;
                {opening} {closing}
                ring[id] = r;
                barrier(CLK_LOCAL_MEM_FENCE);
                out[id] = ring[(id + 1) % 64];
            }}"
        );
        vkcl_tests::run(|rig| {
            let (mut out, mut rows) = (vec![0u32; 64], vec![0u32; 16 * 64]);
            let mut table = Vec::from_iter(0..levels);
            rig.launch(
                &rig.kernel(&source, ""),
                &[64],
                &[64],
                &mut [&mut out, &mut rows, &mut table],
            );
            let sum =
                |id: u32| 1 + (levels - ((id + 1) % 64 % 20).min(levels) + 1..=levels).sum::<u32>();
            assert_eq!(out, (0..64).map(sum).collect::<Vec<_>>());
        });
    }
}

#[test]
fn straight_code_that_is_cut_into_pieces_keeps_its_values() {
    const TERMS: u32 = 6500;
    let terms = chain(TERMS, |n| format!("r += x ^ {n};"));
    let body = format!(
        "uint4 early = vload4(0, table) + x; bool odd = x & 1; {terms}
        r += early.x + early.w + (odd ? early.y : 0);"
    );
    let expected = |x| (0..TERMS).map(|n| x ^ n).sum::<u32>() + 2 * x + 3 + x % 2 * (x + 1);
    vkcl_tests::run(|rig| check(rig, 8, &body, expected));
}
