//! Races, barriers, uninitialised values and the other classes beyond bounds.

use vkcl_tests::sys::*;
use vkcl_tests::{Case, Info, Local, Output, Rig};

const SOURCE: &str = include_str!("classes.cl");

fn checking(classes: &str) -> Case {
    Case::default().env("VKCL_CHECK", classes)
}

fn reports(output: &Output) -> Vec<&str> {
    output.stderr.lines().filter(|line| line.starts_with("vkcl: <")).collect()
}

fn run_all(rig: &Rig, source: &str, options: &str) {
    let program = rig.build(source, options);
    for name in program.text(CL_PROGRAM_KERNEL_NAMES).unwrap().split(';') {
        let input = rig.context.buffer_with(CL_MEM_READ_ONLY, &Vec::from_iter(0..64)).unwrap();
        let sink = rig.context.buffer_with(CL_MEM_WRITE_ONLY, &[0; 64]).unwrap();
        let (out, fresh) = (rig.buffer(&[0; 64]), rig.context.empty_buffer::<i32>(0, 64).unwrap());
        let kernel = program.kernel(name).unwrap();
        kernel.set_args(&[&input, &out, &fresh, &sink, &Local(128), &1]).unwrap();
        rig.queue.launch(&kernel, &[64], &[32]).unwrap();
        rig.queue.finish().unwrap();
    }
}

/// Each marked line is named by a report with its text, and each report names a marked line.
fn assert_marked(source: &str, output: &Output) {
    let marks = (1..).zip(source.lines()).filter(|(_, line)| !line.starts_with("//"));
    let marks =
        Vec::from_iter(marks.filter_map(|(at, line)| Some((at, line.split_once("// ! ")?.1))));
    let names = |report: &str, line: u32| {
        [':', ','].iter().any(|end| report.contains(&format!("<source>:{line}{end}")))
    };
    let reports = reports(output);
    let is_found = |&&(line, text): &&(u32, &str)| {
        reports.iter().any(|report| names(report, line) && report.contains(text))
    };
    let is_expected = |report: &&&str| {
        let follows = |text: &str| text.contains("race") || text.contains("wait");
        marks
            .iter()
            .any(|&(line, text)| names(report, line) && (report.contains(text) || follows(text)))
    };
    let missing = Vec::from_iter(marks.iter().filter(|mark| !is_found(mark)));
    let extra = Vec::from_iter(reports.iter().filter(|report| !is_expected(report)));
    assert!(missing.is_empty() && extra.is_empty(), "missing {missing:#?}, extra {extra:#?}");
}

#[test]
fn seeded_faults_are_found_and_correct_code_is_clean() {
    assert_marked(SOURCE, &checking("1").run(|rig| run_all(rig, SOURCE, "-w")));
}

#[test]
fn sub_group_barriers_order_only_their_own_work_items() {
    let source = "#define KERNEL(name) kernel void name(global int *in, global int *out, \
        global int *fresh, global int *sink, local int *l, int one)
    KERNEL(within) {
        for (int i = 0; i < 12; i++) {
            l[get_local_id(0)] = i;
            sub_group_barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_id(0)] += sub_group_reduce_add(l[get_local_id(0) ^ 1]);
            sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        }
    }
    __attribute__((intel_reqd_sub_group_size(8))) KERNEL(across) {
        l[get_local_id(0)] = 1; // ! data race
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = l[get_local_id(0) ^ 8]; // ! data race
    }
    KERNEL(some) {
        if (get_local_id(0) & 1) out[get_global_id(0)] = sub_group_reduce_add(one); // ! of a sub-group
        if (get_local_id(0) & 1) sink[get_global_id(0)] = sub_group_non_uniform_reduce_add(one);
    }
    KERNEL(whole_group) {
        out[get_global_id(0)] = work_group_scan_inclusive_add(one) + work_group_broadcast(one, 3);
    }";
    let output = checking("1").run(|rig| {
        rig.require(&["cl_khr_subgroup_non_uniform_arithmetic"]);
        run_all(rig, source, "-cl-std=CL3.0");
    });
    if !output.skipped {
        assert_marked(source, &output);
    }
}

const CHAIN: &str = "int inner(global int *p, int at) {
    int unset;
    return at == 5 ? unset : p[at];
}
int outer(global int *p, int at) { return inner(p, 0) +
    inner(p, at); }
kernel void k(global int *p) {
    p[1] = outer(p, 0);
    p[2] = outer(p, 4);
    p[3] = outer(p, p[0] + 5);
}";

#[test]
fn a_report_shows_the_calls_and_the_source_whether_or_not_they_were_inlined() {
    let expected = "vkcl: <source>:3: kernel 'k': out-of-bounds read of global argument 'p': \
4 bytes at offset 16, size 16, in work-item (0, 0, 0); 1 time
     3 | return at == 5 ? unset : p[at];
         in 'inner', called at <source>:6
     6 | inner(p, at); }
         in 'outer', called at <source>:9
     9 | p[2] = outer(p, 4);
";
    let outputs = ["100000", "0"].map(|budget| {
        checking("1").env("VKCL_INLINE_BUDGET", budget).run(|rig| {
            let (kernel, buffer) = (rig.kernel(CHAIN, "-w"), rig.buffer(&[0; 4]));
            kernel.set_args(&[&buffer]).unwrap();
            rig.queue.launch(&kernel, &[1], &[]).unwrap();
        })
    });
    for output in outputs {
        assert!(output.stderr.contains(expected), "{}", output.stderr);
        assert!(output.stderr.contains(":10: kernel 'k': an uninitialised"), "{}", output.stderr);
        assert_eq!(reports(&output).len(), 2, "{}", output.stderr);
    }
}

