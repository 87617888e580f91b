//! Output that is not text: odd bytes, numbers in files, and images.

use super::{Bench, CASE, RIGHT, assert_failed};
use crate::report::Html;

fn recorded(case: &str, script: &str) -> Bench {
    let bench = Bench::new(case);
    bench.matrix(script, script);
    bench.review("a\n");
    assert_failed(&bench.matrix(script, script), false, false, "");
    bench
}

#[test]
fn bytes_that_are_not_utf_8_are_compared() {
    let print = |bytes: &str| format!("printf '{bytes}'");
    let bench = recorded(CASE, &print(r"caf\351 1.5\r\n\377 "));
    for other in [
        r"caf\350 1.5\r\n\377 ",
        r"caf\357\277\275 1.5\r\n\377 ",
        r"caf\357\277\275xE9; 1.5\r\n\377 ",
        r"caf\351 1.5\n\377 ",
        r"caf\351 1.5\r\n\377\t",
    ] {
        assert_failed(
            &bench.matrix(&print(r"caf\351 1.5\r\n\377 "), &print(other)),
            false,
            true,
            "differs",
        );
    }
    let image = |last: &str| format!(r"head -c 100000 /dev/zero; printf '{last}'");
    assert_failed(
        &recorded(CASE, &image(r"\376")).matrix(&image(r"\376"), &image(r"\377")),
        false,
        true,
        "differs",
    );
}

#[test]
fn a_terminal_gets_escape_sequences_as_text() {
    let report =
        Bench::recorded().matrix(RIGHT, r"printf '\033[2J\033]0;title\007\rsum'").to_string();
    assert!(
        report.contains(r"\u{1b}[2J\u{1b}]0;title\u{7}\rsum") && !report.contains("\x1b[2J"),
        "{report}"
    );
}

#[test]
fn a_file_with_a_type_is_compared_under_the_tolerance() {
    let write = |header: &str, second: &str| {
        format!(r"printf '{header}\0\0\200\77\0\0{second}' > field.bin")
    };
    let right = write("v1", r"\0\100");
    let bench = recorded(
        &format!("{CASE}\noutputs = [{{ file = 'field.bin', type = 'f32', header = 2 }}]"),
        &right,
    );
    assert_failed(&bench.matrix(&right, &write("v1", r"\1\100")), false, false, "");
    for (port, reason) in [
        (write("v1", r"\100\100"), "field.bin: 1 of 2 elements differ"),
        (write("v2", r"\0\100"), "the header of field.bin: 1 of 2"),
        (write("v1", r"\0"), "wrote 10 bytes, and the port 9"),
    ] {
        assert_failed(&bench.matrix(&right, &port), false, true, reason);
    }
    let wrong = write("v1", r"\100\100");
    assert!(
        bench
            .matrix(&right, &wrong)
            .to_string()
            .contains("first: [1] is 2.0 in the legacy program and 3.0 in the port")
    );
    assert_failed(
        &bench.matrix(&wrong, &wrong),
        true,
        true,
        "the data (+) differs from the snapshot",
    );
}

#[test]
fn an_image_is_compared_by_its_pixels_and_drawn() {
    let write =
        |pixel: &str| format!(r"printf 'P6\n# mine\n2 2\n255\n\0\0\0abcdef{pixel}' > out.ppm");
    let bench = recorded(&format!("{CASE}\noutputs = ['out.ppm']"), &write("ghi"));
    let results = bench.run(Some("a GPU"), &write("ghi"), &write("gHi"), 60.0);
    let report = bench.judge(&results, false);
    assert_failed(&report, false, true, "out.ppm: 1 of 4 elements differ");
    assert!(
        report
            .to_string()
            .contains("first: [3].green (row 1, column 1) is 104 in the legacy program and 72")
    );
    assert!(
        Html(&report, &results).to_string().contains(r#"<rect x="230.0" y="160.0" width="160.0""#)
    );
}

#[test]
fn a_png_is_compared_by_its_pixels_however_it_is_encoded() {
    let write = |colour: png::ColorType, pixels: &[u8]| {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, 2, 1);
        encoder.set_color(colour);
        encoder.write_header().unwrap().write_image_data(pixels).unwrap();
        format!(
            "printf '{}' > a.png",
            String::from_iter(file.iter().map(|byte| format!("\\{byte:o}")))
        )
    };
    let right = write(png::ColorType::Rgb, &[9, 9, 9, 200, 200, 200]);
    let bench =
        recorded(&format!("{CASE}\noutputs = [{{ file = 'a.png', type = 'png' }}]"), &right);
    assert_failed(
        &bench.matrix(&right, &write(png::ColorType::Grayscale, &[9, 200])),
        false,
        false,
        "",
    );
    let tinted = write(png::ColorType::Rgb, &[9, 9, 9, 200, 100, 200]);
    assert_failed(&bench.matrix(&right, &tinted), false, true, "1 of 2 elements differ");
}
