//! What this process uses, as Linux tells it.

use std::fs;

/// Its resident memory in KiB. On another system, the current case is skipped.
pub fn resident_kib() -> u64 {
    if !cfg!(target_os = "linux") {
        crate::skip("only Linux tells a process's size this way");
    }
    let status = fs::read_to_string("/proc/self/status").expect("the system is Linux");
    let field = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"));
    field.and_then(|kib| kib.trim().parse().ok()).expect("the status has a size")
}

/// How many threads it has.
pub fn threads() -> usize {
    fs::read_dir("/proc/self/task").expect("the system is Linux").count()
}

/// How many descriptors it has open.
pub fn open_descriptors() -> usize {
    fs::read_dir("/proc/self/fd").expect("the system is Linux").count()
}
