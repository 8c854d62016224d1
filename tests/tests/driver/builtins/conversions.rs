use rustc_apfloat::{Float, Round};

use super::number::{self, DOUBLE, Kind, MODES, Number};
use super::table::Table;

fn expected(from: Number, to: Number, bits: u64, mode: Round, saturated: bool) -> Option<u64> {
    let value = from.decode(bits);
    let result = to.encode(value, mode);
    // The device may flush subnormal numbers, but a double still rounds as itself.
    if from.is_subnormal(bits) && (from != DOUBLE || to == DOUBLE) || to.is_subnormal(result) {
        return None;
    }
    if saturated || to.kind == Kind::Float {
        return Some(result);
    }
    let whole = value.to_i128_r(128, mode, &mut false).value;
    let defined = from.kind != Kind::Float || !value.is_nan() && to.saturate(whole) == whole;
    defined.then_some(whole as u64)
}

fn check(rig: &vkcl_tests::Rig, from: Number, lanes: usize, targets: &[Number]) {
    let mut table = Table::new(from, lanes);
    for &to in targets {
        let (default, saturations) = match to.kind {
            Kind::Float => (Round::NearestTiesToEven, &[""][..]),
            _ => (Round::TowardZero, &["", "_sat"][..]),
        };
        if lanes == 1 {
            let cast = format!("({})a", to.name());
            table.add(&cast, to, move |[a, ..]| expected(from, to, a, default, false));
        }
        for (suffix, mode) in MODES.into_iter().chain([("", default)]) {
            for sat in saturations {
                let text = format!("convert_{}#{sat}{suffix}(a)", to.name());
                table.add(&text, to, move |[a, ..]| expected(from, to, a, mode, !sat.is_empty()));
            }
        }
    }
    table.check(rig, &from.edges().into_iter().map(|bits| [bits; 3]).collect::<Vec<_>>());
}

#[test]
fn integers_convert_to_every_type_in_every_mode() {
    vkcl_tests::run(|rig| {
        number::integers().for_each(|from| check(rig, from, 1, &number::all(rig)))
    });
}

#[test]
fn floats_convert_to_every_type_in_every_mode() {
    vkcl_tests::run(|rig| {
        for from in number::floats(rig) {
            check(rig, from, 1, &number::all(rig));
        }
    });
}

#[test]
fn vectors_convert_lane_by_lane() {
    vkcl_tests::run(|rig| {
        check(rig, number::FLOAT, 3, &[Number { kind: Kind::Unsigned, bits: 8 }]);
        check(rig, number::INT, 8, &[number::FLOAT]);
    });
}
