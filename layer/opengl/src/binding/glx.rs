//! GLX.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::LazyLock;

use super::xlib::Display;
use super::{Context, Finally, Handle, open};
use crate::functions::functions;
use crate::{Error, Result};

const SCREEN: c_int = 0x800C;
const DRAWABLE_TYPE: c_int = 0x8010;
const PBUFFER_BIT: c_int = 4;
const PBUFFER_HEIGHT: c_int = 0x8040;
const PBUFFER_WIDTH: c_int = 0x8041;
const CONTEXT_MAJOR_VERSION: c_int = 0x2091;
const RESET_NOTIFICATION_STRATEGY: c_int = 0x8256;
const LOSE_CONTEXT_ON_RESET: c_int = 0x8252;
const CONTEXT_OPENGL_NO_ERROR: c_int = 0x31B3;

/// Contexts share only if they agree in these, which cannot be asked of the application's.
const KINDS: [[c_int; 2]; 3] =
    [[0, 0], [RESET_NOTIFICATION_STRATEGY, LOSE_CONTEXT_ON_RESET], [CONTEXT_OPENGL_NO_ERROR, 1]];

functions! {
    struct Lookup for "glX";
    GetProcAddressARB(name: *const c_char) -> *const c_void;
}

functions! {
    struct Functions for "glX";
    ChooseFBConfig(display: Handle, screen: c_int, attributes: *const c_int, count: *mut c_int) -> *const Handle;
    CreateContextAttribsARB(display: Handle, config: Handle, share: Handle, direct: c_int, attributes: *const c_int) -> Handle;
    CreatePbuffer(display: Handle, config: Handle, attributes: *const c_int) -> Handle;
    DestroyContext(display: Handle, context: Handle);
    DestroyPbuffer(display: Handle, pbuffer: Handle);
    GetCurrentContext() -> Handle;
    GetCurrentDisplay() -> Handle;
    GetCurrentDrawable() -> Handle;
    GetCurrentReadDrawable() -> Handle;
    GetProcAddressARB(name: *const c_char) -> *const c_void;
    MakeContextCurrent(display: Handle, draw: Handle, read: Handle, context: Handle) -> c_int;
    QueryContext(display: Handle, context: Handle, attribute: c_int, value: *mut c_int) -> c_int;
}

static FUNCTIONS: LazyLock<Result<Functions>> = LazyLock::new(|| {
    let lookup = Lookup::load(open(vkcl_system::loader::GLX.map(|[glx, _]| glx))?)?;
    // SAFETY: the name is terminated.
    Functions::load(|name| unsafe { lookup.GetProcAddressARB(name.as_ptr()) })
});

pub(super) struct Glx {
    glx: &'static Functions,
    display: Display,
    context: Handle,
    /// Nothing is drawn in it. Where renderbuffers are shared, NVIDIA's driver crashes in making a
    /// context current with no drawable.
    pbuffer: Handle,
}

impl Glx {
    /// # Safety
    /// The display must be open.
    pub unsafe fn new(display: Handle, share: Handle) -> Result<Self> {
        let glx = FUNCTIONS.as_ref().map_err(Error::clone)?;
        // SAFETY: the caller's.
        let display = unsafe { Display::new(display) }?;
        // Errors that the application has earned are its own to hear of.
        display.synchronize();
        let (context, pbuffer) = display.quietly(|| {
            let made = Self::create(glx, &display, share);
            display.synchronize();
            made
        })?;
        Ok(Self { glx, display, context, pbuffer })
    }

    /// A context and its pbuffer.
    fn create(glx: &Functions, display: &Display, share: Handle) -> Result<(Handle, Handle)> {
        let (mut screen, mut count) = (-1, 0);
        // SAFETY: the display is open, each answer is one integer, and each list is terminated.
        unsafe {
            if glx.QueryContext(display.handle, share, SCREEN, &raw mut screen) != 0 || screen < 0 {
                return Err(Error::Context("it is not a context of that X display"));
            }
            let wanted = [DRAWABLE_TYPE, PBUFFER_BIT, 0];
            let configs =
                glx.ChooseFBConfig(display.handle, screen, wanted.as_ptr(), &raw mut count);
            let config =
                *configs.as_ref().ok_or(Error::Context("its screen has no configuration"))?;
            display.free(configs.cast());
            let create = |[name, value]: [c_int; 2]| {
                let attributes = [CONTEXT_MAJOR_VERSION, 3, name, value, 0];
                Some(glx.CreateContextAttribsARB(
                    display.handle,
                    config,
                    share,
                    1,
                    attributes.as_ptr(),
                ))
                .filter(|&it| it != 0)
            };
            let context = KINDS
                .into_iter()
                .find_map(create)
                .ok_or(Error::Context("GLX makes no context that shares with it"))?;
            let size = [PBUFFER_WIDTH, 1, PBUFFER_HEIGHT, 1, 0];
            Ok((context, glx.CreatePbuffer(display.handle, config, size.as_ptr())))
        }
    }
}

impl Context for Glx {
    fn address(&self, function: &CStr) -> *const c_void {
        // SAFETY: the name is terminated.
        unsafe { self.glx.GetProcAddressARB(function.as_ptr()) }
    }

    fn is_any_current(&self) -> bool {
        // SAFETY: it takes nothing.
        self.display.is_open() && unsafe { self.glx.GetCurrentContext() } != 0
    }

    fn with_current(&self, work: &mut dyn FnMut()) -> Result {
        let (glx, ours) = (self.glx, self.display.handle);
        if !self.display.is_open() {
            return Err(Error::Context("its X display has been closed"));
        }
        // SAFETY: the display is open, and what is restored was current.
        unsafe {
            let (context, draw, read) =
                (glx.GetCurrentContext(), glx.GetCurrentDrawable(), glx.GetCurrentReadDrawable());
            let display = if context == 0 { ours } else { glx.GetCurrentDisplay() };
            let enter = || glx.MakeContextCurrent(ours, self.pbuffer, self.pbuffer, self.context);
            if self.display.quietly(enter) == 0 {
                return Err(Error::Context("GLX does not make a context current"));
            }
            let _restore = Finally(|| {
                _ = self.display.quietly(|| glx.MakeContextCurrent(display, draw, read, context))
            });
            work();
        }
        Ok(())
    }
}

impl Drop for Glx {
    fn drop(&mut self) {
        let Self { glx, display, context, pbuffer } = &*self;
        if display.is_open() {
            display.synchronize();
            // The server may have refused the pbuffer after it was given its name.
            display.quietly(|| {
                // SAFETY: the display is open, and the context is current nowhere.
                unsafe {
                    glx.DestroyContext(display.handle, *context);
                    glx.DestroyPbuffer(display.handle, *pbuffer);
                }
                display.synchronize();
            });
        }
    }
}
