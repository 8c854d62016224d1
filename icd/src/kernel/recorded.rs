//! A launch in a command-buffer, whose arguments and sizes may change after it is recorded.

use opencl_sys::*;
use vkcl_compiler::ArgKind;
use vkcl_layer::{ArgValue, Command};

use super::args::{Arg, read_arg, read_svm_pointer};
use super::{Kernel, Sizes};
use crate::abi::{Bytes, Handle, Host, Ref, Result, WorkSizes};
use crate::device::Device;
use crate::queue::Queue;

#[derive(Clone)]
pub struct Recorded {
    pub kernel: Ref<Kernel>,
    device: Ref<Device>,
    /// Unlike a kernel's own, these keep their memory alive.
    values: Vec<Option<ArgValue>>,
    pub sizes: Sizes,
}

impl Recorded {
    /// Takes the kernel's present arguments. Unless `may_be_unset`, it must have them all.
    pub fn new(
        queue: &Queue,
        kernel: Handle<Kernel>,
        sizes: WorkSizes,
        may_be_unset: bool,
    ) -> Result<Self> {
        let (kernel, device) = (queue.context.member(kernel, "kernel")?, queue.device.clone());
        kernel.on(&device)?;
        if !may_be_unset {
            kernel.values(&device)?;
        }
        let args = kernel.args.lock().clone();
        let mut this =
            Self { kernel, device, values: vec![None; args.len()], sizes: Sizes::new(sizes)? };
        for (index, arg) in (0..).zip(args) {
            arg.map_or(Ok(()), |arg| this.set(index, |_| Ok(arg)))?;
        }
        Ok(this)
    }

    fn set(&mut self, index: cl_uint, read: impl FnOnce(ArgKind) -> Result<Arg>) -> Result {
        let value = read(self.kernel.parameter(index)?.kind)
            .and_then(|arg| arg.resolve(&self.kernel.program.context, &self.device))
            .map_err(|error| self.kernel.name_argument(index as usize, error))?;
        self.values[index as usize] = Some(value);
        Ok(())
    }

    pub fn set_arg(&mut self, index: cl_uint, value: Bytes) -> Result {
        let kernel = self.kernel.clone();
        self.set(index, |kind| read_arg(&kernel, kind, value))
    }

    pub fn set_svm_pointer(&mut self, index: cl_uint, value: Host) -> Result {
        self.kernel.program.context.check_svm()?;
        self.set(index, |kind| read_svm_pointer(kind, value))
    }

    /// Checks the launch. There is no command while an argument is unset.
    pub fn command(&self) -> Result<Option<Command>> {
        let instance = self.kernel.on(&self.device)?;
        let range = instance.range(self.sizes)?;
        let values: Option<Vec<_>> = self.values.iter().cloned().collect();
        values.map(|values| instance.command(values, &range)).transpose()
    }
}
