use std::os::fd::RawFd;
use std::ptr::{null, null_mut};

use vkcl_tests::sys::*;
use vkcl_tests::{Case, Event, Queue, Rig, check, create, run};

use super::{foreign_descriptors, is_open, open_descriptors};

const OPAQUE: u32 = CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR;
const SYNC_FILE: u32 = CL_SEMAPHORE_HANDLE_SYNC_FD_KHR;

struct Semaphore<'a>(&'a Rig, cl_semaphore_khr);

impl<'a> Semaphore<'a> {
    fn new(rig: &'a Rig, more: &[u64]) -> Result<Self, cl_int> {
        let list =
            [&[CL_SEMAPHORE_TYPE_KHR.into(), CL_SEMAPHORE_TYPE_BINARY_KHR.into()], more, &[0]]
                .concat();
        // SAFETY: the list is terminated.
        let make = |code| unsafe {
            call!(rig, clCreateSemaphoreWithPropertiesKHR_t(rig.context.raw(), list.as_ptr(), code))
        };
        create("", make).map(|handle| Self(rig, handle)).map_err(|error| error.code)
    }

    fn exportable(rig: &'a Rig, kind: u32) -> Self {
        Self::new(rig, &[CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR, kind.into(), 0]).unwrap()
    }

    fn import(rig: &'a Rig, kind: u32, descriptor: RawFd) -> Result<Self, cl_int> {
        Self::new(rig, &[kind.into(), descriptor as u64])
    }

    fn export(&self, kind: u32) -> Result<RawFd, cl_int> {
        let (mut descriptor, device) = (0, self.0.device.raw());
        // SAFETY: the answer is one descriptor.
        let code = unsafe {
            call!(
                self.0,
                clGetSemaphoreHandleForTypeKHR_t(
                    self.1,
                    device,
                    kind,
                    4,
                    (&raw mut descriptor).cast(),
                    null_mut()
                )
            )
        };
        if code == 0 { Ok(descriptor) } else { Err(code) }
    }

    fn signal(&self, queue: &Queue) {
        assert_eq!(
            // SAFETY: the list has one semaphore.
            unsafe {
                call!(
                    self.0,
                    clEnqueueSignalSemaphoresKHR_t(
                        queue.raw(),
                        1,
                        &self.1,
                        null(),
                        0,
                        null(),
                        null_mut()
                    )
                )
            },
            0
        );
    }

    fn wait(&self, queue: &Queue) -> Event {
        let mut event = null_mut();
        // SAFETY: the list has one semaphore, and the event is ours.
        unsafe {
            assert_eq!(
                call!(
                    self.0,
                    clEnqueueWaitSemaphoresKHR_t(
                        queue.raw(),
                        1,
                        &self.1,
                        null(),
                        0,
                        null(),
                        &raw mut event
                    )
                ),
                0
            );
            Event::from_raw(event)
        }
    }
}

impl Drop for Semaphore<'_> {
    fn drop(&mut self) {
        // SAFETY: the reference is ours.
        unsafe { call!(self.0, clReleaseSemaphoreKHR_t(self.1)) };
    }
}

/// Two queues take turns with a number. Each wait is enqueued well before its signal.
fn waits_hold_up_only_their_queue(rig: &Rig, signalled: &Semaphore, awaited: &Semaphore) {
    let (other, number) = (rig.context.queue(rig.device, 0).unwrap(), rig.buffer(&[1]));
    let kernel = rig.kernel("kernel void k(global int *p, int n) { *p = *p * 3 + n; }", "");
    let step = |queue: &Queue, n: i32| {
        kernel.set_args(&[&number, &n]).unwrap();
        queue.launch(&kernel, &[1], &[]).unwrap();
    };
    let mut expected = 1;
    for _ in 0..3 {
        let wait = awaited.wait(&other);
        step(&other, 2);
        step(&rig.queue, 1);
        assert_eq!(rig.read(&number), [expected * 3 + 1]);
        assert!(wait.status().unwrap() > CL_COMPLETE);
        signalled.signal(&rig.queue);
        expected = (expected * 3 + 1) * 3 + 2;
        assert_eq!(other.read(&number).unwrap(), [expected]);
    }
}

#[test]
fn a_wait_that_is_not_signalled_holds_up_no_other_queue() {
    run(|rig| {
        let semaphore = Semaphore::new(rig, &[]).unwrap();
        waits_hold_up_only_their_queue(rig, &semaphore, &semaphore);
    });
}

