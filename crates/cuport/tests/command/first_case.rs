//! What `cuport new` learns of a program: its sources, its inputs and what varies.

use std::fs;
use std::path::Path;

use crate::data::{assert_prints, edit, project};
use crate::folder;
use crate::new::{share_crates, shell};

fn read(here: &Path, path: &str) -> String {
    fs::read_to_string(here.join(path)).unwrap()
}

#[test]
fn physics_stays_and_what_varies_is_masked() {
    let program = r#"
        #include <cutil.h>
        #include <time.h>
        int main() {
            unsigned timer;
            cutCreateTimer(&timer), cutStartTimer(timer);
            time_t now = time(0);
            cudaDeviceProp device;
            cudaGetDeviceProperties(&device, 0);
            cudaEvent_t start, stop;
            cudaEventCreate(&start), cudaEventCreate(&stop), cudaEventRecord(start), cudaEventRecord(stop);
            float *memory, milliseconds;
            cudaMalloc(&memory, 4), cudaEventSynchronize(stop), cudaEventElapsedTime(&milliseconds, start, stop);
            printf("time = 0.5\nrelaxation time: 0.9, period 1.2 s\nG = %g\n%s", 6.674e-11, ctime(&now));
            printf("%s has it at %p, not %p\n", device.name, memory, &now);
            printf("sum 42 in %.0f ms, %.1f by events, %ld s\n", cutGetTimerValue(timer), milliseconds, time(0) - now);
        }"#;
    let here = folder(&[("clocks.cu", program)]);
    let made = shell(here.path(), "cuport new clocks --kernels-only --from clocks.cu");
    assert_prints(&made, 0, &["what varies on line 4", "on line 5", "on line 6"]);
    let snapshot = read(here.path(), "clocks/tests/snapshots/clocks__first.snap");
    let kept = "time = 0.5\nrelaxation time: 0.9, period 1.2 s\nG = 6.674e-11\n[varies] [varies] [varies] [varies]:";
    let masked = "[varies] has it at [varies], not [varies]\nsum 42 in [varies] ms, [varies] by events, [varies] s\n";
    assert!(snapshot.contains(kept) && snapshot.contains(masked), "{snapshot}");

    let made = project(here.path(), "physics", "physics_not_timings.cu");
    assert_prints(&made, 0, &["also writes field.bin"]);
    assert!(!read(here.path(), "physics/matrix.toml").contains("filters"));
}

#[test]
fn a_program_that_does_not_repeat_gets_no_snapshot_until_its_clock_is_fixed() {
    let by_chance =
        "#include <stdio.h>\n#include <unistd.h>\nint main() { printf(\"%d\\n\", getpid() * 7); }";
    let here = folder(&[("chance.cu", by_chance)]);
    let made = shell(here.path(), "cuport new chance --kernels-only --from chance.cu");
    made.ended(1, &["does not repeat", "cause is that it calls getpid."]);
    project(here.path(), "seeded", "seeded_by_clock.cu")
        .ended(1, &["does not repeat", "depend on the clock"]);
    let has_snapshots = |name| here.path().join(name).join("tests/snapshots").exists();
    assert!(!has_snapshots("chance") && !has_snapshots("seeded"));

    let root = here.path().join("seeded");
    share_crates(&root);
    edit(&root.join("matrix.toml"), "# clock =", "clock =");
    let port = "
        let now = std::time::UNIX_EPOCH.elapsed()?.as_secs();
        let mut rand = cuport_sample::Rand::new(now as u32);
        let values = [0; 4].map(|_| rand.rand() % 1000 * 2);
        cuport_sample::result(\"h\", &values);
        return Ok(values.iter().try_for_each(|value| writeln!(_out, \"{value}\"))?);
        anyhow::bail!";
    edit(&root.join("src/lib.rs"), "anyhow::bail!", port);
    shell(&root, "cuport matrix; cuport review --accept").ended(0, &[]);
    assert_prints(
        &shell(&root, "sleep 1; cuport matrix --lane legacy-emu --lane port-cpu"),
        0,
        &["2 passed"],
    );
}

#[test]
fn a_makefile_gives_the_sources_and_the_flags_and_only_opened_files_are_inputs() {
    let makefile = "include ../common/make.config\n\
        all: solve\n\
        solve: main.o helper.o\n\t$(NVCC) -o $@ $^ -L/usr/local/cuda/lib -lcudart -lcutil_x86_64\n\tcp solve ../bin\n\
        main.o: main.cu\n\t$(NVCC) -arch sm_13 -use_fast_math -D SIZE=$(SIZE) -I../common -c $<\n\
        helper.o: ../common/helper.c\n\tgcc -c $< -o $@\n";
    let main = r#"
        #include <stdio.h>
        #include <helper.h>
        int main() {
            int factor;
            fscanf(fopen("data/used.txt", "r"), "%d", &factor);
            fputs("new", fopen("result.txt", "w"));
            printf("%d\n", helper() * SIZE * factor);
        }"#;
    let here = folder(&[
        ("suite/common/make.config", "NVCC = /usr/local/cuda/bin/nvcc\nSIZE = 3\n"),
        ("suite/common/helper.h", "extern \"C\" int helper();"),
        ("suite/common/helper.c", "int helper(void) { return 7; }"),
        ("suite/solve/Makefile", makefile),
        ("suite/solve/main.cu", main),
        ("suite/solve/main.o", "old"),
        ("suite/solve/abandoned.cu", "int main() { broken }"),
        ("suite/solve/data/used.txt", "2"),
        ("suite/solve/data/unused.txt", "5"),
        ("suite/solve/notes.txt", ""),
        ("suite/solve/result.txt", "old"),
    ]);
    shell(here.path(), "cuport new solve --kernels-only --from suite/solve").ended(0, &[]);
    assert!(read(here.path(), "solve/tests/snapshots/solve__first.snap").contains("---\n42\n"));
    let script = read(here.path(), "solve/build.rs");
    assert!(
        script.contains("-DSIZE=3") && script.contains("-use_fast_math") && !script.contains("-l"),
        "{script}"
    );
    assert!(read(here.path(), "solve/matrix.toml").contains(r#"inputs = ["legacy/solve/data"]"#));
    let listed = shell(here.path(), "cd solve/legacy; find . -type f | sort | tr '\\n' ' '");
    assert_eq!(
        listed.stdout,
        "./common/helper.c ./common/helper.h ./solve/data/used.txt ./solve/main.cu "
    );
    assert_eq!(
        ["main.o", "result.txt"].map(|file| read(here.path(), &format!("suite/solve/{file}"))),
        ["old", "old"]
    );
}
