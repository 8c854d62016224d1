//! File descriptors through which memory and semaphores are shared with other drivers.

use std::io::{self, IsTerminal};
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd, OwnedFd};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{FileType, fstat};

/// Whether the system has sync files.
pub const HAS_SYNC_FILES: bool = !cfg!(target_os = "macos");

/// An open descriptor, which is closed when it is dropped.
#[derive(Debug)]
pub struct Descriptor(OwnedFd);

/// What a descriptor leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A file or a dma-buf, of this size.
    Memory(u64),
    /// A device, or one of the kernel's objects.
    Object,
    /// What no driver exports: a pipe, a socket, a terminal, `/dev/null`, a folder or an empty file.
    Other,
}

impl Descriptor {
    /// A descriptor of our own for the same file, or `None` if the number is not open.
    pub fn duplicate(number: i32) -> Option<Self> {
        // SAFETY: the call only reads the number, whatever it is.
        let copy = unsafe { libc::fcntl(number, libc::F_DUPFD_CLOEXEC, 0) };
        // SAFETY: it is new.
        (copy >= 0).then(|| unsafe { Self::adopt(copy) })
    }

    /// # Safety
    /// The number must be open, and the caller's to give away.
    pub unsafe fn adopt(number: i32) -> Self {
        // SAFETY: the caller's.
        Self(unsafe { OwnedFd::from_raw_fd(number) })
    }

    /// Another for the same file.
    pub fn try_clone(&self) -> io::Result<Self> {
        self.0.try_clone().map(Self)
    }

    /// Its number, which the caller must close.
    pub fn into_number(self) -> i32 {
        self.0.into_raw_fd()
    }

    /// What it leads to.
    pub fn kind(&self) -> Kind {
        let Ok(status) = fstat(&self.0) else { return Kind::Other };
        match FileType::from_raw_mode(status.st_mode) {
            FileType::RegularFile | FileType::Unknown if status.st_size > 0 => {
                Kind::Memory(status.st_size as u64)
            }
            // Linux's first group of devices is `/dev/null` and its kin.
            FileType::CharacterDevice
                if !cfg!(target_os = "macos") && rustix::fs::major(status.st_rdev as _) == 1 =>
            {
                Kind::Other
            }
            FileType::CharacterDevice if !self.0.is_terminal() => Kind::Object,
            FileType::Unknown => Kind::Object,
            _ => Kind::Other,
        }
    }

    /// Gives `import` a duplicate, which is its own if it succeeds. An importer that fails should
    /// leave the duplicate open, but some close it, so it is closed only if it is still the same file.
    pub fn lend<T, E>(&self, import: impl FnOnce(i32) -> Result<T, E>) -> io::Result<Result<T, E>> {
        let number = self.try_clone()?.into_number();
        Ok(import(number).inspect_err(|_| {
            let identity = |it: &Self| fstat(&it.0).ok().map(|it| (it.st_dev, it.st_ino));
            if Self::duplicate(number).is_some_and(|it| identity(&it) == identity(self)) {
                // SAFETY: it is the duplicate, which the importer has not kept.
                drop(unsafe { Self::adopt(number) });
            }
        }))
    }

    /// Its number, for a call that only looks at it.
    pub fn number(&self) -> i32 {
        self.0.as_raw_fd()
    }

    /// Whether it is a sync file: a fence of the kernel's.
    pub fn is_sync_file(&self) -> bool {
        const SYNC_IOC_FILE_INFO: u32 = 0xC038_3E04;
        let mut info = [0u64; 7];
        // SAFETY: the request writes one `sync_file_info`, whose size it encodes. With a count of
        // zero in that, it lists no fences.
        unsafe { libc::ioctl(self.number(), SYNC_IOC_FILE_INFO as _, info.as_mut_ptr()) == 0 }
    }

    /// Whether a sync file has been signalled. If `waits`, it returns only then.
    pub fn is_signalled(&self, waits: bool) -> io::Result<bool> {
        let timeout = (!waits).then(Default::default);
        let mut watched = [PollFd::new(&self.0, PollFlags::IN)];
        Ok(rustix::io::retry_on_intr(|| poll(&mut watched, timeout.as_ref()))? > 0)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    #[cfg(target_os = "linux")]
    fn the_null_device_is_no_drivers() {
        assert_eq!(
            Descriptor(std::fs::File::open("/dev/null").unwrap().into()).kind(),
            Kind::Other
        );
    }

    #[test]
    fn a_loan_that_fails_is_closed_once() {
        let (reader, mut writer) = io::pipe().unwrap();
        let reader = Descriptor(reader.into());
        assert_eq!((reader.kind(), reader.is_sync_file()), (Kind::Other, false));
        assert!(!reader.is_signalled(false).unwrap());
        writer.write_all(b"x").unwrap();
        assert!(reader.is_signalled(true).unwrap());

        assert!(reader.lend(|_| Err::<(), ()>(())).unwrap().is_err());
        let closing = |number| {
            // SAFETY: the number was lent to this closure.
            drop(unsafe { Descriptor::adopt(number) });
            Err::<(), ()>(())
        };
        assert!(reader.lend(closing).unwrap().is_err());
        drop(reader);
        assert_eq!(writer.write(b"x").unwrap_err().kind(), io::ErrorKind::BrokenPipe);
    }
}
