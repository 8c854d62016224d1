use super::number::{self, Kind, Number};
use super::table::{Table, triples};

/// Adds an expression with an oracle in unbounded integers.
fn add<'a>(
    table: &mut Table<'a>,
    [operand, result]: [Number; 2],
    text: &str,
    oracle: impl Fn(i128, i128, i128) -> i128 + 'a,
) {
    table.add(text, result, move |row| {
        let [a, b, c] = row.map(|bits| operand.integer(bits));
        Some(oracle(a, b, c) as u64)
    });
}

fn arithmetic(n: Number, lanes: usize) -> Table<'static> {
    let mut table = Table::new(n, lanes);
    let (t, same) = (&mut table, [n, n]);
    let high = move |a: i128, b| a.wrapping_mul(b) >> n.bits;
    add(t, same, "abs(a)", |a, _, _| a.abs());
    add(t, same, "abs_diff(a, b)", |a, b, _| (a - b).abs());
    add(t, same, "add_sat(a, b)", move |a, b, _| n.saturate(a + b));
    add(t, same, "sub_sat(a, b)", move |a, b, _| n.saturate(a - b));
    add(t, same, "hadd(a, b)", |a, b, _| (a + b) >> 1);
    add(t, same, "rhadd(a, b)", |a, b, _| (a + b + 1) >> 1);
    add(t, same, "clamp(a, min(b, c), max(b, c))", |a, b, c| a.clamp(b.min(c), b.max(c)));
    add(t, same, &format!("max(a, ({})2)", n.name()), |a, _, _| a.max(2));
    add(t, same, "mul_hi(a, b)", move |a, b, _| high(a, b));
    add(t, same, "mad_hi(a, b, c)", move |a, b, c| high(a, b) + c);
    add(t, same, "mad_sat(a, b, c)", move |a, b, c| {
        n.saturate(a.saturating_mul(b).saturating_add(c))
    });
    if n.bits == 32 {
        add(t, same, "mad24(a >> 8, b >> 8, c)", |a, b, c| (a >> 8) * (b >> 8) + c);
    }
    table
}

fn bit_counts(table: &mut Table, n: Number) {
    let width = u64::from(n.bits);
    table.add("clz(a)", n, move |[a, ..]| Some(u64::from(a.leading_zeros()) + width - 64));
    table.add("ctz(a)", n, move |[a, ..]| Some(width.min(a.trailing_zeros().into())));
    table.add("popcount(a)", n, |[a, ..]| Some(a.count_ones().into()));
    table.add("rotate(a, b)", n, move |[a, b, _]| {
        let shifted = u128::from(a) << (b % width);
        Some((shifted | shifted >> width) as u64)
    });
    if n.bits < 64 {
        let text = format!("upsample(a, as_{}#(b))", n.with(Kind::Unsigned).name());
        table.add(&text, Number { bits: 2 * n.bits, ..n }, move |[a, b, _]| Some(a << width | b));
    }
}

#[test]
fn integer_functions_match_unbounded_arithmetic() {
    vkcl_tests::run(|rig| {
        for (n, lanes) in number::integers().zip([1, 3, 2, 1, 4, 1, 1, 2]) {
            let mut table = arithmetic(n, lanes);
            bit_counts(&mut table, n);
            table.check(rig, &triples(&n.corners()));
        }
    });
}

#[test]
fn bit_fields_may_be_empty_or_whole() {
    vkcl_tests::run(|rig| {
        for n in number::integers() {
            let mut table = Table::new(n, 2);
            table.add("bit_reverse(a)", n, move |[a, ..]| Some(a.reverse_bits() >> (64 - n.bits)));
            for (offset, count) in [(0, 0), (n.bits, 0), (0, n.bits), (1, 2), (3, n.bits - 3)] {
                let mask = (1 << count) - 1;
                let sign = (mask + 1) >> 1;
                let mut add = |name, operands, oracle: Box<dyn Fn(i128, i128) -> i128>| {
                    let text = format!("bitfield_{name}({operands}, {offset}, {count})");
                    add(&mut table, [n, n], &text, move |a, b, _| oracle(a, b));
                };
                add("extract_unsigned", "a", Box::new(move |a, _| a >> offset & mask));
                add(
                    "extract_signed",
                    "a",
                    Box::new(move |a, _| (a >> offset & mask ^ sign) - sign),
                );
                add(
                    "insert",
                    "a, b",
                    Box::new(move |a, b| a & !(mask << offset) | (b & mask) << offset),
                );
            }
            table.check(rig, &triples(&n.corners()));
        }
    });
}

#[test]
fn dot_products_respect_signs_and_saturate() {
    vkcl_tests::run(|rig| {
        let (int, uint) = (number::INT, number::INT.with(Kind::Unsigned));
        let mut table = Table::new(uint, 1);
        for (signs, result) in [("uu", uint), ("ss", int), ("us", int), ("su", int)] {
            let byte = move |word: u64, operand: usize, lane: u32| match signs.as_bytes()[operand] {
                b's' => i128::from((word >> (8 * lane)) as i8),
                _ => i128::from((word >> (8 * lane)) as u8),
            };
            let text = format!("dot_acc_sat_4x8packed_{signs}_{}(a, b, c)", result.name());
            table.add(&text, result, move |[a, b, c]| {
                let dot: i128 = (0..4).map(|lane| byte(a, 0, lane) * byte(b, 1, lane)).sum();
                Some(result.saturate(dot + result.integer(c)) as u64)
            });
        }
        table.check(rig, &triples(&uint.corners()));
    });
}
