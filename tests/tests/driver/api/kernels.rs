//! The rules of kernel arguments and launches.

use vkcl_tests::sys::*;
use vkcl_tests::{Arg, Case, Info, Kernel, Local, image_desc};

use super::{ADD, refusal};

#[test]
fn arguments_are_checked_and_described() {
    const SOURCE: &str = "
        kernel void k(global const float4 *restrict in, local int *scratch, int3 size,
                      write_only image2d_t out, sampler_t sampler) {}";
    vkcl_tests::run(|rig| {
        let (kernel, buffer) = (rig.kernel(SOURCE, "-cl-kernel-arg-info"), rig.buffer(&[0; 4]));
        let image = |flags, kind| {
            rig.context.image(flags, (CL_RGBA, CL_FLOAT), &image_desc(kind, [2; 3])).unwrap()
        };
        let flat = image(CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D);
        let mistakes: [(u32, &dyn Arg, cl_int); 10] = [
            (5, &0, CL_INVALID_ARG_INDEX),
            (0, &0, CL_INVALID_ARG_SIZE),
            (0, &flat, CL_INVALID_MEM_OBJECT),
            (1, &buffer, CL_INVALID_ARG_VALUE),
            (2, &[0; 3], CL_INVALID_ARG_SIZE),
            (2, &Local(16), CL_INVALID_ARG_VALUE),
            (3, &buffer, CL_INVALID_MEM_OBJECT),
            (3, &image(0, CL_MEM_OBJECT_IMAGE3D), CL_INVALID_MEM_OBJECT),
            (3, &flat, CL_INVALID_ARG_VALUE),
            (4, &buffer, CL_INVALID_SAMPLER),
        ];
        for (row, (index, value, error)) in mistakes.into_iter().enumerate() {
            assert_eq!(refusal(value.set(&kernel, index)), error, "row {row}");
        }
        let info = |index, name| kernel.arg_info(index, name).unwrap();
        assert_eq!(info(0, CL_KERNEL_ARG_TYPE_NAME), b"float4*\0");
        assert_eq!(info(1, CL_KERNEL_ARG_NAME), b"scratch\0");
        let qualifiers = CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT;
        assert_eq!(info(0, CL_KERNEL_ARG_TYPE_QUALIFIER), u64::from(qualifiers).to_ne_bytes());
        assert_eq!(
            info(3, CL_KERNEL_ARG_ACCESS_QUALIFIER),
            CL_KERNEL_ARG_ACCESS_WRITE_ONLY.to_ne_bytes()
        );
    });
}

#[test]
fn launches_are_checked() {
    vkcl_tests::run(|rig| {
        let (free, buffer) = (rig.kernel(ADD, ""), rig.buffer(&[0; 8]));
        let fixed = rig.kernel(format!("__attribute__((reqd_work_group_size(4, 1, 1))) {ADD}"), "");
        assert_eq!(refusal(rig.queue.launch(&free, &[1], &[])), CL_INVALID_KERNEL_ARGS);
        [&free, &fixed].iter().for_each(|kernel| kernel.set_args(&[&buffer, &1]).unwrap());
        let widest = rig.device.list::<usize>(CL_DEVICE_MAX_WORK_ITEM_SIZES).unwrap()[0];
        let refusal = |kernel, offset: &[usize], global: &[usize], local: &[usize]| {
            refusal(rig.queue.launch_after(&[], kernel, offset, global, local))
        };
        assert_eq!(refusal(&free, &[], &[1; 4], &[]), CL_INVALID_WORK_DIMENSION);
        assert_eq!(refusal(&free, &[usize::MAX], &[2], &[]), CL_INVALID_GLOBAL_OFFSET);
        assert_eq!(refusal(&free, &[], &[2 * widest], &[2 * widest]), CL_INVALID_WORK_ITEM_SIZE);
        for (kernel, global, local) in [(&free, 8, 3), (&free, 8, 0), (&fixed, 8, 2)] {
            assert_eq!(refusal(kernel, &[], &[global], &[local]), CL_INVALID_WORK_GROUP_SIZE);
        }
        rig.queue.launch(&free, &[0], &[]).unwrap();
        rig.queue.launch(&fixed, &[4], &[]).unwrap();
        assert_eq!(rig.read(&buffer), [1, 1, 1, 1, 0, 0, 0, 0]);
        drop(buffer);
        assert_eq!(refusal(&free, &[], &[1], &[]), CL_INVALID_KERNEL_ARGS);
    });
}

#[test]
fn a_clone_has_the_arguments_and_then_its_own() {
    vkcl_tests::run(|rig| {
        let (kernel, buffer) = (rig.kernel(ADD, ""), rig.buffer(&[0]));
        kernel.set_args(&[&buffer, &1]).unwrap();
        let raw = created!(clCloneKernel(kernel.raw())).unwrap();
        // SAFETY: the kernel is new.
        let clone = unsafe { Kernel::from_raw(raw) };
        kernel.set_value(1, &10).unwrap();
        [clone, kernel].iter().for_each(|kernel| rig.queue.launch(kernel, &[1], &[]).unwrap());
        assert_eq!(rig.read(&buffer), [11]);
    });
}

#[test]
fn a_local_argument_may_be_empty_only_in_a_program_for_opencl_3_1() {
    const SOURCE: &str = "kernel void k(global int *p, local int *unused) { *p = 1; }";
    vkcl_tests::run(|rig| {
        assert_eq!(refusal(Local(0).set(&rig.kernel(SOURCE, ""), 1)), CL_INVALID_ARG_SIZE);
        let version = rig.device.text(CL_DEVICE_VERSION).unwrap();
        let (kernel, mut out) =
            (rig.kernel(SOURCE, &format!("-cl-std=CL{}", &version[7..10])), vec![0]);
        rig.launch(&kernel, &[1], &[], &mut [&mut out, &mut Local(0)]);
        assert_eq!(out, [1]);
    });
    Case::default().env("VKCL_OPENCL_VERSION", "3.0").run(|rig| {
        let kernel = rig.kernel(SOURCE, "-cl-std=CL3.0");
        assert_eq!(refusal(Local(0).set(&kernel, 1)), CL_INVALID_ARG_SIZE);
    });
}
