//! What this process uses, as Linux tells it.

use std::fs;

/// Its resident memory in KiB.
pub fn resident_kib() -> u64 {
    let status = fs::read_to_string("/proc/self/status").expect("the system is Linux");
    let field = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"));
    field.and_then(|kib| kib.trim().parse().ok()).expect("the status has a size")
}
