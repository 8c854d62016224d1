//! What a checked shader and the host agree on.

use std::fmt;

use vkcl_ir::{ArgInfo, ArgKind, Loc, Space};

use super::cells::{Cells, Stamp};

/// The memory behind a pointer argument. It is all zero for a null pointer.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    /// How many bytes into it the pointer is. Only a pointer to shared virtual memory has any.
    pub offset: u64,
    /// Its size.
    pub size: u64,
    /// How many bytes may be written: none, if it is read-only.
    pub writable: u64,
    /// Whether kernels may not read it.
    pub is_write_only: bool,
    /// The address of a copy in which the bits that are initialised are set, if it has one.
    pub bits: Option<u64>,
    /// The address of the cells that remember accesses to it.
    pub cells: u64,
    /// How many of its bytes have cells.
    pub covered: u64,
}

impl Extent {
    /// The size of [`FieldSource::Extent`](crate::FieldSource::Extent).
    pub const BYTES: usize = 56;

    pub(crate) const OFFSET: u32 = 0;
    pub(crate) const SIZE: u32 = 8;
    pub(crate) const WRITABLE: u32 = 16;
    pub(crate) const FLAGS: u32 = 24;
    pub(crate) const BITS: u32 = 32;
    pub(crate) const CELLS: u32 = 40;
    pub(crate) const COVERED: u32 = 48;

    /// The flags of an object.
    pub(crate) const TRACKED: u32 = 1;
    pub(crate) const WRITE_ONLY: u32 = 2;
    pub(crate) const LOCAL: u32 = 4;

    /// The value of [`FieldSource::Extent`](crate::FieldSource::Extent).
    pub fn to_bytes(self) -> [u8; Self::BYTES] {
        let Self { offset, size, writable, is_write_only, bits, cells, covered } = self;
        let flags =
            bits.map_or(0, |_| Self::TRACKED) | (u32::from(is_write_only) * Self::WRITE_ONLY);
        let words = [offset, size, writable, flags.into(), bits.unwrap_or(0), cells, covered];
        let words = words.map(u64::to_le_bytes);
        std::array::from_fn(|index| words.as_flattened()[index])
    }
}

/// What an access was meant for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Object {
    Argument(String, ArgKind),
    Variable(String, Space),
    Unknown,
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Argument(name, ArgKind::Pointer(space)) => write!(f, "{space} argument '{name}'"),
            Self::Argument(name, ArgKind::Image(..)) => write!(f, "image argument '{name}'"),
            Self::Argument(name, _) => write!(f, "argument '{name}'"),
            Self::Variable(name, space) if name.is_empty() => write!(f, "a {space} object"),
            Self::Variable(name, space) => write!(f, "{space} variable '{name}'"),
            Self::Unknown => write!(f, "memory"),
        }
    }
}

/// What a site looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Fault {
    /// Its details are the offset, the length, and the size of the object.
    Bounds {
        write: bool,
    },
    /// The index and the bound.
    Subscript,
    Misaligned {
        write: bool,
        align: u32,
    },
    WriteOnly,
    Division,
    Barrier,
    Collective,
    /// The offset, the length, and what a cell remembered of the other access.
    Race {
        write: bool,
        is_local: bool,
        stamp: Stamp,
    },
    UninitializedBranch,
    UninitializedAddress,
    UninitializedStore,
}

/// A place where something is checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Site {
    pub loc: Loc,
    /// Whether it is in a routine, so that its path starts there.
    pub is_shared: bool,
    pub fault: Fault,
    /// The index of its object, and its details, where the record does not give them.
    pub object: Option<u32>,
    pub details: [Option<u64>; 3],
}

/// The part of the buffer that belongs to one site. It starts with the count.
pub(crate) struct Record {
    pub count: u32,
    pub object: u32,
    /// The path of the call of a shared site's routine, or zero if it is not known.
    pub caller: u32,
    /// Its index in the launch.
    pub work_item: u64,
    pub details: [u64; 3],
}

impl Record {
    pub const OBJECT: usize = 4;
    pub const CALLER: usize = 8;
    pub const WORK_ITEM: usize = 16;
    pub const DETAILS: usize = 24;
    pub const BYTES: usize = 48;

    pub fn read(site: &Site, bytes: &[u8; Self::BYTES]) -> Option<Self> {
        let long = |start: usize| u64::from_le_bytes(bytes.as_chunks().0[start / 8]);
        let word = |start: usize| u32::from_le_bytes(bytes.as_chunks().0[start / 4]);
        (word(0) != 0).then(|| Self {
            count: word(0),
            object: site.object.unwrap_or(word(Self::OBJECT)),
            caller: word(Self::CALLER),
            work_item: long(Self::WORK_ITEM),
            details: [0, 1, 2].map(|at| site.details[at].unwrap_or(long(Self::DETAILS + 8 * at))),
        })
    }
}

/// What a shader checks, and the memory that it needs for that.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckPlan {
    /// The kernel's arguments come first.
    pub(crate) objects: Vec<Object>,
    pub(crate) sites: Vec<Site>,
    /// The buffers of which it keeps [`Extent::bits`] up to date.
    pub tracked_args: Vec<u32>,
    /// The buffers that need [`Extent::cells`], as do any that share their memory.
    pub written_args: Vec<(u32, Cells)>,
    /// Whether only bounds are checked, since the shader would be too large with all that was asked.
    pub is_reduced: bool,
    group_bytes: u64,
}

impl CheckPlan {
    /// The size of [`FieldSource::CheckLaunch`](crate::FieldSource::CheckLaunch).
    pub const LAUNCH_BYTES: u64 = 4096;

    pub(crate) fn new(args: &[ArgInfo]) -> Self {
        Self {
            objects: args.iter().map(|arg| Object::Argument(arg.name.clone(), arg.kind)).collect(),
            sites: Vec::new(),
            tracked_args: Vec::new(),
            written_args: Vec::new(),
            is_reduced: false,
            group_bytes: 0,
        }
    }

    /// Gives the object's index.
    pub(crate) fn add_object(&mut self, object: Object) -> u32 {
        self.objects.push(object);
        self.objects.len() as u32 - 1
    }

    /// Gives the site's index.
    pub(crate) fn add_site(&mut self, site: Site) -> usize {
        self.sites.push(site);
        self.sites.len() - 1
    }

    /// Gives the offset of some bytes in each work-group's area.
    pub(crate) fn reserve_in_group(&mut self, bytes: u64, align: u64) -> u64 {
        let start = self.group_bytes.next_multiple_of(align);
        self.group_bytes = start + bytes;
        start
    }

    /// The size of the buffer of records.
    pub fn buffer_bytes(&self) -> usize {
        self.sites.len() * Record::BYTES
    }

    /// The size of each work-group's area.
    pub fn group_bytes(&self) -> u64 {
        self.group_bytes.next_multiple_of(32)
    }
}
