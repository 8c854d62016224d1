//! What misses the cache on disk, and what does not. The trace tells which shaders were compiled.

use std::fs;

use vkcl_tests::Case;

const SOURCE: &str = "#include \"value.h\"
    kernel void k(global long *p) { printf(\"%d\", 3); *p = VALUE * SCALE; }";

#[test]
fn a_shader_is_reused_until_its_code_or_device_changes() {
    let folder = tempfile::tempdir().unwrap();
    let entries = folder.path().join("entries");
    let count = || fs::read_dir(&entries).map_or(0, Iterator::count);
    let mut outcomes = Vec::new();
    let mut run = |case: Case, extra: &str, value: i64, scale: i64| {
        let trace = folder.path().join(format!("{}.json", outcomes.len()));
        let before = count();
        let output =
            case.env("VKCL_CACHE_DIR", folder.path()).env("VKCL_TRACE", &trace).run(|rig| {
                let headers = tempfile::tempdir().unwrap();
                fs::write(headers.path().join("value.h"), format!("#define VALUE {value}"))
                    .unwrap();
                let options = format!("-I \"{}\" -D SCALE={scale}", headers.path().display());
                let mut result = vec![0i64];
                rig.launch(
                    &rig.kernel(format!("{extra}\n{SOURCE}"), &options),
                    &[1],
                    &[],
                    &mut [&mut result],
                );
                assert_eq!(result, [value * scale]);
            });
        outcomes.push((trace, output.stdout, count() > before));
    };
    let plain = Case::default;
    run(plain().env("VKCL_CACHE", "0"), "", 2, 3);
    run(plain(), "", 2, 3);
    run(plain(), "// a comment\n\n__constant int unused_1f3a = 0;", 2, 3);
    run(plain(), "", 5, 3);
    run(plain(), "", 2, 7);
    run(plain().env("VKCL_QUIRKS", "all"), "", 2, 3);
    for entry in fs::read_dir(&entries).into_iter().flatten() {
        fs::write(entry.unwrap().path(), "damaged").unwrap();
    }
    run(plain(), "", 2, 3);
    run(plain(), "", 2, 3);

    let summarize = |(trace, printed, grew): (std::path::PathBuf, String, bool)| {
        assert_eq!(printed, "3");
        let compiled = super::trace::read(&trace).iter().any(|slice| slice.name == "shader k");
        (compiled, grew)
    };
    let (off, miss, hit, mended) = ((true, false), (true, true), (false, false), (true, false));
    assert_eq!(
        outcomes.into_iter().map(summarize).collect::<Vec<_>>(),
        [off, miss, hit, miss, miss, miss, mended, hit]
    );
}
