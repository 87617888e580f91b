//! Programs with a window. These need the packages that `.ci/run` installs.

use std::fs::{self, File};
use std::io::BufReader;

use crate::{cuport, folder, ran, workspace};

#[test]
#[ignore = "needs freeglut, GLEW, Mesa and Xvfb"]
fn a_hidden_window_shares_its_buffers_and_its_last_frame_is_saved() {
    let here = folder(&[]);
    let run = |argument: &str| {
        let mut run = cuport();
        run.current_dir(&here).env_remove("DISPLAY");
        run.args(["run", "--on", "emu", "--frames=3", "--screenshot=last.png"]);
        ran(run.arg(workspace("tests/window/stripes.cu")).args(["--", argument]))
    };
    for buffers in ["-double", "-single"] {
        let expected = "frame 1 at 0 ms is 10\nframe 2 at 16 ms is 20\nframe 3 at 33 ms is 30\n";
        assert_eq!(run(buffers).ended(0, &[]), expected);
        let path = here.path().join("last.png");
        let mut png =
            png::Decoder::new(BufReader::new(File::open(&path).unwrap())).read_info().unwrap();
        let mut pixels = [0; 3 * 32 * 24];
        png.next_frame(&mut pixels).unwrap();
        assert_eq!(
            pixels[..],
            [[0, 0, 90], [0, 60, 0], [30, 0, 0]].map(|colour| colour.repeat(32 * 8)).concat()
        );
        fs::remove_file(path).unwrap();
    }
    run("-overrun").ended(86, &["error[out-of-bounds]", "stripes.cu:19"]);
}

#[test]
fn a_missing_xvfb_is_named() {
    let mut run = cuport();
    run.env_remove("DISPLAY").env("PATH", "/nowhere");
    run.args(["run", "--on", "emu", "--frames=1", "/bin/sh"]);
    ran(&mut run).ended(125, &["apt install xvfb"]);
}
