//! A command buffer, and all that must live as long as its work.

use std::sync::Arc;
use std::time::Duration;

use ash::vk::{self, AccessFlags, PipelineStageFlags as Stages};

use super::descriptors::DescriptorPools;
use super::hazards::{Stage, Tracker, Unordered};
use crate::fault::{self, FaultSite};
use crate::logical::LogicalDevice;
use crate::memory::{Heap, Memory};
use crate::pipeline::Pipeline;
use crate::{Access, Claim, Hazard, Result, Span};

/// The most that `vkCmdUpdateBuffer` takes.
const MAX_UPDATE: usize = 65_536;

const ALL_WORK: Stages =
    Stages::from_raw(Stages::COMPUTE_SHADER.as_raw() | Stages::TRANSFER.as_raw());

/// Host work that finishes a command once the device has run it.
pub(super) type Epilogue = Box<dyn FnOnce() -> Result<()> + Send>;

/// A command buffer being recorded. In a stream, commands run in the order of recording.
pub(crate) struct Encoder {
    pub(super) logical: &'static LogicalDevice,
    memory: &'static Memory,
    pub commands: vk::CommandBuffer,
    /// Those that its queue has.
    stages: Stages,
    bound: vk::Pipeline,
    pub descriptors: DescriptorPools,
    pool: vk::CommandPool,
    level: vk::CommandBufferLevel,
    /// The binary semaphores that its batch signals.
    pub(super) signals: Vec<vk::Semaphore>,
    tracker: Tracker,
    kept: Vec<Box<dyn Send>>,
    shared: Vec<Arc<dyn Send + Sync>>,
    pub(super) epilogues: Vec<Epilogue>,
    /// Whether the host will read what this work writes.
    host_reads: bool,
    /// The size of the memory that lives only for this work.
    pub(super) temporary_bytes: u64,
    /// How long the work should take, where submissions have a time limit.
    pub(super) expected: Duration,
    _claim: Claim,
}

impl Encoder {
    pub fn new(
        memory: &'static Memory,
        family: u32,
        level: vk::CommandBufferLevel,
    ) -> Result<Self> {
        let _call = crate::exit::DriverCall::brief();
        let logical = memory.logical;
        fault::inject(FaultSite::Allocate)?;
        let computes = family == logical.families[0];
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
        let mut encoder = Self {
            logical,
            memory,
            commands: vk::CommandBuffer::null(),
            stages: if computes { ALL_WORK } else { Stages::TRANSFER },
            bound: vk::Pipeline::null(),
            descriptors: DescriptorPools::new(&logical.vk),
            // SAFETY: the family is that of the device's queue.
            pool: unsafe { logical.vk.create_command_pool(&info, None) }?,
            level,
            signals: Vec::new(),
            tracker: Tracker::default(),
            kept: Vec::new(),
            shared: Vec::new(),
            epilogues: Vec::new(),
            host_reads: false,
            temporary_bytes: 0,
            expected: Duration::ZERO,
            _claim: logical.objects.clone(),
        };
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(encoder.pool)
            .level(level)
            .command_buffer_count(1);
        // SAFETY: only this encoder uses the pool.
        encoder.commands = unsafe { logical.vk.allocate_command_buffers(&info) }?[0];
        Ok(encoder)
    }

    pub fn begin(&mut self, usage: vk::CommandBufferUsageFlags) -> Result<()> {
        let inheritance = vk::CommandBufferInheritanceInfo::default();
        let info =
            vk::CommandBufferBeginInfo::default().flags(usage).inheritance_info(&inheritance);
        // SAFETY: the command buffer is new, or has been reset.
        Ok(unsafe { self.logical.vk.begin_command_buffer(self.commands, &info) }?)
    }

    pub fn end(&mut self) -> Result<(), vk::Result> {
        // SAFETY: the command buffer is being recorded.
        unsafe { self.logical.vk.end_command_buffer(self.commands) }
    }

    /// Lets go of everything. The device must have finished the work.
    pub(super) fn reset(&mut self) -> Result<()> {
        // SAFETY: the command buffer is not pending.
        unsafe {
            self.logical.vk.reset_command_pool(self.pool, vk::CommandPoolResetFlags::empty())
        }?;
        self.kept.clear();
        self.shared.clear();
        self.signals.clear();
        self.epilogues.clear();
        (self.bound, self.host_reads, self.temporary_bytes) = (vk::Pipeline::null(), false, 0);
        self.expected = Duration::ZERO;
        self.descriptors.reset()
    }

