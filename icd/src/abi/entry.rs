//! Wraps a Rust function as a C entry point: the panic boundary, the trace span, and the report of
//! an error to the log and the context's callback.
//!
//! The wrapper's parameters are inferred from the function's, so a signature is written once.

use std::any::Any;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};

use opencl_sys::{CL_SUCCESS, cl_int, cl_uint};

use super::{Error, Handle, In, Kind, Out, Ref, Result, error};
use crate::context::Context;

/// The address of an entry point.
#[repr(transparent)]
#[derive(Clone, Copy, Default)]
pub struct Function(*const c_void);

// SAFETY: it points to code, which never changes.
unsafe impl Sync for Function {}

impl Function {
    /// An entry point that has no parameters and cannot fail, and so needs no wrapper.
    pub const fn of(function: extern "C" fn() -> cl_int) -> Self {
        Self(function as *const c_void)
    }
}

/// A type that stands for an entry point's C name.
pub trait Name {
    /// The name.
    const NAME: &'static str;
}

/// The first parameter of an entry point, which says what the call is about.
pub trait Subject: Copy {
    /// The context whose callback hears if the call fails.
    fn context(self) -> Option<Ref<Context>> {
        None
    }
}

impl Subject for cl_uint {}
impl<T: Copy> Subject for In<T> {}

impl<T: Kind> Subject for Handle<T> {
    fn context(self) -> Option<Ref<Context>> {
        T::context(&self.find()?).cloned()
    }
}

fn call<R>(
    name: &'static str,
    subject: impl Subject,
    body: impl FnOnce() -> Result<R>,
) -> Result<R> {
    let _span = vkcl_trace::span(vkcl_trace::Category::Call, name);
    catch_unwind(AssertUnwindSafe(body))
        .unwrap_or_else(|payload| Err(panicked(payload)))
        .inspect_err(|error| report(name, subject.context(), error))
}

fn panicked(payload: Box<dyn Any + Send>) -> Error {
    let message = payload.downcast_ref::<String>().map(String::as_str);
    let message = message.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or_default();
    error!(CL_OUT_OF_RESOURCES, "internal error in vkcl: {message}")
}

/// Says in words why the call `name` failed.
pub fn report(name: &str, context: Option<Ref<Context>>, error: &Error) {
    vkcl_settings::log!(Error, "{name}: {error}");
    if let Some(context) = context {
        context.notify(&format!("{name}: {error}"));
    }
}

/// The value of the function item whose type is `F`.
fn item<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0) };
    // SAFETY: the type has no bytes, and the constructors below were shown a value of it.
    unsafe { std::mem::zeroed() }
}

/// Functions that return a status code.
pub trait Status<N, Parameters> {
    /// The wrapper.
    const WRAPPER: Function;
}

/// Functions that return a pointer, and a status code through `errcode_ret`.
pub trait Create<N, Parameters> {
    /// The wrapper.
    const WRAPPER: Function;
}

/// Functions that return a pointer or nothing, and have no way to return a status code.
pub trait Value<N, Parameters> {
    /// The wrapper.
    const WRAPPER: Function;
}

macro_rules! wrappers {
    ($($a:ident $A:ident)*) => {
        impl<N: Name, F: Fn(S, $($A),*) -> Result + Copy, S: Subject, $($A),*>
            Status<N, (S, $($A),*)> for F
        {
            const WRAPPER: Function = {
                extern "C" fn wrapper<N: Name, F: Fn(S, $($A),*) -> Result + Copy, S: Subject, $($A),*>(
                    subject: S, $($a: $A),*
                ) -> cl_int {
                    let result = call(N::NAME, subject, || item::<F>()(subject, $($a),*));
                    result.map_or_else(|error| error.code, |()| CL_SUCCESS)
                }
                Function(wrapper::<N, F, S, $($A),*> as *const c_void)
            };
        }

        impl<N: Name, F: Fn(S, $($A),*) -> Result<R> + Copy, R: Default, S: Subject, $($A),*>
            Create<N, (R, S, $($A),*)> for F
        {
            const WRAPPER: Function = {
                extern "C" fn wrapper<N: Name, F: Fn(S, $($A),*) -> Result<R> + Copy, R: Default, S: Subject, $($A),*>(
                    subject: S, $($a: $A,)* errcode_ret: Out<cl_int>
                ) -> R {
                    let result = call(N::NAME, subject, || item::<F>()(subject, $($a),*));
                    errcode_ret.write(result.as_ref().map_or_else(|error| error.code, |_| CL_SUCCESS));
                    result.unwrap_or_default()
                }
                Function(wrapper::<N, F, R, S, $($A),*> as *const c_void)
            };
        }

        impl<N: Name, F: Fn(S, $($A),*) -> Result<R> + Copy, R: Default, S: Subject, $($A),*>
            Value<N, (R, S, $($A),*)> for F
        {
            const WRAPPER: Function = {
                extern "C" fn wrapper<N: Name, F: Fn(S, $($A),*) -> Result<R> + Copy, R: Default, S: Subject, $($A),*>(
                    subject: S, $($a: $A),*
                ) -> R {
                    call(N::NAME, subject, || item::<F>()(subject, $($a),*)).unwrap_or_default()
                }
                Function(wrapper::<N, F, R, S, $($A),*> as *const c_void)
            };
        }
    };
}

macro_rules! every_arity {
    () => { wrappers!(); };
    ($a:ident $A:ident $($rest:ident)*) => {
        wrappers!($a $A $($rest)*);
        every_arity!($($rest)*);
    };
}

every_arity!(a A1 b A2 c A3 d A4 e A5 f A6 g A7 h A8 i A9 j A10 k A11 l A12 m A13 n A14 o A15);

/// See [`Status`].
pub const fn status<N, P, F: Status<N, P>>(_: &F) -> Function {
    F::WRAPPER
}

/// See [`Create`].
pub const fn create<N, P, F: Create<N, P>>(_: &F) -> Function {
    F::WRAPPER
}

/// See [`Value`].
pub const fn value<N, P, F: Value<N, P>>(_: &F) -> Function {
    F::WRAPPER
}

/// The C entry point for a function: `entry!(status clFlush = queue::flush)`.
macro_rules! entry {
    ($style:ident $name:ident = $function:path) => {{
        struct This;
        impl $crate::abi::entry::Name for This {
            const NAME: &'static str = stringify!($name);
        }
        $crate::abi::entry::$style::<This, _, _>(&$function)
    }};
}

pub(crate) use entry;
