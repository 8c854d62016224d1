//! Contexts.

use std::ffi::{CString, c_char};
use std::sync::Arc;

use opencl_sys::*;
use vkcl_layer as layer;

use crate::abi::callback::{Destructors, Notify, check_user_data};
use crate::abi::{
    Answer, Handle, Host, In, Kind, Object, Out, Properties, Ref, Result, ensure, error,
};
use crate::device::{self, Device};
use crate::memory::Addresses;
use crate::platform::Platform;
use crate::svm::Allocations;

type ErrorCallback = Option<extern "C" fn(*const c_char, Host, usize, Host)>;

/// The callback that hears of errors.
struct Listener(ErrorCallback, Host);

impl Listener {
    fn tell(&self, message: &str) {
        if let Self(Some(notify), user_data) = *self {
            let message = CString::new(message.replace('\0', " ")).unwrap_or_default();
            notify(message.as_ptr(), Host::default(), 0, user_data);
        }
    }
}

pub struct Context {
    pub layer: layer::Context,
    pub devices: Vec<Ref<Device>>,
    pub svm: Allocations,
    pub addresses: Addresses,
    properties: Properties<cl_context_properties>,
    listener: Arc<Listener>,
    /// Last, so that they run when the rest is gone.
    destructors: Destructors,
}

impl Kind for Context {
    const NAME: &str = "context";
    const INVALID: (cl_int, &str) = (CL_INVALID_CONTEXT, "CL_INVALID_CONTEXT");

    fn context(this: &Ref<Self>) -> Option<&Ref<Context>> {
        Some(this)
    }
}

impl Context {
    fn create(
        properties: Properties<cl_context_properties>,
        devices: Vec<Ref<Device>>,
        listener: Listener,
    ) -> Result<Handle<Self>> {
        let layers: Vec<_> = devices.iter().map(|device| device.layer).collect();
        ensure!(
            !layers.iter().any(|device| device.is_lost()),
            CL_DEVICE_NOT_AVAILABLE,
            "the Vulkan device was lost"
        );
        let listener = Arc::new(listener);
        // A command may fail after the application has released the context and freed `user_data`.
        let weak = Arc::downgrade(&listener);
        let layer = layer::Context::new(&layers, move |message| {
            if let Some(listener) = weak.upgrade() {
                listener.tell(message);
            }
        })?;
        let (svm, addresses, destructors) = Default::default();
        Ok(Handle::new(Self { layer, devices, svm, addresses, properties, listener, destructors }))
    }

    /// Passes a message to the application's callback, if it has one.
    pub fn notify(&self, message: &str) {
        self.listener.tell(message);
    }

    /// The device of a handle, which must be one of this context's.
    pub fn device(&self, device: Handle<Device>, argument: &str) -> Result<&Ref<Device>> {
        device::among(&self.devices, "context", device, argument)
    }

    /// Whether any of its devices offers an extension or feature.
    pub fn has(&self, name: &str) -> bool {
        self.devices.iter().any(|device| device.has(name))
    }
}

impl Object<Context> {
    /// The object of a handle, which must belong to this context.
    pub fn member<T: Kind>(&self, handle: Handle<T>, argument: &str) -> Result<Ref<T>> {
        let object = handle.get(argument)?;
        let is_member = T::context(&object).is_some_and(|context| **context == *self);
        ensure!(is_member, CL_INVALID_CONTEXT, "{argument} belongs to another context");
        Ok(object)
    }
}

fn read_properties(list: In<cl_context_properties>) -> Result<Properties<cl_context_properties>> {
    let properties = Properties::read(list);
    for (name, value) in properties.pairs() {
        match name {
            CL_CONTEXT_PLATFORM => {
                drop(Handle::<Platform>::from_address(value as usize).get("CL_CONTEXT_PLATFORM")?)
            }
            CL_CONTEXT_INTEROP_USER_SYNC => {
                ensure!(
                    matches!(value, 0 | 1),
                    CL_INVALID_PROPERTY,
                    "CL_CONTEXT_INTEROP_USER_SYNC is {value}, not a cl_bool"
                );
            }
            _ => {
                return Err(error!(
                    CL_INVALID_PROPERTY,
                    "{name:#x} is not a supported context property"
                ));
            }
        }
    }
    if let Some(name) = properties.repeated() {
        return Err(error!(CL_INVALID_PROPERTY, "properties has {name:#x} more than once"));
    }
    Ok(properties)
}

pub fn create_context(
    properties: In<cl_context_properties>,
    num_devices: cl_uint,
    devices: In<Handle<Device>>,
    pfn_notify: ErrorCallback,
    user_data: Host,
) -> Result<Handle<Context>> {
    let properties = read_properties(properties)?;
    let handles = devices.non_empty(num_devices, "devices")?;
    check_user_data(pfn_notify, user_data)?;
    let mut devices = Vec::new();
    for handle in handles {
        let device = handle.get("an entry of devices")?;
        if !devices.contains(&device) {
            devices.push(device);
        }
    }
    Context::create(properties, devices, Listener(pfn_notify, user_data))
}

pub fn create_context_from_type(
    properties: In<cl_context_properties>,
    device_type: cl_device_type,
    pfn_notify: ErrorCallback,
    user_data: Host,
) -> Result<Handle<Context>> {
    let properties = read_properties(properties)?;
    check_user_data(pfn_notify, user_data)?;
    Context::create(properties, device::of_type(device_type)?, Listener(pfn_notify, user_data))
}

pub fn get_context_info(
    context: Handle<Context>,
    name: cl_context_info,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> Result {
    let context = context.get("context")?;
    let answer = Answer::new(size, value, size_ret);
    match name {
        CL_CONTEXT_REFERENCE_COUNT => answer.put(context.reference_count()),
        CL_CONTEXT_NUM_DEVICES => answer.put(context.devices.len() as cl_uint),
        CL_CONTEXT_DEVICES => answer.list(&device::handles(&context.devices)),
        CL_CONTEXT_PROPERTIES => context.properties.answer(answer),
        _ => Err(Answer::unknown(name)),
    }
}

pub fn set_context_destructor_callback(
    context: Handle<Context>,
    pfn_notify: Notify<Context>,
    user_data: Host,
) -> Result {
    context.get("context")?.destructors.push(context, pfn_notify, user_data)
}
