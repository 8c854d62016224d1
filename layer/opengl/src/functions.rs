//! The functions and constants of OpenGL that are used.

use std::ffi::{c_char, c_void};

/// Defines a table of C functions, with a method for each. Their names follow a common prefix.
macro_rules! functions {
    (struct $table:ident for $prefix:literal; $($name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        #[expect(non_snake_case, reason = "these are C's names")]
        pub(crate) struct $table {
            $($name: unsafe extern "C" fn($($type),*) $(-> $result)?,)*
        }

        #[expect(non_snake_case, reason = "these are C's names")]
        #[allow(clippy::too_many_arguments, reason = "these are C's signatures")]
        impl $table {
            pub fn load(address: impl Fn(&std::ffi::CStr) -> *const std::ffi::c_void) -> $crate::Result<Self> {
                let find = |name: &str| {
                    let found = std::ffi::CString::new(name).map(|name| address(&name));
                    let missing = || $crate::Error::Unsupported(format!("{name} is missing"));
                    found.ok().filter(|it| !it.is_null()).ok_or_else(missing)
                };
                Ok(Self {$(
                    // SAFETY: the function of this name has this type.
                    $name: unsafe {
                        std::mem::transmute::<*const std::ffi::c_void, unsafe extern "C" fn($($type),*) $(-> $result)?>(
                            find(concat!($prefix, stringify!($name)))?,
                        )
                    },
                )*})
            }

            $(pub unsafe fn $name(&self, $($parameter: $type),*) $(-> $result)? {
                // SAFETY: the caller's.
                unsafe { (self.$name)($($parameter),*) }
            })*
        }
    };
}

pub(crate) use functions;

// What OpenGL 3.2 and OpenGL ES 3.1 both have. An `offset` is one into the bound buffer.
functions! {
    struct Common for "gl";
    BindBuffer(target: u32, name: u32);
    BindFramebuffer(target: u32, name: u32);
    BindRenderbuffer(target: u32, name: u32);
    BindTexture(target: u32, name: u32);
    BlitFramebuffer(x0: i32, y0: i32, x1: i32, y1: i32, u0: i32, v0: i32, u1: i32, v1: i32, mask: u32, filter: u32);
    BufferData(target: u32, size: isize, data: *const c_void, usage: u32);
    BufferSubData(target: u32, offset: isize, size: isize, data: *const c_void);
    ClientWaitSync(sync: usize, flags: u32, nanoseconds: u64) -> u32;
    CopyBufferSubData(source: u32, target: u32, from: isize, to: isize, size: isize);
    DeleteBuffers(count: i32, names: *const u32);
    DeleteFramebuffers(count: i32, names: *const u32);
    DeleteTextures(count: i32, names: *const u32);
    Finish();
    FramebufferRenderbuffer(target: u32, attachment: u32, kind: u32, name: u32);
    FramebufferTexture2D(target: u32, attachment: u32, kind: u32, name: u32, level: i32);
    FramebufferTextureLayer(target: u32, attachment: u32, name: u32, level: i32, layer: i32);
    GenBuffers(count: i32, names: *mut u32);
    GenFramebuffers(count: i32, names: *mut u32);
    GenTextures(count: i32, names: *mut u32);
    GetBufferParameteri64v(target: u32, name: u32, value: *mut i64);
    GetError() -> u32;
    GetFramebufferAttachmentParameteriv(target: u32, attachment: u32, name: u32, value: *mut i32);
    GetIntegerv(name: u32, value: *mut i32);
    GetRenderbufferParameteriv(target: u32, name: u32, value: *mut i32);
    GetString(name: u32) -> *const c_char;
    GetStringi(name: u32, index: u32) -> *const c_char;
    GetTexLevelParameteriv(target: u32, level: i32, name: u32, value: *mut i32);
    GetTexParameteriv(target: u32, name: u32, value: *mut i32);
    IsBuffer(name: u32) -> u8;
    IsRenderbuffer(name: u32) -> u8;
    IsSync(sync: usize) -> u8;
    IsTexture(name: u32) -> u8;
    MapBufferRange(target: u32, offset: isize, size: isize, access: u32) -> *mut c_void;
    PixelStorei(name: u32, value: i32);
    ReadPixels(x: i32, y: i32, width: i32, height: i32, format: u32, kind: u32, offset: usize);
    TexImage2D(target: u32, level: i32, internal: u32, width: i32, height: i32, border: i32, format: u32, kind: u32, offset: usize);
    TexSubImage2D(target: u32, level: i32, x: i32, y: i32, width: i32, height: i32, format: u32, kind: u32, offset: usize);
    TexSubImage3D(target: u32, level: i32, x: i32, y: i32, z: i32, width: i32, height: i32, depth: i32, format: u32, kind: u32, offset: usize);
    UnmapBuffer(target: u32) -> u8;
}

// What OpenGL ES lacks.
functions! {
    struct Desktop for "gl";
    ClampColor(target: u32, clamp: u32);
    GetTexImage(target: u32, level: i32, format: u32, kind: u32, offset: usize);
    TexSubImage1D(target: u32, level: i32, x: i32, width: i32, format: u32, kind: u32, offset: usize);
}

// GL_EXT_memory_object and GL_EXT_memory_object_fd.
functions! {
    struct Memory for "gl";
    BufferStorageMemEXT(target: u32, size: isize, memory: u32, offset: u64);
    CreateMemoryObjectsEXT(count: i32, names: *mut u32);
    DeleteMemoryObjectsEXT(count: i32, names: *const u32);
    GetUnsignedBytei_vEXT(name: u32, index: u32, value: *mut u8);
    GetUnsignedBytevEXT(name: u32, value: *mut u8);
    ImportMemoryFdEXT(memory: u32, size: u64, kind: u32, descriptor: i32);
    MemoryObjectParameterivEXT(memory: u32, name: u32, value: *const i32);
}

macro_rules! constants {
    ($($name:ident = $value:literal),* $(,)?) => { $(pub const $name: u32 = $value;)* };
}

constants! {
    VERSION = 0x1F02, EXTENSIONS = 0x1F03, NUM_EXTENSIONS = 0x821D,
    PACK_ALIGNMENT = 0x0D05, UNPACK_ALIGNMENT = 0x0CF5, CLAMP_READ_COLOR = 0x891C,
    TIMEOUT_EXPIRED = 0x911B,

    DEVICE_UUID = 0x9597, DRIVER_UUID = 0x9598,
    DEDICATED_MEMORY_OBJECT = 0x9581, HANDLE_TYPE_OPAQUE_FD = 0x9586,

    COPY_READ_BUFFER = 0x8F36, COPY_WRITE_BUFFER = 0x8F37,
    PIXEL_PACK_BUFFER = 0x88EB, PIXEL_UNPACK_BUFFER = 0x88EC,
    BUFFER_SIZE = 0x8764, STREAM_READ = 0x88E1, MAP_READ_BIT = 1,

    TEXTURE_1D = 0x0DE0, TEXTURE_2D = 0x0DE1, TEXTURE_3D = 0x806F,
    TEXTURE_1D_ARRAY = 0x8C18, TEXTURE_2D_ARRAY = 0x8C1A,
    TEXTURE_RECTANGLE = 0x84F5, TEXTURE_BUFFER = 0x8C2A,
    TEXTURE_CUBE_MAP = 0x8513, FIRST_CUBE_FACE = 0x8515, LAST_CUBE_FACE = 0x851A,

    TEXTURE_WIDTH = 0x1000, TEXTURE_HEIGHT = 0x1001, TEXTURE_DEPTH = 0x8071,
    TEXTURE_INTERNAL_FORMAT = 0x1003, TEXTURE_BORDER = 0x1005, TEXTURE_COMPRESSED = 0x86A1,
    TEXTURE_RED_SIZE = 0x805C, TEXTURE_RED_TYPE = 0x8C10,
    TEXTURE_BASE_LEVEL = 0x813C, TEXTURE_MAX_LEVEL = 0x813D,
    TEXTURE_BUFFER_DATA_STORE_BINDING = 0x8C2D, TEXTURE_BUFFER_OFFSET = 0x919D,

    RENDERBUFFER = 0x8D41, RENDERBUFFER_WIDTH = 0x8D42, RENDERBUFFER_HEIGHT = 0x8D43,
    RENDERBUFFER_INTERNAL_FORMAT = 0x8D44, RENDERBUFFER_RED_SIZE = 0x8D50,
    RENDERBUFFER_SAMPLES = 0x8CAB,

    READ_FRAMEBUFFER = 0x8CA8, DRAW_FRAMEBUFFER = 0x8CA9, COLOR_ATTACHMENT0 = 0x8CE0,
    FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE = 0x8211, COLOR_BUFFER_BIT = 0x4000, NEAREST = 0x2600,

    RED = 0x1903, RG = 0x8227, RGBA = 0x1908,
    RED_INTEGER = 0x8D94, RG_INTEGER = 0x8228, RGBA_INTEGER = 0x8D99,
    FIRST_SRGB = 0x8C40, LAST_SRGB = 0x8C43,
    BYTE = 0x1400, UNSIGNED_BYTE = 0x1401, INT = 0x1404, UNSIGNED_INT = 0x1405,
    FLOAT = 0x1406, HALF_FLOAT = 0x140B,
    UNSIGNED_NORMALIZED = 0x8C17, SIGNED_NORMALIZED = 0x8F9C,
}
