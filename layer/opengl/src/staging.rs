//! Copies between the application's objects and buffers of our own.
//!
//! Pixels pass through a buffer, with no gaps, so that the two APIs never have to agree on how an
//! image is tiled. OpenGL also checks each copy against the buffer's size.

use std::sync::Arc;

use vkcl_system::descriptor::Descriptor;

use crate::binding::Finally;
use crate::group::integer;
use crate::object::Source;
use crate::{Error, Object, Pixels, Result, Session, Shape, ShareGroup, functions as gl};

/// A buffer with room for one object.
pub struct Staging {
    group: Arc<ShareGroup>,
    buffer: u32,
    /// The memory object that it lies in, or zero.
    memory: u32,
    size: isize,
}

impl Drop for Staging {
    fn drop(&mut self) {
        self.group.discard([self.buffer, self.memory]);
    }
}

impl Staging {
    fn unbacked(group: &Arc<ShareGroup>, session: &Session, size: u64) -> Self {
        // SAFETY: our context is current, and the answer is one name.
        let buffer = integer(|name| unsafe { session.gl().GenBuffers(1, name) });
        Self { group: group.clone(), buffer, memory: 0, size: size as isize }
    }

    /// One in OpenGL's own memory, which the host must [read](Session::download) and
    /// [write](Session::upload).
    pub fn new(group: &Arc<ShareGroup>, size: u64) -> Result<Self> {
        group.enter(|session| {
            let (this, target) = (Self::unbacked(group, session, size), gl::COPY_WRITE_BUFFER);
            let _bound = session.bind_buffer(target, this.buffer);
            // SAFETY: our context is current, and no data is given.
            unsafe {
                session.gl().BufferData(target, this.size, std::ptr::null(), gl::STREAM_READ)
            };
            session.check().map(|()| this)
        })
    }

    /// One at the start of an allocation that Vulkan has exported, on the [same device](Session::uuids).
    pub fn import(
        group: &Arc<ShareGroup>,
        size: u64,
        opaque: &Descriptor,
        (allocated, is_dedicated): (u64, bool),
    ) -> Result<Self> {
        group.enter(|session| {
            let memory = session.memory.ok_or(Error::Context("it cannot import memory"))?;
            let (mut this, target) = (Self::unbacked(group, session, size), gl::COPY_WRITE_BUFFER);
            let _bound = session.bind_buffer(target, this.buffer);
            // SAFETY: our context is current, and the descriptor leads to this much memory.
            unsafe {
                memory.CreateMemoryObjectsEXT(1, &raw mut this.memory);
                memory.MemoryObjectParameterivEXT(
                    this.memory,
                    gl::DEDICATED_MEMORY_OBJECT,
                    &is_dedicated.into(),
                );
                let import = |number| {
                    memory.ImportMemoryFdEXT(
                        this.memory,
                        allocated,
                        gl::HANDLE_TYPE_OPAQUE_FD,
                        number,
                    );
                    session.check()
                };
                opaque.lend(import).map_err(|error| Error::Unsupported(error.to_string()))??;
                memory.BufferStorageMemEXT(target, this.size, this.memory, 0);
            }
            session.check().map(|()| this)
        })
    }
}

/// Each mip level's number, size, and offset in the buffer.
fn levels(pixels: &Pixels, first: i32) -> impl Iterator<Item = (i32, [i32; 3], usize)> {
    (first..).zip(&pixels.levels).scan(0, |end, (level, size)| {
        let start = *end;
        *end += (size.iter().product::<u64>() * pixels.texel.size()) as usize;
        Some((level, size.map(|side| side as i32), start))
    })
}

// What is bound is kept alive, so each binding ends when its result is dropped.
impl Session<'_> {
    pub(crate) fn bind_buffer(&self, target: u32, name: u32) -> Finally<impl FnMut()> {
        // SAFETY: our context is current.
        let bind = move |name| unsafe { self.gl().BindBuffer(target, name) };
        bind(name);
        Finally(move || bind(0))
    }

    pub(crate) fn bind_texture(&self, target: u32, name: u32) -> Finally<impl FnMut()> {
        // SAFETY: our context is current.
        let bind = move |name| unsafe { self.gl().BindTexture(target, name) };
        bind(name);
        Finally(move || bind(0))
    }

    /// Binds a new one.
    pub(crate) fn framebuffer(&self, target: u32) -> Finally<impl FnMut()> {
        // SAFETY: our context is current, and each list has one name.
        unsafe {
            let name = integer(|name| self.gl().GenFramebuffers(1, name));
            self.gl().BindFramebuffer(target, name);
            Finally(move || self.gl().DeleteFramebuffers(1, &name))
        }
    }
}

