//! The table of `VKCL_*` environment variables, and the log that `VKCL_LOG` turns on.

mod log;
mod value;

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::sync::LazyLock;

use etcetera::BaseStrategy;

pub use log::{Level, complain, logs, write_log};
use value::Value;
pub use value::{CheckClasses, DeviceType, Fault, FaultSite, Vendor, Version};

/// One row of the table.
#[derive(Clone, Copy, Debug)]
pub struct Variable {
    /// The environment variable.
    pub name: &'static str,
    /// What it does.
    pub help: &'static str,
    /// The values that it takes.
    pub values: &'static str,
}

/// A variable that was ignored.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Mistake {
    /// Its name starts with `VKCL_` but is not in the table.
    #[error("ignoring {0}, which is not a setting")]
    Name(String),
    /// It has a value that it cannot take.
    #[error("ignoring {name}={value:?}: expected {expected}")]
    Value {
        /// The variable.
        name: &'static str,
        /// Its value.
        value: String,
        /// The values that it takes.
        expected: &'static str,
    },
}

macro_rules! settings {
    ($(#[doc = $help:literal] $name:literal $field:ident: $type:ty = $default:expr;)*) => {
        /// The value of every variable.
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct Settings {
            $(#[doc = $help] pub $field: $type,)*
        }

        /// Every variable.
        pub const VARIABLES: &[Variable] = &[$(Variable {
            name: $name,
            help: $help.trim_ascii(),
            values: <$type as Value>::EXPECTED,
        },)*];

        impl Default for Settings {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl Settings {
            fn set(&mut self, name: &str, value: &OsStr) -> Result<(), Mistake> {
                match name {
                    $($name => self.$field = parse($name, value)?,)*
                    _ => return Err(Mistake::Name(name.to_owned())),
                }
                Ok(())
            }
        }
    };
}

settings! {
    /// The devices to offer, in order, each by its index or a part of its name.
    "VKCL_DEVICE" device: Vec<String> = Vec::new();
    /// The type that every device reports.
    "VKCL_DEVICE_TYPE" device_type: Option<DeviceType> = None;
    /// The vendor that the platform and every device report, and whose dialect they offer.
    "VKCL_VENDOR" vendor: Option<Vendor> = None;
    /// Extensions that no device offers.
    "VKCL_HIDE_EXTENSIONS" hide_extensions: Vec<String> = Vec::new();
    /// Options to append to those of every build and compilation.
    "VKCL_BUILD_OPTIONS" build_options: Option<String> = None;
    /// The newest version of OpenCL to report.
    "VKCL_OPENCL_VERSION" opencl_version: Version = Version::V3_1;
    /// What to write to standard error.
    "VKCL_LOG" log: Level = Level::Off;
    /// The file to write a trace to.
    "VKCL_TRACE" trace: Option<PathBuf> = None;
    /// Whether to add to the trace, as several processes may, in place of replacing it.
    "VKCL_TRACE_APPEND" trace_append: bool = false;
    /// Whether to print the time per kernel, transfer and build at exit.
    "VKCL_PROFILE" profile: bool = false;
    /// Whether kernels look for their faults, or which classes of fault they look for.
    "VKCL_CHECK" check: CheckClasses = CheckClasses::default();
    /// A file to which the checker also appends its reports.
    "VKCL_CHECK_LOG" check_log: Option<PathBuf> = None;
    /// A file to which the checker appends each report as a line of JSON.
    "VKCL_CHECK_JSON" check_json: Option<PathBuf> = None;
    /// Whether to keep compiled kernels on disk.
    "VKCL_CACHE" cache: bool = true;
    /// The folder of the cache.
    "VKCL_CACHE_DIR" cache_dir: Option<PathBuf> = None;
    /// The size of the cache, in MiB.
    "VKCL_CACHE_SIZE" cache_size: u32 = 512;
    /// Capabilities to do without, or `all`.
    "VKCL_DISABLE" disable: Vec<String> = Vec::new();
    /// Quirks to assume, or `all`.
    "VKCL_QUIRKS" quirks: Vec<String> = Vec::new();
    /// The most threads that one large transfer uses.
    "VKCL_TRANSFER_THREADS" transfer_threads: Option<u32> = None;
    /// How many queues of a device may run side by side, up to 6.
    "VKCL_STREAMS" streams: Option<u32> = None;
    /// A folder to write every Vulkan SPIR-V module to.
    "VKCL_DUMP_DIR" dump_dir: Option<PathBuf> = None;
    /// The compiler's passes after which to print the IR, or `all`.
    "VKCL_PRINT_AFTER" print_after: Vec<String> = Vec::new();
    /// Whether the compiler verifies the IR after each pass.
    "VKCL_VERIFY" verify: Option<bool> = None;
    /// The budget for inlining, for testing.
    "VKCL_INLINE_BUDGET" inline_budget: Option<u32> = None;
    /// A Vulkan call to fail, for testing.
    "VKCL_FAULT" fault: Option<Fault> = None;
}

fn parse<T: Value>(name: &'static str, value: &OsStr) -> Result<T, Mistake> {
    T::parse(value).ok_or_else(|| Mistake::Value {
        name,
        value: value.to_string_lossy().into_owned(),
        expected: T::EXPECTED,
    })
}

impl Settings {
    /// Reads an environment. An empty variable counts as unset.
    pub fn read(variables: impl IntoIterator<Item = (OsString, OsString)>) -> (Self, Vec<Mistake>) {
        let mut settings = Self::default();
        let mut mistakes = Vec::new();
        for (name, value) in variables {
            let name = name.to_string_lossy();
            if name.starts_with("VKCL_") && !value.is_empty() {
                mistakes.extend(settings.set(&name, &value).err());
            }
        }
        (settings, mistakes)
    }

    /// The size of the cache, in bytes.
    pub fn cache_bytes(&self) -> u64 {
        u64::from(self.cache_size) << 20
    }

    /// Where the cache is, whether or not it is in use. `None` for a user with no home.
    pub fn cache_folder(&self) -> Option<PathBuf> {
        let system = etcetera::base_strategy::choose_native_strategy;
        let standard = || Some(system().ok()?.cache_dir().join("vkcl"));
        self.cache_dir.clone().or_else(standard)
    }
}

/// The settings of this process. The first call reads them, and reports mistakes.
pub fn get() -> &'static Settings {
    static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
        let (settings, mistakes) = Settings::read(std::env::vars_os());
        mistakes.iter().for_each(complain);
        settings
    });
    &SETTINGS
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(variables: &[(&str, &str)]) -> (Settings, Vec<String>) {
        let (settings, mistakes) =
            Settings::read(variables.iter().map(|&(name, value)| (name.into(), value.into())));
        (settings, mistakes.iter().map(Mistake::to_string).collect())
    }

    #[test]
    fn values_are_read() {
        let (settings, mistakes) = read(&[
            ("VKCL_DEVICE", "1, llvm pipe"),
            ("VKCL_DEVICE_TYPE", "GPU"),
            ("VKCL_CACHE", "0"),
            ("VKCL_LOG", ""),
            ("VKCL_FAULT", "submit:3"),
            ("HOME", "x"),
        ]);
        let expected = Settings {
            device: vec!["1".into(), "llvm pipe".into()],
            device_type: Some(DeviceType::Gpu),
            cache: false,
            fault: Some(Fault { site: FaultSite::Submit, call: 3, repeats: false }),
            ..Settings::default()
        };
        assert_eq!((settings, mistakes), (expected, vec![]));
    }

    #[test]
    fn mistakes_are_named_and_change_nothing() {
        let (settings, mistakes) = read(&[("VKCL_CACHE", "maybe"), ("VKCL_LGO", "1")]);
        assert_eq!(settings, Settings::default());
        assert_eq!(
            mistakes,
            [
                "ignoring VKCL_CACHE=\"maybe\": expected 0 or 1",
                "ignoring VKCL_LGO, which is not a setting"
            ]
        );
    }
}
