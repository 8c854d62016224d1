//! The platform.

use std::sync::LazyLock;

use opencl_sys::*;
use vkcl_settings::Version;

use crate::abi::{Answer, Handle, Kind, Object, Out, Ref, Result, ensure};
use crate::context::Context;
use crate::device::{self, Offer};

/// The vendor of the platform and of every device. Applications choose inline assembly by vendor,
/// so it must not be that of the hardware.
pub const VENDOR: &str = "vkcl";
pub const PROFILE: &str = "FULL_PROFILE";

/// The platform's version of OpenCL. A device may have an older one.
pub fn version() -> Version {
    vkcl_settings::get().opencl_version
}

/// The `cl_version` of a version that is written as in `__OPENCL_VERSION__`.
pub fn numeric(version: u32) -> cl_version {
    make_version(version / 100, version / 10 % 10, 0)
}

/// `CL_PLATFORM_VERSION` or `CL_DEVICE_VERSION`
pub fn version_text(version: Version) -> String {
    format!("OpenCL 3.{} vkcl {}", version as u32 / 10 % 10, env!("CARGO_PKG_VERSION"))
}

pub struct Platform;

impl Kind for Platform {
    const NAME: &str = "platform";
    const INVALID: (cl_int, &str) = (CL_INVALID_PLATFORM, "CL_INVALID_PLATFORM");

    fn context(_: &Ref<Self>) -> Option<&Ref<Context>> {
        None
    }
}

/// The one platform.
pub fn handle() -> Handle<Platform> {
    static PLATFORM: LazyLock<Ref<Platform>> = LazyLock::new(|| {
        // A panic becomes an error code or a build log, and must not print uninvited. The hook is
        // that of this library's own copy of Rust's runtime, not the application's.
        std::panic::set_hook(Box::new(|panic| vkcl_settings::log!(Error, "{panic}")));
        Object::new(Platform)
    });
    PLATFORM.handle()
}

/// Checks a platform for which `NULL` stands for the default.
pub fn check_or_default(platform: Handle<Platform>) -> Result {
    if platform.is_null() { Ok(()) } else { platform.get("platform").map(drop) }
}

/// Checks the last three arguments of a call that lists objects.
pub fn check_listing<T>(num_entries: cl_uint, list: Out<Handle<T>>, count: Out<cl_uint>) -> Result {
    ensure!(
        num_entries > 0 || list.is_null(),
        CL_INVALID_VALUE,
        "num_entries is 0 but the list is not NULL"
    );
    ensure!(
        !list.is_null() || !count.is_null(),
        CL_INVALID_VALUE,
        "both the list and its count are NULL"
    );
    Ok(())
}

pub fn get_platform_ids(
    num_entries: cl_uint,
    platforms: Out<Handle<Platform>>,
    num_platforms: Out<cl_uint>,
) -> Result {
    check_listing(num_entries, platforms, num_platforms)?;
    platforms.write(handle());
    num_platforms.write(1);
    Ok(())
}

pub fn get_platform_info(
    platform: Handle<Platform>,
    name: cl_platform_info,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> Result {
    check_or_default(platform)?;
    let answer = Answer::new(size, value, size_ret);
    match name {
        CL_PLATFORM_PROFILE => answer.text(PROFILE),
        CL_PLATFORM_VERSION => answer.text(version_text(version())),
        CL_PLATFORM_NUMERIC_VERSION => answer.put(numeric(version() as u32)),
        CL_PLATFORM_NAME => answer.text("vkcl"),
        CL_PLATFORM_VENDOR => answer.text(VENDOR),
        CL_PLATFORM_EXTENSIONS => answer.text(device::names(&Offer::of_platform()).join(" ")),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => {
            answer.list(&device::versioned(&Offer::of_platform()))
        }
        CL_PLATFORM_HOST_TIMER_RESOLUTION => answer.put::<cl_ulong>(1),
        CL_PLATFORM_ICD_SUFFIX_KHR => answer.text("VKCL"),
        _ => Err(Answer::unknown(name)),
    }
}
