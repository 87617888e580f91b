//! A GPU or a driver that is too old for cuport. A small fake `libcuda.so` stands in for it.

use std::process::Command;

use crate::{cuport, folder, ran};

const DRIVER: &str = r#"
    #include <stdlib.h>
    #include <string.h>
    int cuInit(unsigned flags) { return 0; }
    int cuDeviceGet(int *device, int ordinal) { return *device = 0; }
    int cuDeviceGetName(char *name, int room, int device) { strcpy(name, "Old Card"); return 0; }
    int cuDeviceGetAttribute(int *value, int which, int device) { *value = which == 75 ? atoi(getenv("MAJOR")) : 1; return 0; }
    int cuDriverGetVersion(int *version) { *version = atoi(getenv("DRIVER")); return 0; }"#;

#[test]
fn it_is_reported_with_its_cause_and_auto_takes_the_emulator() {
    let here = folder(&[("driver.c", DRIVER)]);
    let mut compiler = Command::new(cuport_toolkit::host_compilers().next().unwrap());
    ran(compiler.current_dir(&here).args(["-shared", "-fPIC", "-xc", "driver.c", "-olibcuda.so"]))
        .ended(0, &[]);
    for (major, driver, cause) in [
        ("6", "99000", "compute capability 6.1"),
        ("8", "11040", "is for CUDA 11.4"),
        ("8", "99000", ""),
    ] {
        let run = |arguments: &[&str]| {
            let variables = [("MAJOR", major), ("DRIVER", driver)];
            ran(cuport().env("LD_LIBRARY_PATH", here.path()).envs(variables).args(arguments))
        };
        let doctor = run(&["doctor"]).stdout;
        let line = doctor.lines().find(|line| line.contains("Old Card")).unwrap();
        assert!(line.starts_with("ok") == cause.is_empty() && line.contains(cause), "{line}");
        let auto = run(&["exec", "--", "sh", "-c", "echo $LD_PRELOAD"]);
        assert_eq!(auto.ended(0, &[cause]).contains("emulator"), !cause.is_empty());
        run(&["exec", "--on", "gpu", "--", "true"])
            .ended(if cause.is_empty() { 0 } else { 125 }, &[cause]);
    }
}
