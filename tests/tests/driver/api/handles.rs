//! Null, wrong-type and released handles, and reference counts.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use vkcl_tests::sys::*;
use vkcl_tests::{Info, Rig};

use super::{ADD, refusal};

type Raw = *mut c_void;

/// A type of object: its error, a live one, a released one, and calls that take one.
type Kind = (cl_int, Raw, Raw, [fn(Raw) -> cl_int; 3]);

macro_rules! kind {
    ($error:ident, $make:expr, $retain:ident, $release:ident, $info:ident) => {{
        let calls: [fn(Raw) -> cl_int; 3] = [
            |raw| status!($retain(raw)),
            |raw| status!($release(raw)),
            |raw| status!($info(raw, 0, 0, null_mut(), null_mut())),
        ];
        let (live, released) = (Box::leak(Box::new($make.unwrap())).raw(), $make.unwrap().raw());
        ($error, live, released, calls)
    }};
}

fn kinds(rig: &Rig) -> [Kind; 7] {
    let (context, program) = (&rig.context, rig.build(ADD, ""));
    [
        kind!(
            CL_INVALID_CONTEXT,
            vkcl_tests::Context::new(&[rig.device]),
            clRetainContext,
            clReleaseContext,
            clGetContextInfo
        ),
        kind!(
            CL_INVALID_COMMAND_QUEUE,
            context.queue(rig.device, 0),
            clRetainCommandQueue,
            clReleaseCommandQueue,
            clGetCommandQueueInfo
        ),
        kind!(
            CL_INVALID_MEM_OBJECT,
            context.empty_buffer::<u8>(0, 1),
            clRetainMemObject,
            clReleaseMemObject,
            clGetMemObjectInfo
        ),
        kind!(
            CL_INVALID_SAMPLER,
            context.sampler(false, CL_ADDRESS_NONE, CL_FILTER_NEAREST),
            clRetainSampler,
            clReleaseSampler,
            clGetSamplerInfo
        ),
        kind!(
            CL_INVALID_PROGRAM,
            context.program(ADD),
            clRetainProgram,
            clReleaseProgram,
            clGetProgramInfo
        ),
        kind!(
            CL_INVALID_KERNEL,
            program.kernel("k"),
            clRetainKernel,
            clReleaseKernel,
            clGetKernelInfo
        ),
        kind!(
            CL_INVALID_EVENT,
            context.user_event(),
            clRetainEvent,
            clReleaseEvent,
            clGetEventInfo
        ),
    ]
}

#[test]
fn each_type_refuses_null_wrong_type_and_released_handles() {
    vkcl_tests::run(|rig| {
        let kinds = kinds(rig);
        for (error, live, released, calls) in kinds {
            let others = kinds.iter().map(|kind| kind.1).filter(|&other| other != live);
            for raw in others.chain([null_mut(), released, rig.device.raw(), rig.platform.raw()]) {
                assert_eq!(calls.map(|call| call(raw)), [error; 3]);
            }
            assert_eq!(calls.map(|call| call(live)), [CL_SUCCESS, CL_SUCCESS, CL_INVALID_VALUE]);
            assert_eq!(status!(clRetainDevice(live)), CL_INVALID_DEVICE);
        }
    });
}

#[test]
fn handles_among_the_other_arguments_are_checked_without_being_read() {
    vkcl_tests::run(|rig| {
        let (queue, kernel) = (rig.queue.raw(), rig.kernel(ADD, ""));
        let released = rig.context.empty_buffer::<u8>(0, 1).unwrap().raw();
        for raw in [released, rig.context.raw(), std::ptr::without_provenance_mut(8)] {
            assert_eq!(refusal(kernel.set_value(0, &raw.addr())), CL_INVALID_MEM_OBJECT);
            assert_eq!(
                status!(clEnqueueCopyBuffer(queue, raw, raw, 0, 0, 1, 0, null(), null_mut())),
                CL_INVALID_MEM_OBJECT
            );
            assert_eq!(
                status!(clEnqueueTask(queue, raw, 0, null(), null_mut())),
                CL_INVALID_KERNEL
            );
            assert_eq!(
                status!(clEnqueueMarkerWithWaitList(queue, 1, &raw, null_mut())),
                CL_INVALID_EVENT_WAIT_LIST
            );
            assert_eq!(
                refusal(created!(clCreateCommandQueue(rig.context.raw(), raw, 0))),
                CL_INVALID_DEVICE
            );
        }
    });
}

#[test]
fn objects_of_another_context_are_refused() {
    vkcl_tests::run(|rig| {
        let other = Rig::open();
        let (buffer, kernel) = (other.buffer(&[0]), other.kernel(ADD, ""));
        let event = other.context.user_event().unwrap();
        let refusals = [
            refusal(rig.queue.read(&buffer)),
            refusal(rig.kernel(ADD, "").set_args(&[&buffer])),
            refusal(rig.queue.launch(&kernel, &[1], &[])),
            refusal(rig.queue.marker(&[&event])),
        ];
        assert_eq!(refusals, [CL_INVALID_CONTEXT; 4]);
    });
}

#[test]
fn an_object_outlives_its_release_while_others_need_it() {
    vkcl_tests::run(|_| {
        let rig = Rig::open();
        let (parent, kernel) = (rig.buffer(&[5; 4]), rig.kernel(ADD, ""));
        let part = parent.sub_buffer(0, 0..2).unwrap();
        assert_eq!(parent.info::<cl_uint>(CL_MEM_REFERENCE_COUNT), Ok(1));
        let (raw, Rig { queue, context, .. }) = (parent.raw(), rig);
        drop((parent, context));
        // The application has no reference left to give up.
        assert_eq!(status!(clReleaseMemObject(raw)), CL_INVALID_MEM_OBJECT);
        assert_eq!(part.info::<usize>(CL_MEM_ASSOCIATED_MEMOBJECT), Ok(raw.addr()));
        kernel.set_args(&[&part, &1]).unwrap();
        queue.launch(&kernel, &[2], &[]).unwrap();
        assert_eq!(queue.read(&part).unwrap(), [6, 6]);
    });
}
