//! `cl_khr_command_buffer`

use vkcl_tests::sys::*;
use vkcl_tests::{image_desc, run};

const STEP: &str =
    "kernel void k(global uint *p, uint n) { p[get_global_id(0)] = p[get_global_id(0)] * 3 + n; }";

#[test]
fn commands_replay_in_order_with_the_arguments_they_were_recorded_with() {
    run(|rig| {
        let (data, copy) = (rig.buffer(&[0u32; 64]), rig.buffer(&[0u32; 64]));
        let (kernel, commands) = (rig.kernel(STEP, ""), rig.queue.command_buffer().unwrap());
        commands.fill(&data, 5u32, 0, 128).unwrap();
        for step in 0..200u32 {
            kernel.set_args(&[&data, &step]).unwrap();
            commands.launch(&kernel, &[64], &[]).unwrap();
        }
        commands.copy((&data, 0), (&copy, 0), 256).unwrap();
        commands.finalize().unwrap();

        // A plain launch of the same kernel goes before each replay, and after the last.
        kernel.set_args(&[&data, &7u32]).unwrap();
        for _ in 0..3 {
            rig.queue.launch(&kernel, &[64], &[]).unwrap();
            commands.enqueue().unwrap();
        }
        drop(commands);
        rig.queue.launch(&kernel, &[64], &[]).unwrap();

        let step = |x: u32, n| x.wrapping_mul(3).wrapping_add(n);
        let replay = |x| (0..200).fold(x, step);
        let halves = [replay(5), (0..3).fold(0, |x, _| replay(step(x, 7)))];
        let expected: Vec<_> = (0..64).map(|index| halves[index / 32]).collect();
        assert_eq!(rig.read(&copy), expected);
        assert_eq!(rig.read(&data), expected.iter().map(|&x| step(x, 7)).collect::<Vec<_>>());
    });
}

#[test]
fn a_replay_sees_what_its_images_hold_now() {
    run(|rig| {
        let source = "kernel void k(read_only image2d_t image, global uint *sum) {
            *sum += read_imageui(image, (int2)(1, 0)).x;
        }";
        let shape = image_desc(CL_MEM_OBJECT_IMAGE2D, [2, 1, 1]);
        let image = rig.context.image(CL_MEM_READ_ONLY, (CL_R, CL_UNSIGNED_INT32), &shape).unwrap();
        let (kernel, sum) = (rig.kernel(source, ""), rig.buffer(&[0u32]));
        kernel.set_args(&[&image, &sum]).unwrap();
        let commands = rig.queue.command_buffer().unwrap();
        (0..2).try_for_each(|_| commands.launch(&kernel, &[1], &[])).unwrap();
        commands.finalize().unwrap();
        for texel in [1u32, 100] {
            rig.queue.write_image(&image, [0; 3], [2, 1, 1], &[0, texel]).unwrap();
            commands.enqueue().unwrap();
        }
        assert_eq!(rig.read(&sum), [202]);
    });
}

#[test]
fn each_replay_prints() {
    let output = run(|rig| {
        let kernel = rig.kernel(r#"kernel void k(global int *p) { printf("%d,", ++*p); }"#, "");
        let (count, commands) = (rig.buffer(&[0]), rig.queue.command_buffer().unwrap());
        kernel.set_args(&[&count]).unwrap();
        (0..2).try_for_each(|_| commands.launch(&kernel, &[1], &[])).unwrap();
        commands.finalize().unwrap();
        (0..2).try_for_each(|_| commands.enqueue()?.wait()).unwrap();
    });
    assert_eq!(output.stdout, "1,2,3,4,");
}

#[test]
fn a_refused_call_leaves_the_recording_as_it_was() {
    run(|rig| {
        let (data, commands) = (rig.buffer(&[1u32; 4]), rig.queue.command_buffer().unwrap());
        assert_eq!(commands.enqueue().unwrap_err().code, CL_INVALID_OPERATION);
        assert_eq!(commands.fill(&data, 2u32, 8, 16).unwrap_err().code, CL_INVALID_VALUE);
        let unset = commands.launch(&rig.kernel(STEP, ""), &[4], &[]);
        assert_eq!(unset.unwrap_err().code, CL_INVALID_KERNEL_ARGS);
        commands.fill(&data, 3u32, 4, 4).unwrap();
        commands.finalize().unwrap();
        assert_eq!(commands.fill(&data, 4u32, 0, 4).unwrap_err().code, CL_INVALID_OPERATION);
        assert_eq!(commands.finalize().unwrap_err().code, CL_INVALID_OPERATION);
        assert_eq!(rig.read(&data), [1; 4]);
        commands.enqueue().unwrap();
        assert_eq!(rig.read(&data), [1, 3, 1, 1]);
    });
}
