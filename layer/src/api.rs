//! The layer's interface. Every item is used from the crate's root.
//!
//! The caller has checked arguments against the OpenCL specification: ranges lie in their buffers,
//! objects belong to one context, and so on. Handles are cheap to clone, and `Send + Sync`.

use std::sync::Arc;

use ash::vk;
use vkcl_ir::{ImageAccess, ImageField};
use vkcl_legalize::{ArgUse, Binding};

use crate::*;

/// Every usable Vulkan device, best first. Empty if there is no Vulkan driver.
pub fn devices() -> &'static [Device] {
    unimplemented!()
}
/// Each Vulkan device that was left out, or Vulkan itself, with the reason.
pub fn unusable_devices() -> &'static [String] {
    unimplemented!()
}
/// The clock of profiling times and of the host and device timers, in nanoseconds.
pub fn now() -> u64 {
    unimplemented!()
}

/// A Vulkan device. Compare with `==`.
#[derive(PartialEq, Eq)]
pub struct Device(());
impl Device {
    pub fn properties(&self) -> &Properties {
        unimplemented!()
    }
    /// Capabilities, quirks and sub-group size.
    pub fn target(&self) -> &Target {
        unimplemented!()
    }
    /// Its position in [`devices`].
    pub fn index(&self) -> usize {
        unimplemented!()
    }
    /// Whether the driver has given it up.
    pub fn is_lost(&self) -> bool {
        unimplemented!()
    }
    pub(crate) fn instance(&self) -> &ash::Instance {
        unimplemented!()
    }
    pub(crate) fn physical(&self) -> vk::PhysicalDevice {
        unimplemented!()
    }
    pub(crate) fn vk_limits(&self) -> &vk::PhysicalDeviceLimits {
        unimplemented!()
    }
    /// The enabled Vulkan 1.0 features.
    pub(crate) fn vk_features(&self) -> &vk::PhysicalDeviceFeatures {
        unimplemented!()
    }
}

#[derive(Clone)]
pub struct Context(Arc<()>);
impl Context {
    /// `report` is told, on the callback thread, why a command failed after it was enqueued.
    pub fn new(
        devices: &[&'static Device],
        report: impl Fn(&str) + Send + Sync + 'static,
    ) -> Result<Self> {
        unimplemented!()
    }
    pub(crate) fn gpus(&self) -> &[&'static Gpu] {
        unimplemented!()
    }
    /// Runs a command on the first device, outside any queue, and waits: for initial contents.
    pub(crate) fn run(&self, command: Command) -> Result<()> {
        unimplemented!()
    }
}

/// What a new buffer holds.
#[derive(Clone, Copy)]
pub enum Contents {
    Undefined,
    /// `CL_MEM_COPY_HOST_PTR`. The region is linear, and is not used after the call.
    Copy(HostRegion),
    /// `CL_MEM_USE_HOST_PTR`. The region is linear, and valid until the buffer is destroyed.
    Use(HostRegion),
}

/// A buffer or a sub-buffer. Commands keep what they use alive.
#[derive(Clone)]
pub struct Buffer(Arc<()>);
impl Buffer {
    pub fn new(context: &Context, size: u64, contents: Contents) -> Result<Self> {
        unimplemented!()
    }
    /// A sub-buffer, or a view at any offset. It keeps `self` alive.
    pub fn slice(&self, offset: u64, size: u64) -> Self {
        unimplemented!()
    }
    pub fn size(&self) -> u64 {
        unimplemented!()
    }
    /// Runs `callback` when every clone, slice and command is gone; the last one added runs first.
    pub fn on_destroy(&self, callback: impl FnOnce() + Send + 'static) {
        unimplemented!()
    }
    /// Where its first byte appears when mapped. It never changes, and any offset may be added.
    pub fn host_address(&self) -> Result<*mut u8> {
        unimplemented!()
    }
    /// Its address on a device, for `cl_ext_buffer_device_address`.
    pub fn device_address(&self, device: &'static Device) -> Result<u64> {
        unimplemented!()
    }
    pub(crate) fn resource(&self) -> Arc<dyn Resource> {
        unimplemented!()
    }
    /// Where it lies on a device, allocating it there if need be.
    pub(crate) fn span(&self, gpu: &'static Gpu) -> Result<Span> {
        unimplemented!()
    }
}

/// What the application will do with a mapping.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MapMode {
    Read,
    Write,
    WriteInvalidate,
}

/// Which way a transfer goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    ToDevice,
    ToHost,
}

