//! Sources that grow in one way each.

/// A name, a usual size, and what makes the source.
type Shape = (&'static str, usize, fn(usize) -> String);

pub const ALL: &[Shape] = &[
    ("statements", 2000, |n| kernel("", &each(n, |i| format!("x = x * {i} + p[x & 63];")))),
    ("variables", 2000, |n| {
        let body = each(n, |i| format!("uint v{i} = p[{i}];"))
            + &each(n, |i| format!("x = x * 3 + v{i};"));
        kernel("", &body)
    }),
    ("branches", 1000, |n| kernel("", &each(n, |i| format!("if (x & {i}) x = p[x & 63] + {i};")))),
    ("selections", 1000, |n| kernel("", &each(n, |i| format!("x = x > {i} ? x - {i} : x * 3;")))),
    ("returns", 1000, |n| {
        kernel("", &each(n, |i| format!("if (x == {i}) return; x = p[x & 63];")))
    }),
    ("loops", 300, |n| {
        kernel("", &each(n, |i| format!("for (int i = 0; i < p[{i}]; i++) x += p[i];")))
    }),
    ("unrolled", 200, |n| {
        let sum = "for (int i = 0; i < 4; i++) x = x * 3 + a[i];";
        kernel("", &each(n, |i| format!("{{ uint a[4] = {{x, p[{i}], {i}}}; {sum} }}")))
    }),
    ("cases", 1000, |n| {
        let cases = each(n, |i| format!("case {i}: x = p[{i}] * x; break;"));
        kernel("", &format!("switch (x) {{ {cases} }}"))
    }),
    ("functions", 1000, |n| {
        let functions = each(n, |i| format!("uint f{i}(uint x) {{ return x * {i} ^ x >> 3; }}"));
        kernel(&functions, &each(n, |i| format!("x = f{i}(x);")))
    }),
    ("chain", 1000, |n| {
        let chain = each(n, |i| format!("uint f{i}(uint x) {{ return f{}(x * {i}) ^ x; }}", i - 1));
        kernel(&format!("uint f0(uint x) {{ return x; }}\n{chain}"), &format!("x = f{n}(x);"))
    }),
    ("kernels", 200, |n| {
        each(n, |i| format!("kernel void k{i}(global float *p) {{ p[get_global_id(0)] *= {i}; }}"))
    }),
    ("macros", 5000, |n| {
        kernel(
            &each(n, |i| format!("#define M{i}(x) ((x) + {i})")),
            &each(n, |i| format!("x = M{i}(x);")),
        )
    }),
    ("table", 20_000, |n| {
        kernel(&format!("constant uint t[] = {{ {} }};", each(n, |i| format!("{i},"))), "x = t[x];")
    }),
    ("pointers", 1000, |n| {
        let targets = each(n, |i| format!("constant uint c{i} = {i};"));
        let table = each(n, |i| format!("&c{i},"));
        let head = format!("{targets} constant uint *constant t[] = {{ {table} }};");
        kernel(&head, &each(n, |i| format!("x = x * 3 + *t[{i} - 1];")))
    }),
];

fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(|index| line(index) + "\n").collect()
}

fn kernel(head: &str, body: &str) -> String {
    format!(
        "{head}\nkernel void k(global uint *p) {{ uint x = p[get_global_id(0)];\n{body} *p = x; }}"
    )
}
