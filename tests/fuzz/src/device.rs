//! Imaginary devices, and the stages that need one.

use vkcl_compiler::{
    ArgKind, Built, Capabilities, Checks, Executable, Facts, Language, Object, Quirks, Target,
    Variant,
};

const EXTENSIONS: &str = "cl_khr_fp64 cl_khr_fp16 cl_khr_3d_image_writes cl_khr_int64_base_atomics";
const FEATURES: &str = "int64 fp64 images 3d_image_writes read_write_images generic_address_space \
    program_scope_global_variables work_group_collective_functions atomic_order_acq_rel \
    atomic_order_seq_cst atomic_scope_device subgroups";

pub fn language() -> Language {
    Language {
        device_version: 300,
        c_versions: vec![100, 110, 120, 300],
        vendor: None,
        is_checked: false,
        extensions: EXTENSIONS.split(' ').map(String::from).collect(),
        features: FEATURES.split(' ').map(|name| format!("__opencl_c_{name}")).collect(),
    }
}

/// The compiler catches its own panics, and reports them in these words.
pub fn assert_no_fault(log: &str) {
    assert!(!log.contains("internal compiler error"), "{log}");
}

/// The output of a step, which must have one or else say why not.
pub fn settled<T>(built: Built<T>) -> Option<T> {
    let log = built.log.to_string();
    assert_no_fault(&log);
    assert!(built.output.is_some() || !log.is_empty(), "a build failed with an empty log");
    built.output
}

/// Makes a shader of each kernel, for one of four devices.
pub fn lower(object: &Object, choice: usize) {
    let all = Capabilities::all();
    let (capabilities, quirks, facts) = match choice % 4 {
        0 => (Capabilities::empty(), Quirks::all(), Facts::empty()),
        1 => (all, Quirks::all(), Facts::all()),
        _ => (all, Quirks::empty(), Facts::all()),
    };
    let target = Target {
        capabilities,
        quirks,
        push_constant_bytes: 128,
        sub_group_size: 8,
        sub_group_control: Default::default(),
        private_bytes: 256,
        address_bias: 0,
        checks: if choice % 4 == 1 { Checks::all() } else { Checks::empty() },
    };
    let Some(executable) = settled(Executable::new(object, &target, &Default::default())) else {
        return;
    };
    for (index, kernel) in executable.kernels().iter().enumerate() {
        // As a sampler's state it means clamped and nearest.
        let state = |kind| if matches!(kind, ArgKind::Image(..)) { 0 } else { 0x14 };
        let arg_states = kernel.info.args.iter().map(|arg| state(arg.kind)).collect();
        let local_size = [4, 2, 1];
        let variant = Variant::uniform(local_size, arg_states, facts);
        if let Err(error) = executable.shader(index, &variant) {
            assert_no_fault(&error.to_string());
        }
    }
}