#[test]
fn shared_functions_keep_count_of_barriers() {
    let source = "void exchange(local int *l, global int *out, bool is_safe) {
        l[get_local_id(0)] = out[get_global_id(0)]; // ! data race
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] += l[get_local_id(0) ^ 9]; // ! data race
        if (is_safe) barrier(CLK_LOCAL_MEM_FENCE);
    }
    kernel void k(global int *in, global int *out, global int *fresh, global int *sink, local int *l, int one) {
        exchange(l, out, one);
        exchange(l, out, SAFE);
        exchange(l, out, one);
    }";
    let run = |options| {
        checking("1").env("VKCL_INLINE_BUDGET", "0").run(|rig| run_all(rig, source, options))
    };
    let [safe, racy] = ["-DSAFE=one", "-DSAFE=!one"].map(run);
    assert_eq!(safe.stderr, "");
    assert_marked(source, &racy);
}

#[test]
fn a_buffer_is_initialised_by_any_command_that_writes_it() {
    let source = "kernel void set(global int *p) { p[get_global_id(0)] = 1; }
    kernel void use(global int *p, global int *out) { out[get_global_id(0)] = p[get_global_id(0)]; }";
    let output = checking("1").run(|rig| {
        let (data, out) =
            (rig.context.empty_buffer::<i32>(0, 4096).unwrap(), rig.buffer(&[0; 4096]));
        let program = rig.build(source, "");
        let [set, read] = ["set", "use"].map(|name| program.kernel(name).unwrap());
        let part = data.sub_buffer(0, 1024..2048).unwrap();
        set.set_args(&[&part]).unwrap();
        rig.queue.write(&data, 0, &[1; 1024]).unwrap();
        rig.queue.launch(&set, &[1023], &[]).unwrap();
        rig.queue.write(&data, 4 * 2048, &[1; 2048]).unwrap();
        read.set_args(&[&data, &out]).unwrap();
        rig.queue.launch(&read, &[4096], &[]).unwrap();
    });
    let [report] = reports(&output)[..] else { panic!("{}", output.stderr) };
    assert!(report.ends_with("global memory, in work-item (2047, 0, 0); 1 time"), "{report}");
}

#[test]
fn a_race_names_both_work_items_through_arguments_that_share_memory() {
    let source = "kernel void k(global int *a, global int *b) {
        if (get_global_id(0) == 11 && get_global_id(1) == 7) a[1024] = 1;
        if (get_global_id(0) == 20 && get_global_id(1) == 2) b[0] = 2;
    }";
    let output = checking("1").run(|rig| {
        let (kernel, whole) = (rig.kernel(source, ""), rig.buffer(&[0; 2048]));
        let part = whole.sub_buffer(0, 1024..2048).unwrap();
        kernel.set_args(&[&whole, &part]).unwrap();
        rig.queue.launch(&kernel, &[24, 9], &[4, 3]).unwrap();
    });
    let [report] = reports(&output)[..] else { panic!("{}", output.stderr) };
    for part in ["(11, 7, 0)", "(20, 2, 0)", "<source>:2", "<source>:3"] {
        assert!(report.contains(part), "{report}");
    }
}

#[test]
fn classes_can_be_chosen_and_reports_had_as_json() {
    let source = "kernel void k(global int *p) { int unset; p[0] = 7 / p[1]; p[2] = unset; }";
    let run = |classes| {
        let file = tempfile::NamedTempFile::new().unwrap();
        checking(classes).env("VKCL_CHECK_JSON", file.path().to_str().unwrap()).run(|rig| {
            let (kernel, buffer) = (rig.kernel(source, "-w"), rig.buffer(&[0; 3]));
            kernel.set_args(&[&buffer]).unwrap();
            rig.queue.launch(&kernel, &[2], &[]).unwrap();
        });
        let text = std::fs::read_to_string(file.path()).unwrap();
        Vec::from_iter(
            text.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()),
        )
    };
    let classes = |reports: &[serde_json::Value]| {
        Vec::from_iter(reports.iter().map(|it| it["class"].to_string()))
    };
    let [bounds, two, same, division] =
        ["bounds", "races,uninitialized", "same_values", "division"].map(run);
    assert_eq!(classes(&bounds), [""; 0]);
    assert_eq!(classes(&two), ["\"uninitialized\""]);
    assert_eq!(same[0]["other"]["access"], "write");
    let [division] = &division[..] else { panic!("{division:?}") };
    assert_eq!([&division["kernel"], &division["source"]], ["k", source]);
    assert_eq!([&division["line"], &division["count"]], [1, 2]);
}

#[test]
fn what_fits_of_the_shadow_memory_is_used() {
    let source = "kernel void k(global uchar *p) { p[0] += get_global_id(0); atomic_inc((global int *)p + 1); }";
    let output = checking("races").run(|rig| {
        let most = rig.device.info::<u64>(CL_DEVICE_MAX_MEM_ALLOC_SIZE).unwrap() as usize;
        let (kernel, buffer) =
            (rig.kernel(source, ""), rig.context.empty_buffer::<u8>(0, most / 200).unwrap());
        kernel.set_args(&[&buffer]).unwrap();
        (0..2).for_each(|_| rig.queue.launch(&kernel, &[2], &[]).unwrap());
        rig.queue.finish().unwrap();
    });
    assert_eq!(output.stderr.matches("does not all fit").count(), 1, "{}", output.stderr);
    assert!(output.stderr.contains("data race on global argument 'p'"), "{}", output.stderr);
}