    /// Declares what the next Vulkan command touches, and puts a barrier first if it conflicts.
    pub fn access(&mut self, stage: Stage, uses: &[(Hazard, Access)]) {
        let before = self.tracker.note(stage, Some(uses));
        self.barrier(before, stage.flags());
    }

    /// Declares that the next Vulkan command may touch any memory.
    pub fn access_everything(&mut self, stage: Stage) {
        let before = self.tracker.note(stage, None);
        self.barrier(before, stage.flags());
    }

    /// Orders all earlier commands before all later ones.
    pub fn drain(&mut self) {
        let before = self.tracker.drain();
        self.barrier(before, ALL_WORK);
    }

    /// Begins a batch. On unified memory the host may read any result.
    pub(super) fn open(&mut self) -> Result<()> {
        self.host_reads = self.logical.device.properties().unified_memory;
        self.begin(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT)
    }

    /// Takes over from the batch before. Every two have a barrier between them, so that this is all
    /// that one needs to know of the other.
    pub(super) fn follow(&mut self, earlier: Unordered) {
        self.tracker.follow(earlier);
    }

    /// Ends a batch's work, with a barrier if the host or a last command must follow it.
    pub(super) fn seal(&mut self, is_followed: bool) -> Unordered {
        let unordered = self.tracker.unordered();
        self.tracker.drain();
        self.host_reads |= self.memory.has_placed();
        match (self.host_reads, is_followed) {
            (true, _) => self.barrier(ALL_WORK, ALL_WORK | Stages::HOST),
            (false, true) => self.barrier(ALL_WORK, ALL_WORK),
            (false, false) => return unordered,
        }
        Unordered::default()
    }

    fn barrier(&self, before: Stages, after: Stages) {
        let [before, after] = [before, after].map(|it| it & (self.stages | Stages::HOST));
        if before.is_empty() {
            return;
        }
        let accesses = |stages: Stages, [compute, transfer, host]: [AccessFlags; 3]| {
            [(Stages::COMPUTE_SHADER, compute), (Stages::TRANSFER, transfer), (Stages::HOST, host)]
                .into_iter()
                .filter(|&(stage, _)| stages.contains(stage))
                .fold(AccessFlags::empty(), |all, (_, access)| all | access)
        };
        let writes =
            [AccessFlags::SHADER_WRITE, AccessFlags::TRANSFER_WRITE, AccessFlags::HOST_WRITE];
        let reads = [AccessFlags::SHADER_READ, AccessFlags::TRANSFER_READ, AccessFlags::HOST_READ];
        let barrier = [vk::MemoryBarrier::default()
            .src_access_mask(accesses(before, writes))
            .dst_access_mask(accesses(after, reads) | accesses(after, writes))];
        let (vk, flags) = (&self.logical.vk, vk::DependencyFlags::empty());
        // SAFETY: the command buffer is being recorded.
        unsafe { vk.cmd_pipeline_barrier(self.commands, before, after, flags, &barrier, &[], &[]) };
    }

    /// The pipeline must be kept until the work is complete.
    pub fn bind(&mut self, pipeline: &Pipeline) -> Result<()> {
        let (handle, point) = (pipeline.handle()?, vk::PipelineBindPoint::COMPUTE);
        if std::mem::replace(&mut self.bound, handle) != handle {
            // SAFETY: the command buffer is being recorded, and the caller keeps the pipeline.
            unsafe { self.logical.vk.cmd_bind_pipeline(self.commands, point, handle) };
        }
        Ok(())
    }

    /// The pipeline and its descriptors have been bound, and the counts are within the limits.
    pub fn dispatch(&self, pipeline: &Pipeline, pushed: &[u8], groups: [u64; 3]) {
        let (vk, [x, y, z]) = (&self.logical.vk, groups.map(|count| count as u32));
        // SAFETY: the command buffer is being recorded, and the constants fit the layout.
        unsafe {
            if !pushed.is_empty() {
                let stage = vk::ShaderStageFlags::COMPUTE;
                vk.cmd_push_constants(self.commands, pipeline.layout, stage, 0, pushed);
            }
            vk.cmd_dispatch(self.commands, x, y, z);
        }
    }

