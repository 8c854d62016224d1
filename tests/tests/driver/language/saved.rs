//! Source as editors really save it.

use std::fs;

use vkcl_tests::run;

type Save<'a> = &'a dyn Fn(&str) -> Vec<u8>;

const CLEAN: &str = "\
#include \"rate.h\"
#define TWICE(x) \\
    (2 * (x))
// Le coefficient
kernel void k(global int *p) {
    *p = TWICE(RATE) + __LINE__;
}
";

#[test]
fn each_way_of_saving_gives_the_same_program() {
    let latin1 =
        |text: &str| text.replace("Le", "\u{e9}\u{ff}").chars().map(|it| it as u8).collect();
    let ways: [(&str, Save); 9] = [
        ("CRLF", &|text| text.replace('\n', "\r\n").into()),
        ("CR", &|text| text.replace('\n', "\r").into()),
        ("byte-order mark", &|text| format!("\u{feff}{text}").into()),
        ("UTF-8", &|text| text.replace("Le", "係数 é").into()),
        ("Latin-1", &latin1),
        ("tabs and form feeds", &|text| text.replace(' ', "\t\x0c").into()),
        ("blanks at line ends", &|text| text.replace('\n', " \n").into()),
        ("no last newline", &|text| text.trim_end().into()),
        ("a last NUL", &|text| format!("{text}\0").into()),
    ];
    run(|rig| {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("mes en-têtes");
        fs::create_dir(&folder).unwrap();
        let build = |save: Save| {
            fs::write(folder.join("rate.h"), save("#define RATE 20 // Le taux\n")).unwrap();
            rig.build(save(CLEAN), &format!("-Werror -I\"{}\"", folder.display()))
        };
        let clean = build(&|text| text.into());
        assert_eq!(super::result(rig, &clean), 46);
        for (name, save) in ways {
            assert!(build(save).binary().unwrap() == clean.binary().unwrap(), "{name}");
        }
    });
}

#[test]
fn a_token_may_be_split_between_strings() {
    run(|rig| {
        let program =
            rig.context.program_of(&["kernel void k(glo", "bal int *p) { *p = 1", "2; }"]).unwrap();
        program.build("").unwrap();
        assert_eq!(super::result(rig, &program), 12);
    });
}