impl Session<'_> {
    /// Binding the name of an object that has been deleted would make a new one.
    fn check_alive(&self, source: Source) -> Result {
        let gl = self.gl();
        // SAFETY: our context is current.
        let is_alive = unsafe {
            match source {
                Source::Buffer { name, .. } => gl.IsBuffer(name),
                Source::Texture { name, .. } => gl.IsTexture(name),
                Source::Renderbuffer { name, .. } => gl.IsRenderbuffer(name),
            }
        };
        if is_alive == 0 { Err(Error::Object("has been deleted")) } else { Ok(()) }
    }

    fn copy_buffer(&self, [from, to]: [(u32, isize); 2], size: isize) {
        let (read, write) = (gl::COPY_READ_BUFFER, gl::COPY_WRITE_BUFFER);
        let _bound = (self.bind_buffer(read, from.0), self.bind_buffer(write, to.0));
        // SAFETY: our context is current.
        unsafe { self.gl().CopyBufferSubData(read, write, from.1, to.1, size) };
    }

    /// Copies an object to a buffer.
    pub fn read(&self, object: &Object, to: &Staging) -> Result {
        self.check_alive(object.source)?;
        match (object.source, &object.pixels) {
            (Source::Buffer { name, offset }, _) => {
                self.copy_buffer([(name, offset), (to.buffer, 0)], to.size)
            }
            (source, pixels) => {
                let _bound = self.bind_buffer(gl::PIXEL_PACK_BUFFER, to.buffer);
                self.check()?;
                // SAFETY: a buffer is bound.
                pixels.iter().for_each(|pixels| unsafe { self.read_pixels(source, pixels) });
            }
        }
        self.check()
    }

    /// # Safety
    /// A buffer must be bound to take them, or the offsets would be addresses.
    unsafe fn read_pixels(&self, source: Source, pixels: &Pixels) {
        let (gl, (format, kind)) = (self.gl(), pixels.texel.transfer());
        let (framebuffer, attachment) = (gl::READ_FRAMEBUFFER, gl::COLOR_ATTACHMENT0);
        let first = if let Source::Texture { first_level, .. } = source { first_level } else { 0 };
        for (level, [width, height, depth], offset) in levels(pixels, first) {
            // SAFETY: our context is current, and the caller has bound a buffer.
            unsafe {
                if let (Source::Texture { name, bound, target, .. }, Some(desktop)) =
                    (source, self.desktop)
                {
                    let _bound = self.bind_texture(bound, name);
                    desktop.GetTexImage(target, level, format, kind, offset);
                    continue;
                }
                let _framebuffer = self.framebuffer(framebuffer);
                let slice = width as usize * height as usize * pixels.texel.size() as usize;
                for layer in 0..depth {
                    match source {
                        Source::Texture { name, target, .. } if pixels.shape == Shape::Plane => {
                            gl.FramebufferTexture2D(framebuffer, attachment, target, name, level)
                        }
                        Source::Texture { name, .. } => {
                            gl.FramebufferTextureLayer(framebuffer, attachment, name, level, layer)
                        }
                        Source::Renderbuffer { name, .. } => gl.FramebufferRenderbuffer(
                            framebuffer,
                            attachment,
                            gl::RENDERBUFFER,
                            name,
                        ),
                        Source::Buffer { .. } => unreachable!("a buffer is copied as it is"),
                    }
                    gl.ReadPixels(
                        0,
                        0,
                        width,
                        height,
                        format,
                        kind,
                        offset + layer as usize * slice,
                    );
                }
            }
        }
    }

    /// Copies a buffer to an object.
    pub fn write(&self, object: &Object, from: &Staging) -> Result {
        self.check_alive(object.source)?;
        match (object.source, &object.pixels) {
            (Source::Buffer { name, offset }, _) => {
                self.copy_buffer([(from.buffer, 0), (name, offset)], from.size)
            }
            (source, pixels) => {
                let _bound = self.bind_buffer(gl::PIXEL_UNPACK_BUFFER, from.buffer);
                self.check()?;
                // SAFETY: a buffer is bound.
                pixels.iter().for_each(|pixels| unsafe { self.write_pixels(source, pixels) });
            }
        }
        self.check()
    }

    /// # Safety
    /// A buffer must be bound that has them, or the offsets would be addresses.
    unsafe fn write_pixels(&self, source: Source, pixels: &Pixels) {
        let (gl, (format, kind)) = (self.gl(), pixels.texel.transfer());
        // SAFETY: our context is current, and the caller has bound a buffer.
        unsafe {
            match source {
                Source::Texture { name, bound, target, first_level } => {
                    let _bound = self.bind_texture(bound, name);
                    for (level, [width, height, depth], offset) in levels(pixels, first_level) {
                        match (pixels.shape, self.desktop) {
                            (Shape::Line, Some(desktop)) => {
                                desktop.TexSubImage1D(target, level, 0, width, format, kind, offset)
                            }
                            (Shape::PlaneArray | Shape::Volume, _) => gl.TexSubImage3D(
                                target, level, 0, 0, 0, width, height, depth, format, kind, offset,
                            ),
                            _ => gl.TexSubImage2D(
                                target, level, 0, 0, width, height, format, kind, offset,
                            ),
                        }
                    }
                }
                // Only drawing can write one.
                Source::Renderbuffer { name, internal_format } => {
                    let [width, height, _] = pixels.levels[0].map(|side| side as i32);
                    let (read, draw) = (gl::READ_FRAMEBUFFER, gl::DRAW_FRAMEBUFFER);
                    let texture = integer(|name| gl.GenTextures(1, name));
                    gl.BindTexture(gl::TEXTURE_2D, texture);
                    gl.TexImage2D(
                        gl::TEXTURE_2D,
                        0,
                        internal_format,
                        width,
                        height,
                        0,
                        format,
                        kind,
                        0,
                    );
                    let _framebuffers = (self.framebuffer(read), self.framebuffer(draw));
                    gl.FramebufferTexture2D(
                        read,
                        gl::COLOR_ATTACHMENT0,
                        gl::TEXTURE_2D,
                        texture,
                        0,
                    );
                    gl.FramebufferRenderbuffer(draw, gl::COLOR_ATTACHMENT0, gl::RENDERBUFFER, name);
                    gl.BlitFramebuffer(
                        0,
                        0,
                        width,
                        height,
                        0,
                        0,
                        width,
                        height,
                        gl::COLOR_BUFFER_BIT,
                        gl::NEAREST,
                    );
                    gl.DeleteTextures(1, &texture);
                }
                Source::Buffer { .. } => unreachable!("a buffer is copied as it is"),
            }
        }
    }

    /// Copies a buffer to the host.
    ///
    /// # Safety
    /// The memory must be valid for the buffer's size.
    pub unsafe fn download(&self, from: &Staging, to: *mut u8) -> Result {
        let (gl, target) = (self.gl(), gl::COPY_READ_BUFFER);
        let _bound = self.bind_buffer(target, from.buffer);
        // SAFETY: our context is current, and both sides have the size.
        unsafe {
            let mapped = gl.MapBufferRange(target, 0, from.size, gl::MAP_READ_BIT);
            if !mapped.is_null() {
                to.copy_from_nonoverlapping(mapped.cast(), from.size as usize);
                gl.UnmapBuffer(target);
            }
        }
        self.check()
    }

    /// Copies from the host to a buffer.
    ///
    /// # Safety
    /// The memory must be valid for the buffer's size.
    pub unsafe fn upload(&self, from: *const u8, to: &Staging) -> Result {
        let _bound = self.bind_buffer(gl::COPY_WRITE_BUFFER, to.buffer);
        // SAFETY: our context is current, and both sides have the size.
        unsafe { self.gl().BufferSubData(gl::COPY_WRITE_BUFFER, 0, to.size, from.cast()) };
        self.check()
    }
}