/// Work for a queue. Making one has no effect.
#[derive(Clone)]
pub struct Command(Arc<()>);
impl Command {
    /// Does nothing. With no wait list, it waits for all earlier commands of its queue.
    pub fn marker() -> Self {
        unimplemented!()
    }
    /// A marker that all later commands of its queue wait for.
    pub fn barrier() -> Self {
        unimplemented!()
    }
    /// Does nothing, and waits only as any other command does.
    pub fn nothing() -> Self {
        unimplemented!()
    }
    /// Reads or writes a buffer, rect or not. The extent is that of `host`.
    pub fn transfer(
        direction: Direction,
        buffer: &Buffer,
        layout: Layout,
        host: HostRegion,
    ) -> Self {
        unimplemented!()
    }
    /// Copies a box. A plain copy has the extent `[size, 1, 1]` and `Layout::at(offset)`.
    pub fn copy(
        from: &Buffer,
        from_layout: Layout,
        to: &Buffer,
        to_layout: Layout,
        extent: Extent,
    ) -> Self {
        unimplemented!()
    }
    pub fn fill(buffer: &Buffer, offset: u64, size: u64, pattern: &[u8]) -> Self {
        unimplemented!()
    }
    /// Brings a range up to date at [`Buffer::host_address`] plus `offset`.
    pub fn map(buffer: &Buffer, offset: u64, size: u64, mode: MapMode) -> Result<Self> {
        unimplemented!()
    }
    /// Takes the same arguments as the map that it ends.
    pub fn unmap(buffer: &Buffer, offset: u64, size: u64, mode: MapMode) -> Result<Self> {
        unimplemented!()
    }
    /// Moves buffers to the queue's device.
    pub fn migrate(buffers: &[Buffer]) -> Self {
        unimplemented!()
    }
    /// Calls a function on the host. It may run on any thread, with no lock held.
    pub fn host(function: impl Fn() -> Result<()> + Send + Sync + 'static) -> Self {
        unimplemented!()
    }
    /// Compiles the shader if this variant is new. `args` has one value of the right kind per argument.
    pub fn launch(kernel: &Kernel, args: &[ArgValue], range: &NdRange) -> Result<Self> {
        unimplemented!()
    }

    /// Work that is recorded into the device's command buffer. The closure lives until the work is
    /// complete, so what it captures stays alive. It must call [`Recorder::access`] before each
    /// Vulkan command, and may not wait for the device.
    pub(crate) fn device(
        record: impl Fn(&mut Recorder) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        unimplemented!()
    }
    /// A transfer through staging memory, in chunks that split rows only at multiples of `unit`
    /// bytes. `record` copies one chunk to or from the device, on any thread.
    pub(crate) fn staged(
        direction: Direction,
        host: HostRegion,
        unit: u64,
        record: impl Fn(&mut Recorder, &Chunk) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        unimplemented!()
    }
    /// Has `resource` allocated on the queue's device, and migrated there, before the command runs.
    pub(crate) fn using(self, resource: Arc<dyn Resource>, access: Access) -> Self {
        unimplemented!()
    }
}

/// A part of a staged transfer.
pub(crate) struct Chunk {
    /// Its bytes, with no gaps. The offset is a multiple of 256. Its hazards are taken care of.
    pub staging: Span,
    /// Its first byte, row and slice within the whole region.
    pub origin: [u64; 3],
    pub extent: Extent,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct QueueOptions {
    pub out_of_order: bool,
    pub profiling: bool,
}

/// Dropping a queue lets its commands run on.
pub struct Queue(());
impl Queue {
    pub fn new(context: &Context, device: &'static Device, options: QueueOptions) -> Result<Self> {
        unimplemented!()
    }
    /// For `clSetCommandQueueProperty`. Finishes the queue first if the order changes.
    pub fn set_options(&self, options: QueueOptions) {
        unimplemented!()
    }
    /// An error means that nothing was enqueued.
    pub fn enqueue(&self, command: Command, waits: &[Event]) -> Result<Event> {
        unimplemented!()
    }
    /// Enqueues and waits, doing host work on this thread. Gives the command's error if it failed.
    pub fn enqueue_blocking(&self, command: Command, waits: &[Event]) -> Result<Event> {
        unimplemented!()
    }
    pub fn flush(&self) -> Result<()> {
        unimplemented!()
    }
    /// Fails only if the device was lost.
    pub fn finish(&self) -> Result<()> {
        unimplemented!()
    }
}

/// How far a command has come. Later stages compare greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Queued,
    Submitted,
    Running,
    Complete,
}

/// Profiling times, on the clock of [`now`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Times {
    pub queued: u64,
    pub submitted: u64,
    pub started: u64,
    pub ended: u64,
}

#[derive(Clone)]
pub struct Event(Arc<()>);
impl Event {
    /// A user event. It starts as `Submitted`.
    pub fn user() -> Self {
        unimplemented!()
    }
    /// Ends a user event, with `Err(Error::User(code))` for a negative status. False if it had ended.
    pub fn set_outcome(&self, outcome: Result<()>) -> bool {
        unimplemented!()
    }
    /// Polls. An error means that the command has failed.
    pub fn status(&self) -> Result<Status> {
        unimplemented!()
    }
    pub fn wait(&self) -> Result<()> {
        unimplemented!()
    }
    /// Calls `callback` once `status` is reached or the command fails, with no lock held: on the
    /// callback thread, or at once if it is so already.
    pub fn on(&self, status: Status, callback: impl FnOnce(Result<()>) + Send + 'static) {
        unimplemented!()
    }
    /// `None` unless it completed on a profiling queue.
    pub fn times(&self) -> Option<Times> {
        unimplemented!()
    }
}

