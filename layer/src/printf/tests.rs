use super::spec::MAX_FIELD;
use super::*;

const DATA_ADDRESS: u64 = 0x7000_0000_1000;
/// The program's data is this string, and then the format.
const STRING: &[u8] = b"volume\0";

type Value = (Type, Vec<u64>);

fn int(value: i32) -> Value {
    (Type::I32, vec![u64::from(value as u32)])
}

fn double(value: f64) -> Value {
    (Type::F64, vec![value.to_bits()])
}

fn pointer(address: u64) -> Value {
    (Type::PTR, vec![address])
}

/// A launch that makes one call.
struct Launch {
    record: Vec<u8>,
    sites: [Vec<Type>; 1],
    data: Vec<u8>,
}

impl Launch {
    fn new(format: &str, values: &[Value]) -> Self {
        let values = [&[pointer(DATA_ADDRESS + STRING.len() as u64)], values].concat();
        let mut record = 1u32.to_le_bytes().to_vec();
        for (ty, lanes) in &values {
            for lane in lanes {
                record.extend(&lane.to_le_bytes()[..Argument::lane_stride(*ty)]);
            }
        }
        let sites = [values.iter().map(|(ty, _)| *ty).collect()];
        Self { record, sites, data: [STRING, format.as_bytes(), b"\0"].concat() }
    }

    fn render(&self, records: &[u8]) -> String {
        let buffer = [&[0; PRINTF_HEADER_BYTES as usize], records].concat();
        String::from_utf8(render(&buffer, &self.sites, &self.data, DATA_ADDRESS)).unwrap()
    }
}

fn printed(format: &str, values: &[Value]) -> String {
    let launch = Launch::new(format, values);
    launch.render(&launch.record)
}

#[test]
fn integers_follow_their_flags() {
    for (format, value, expected) in [
        ("%d", i32::MIN, "-2147483648"),
        ("%+05d", 42, "+0042"),
        ("% -05i|", 42, " 42  |"),
        ("%08.3d", -7, "    -007"),
        ("%.0d|", 0, "|"),
        ("%+u", -1, "4294967295"),
        ("%#o", 8, "010"),
        ("%#.0o", 0, "0"),
        ("%#.4o", 8, "0010"),
        ("%#06x", 255, "0x00ff"),
        ("%#X", 0, "0"),
        ("%hhd", 0x180, "-128"),
        ("%hx", -1, "ffff"),
        ("%ld", -3, "-3"),
        ("%3c", 65, "  A"),
    ] {
        assert_eq!(printed(format, &[int(value)]), expected, "{format}");
    }
    let long = (Type::I64, vec![1 << 63 | 5]);
    assert_eq!(printed("%ld %d", &[long.clone(), long]), "-9223372036854775803 5");
}

#[test]
fn floats_are_rounded_correctly() {
    for (format, value, expected) in [
        ("%f", -0.0, "-0.000000"),
        ("%.0f", 2.5, "2"),
        ("%.1f", 0.25, "0.2"),
        ("%#.0f", 3.0, "3."),
        ("%+09.2f", 1.005, "+00001.00"),
        ("%e", 0.0, "0.000000e+00"),
        ("%.2E", 9.999e99, "1.00E+100"),
        ("%#.0e", 1.5e-7, "1.e-07"),
        ("%g", 100000.0, "100000"),
        ("%g", 999999.5, "1e+06"),
        ("%g", 0.0001, "0.0001"),
        ("%G", 0.00001234, "1.234E-05"),
        ("%#.3g", 1.0, "1.00"),
        ("%.0g", 0.0, "0"),
        ("%a", 1.0, "0x1p+0"),
        ("%a", 0.0, "0x0p+0"),
        ("%A", -0.1, "-0X1.999999999999AP-4"),
        ("%.0a", 1.5, "0x2p+0"),
        ("%.1a", 1.03125, "0x1.0p+0"),
        ("%#.0a", 2.0, "0x1.p+1"),
        ("%012.2a", 1.5, "0x0001.80p+0"),
        ("%.14a", 1.5, "0x1.80000000000000p+0"),
        ("%a", f64::from_bits(1), "0x0.0000000000001p-1022"),
        ("%06f", f64::NEG_INFINITY, "  -inf"),
        ("%A", f64::NAN, "NAN"),
    ] {
        assert_eq!(printed(format, &[double(value)]), expected, "{format}");
    }
}

#[test]
fn vectors_print_every_lane() {
    let bytes = (Type::I8.with_lanes(3), vec![0xdead_00fa, 1, 0x80]);
    assert_eq!(printed("%#v3hhx %v3d", &[bytes.clone(), bytes]), "0xfa,0x1,0x80 -6,1,-128");
    let halves = (Type::F16.with_lanes(2), vec![0x3c00, 0xc100]);
    assert_eq!(printed("%5.1v2hf", &[halves]), "  1.0, -2.5");
    let floats = (Type::F32.with_lanes(2), vec![0x3f00_0000, 0x7f80_0000]);
    assert_eq!(printed("%v2hlg;%d", &[floats, int(1)]), "0.5,inf;1");
}

#[test]
fn strings_come_only_from_the_programs_data() {
    let word = || pointer(DATA_ADDRESS);
    assert_eq!(printed("%s|%-5.3s|%p", &[word(), word(), word()]), "volume|vol  |0x700000001000");
    assert_eq!(printed("%s %s %s", &[pointer(0), pointer(!0), int(3)]), "(null) (null) (null)");
}

#[test]
fn invalid_conversions_are_printed_as_they_stand() {
    for format in ["%n", "%*d", "%v5d", "%1$d", "é %", "%.", "%hl"] {
        assert_eq!(printed(format, &[int(1)]), format);
    }
    assert_eq!(printed("%d%% %5s", &[int(1)]), "1% %5s");
    assert_eq!(printed("%f %v4d", &[int(-2), int(7), int(8)]), "-2.000000 7");
}

#[test]
fn huge_fields_are_bounded() {
    for conversion in "dxfegacsp".chars() {
        let format = format!("%#99999999999999999999999.99999999999999999999999{conversion}");
        let length = printed(&format, &[double(0.0001)]).len();
        assert!((MAX_FIELD..MAX_FIELD + 10).contains(&length), "{conversion}: {length}");
    }
}

#[test]
fn output_stops_at_its_limit() {
    let launch = Launch::new("%9d", &[int(1)]);
    let mut printer =
        Printer { data: &launch.data, data_address: DATA_ADDRESS, text: Vec::new(), limit: 12 };
    printer.records(&launch.record.repeat(3), &launch.sites);
    assert_eq!(printer.text, b"        1   ");
}

#[test]
fn a_cut_or_damaged_buffer_keeps_its_whole_records() {
    let launch = Launch::new("%d;", &[int(5)]);
    let records = launch.record.repeat(2);
    for length in 0..=records.len() {
        assert_eq!(launch.render(&records[..length]), "5;".repeat(length / launch.record.len()));
    }
    for site in [0u32, 2, u32::MAX] {
        let records = [&launch.record, &site.to_le_bytes()[..], &launch.record].concat();
        assert_eq!(launch.render(&records), "5;");
    }
    assert_eq!(render(&[0; 3], &launch.sites, &launch.data, DATA_ADDRESS), b"");
}
