//! The floating-point conversions. Rust's formatter supplies correctly rounded decimal digits.

use super::spec::Spec;

const FRACTION_BITS: usize = f64::MANTISSA_DIGITS as usize - 1;
const HEX_DIGITS: usize = FRACTION_BITS / 4;

pub(super) fn write(text: &mut Vec<u8>, spec: &Spec, value: f64) {
    // The sign of a NaN differs between drivers, and means nothing.
    let mut prefix = spec.sign(value.is_sign_negative() && !value.is_nan()).to_owned();
    let mut body = if value.is_finite() {
        let (digits, exponent) = parts(spec, value.abs());
        let point = if spec.alternate && !digits.contains('.') { "." } else { "" };
        if spec.conversion.eq_ignore_ascii_case(&b'a') {
            prefix += "0x";
        }
        digits + point + &exponent
    } else {
        if value.is_nan() { "nan" } else { "inf" }.to_owned()
    };
    if spec.conversion.is_ascii_uppercase() {
        prefix.make_ascii_uppercase();
        body.make_ascii_uppercase();
    }
    spec.pad(text, &prefix, body.as_bytes(), value.is_finite());
}

/// The digits of a finite magnitude, and the exponent that follows them, if any.
fn parts(spec: &Spec, value: f64) -> (String, String) {
    let precision = spec.precision.unwrap_or(6);
    let (digits, exponent) = match spec.conversion.to_ascii_lowercase() {
        b'a' => return hexadecimal(value, spec.precision),
        b'g' => general(value, precision.max(1), spec.alternate),
        b'e' => {
            let (digits, exponent) = scientific(value, precision);
            (digits, Some(exponent))
        }
        _ => (format!("{value:.precision$}"), None),
    };
    (digits, exponent.map(|exponent| format!("e{exponent:+03}")).unwrap_or_default())
}

fn scientific(value: f64, precision: usize) -> (String, isize) {
    let text = format!("{value:.precision$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (digits.to_owned(), exponent.parse().unwrap_or(0))
}

fn general(value: f64, significant: usize, keep_zeros: bool) -> (String, Option<isize>) {
    let (digits, exponent) = scientific(value, significant - 1);
    let (digits, exponent) = match (significant - 1).checked_add_signed(-exponent) {
        Some(decimals) if exponent >= -4 => (format!("{value:.decimals$}"), None),
        _ => (digits, Some(exponent)),
    };
    (if keep_zeros { digits } else { without_trailing_zeros(&digits) }, exponent)
}

fn without_trailing_zeros(digits: &str) -> String {
    if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits }
        .to_owned()
}

fn hexadecimal(value: f64, precision: Option<usize>) -> (String, String) {
    let biased = (value.to_bits() >> FRACTION_BITS).max(1);
    let exponent = if value == 0.0 { 0 } else { biased as i64 - 1023 };
    let significand = value.to_bits() - ((biased - 1) << FRACTION_BITS);

    let wanted = precision.unwrap_or(HEX_DIGITS);
    let kept = wanted.min(HEX_DIGITS);
    // A double holds the significand exactly, and so does its quotient by a power of two.
    let scale = (1u64 << (4 * (HEX_DIGITS - kept))) as f64;
    let rounded = (significand as f64 / scale).round_ties_even() as u64;

    let digits = format!("{rounded:0width$x}", width = kept + 1);
    let (whole, fraction) = digits.split_at(1);
    let digits = match precision {
        Some(0) => whole.to_owned(),
        Some(_) => format!("{whole}.{fraction:0<wanted$}"),
        None => without_trailing_zeros(&format!("{whole}.{fraction}")),
    };
    (digits, format!("p{exponent:+}"))
}
