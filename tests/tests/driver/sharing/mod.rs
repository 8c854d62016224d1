//! Semaphores, and memory that is shared with other drivers and APIs.

#![expect(unsafe_code, reason = "the tests call C")]

#[path = "../../../examples/share/frame.rs"]
mod frame;
mod memory;
mod opengl;
mod semaphores;

use std::fs::File;
use std::os::fd::{IntoRawFd, RawFd};

use vkcl_tests::Case;
use vkcl_tests::process::open_descriptors;
use vkcl_tests::relay::Relay;

fn file_of(descriptor: RawFd) -> Option<std::path::PathBuf> {
    std::fs::read_link(format!("/proc/self/fd/{descriptor}")).ok()
}

fn is_open(descriptor: RawFd) -> bool {
    file_of(descriptor).is_some()
}

/// Open descriptors that no driver has exported: a pipe, a device, a folder and two files.
fn foreign_descriptors() -> [RawFd; 5] {
    let [empty, zeros] = [0, 1 << 20].map(|size| {
        let file = tempfile::tempfile().unwrap();
        file.set_len(size).unwrap();
        file.into_raw_fd()
    });
    let [null, folder] = ["/dev/null", "/"].map(|path| File::open(path).unwrap().into_raw_fd());
    [std::io::pipe().unwrap().0.into_raw_fd(), null, folder, empty, zeros]
}

#[test]
fn a_frame_is_drawn_in_vulkan_filtered_and_read_back() {
    vkcl_tests::run(|rig| {
        rig.require(&["cl_khr_external_memory_opaque_fd"]);
        assert_eq!(frame::round_trip(rig), 333 * 217);
    });
}

#[test]
fn words_pass_from_opengl_through_unified_memory_to_vulkan() {
    for disabled in ["", "unified_memory"] {
        Case::default().env("VKCL_DISABLE", disabled).run(|rig| {
            rig.require(&Relay::EXTENSIONS);
            let relay = Relay::new(rig);
            (0..10).for_each(|seed| relay.lap(seed));
        });
    }
}