#[test]
fn a_wait_for_an_opaque_descriptor_holds_up_no_other_queue() {
    // Vulkan itself wants the signal first, as its validation layer would say.
    vkcl_tests::Case::default().env("VK_INSTANCE_LAYERS", "").run(|rig| {
        rig.require(&["cl_khr_external_semaphore_opaque_fd"]);
        let exported = Semaphore::exportable(rig, OPAQUE);
        let descriptor = exported.export(OPAQUE).unwrap();
        let imported = Semaphore::import(rig, OPAQUE, descriptor).unwrap();
        assert!(!is_open(descriptor));
        waits_hold_up_only_their_queue(rig, &exported, &imported);
    });
}

#[test]
fn signals_through_two_imports_of_one_semaphore_do_not_merge() {
    vkcl_tests::Case::default().env("VK_INSTANCE_LAYERS", "").run(|rig| {
        rig.require(&["cl_khr_external_semaphore_opaque_fd"]);
        let (exported, other) = (Semaphore::exportable(rig, OPAQUE), Rig::open());
        let imported = Semaphore::import(&other, OPAQUE, exported.export(OPAQUE).unwrap()).unwrap();
        for _ in 0..20 {
            let waits = [&exported, &imported].map(|semaphore| {
                semaphore.signal(&semaphore.0.queue);
                semaphore.wait(&semaphore.0.queue)
            });
            waits.iter().for_each(|wait| wait.wait().unwrap());
        }
    });
}

#[test]
fn a_sync_file_stands_for_the_work_before_its_signal() {
    run(|rig| {
        let (exported, other) = (Semaphore::exportable(rig, SYNC_FILE), Rig::open());
        let source =
            "kernel void k(global uint *p) { for (int i = 0; i < 50000; i++) p[p[1]] += 3; }";
        let (kernel, sum) = (rig.kernel(source, ""), rig.buffer(&[0u32; 2]));
        kernel.set_args(&[&sum]).unwrap();
        assert_eq!(exported.export(SYNC_FILE), Err(CL_INVALID_OPERATION));
        assert_eq!(exported.export(OPAQUE), Err(CL_INVALID_VALUE));
        let round = || {
            let launch = rig.queue.launch_after(&[], &kernel, &[], &[1], &[]).unwrap();
            exported.signal(&rig.queue);
            let imported =
                Semaphore::import(&other, SYNC_FILE, exported.export(SYNC_FILE).unwrap());
            imported.unwrap().wait(&other.queue).wait().unwrap();
            assert_eq!(launch.status(), Ok(CL_COMPLETE));
        };
        round();
        let before = open_descriptors();
        (0..20).for_each(|_| round());
        assert!(open_descriptors() < before + 10);
    });
}

#[test]
fn a_descriptor_that_is_no_semaphore_is_refused_and_left_open() {
    run(|rig| {
        let kinds = [SYNC_FILE]
            .into_iter()
            .chain(rig.has("cl_khr_external_semaphore_opaque_fd").then_some(OPAQUE));
        let foreign = foreign_descriptors();
        let before = open_descriptors();
        for kind in kinds {
            assert_eq!(Semaphore::import(rig, kind, 900).err(), Some(CL_INVALID_VALUE));
            // A driver for processors keeps a semaphore in a plain file, which nothing tells apart.
            for &descriptor in &foreign[..if kind == OPAQUE { 4 } else { 5 }] {
                assert_eq!(
                    Semaphore::import(rig, kind, descriptor).err(),
                    Some(CL_INVALID_PROPERTY)
                );
                assert!(is_open(descriptor));
            }
        }
        assert_eq!(open_descriptors(), before);
    });
}

#[test]
fn a_wait_ends_whatever_fails_before_its_signal() {
    crate::faults::survives(Case::default, |rig| {
        let semaphore = match Semaphore::new(rig, &[]) {
            Ok(semaphore) => semaphore,
            Err(code) => return check("the semaphore", code),
        };
        let (other, number) = (rig.context.queue(rig.device, 0)?, rig.context.buffer(&[1])?);
        let kernel =
            rig.context.build("kernel void k(global int *p) { *p *= 3; }", "")?.kernel("k")?;
        kernel.set_args(&[&number])?;
        let (queues, list, none) = ([rig.queue.raw(), other.raw()], &semaphore.1, null_mut());
        for expected in [3, 9] {
            // SAFETY: the list has one semaphore.
            unsafe {
                check(
                    "the wait",
                    call!(
                        rig,
                        clEnqueueWaitSemaphoresKHR_t(queues[1], 1, list, null(), 0, null(), none)
                    ),
                )?;
                rig.queue.launch(&kernel, &[1], &[])?;
                check(
                    "the signal",
                    call!(
                        rig,
                        clEnqueueSignalSemaphoresKHR_t(queues[0], 1, list, null(), 0, null(), none)
                    ),
                )?;
            }
            assert_eq!(other.read(&number)?, [expected]);
        }
        Ok(())
    });
}