/// An executable on one device of a context, with its program-scope variables.
#[derive(Clone)]
pub struct Program(Arc<()>);
impl Program {
    pub fn load(
        context: &Context,
        device: &'static Device,
        executable: Arc<vkcl_compiler::Executable>,
    ) -> Result<Self> {
        unimplemented!()
    }
    /// The kernel with this index in the executable.
    pub fn kernel(&self, index: usize) -> Kernel {
        unimplemented!()
    }
}

/// A kernel on one device. It holds no argument values.
#[derive(Clone)]
pub struct Kernel(Arc<()>);
impl Kernel {
    pub fn max_work_group_size(&self) -> u32 {
        unimplemented!()
    }
    /// Local memory per work-group, without that of its arguments.
    pub fn local_bytes(&self) -> Result<u64> {
        unimplemented!()
    }
    pub fn private_bytes(&self) -> Result<u64> {
        unimplemented!()
    }
    /// The local size that a launch without one would get.
    pub fn suggest_local_size(&self, global: [u64; 3]) -> [u32; 3] {
        unimplemented!()
    }
}

/// The value of a kernel argument.
#[derive(Clone)]
pub enum ArgValue {
    /// A scalar, vector or aggregate: `ArgValue::Bytes(slice.into())`.
    Bytes(smallvec::SmallVec<[u8; 16]>),
    /// A global or constant pointer.
    Buffer(Option<Buffer>),
    /// The size of a local pointer's memory.
    Local(u64),
    /// A sampler's `CLK_*` bits.
    Sampler(u32),
    Image(ImageArgument),
}

/// Unused dimensions have offset 0 and size 1. A global size may be zero, or not a multiple of the
/// local size. With no local size, `reqd_work_group_size` or a good one is used.
#[derive(Clone, Copy, Debug)]
pub struct NdRange {
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    pub local: Option<[u32; 3]>,
}

/// An image as a kernel argument.
#[derive(Clone)]
pub struct ImageArgument(pub(crate) Arc<dyn BoundImage>);

/// What a launch needs of an image.
pub(crate) trait BoundImage: Send + Sync {
    /// What to allocate and migrate. Called before the methods that take a device.
    fn resource(self: Arc<Self>) -> Arc<dyn Resource>;
    /// The memory that the shader accesses.
    fn hazard(&self) -> Hazard;
    fn state(&self, device: &'static Device, access: ImageAccess) -> u32;
    /// Any field but `State`.
    fn field(&self, field: ImageField) -> u32;
    /// It must stay valid as long as the image.
    fn descriptor(&self, gpu: &'static Gpu, binding: &Binding) -> Result<Descriptor>;
    fn before_launch(&self, recorder: &mut Recorder, usage: ArgUse) -> Result<()>;
    fn after_launch(&self, recorder: &mut Recorder, usage: ArgUse) -> Result<()>;
}

/// The layer derives its type from the binding.
#[derive(Clone, Copy)]
pub(crate) enum Descriptor {
    Image(vk::DescriptorImageInfo),
    Texel(vk::BufferView),
}

/// An opened device. It is never closed.
pub(crate) struct Gpu {
    pub vk: ash::Device,
    pub device: &'static Device,
}
impl Gpu {
    /// An image with memory. Its transition to the `GENERAL` layout has been recorded, so do not
    /// call this while recording.
    pub(crate) fn create_image(
        &'static self,
        info: &vk::ImageCreateInfo,
    ) -> Result<Arc<DeviceImage>> {
        unimplemented!()
    }
}

/// A `VkImage` and its memory, both freed on drop.
pub(crate) struct DeviceImage {
    pub handle: vk::Image,
}

/// A position in a `VkBuffer`, which has every usage.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub buffer: vk::Buffer,
    pub offset: u64,
    pub address: u64,
    pub hazard: Hazard,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Compute,
    Transfer,
}

/// A command buffer being recorded. On a device, commands run in the order of recording.
pub(crate) struct Recorder {
    pub gpu: &'static Gpu,
    pub commands: vk::CommandBuffer,
}
impl Recorder {
    /// Declares what the next Vulkan command touches, and puts a barrier first if it conflicts.
    pub(crate) fn access(&mut self, stage: Stage, uses: &[(Hazard, Access)]) {
        unimplemented!()
    }
    /// Device memory that lives until the recorded work is complete.
    pub(crate) fn temporary(&mut self, size: u64) -> Result<Span> {
        unimplemented!()
    }
    /// Keeps a value alive until the recorded work is complete.
    pub(crate) fn keep(&mut self, value: impl Send + 'static) {
        unimplemented!()
    }
    /// Declares its own accesses, as `fill` does.
    pub(crate) fn copy(
        &mut self,
        from: Span,
        from_layout: Layout,
        to: Span,
        to_layout: Layout,
        extent: Extent,
    ) -> Result<()> {
        unimplemented!()
    }
    /// The pattern's length is a power of two up to 128 that divides `size` and the offset.
    pub(crate) fn fill(&mut self, to: Span, offset: u64, size: u64, pattern: &[u8]) -> Result<()> {
        unimplemented!()
    }
}