    /// Runs a secondary command buffer after all earlier work. That must end with a barrier, allow
    /// simultaneous use, and be kept until the work is complete.
    pub fn execute(&mut self, recorded: &Self) {
        self.drain();
        // SAFETY: it has been ended, and the caller keeps it.
        unsafe { self.logical.vk.cmd_execute_commands(self.commands, &[recorded.commands]) };
        self.bound = vk::Pipeline::null();
        self.host_reads |= recorded.host_reads;
    }

    /// Whether the recorded work may run many times, after any other.
    pub fn is_replayed(&self) -> bool {
        self.level == vk::CommandBufferLevel::SECONDARY
    }

    /// Has a binary semaphore signalled at the end of the batch. It must be kept until then.
    pub fn signal(&mut self, semaphore: vk::Semaphore) {
        self.signals.push(semaphore);
    }

    /// Whether the recorded work has a part for the host, such as printing.
    pub fn has_epilogues(&self) -> bool {
        !self.epilogues.is_empty()
    }

    /// Keeps a value alive until the recorded work is complete.
    pub fn keep(&mut self, value: impl Send + 'static) {
        self.kept.push(Box::new(value));
    }

    /// The same with no allocation, for what every command keeps.
    pub fn keep_shared(&mut self, value: Arc<dyn Send + Sync>) {
        self.shared.push(value);
    }

    /// Adds to the time that the work should take.
    pub fn expect(&mut self, time: Duration) {
        self.expected += time;
    }

    /// Declares that the host will read what has been written, once the work is complete.
    pub fn show_to_host(&mut self) {
        self.host_reads = true;
    }

    /// Device memory that lives until the recorded work is complete.
    pub fn temporary(&mut self, size: u64) -> Result<Span> {
        let allocation = self.memory.allocate(Heap::Device, size)?;
        let span = allocation.span();
        self.temporary_bytes += size;
        self.keep(allocation);
        Ok(span)
    }

    /// Temporary host memory, which `fill` writes now.
    pub fn upload(&mut self, size: u64, fill: impl FnOnce(&mut [u8])) -> Result<Span> {
        let mut allocation = self.memory.allocate(Heap::Host, size)?;
        allocation.write(size, fill)?;
        let span = allocation.span();
        self.temporary_bytes += size;
        self.keep(allocation);
        Ok(span)
    }

    /// Temporary host memory, which `prepare` writes now and `finish` reads when the work is
    /// complete. The outcome of `finish` is the command's.
    pub fn download(
        &mut self,
        size: u64,
        prepare: impl FnOnce(&mut [u8]),
        finish: impl FnOnce(&[u8]) -> Result<()> + Send + 'static,
    ) -> Result<Span> {
        let mut allocation = self.memory.allocate(Heap::Host, size)?;
        allocation.write(size, prepare)?;
        let span = allocation.span();
        self.temporary_bytes += size;
        self.host_reads = true;
        // Vulkan may still count the work as pending when the host reads its results.
        let allocation = Arc::new(allocation);
        self.keep(allocation.clone());
        self.epilogues.push(Box::new(move || finish(allocation.read(size)?)));
        Ok(span)
    }

    /// Temporary memory that holds a multiple of 4 bytes, and that shaders read at full speed.
    pub fn constants(&mut self, bytes: &[u8]) -> Result<Span> {
        if self.logical.device.properties().unified_memory {
            return self.upload(bytes.len() as u64, |memory| memory.copy_from_slice(bytes));
        }
        let span = self.temporary(bytes.len() as u64)?;
        self.access(Stage::Transfer, &[(span.hazard, Access::Write)]);
        for (offset, part) in (span.offset..).step_by(MAX_UPDATE).zip(bytes.chunks(MAX_UPDATE)) {
            // SAFETY: the part lies in the allocation, and is aligned to 4 bytes.
            unsafe { self.logical.vk.cmd_update_buffer(self.commands, span.buffer, offset, part) };
        }
        Ok(span)
    }
}

impl Drop for Encoder {
    fn drop(&mut self) {
        // SAFETY: an encoder outlives its work.
        unsafe { self.logical.vk.destroy_command_pool(self.pool, None) };
    }
}
