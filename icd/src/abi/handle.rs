//! Handles: what the application holds in place of an object.
//!
//! A handle is the address of a slot. The ICD loader reads the dispatch table through a handle
//! before we can check it, so slots are never freed, only reused, and as late as is cheap. We check
//! a handle by looking its address up, never by reading through it: null, foreign, wrong-type and
//! released handles all get the error that the specification names.

use std::any::Any;
use std::collections::VecDeque;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::{Arc, OnceLock, Weak};

use opencl_sys::{cl_int, cl_uint};
use parking_lot::Mutex;

use super::dispatch::{TABLE, Table};
use super::{Error, Result};
use crate::context::Context;

/// How many other slots are handed out before a released one is used again.
const QUARANTINE: usize = 1024;

/// A type of OpenCL object.
pub trait Kind: Send + Sync + Sized + 'static {
    /// What messages call it.
    const NAME: &'static str;
    /// The error for a handle that is not one of these, and that error's name.
    const INVALID: (cl_int, &'static str);

    /// The context whose callback hears of failed calls on `this`.
    fn context(this: &Ref<Self>) -> Option<&Ref<Context>>;
}

type Erased = dyn Any + Send + Sync;

#[repr(C)]
struct Slot {
    dispatch: &'static Table,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The object, while the application or another object refers to it. Its type is the tag.
    object: Option<Weak<Erased>>,
    /// One reference that stands for all of the application's.
    held: Option<Arc<Erased>>,
    /// How many the application has.
    count: cl_uint,
}

/// Every slot. Each chunk is twice the size of the one before.
static CHUNKS: [OnceLock<Box<[Slot]>>; 24] = [const { OnceLock::new() }; 24];
static FREE: Mutex<VecDeque<&'static Slot>> = Mutex::new(VecDeque::new());

impl Slot {
    fn take() -> &'static Self {
        let mut free = FREE.lock();
        if free.len() <= QUARANTINE
            && let Some(index) = CHUNKS.iter().position(|chunk| chunk.get().is_none())
        {
            let new = |_| Self { dispatch: &TABLE, state: Mutex::default() };
            let chunk = CHUNKS[index].get_or_init(|| (0..QUARANTINE << index).map(new).collect());
            chunk.iter().for_each(|slot| free.push_front(slot));
        }
        free.pop_front().expect("there are more slots than memory has room for objects")
    }

    fn at(address: usize) -> Option<&'static Self> {
        CHUNKS.iter().map_while(OnceLock::get).find_map(|chunk| {
            let offset = address.checked_sub(chunk.as_ptr().addr())?;
            chunk.get(offset / size_of::<Self>()).filter(|_| offset % size_of::<Self>() == 0)
        })
    }
}

/// An object and its slot.
pub struct Object<T> {
    value: T,
    slot: Lease,
}

/// A counted reference to an object. The application does not see it in the reference count.
pub type Ref<T> = Arc<Object<T>>;

struct Lease(&'static Slot);

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.state.lock().object = None;
        FREE.lock().push_back(self.0);
    }
}

impl<T: Kind> Object<T> {
    /// Makes an object to which the application has no reference yet.
    pub fn new(value: T) -> Ref<T> {
        let slot = Slot::take();
        let object = Arc::new(Self { value, slot: Lease(slot) });
        slot.state.lock().object = Some(Arc::downgrade(&object) as Weak<Erased>);
        object
    }

    /// Gives the application its first reference.
    pub fn publish(self: Ref<T>) -> Handle<T> {
        let handle = self.handle();
        let mut state = self.slot.0.state.lock();
        state.count = 1;
        state.held = Some(self);
        handle
    }

    /// The handle, with no change to the reference count.
    pub fn handle(&self) -> Handle<T> {
        Handle(std::ptr::from_ref(self.slot.0).expose_provenance(), PhantomData)
    }

    /// How many references the application has.
    pub fn reference_count(&self) -> cl_uint {
        self.slot.0.state.lock().count
    }
}

impl<T> Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

/// Objects are equal only to themselves.
impl<T> PartialEq for Object<T> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

/// A `cl_mem`, `cl_event` or the like. It may hold anything until [`Handle::get`] has checked it.
#[repr(transparent)]
pub struct Handle<T>(usize, PhantomData<fn() -> T>);

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> Default for Handle<T> {
    fn default() -> Self {
        Self::from_address(0)
    }
}

impl<T> Handle<T> {
    /// The handle that an integer in a property list, or a pointer in a structure, stands for.
    pub fn from_address(address: usize) -> Self {
        Self(address, PhantomData)
    }

    /// Whether it is `NULL`.
    pub fn is_null(self) -> bool {
        self.0 == 0
    }
}

impl<T: Kind> Handle<T> {
    /// Makes an object and gives the application its first reference.
    pub fn new(value: T) -> Self {
        Object::new(value).publish()
    }

    /// The handle of `object`, or `NULL`.
    pub fn of(object: Option<&Ref<T>>) -> Self {
        object.map_or_else(Self::default, |object| object.handle())
    }

    /// The object, if this is a valid handle of its type.
    pub fn find(self) -> Option<Ref<T>> {
        let object = Slot::at(self.0)?.state.lock().object.as_ref()?.upgrade()?;
        object.downcast().ok()
    }

    /// The object, or its type's error. `argument` is the parameter's name in the specification.
    pub fn get(self, argument: &str) -> Result<Ref<T>> {
        self.find().ok_or_else(|| self.invalid(argument))
    }

    #[cold]
    fn invalid(self, argument: &str) -> Error {
        let what = match Slot::at(self.0) {
            _ if self.is_null() => "NULL",
            None => "not a handle of this platform",
            Some(slot) if slot.state.lock().count > 0 => "an object of another type",
            Some(_) => "already released",
        };
        let (code, name) = T::INVALID;
        Error::new(code, name, format_args!("{argument} must be a valid {} but is {what}", T::NAME))
    }

    /// `clRetain*`
    pub fn retain(self) -> Result {
        let object = self.get("the argument")?;
        let mut state = object.slot.0.state.lock();
        state.count = state.count.saturating_add(1);
        state.held.get_or_insert_with(|| object.clone());
        Ok(())
    }

    /// `clRelease*`
    pub fn release(self) -> Result {
        // This reference outlives the lock, so that no destructor runs under it.
        let object = self.get("the argument")?;
        let mut state = object.slot.0.state.lock();
        let Some(count) = state.count.checked_sub(1) else {
            drop(state);
            return Err(self.invalid("the argument"));
        };
        state.count = count;
        if count == 0 {
            state.held = None;
        }
        Ok(())
    }
}
