//! The kinds of value that variables take.

use std::ffi::OsStr;
use std::path::PathBuf;

use crate::Level;

/// The kind of a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceType {
    /// A discrete, integrated or virtual GPU.
    Gpu,
    /// The host's processor.
    Cpu,
    /// Anything else.
    Accelerator,
}

/// A maker of GPUs whose identity and dialect vkcl can take, or vkcl itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vendor {
    /// NVIDIA
    Nvidia,
    /// AMD
    Amd,
    /// Intel
    Intel,
    /// None of them.
    Vkcl,
}

/// A version of OpenCL, numbered as in `__OPENCL_VERSION__`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    /// OpenCL 3.0
    V3_0 = 300,
    /// OpenCL 3.1
    V3_1 = 310,
}

/// A kind of call that can be made to fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultSite {
    /// An allocation of memory, or of an object for recording, finds none.
    Allocate,
    /// A submission finds no memory.
    Submit,
    /// A submission finds the device lost.
    Lose,
    /// Completing a command on the host panics.
    Panic,
}

/// The calls that are to fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    /// Its kind.
    pub site: FaultSite,
    /// Its number among the calls of that kind, from 1.
    pub call: u32,
    /// Whether each multiple of that number fails too.
    pub repeats: bool,
}

/// The classes of fault that the checker looks for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CheckClasses(Vec<&'static str>);

impl CheckClasses {
    /// Every class. The last is checked only if it is named.
    pub const NAMES: [&str; 9] = [
        "bounds",
        "subscripts",
        "alignment",
        "write_only",
        "division",
        "barriers",
        "races",
        "uninitialized",
        "same_values",
    ];

    /// Whether there is any.
    pub fn is_on(&self) -> bool {
        !self.0.is_empty()
    }

    /// Their names.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().copied()
    }
}

pub(crate) trait Value: Sized {
    /// Completes "expected ...".
    const EXPECTED: &'static str;

    fn parse(text: &OsStr) -> Option<Self>;
}

fn keyword<T: Copy>(text: &OsStr, choices: &[(&str, T)]) -> Option<T> {
    choices.iter().find(|(word, _)| text.eq_ignore_ascii_case(word)).map(|&(_, value)| value)
}

impl<T: Value> Value for Option<T> {
    const EXPECTED: &'static str = T::EXPECTED;

    fn parse(text: &OsStr) -> Option<Self> {
        T::parse(text).map(Some)
    }
}

impl Value for bool {
    const EXPECTED: &'static str = "0 or 1";

    fn parse(text: &OsStr) -> Option<Self> {
        let off = [("0", false), ("off", false), ("false", false), ("no", false)];
        let on = [("1", true), ("on", true), ("true", true), ("yes", true)];
        keyword(text, &off).or(keyword(text, &on))
    }
}

impl Value for u32 {
    const EXPECTED: &'static str = "a whole number";

    fn parse(text: &OsStr) -> Option<Self> {
        text.to_str()?.parse().ok()
    }
}

impl Value for PathBuf {
    const EXPECTED: &'static str = "a path";

    fn parse(text: &OsStr) -> Option<Self> {
        // The application may change its directory before the path is used.
        std::path::absolute(text).ok()
    }
}

impl Value for String {
    const EXPECTED: &'static str = "text in UTF-8";

    fn parse(text: &OsStr) -> Option<Self> {
        text.to_str().map(str::to_owned)
    }
}

impl Value for Vec<String> {
    const EXPECTED: &'static str = "a list separated by commas";

    fn parse(text: &OsStr) -> Option<Self> {
        let items = text.to_str()?.split(',').map(str::trim).filter(|item| !item.is_empty());
        Some(items.map(str::to_owned).collect())
    }
}

impl Value for CheckClasses {
    const EXPECTED: &'static str = "0, 1 or a list of classes of fault";

    fn parse(text: &OsStr) -> Option<Self> {
        let ([usual @ .., _], mut classes) = (Self::NAMES, Vec::new());
        for item in Vec::<String>::parse(text)? {
            match bool::parse(item.as_ref()) {
                Some(true) => classes.extend(usual),
                Some(false) => {}
                None => classes.push(keyword(item.as_ref(), &Self::NAMES.map(|it| (it, it)))?),
            }
        }
        Some(Self(classes))
    }
}

impl Value for DeviceType {
    const EXPECTED: &'static str = "gpu, cpu or accelerator";

    fn parse(text: &OsStr) -> Option<Self> {
        keyword(text, &[("gpu", Self::Gpu), ("cpu", Self::Cpu), ("accelerator", Self::Accelerator)])
    }
}

impl Value for Vendor {
    const EXPECTED: &'static str = "nvidia, amd, intel or vkcl";

    fn parse(text: &OsStr) -> Option<Self> {
        let makers = [("nvidia", Self::Nvidia), ("amd", Self::Amd), ("intel", Self::Intel)];
        keyword(text, &makers).or(keyword(text, &[("vkcl", Self::Vkcl)]))
    }
}

impl Value for Version {
    const EXPECTED: &'static str = "3.0 or 3.1";

    fn parse(text: &OsStr) -> Option<Self> {
        keyword(text, &[("3.0", Self::V3_0), ("3.1", Self::V3_1)])
    }
}

impl Value for Level {
    const EXPECTED: &'static str = "off, error, warn, info or debug";

    fn parse(text: &OsStr) -> Option<Self> {
        let levels = [
            ("error", Self::Error),
            ("warn", Self::Warn),
            ("info", Self::Info),
            ("debug", Self::Debug),
        ];
        keyword(text, &levels)
            .or(bool::parse(text).map(|on| if on { Self::Info } else { Self::Off }))
    }
}

impl Value for Fault {
    const EXPECTED: &'static str = "allocate:N, submit:N, lose:N or panic:N, where N may be */N";

    fn parse(text: &OsStr) -> Option<Self> {
        let (site, call) = text.to_str()?.split_once(':')?;
        let sites = [
            ("allocate", FaultSite::Allocate),
            ("submit", FaultSite::Submit),
            ("lose", FaultSite::Lose),
            ("panic", FaultSite::Panic),
        ];
        let period = call.strip_prefix("*/");
        let call = period.unwrap_or(call).parse().ok()?;
        Some(Self { site: keyword(site.as_ref(), &sites)?, call, repeats: period.is_some() })
    }
}
