//! `cuport run` and `cuport exec`.

use std::fs;
use std::process::{Command, Stdio};

use cuport_toolkit::{Install, Toolkit};

use crate::{Ran, cuport, folder, ran, workspace};

fn run(folder: &tempfile::TempDir, arguments: &[&str]) -> Ran {
    ran(cuport().current_dir(folder).args(["run", "--on", "emu"]).args(arguments))
}

#[test]
fn a_build_is_kept_until_a_file_changes() {
    let main = "\u{feff}#include <stdio.h>\r\n#include \"my value.h\"\r\n#warning compiled\r\nextern \"C\" int helper(void);\r\n\
        __global__ void k() { printf(\"%d \", VALUE + MORE); }\r\n\
        int main(int, char **argv) { k<<<1, 1>>>(); cudaDeviceSynchronize(); puts(argv[1]); return helper(); }";
    let folder = folder(&[
        ("a b.cu", main),
        ("inc/my value.h", "#define VALUE 1"),
        ("helper.c", "int helper(void) { int new = 3; return new; }"),
    ]);
    let arguments = ["-Iinc", "-DMORE=10", "a b.cu", "helper.c", "--", "x y"];
    assert_eq!(run(&folder, &arguments).ended(3, &["compiled"]), "11 x y\n");
    assert_eq!(run(&folder, &arguments).stderr, "");
    fs::write(folder.path().join("inc/my value.h"), "#define VALUE 2").unwrap();
    assert_eq!(run(&folder, &arguments).ended(3, &["compiled"]), "12 x y\n");
}

#[test]
fn bad_input_names_its_cause() {
    let folder = folder(&[
        ("bad.cu", "\nint main() { return nothing; }"),
        ("notes.txt", "text"),
        ("lone.cu", ""),
    ]);
    run(&folder, &["bad.cu"]).ended(125, &["bad.cu(2)", "nothing"]);
    run(&folder, &["lone.cu"]).ended(125, &["main", "did not link"]);
    run(&folder, &["gone.cu"]).ended(125, &["no file gone.cu"]);
    run(&folder, &["notes.txt"]).ended(125, &["neither"]);
    run(&folder, &["--map", ".", "bad.cu"]).ended(125, &["is a folder"]);
    ran(cuport().args(["exec", "--", "no-such-command"]))
        .ended(125, &["cannot start no-such-command"]);
}

const ODD: &str = r#"
    #include <stdio.h>
    #include <string.h>
    __global__ void odd(int *out, bool reached) { if (reached) asm volatile("vadd.u32.u32.u32 %0, %0, %0;" : "+r"(*out)); }
    __global__ void over(int *out) { out[threadIdx.x] = 1;
        out[threadIdx.x + 1] = 2; }
    __global__ void unused(int *out) { int value = out[1]; }
    int main(int, char **argv) {
        int *out;
        cudaGraph_t graph;
        cudaMalloc(&out, 4);
        cudaMemset(out, 0, 4);
        odd<<<1, 1>>>(out, !strcmp(argv[1], "instruction"));
        if (!strcmp(argv[1], "call")) cudaGraphCreate(&graph, 0);
        if (!strcmp(argv[1], "crash")) *(volatile int *)16 = 1;
        if (!strcmp(argv[1], "over")) over<<<9, 100>>>(out);
        if (!strcmp(argv[1], "huge")) odd<<<dim3(1000, 1000), 1>>>(out, false);
        unused<<<1, 1>>>(out);
        printf("end %d\n", cudaDeviceSynchronize());
    }"#;

#[test]
fn what_is_not_supported_is_named_and_only_when_it_is_reached() {
    let folder = folder(&[
        ("odd.cu", ODD),
        (
            "sparse.cu",
            "#include <cusparse.h>\nint main() { cusparseSpMatDescr_t a; cusparseDestroySpMat(a); }",
        ),
    ]);
    assert_eq!(run(&folder, &["odd.cu", "--", "huge"]).ended(0, &[]), "end 0\n");
    run(&folder, &["odd.cu", "--", "instruction"])
        .ended(87, &["`vadd.u32.u32.u32`", "odd.cu:4", "may well be fine"]);
    run(&folder, &["odd.cu", "--", "call"]).ended(87, &["`cudaGraphCreate`", "odd.cu:14"]);
    run(&folder, &["sparse.cu"]).ended(87, &["cuSPARSE"]);
    assert!(!run(&folder, &["odd.cu", "--", "crash"]).ended(139, &["SIGSEGV"]).contains("error["));
}

#[test]
fn keep_going_reports_each_bug_once_and_debug_builds_keep_every_access() {
    let folder = folder(&[("odd.cu", ODD)]);
    let all = run(&folder, &["--keep-going", "odd.cu", "--", "over"]);
    assert_eq!(
        (all.ended(86, &["odd.cu:5", "odd.cu:6"]), all.stderr.matches("error[").count()),
        ("end 0\n", 2)
    );
    assert_eq!(run(&folder, &["odd.cu", "--", "over"]).ended(86, &["odd.cu:5"]), "end 0\n");
    run(&folder, &["-G", "odd.cu", "--", "none"]).ended(86, &["odd.cu:7", "odd.cu:18"]);
}

#[test]
fn binaries_run_if_they_have_ptx_and_the_shared_runtime() {
    let folder = folder(&[("odd.cu", ODD)]);
    let toolkit = Toolkit::find(Install::Never).unwrap();
    let build = |flags: &[&str], runtime: &[std::ffi::OsString]| {
        ran(Command::new(toolkit.nvcc()).current_dir(&folder).args(["-c", "odd.cu"]).args(flags))
            .ended(0, &[]);
        ran(Command::new("g++").current_dir(&folder).args(["odd.o", "-o", "odd"]).args(runtime))
            .ended(0, &[]);
        run(&folder, &["odd", "--", "none"])
    };
    assert_eq!(build(&[], &toolkit.link_arguments()).ended(0, &[]), "end 0\n");
    // The fault must give status 86 even if a script hides the program's own status.
    ran(cuport().current_dir(&folder).args([
        "exec",
        "--on",
        "emu",
        "--",
        "sh",
        "-c",
        "./odd over; true",
    ]))
    .ended(86, &["out-of-bounds", "-lineinfo"]);
    build(&["-gencode=arch=compute_75,code=sm_75"], &toolkit.link_arguments())
        .ended(87, &["without PTX"]);
    build(&[], &[toolkit.cudart().with_file_name("libcudart_static.a").into()])
        .ended(87, &["static CUDA runtime"]);
}

#[test]
fn every_function_of_the_runtime_is_exported() {
    let symbols = |library: &str| {
        let script = format!(
            "nm -D --defined-only --without-symbol-versions {library} | grep ' T ' | cut -c20-"
        );
        let cudart = Toolkit::find(Install::Never).unwrap().cudart().to_owned();
        ran(cuport().args(["exec", "--on", "emu", "--", "sh", "-c", &script]).arg(cudart)).stdout
    };
    let (real, own) = (
        symbols("\"$0\""),
        symbols("\"$(IFS=:; find $LD_LIBRARY_PATH -maxdepth 1 -name libcuda.so -print -quit)\""),
    );
    let missing: Vec<_> =
        real.lines().filter(|name| !own.lines().any(|own| own == *name)).collect();
    assert!(real.contains("cudaMalloc") && missing.is_empty(), "{missing:?}");
}

#[test]
fn the_map_stays_small_with_thousands_of_allocations() {
    let source = "struct Row { int *values; }; __global__ void k(Row *rows) { rows[threadIdx.x].values[0] = 1; }
        int main(int argc, char **) { static Row rows[5000], *table;
        for (Row &row : rows) cudaMalloc(&row.values, 4);
        if (argc > 1) rows[7].values = new int;
        cudaMalloc(&table, sizeof rows);
        cudaMemcpy(table, rows, sizeof rows, cudaMemcpyHostToDevice);
        k<<<1, 32>>>(table); }";
    let folder = folder(&[("rows.cu", source)]);
    for (arguments, status, arrows) in [(&["--"][..], 0, 0), (&["--", "bug"], 86, 1)] {
        run(&folder, &[&["--map", "m.svg", "rows.cu"], arguments].concat()).ended(status, &[]);
        let svg = fs::read_to_string(folder.path().join("m.svg")).unwrap();
        assert!(svg.contains("5000 allocations") && svg.len() < 10_000, "{svg}");
        assert_eq!(svg.matches("class=\"faulty\"").count(), arrows);
    }
}

#[test]
fn the_maps_in_the_readme_are_current() {
    let folder = folder(&[]);
    let runs = [
        ("wrong", &["faults/shallow-copy.cu"][..]),
        ("right", &["dummy_array.cu", "--", "--mode=deep"]),
    ];
    for (name, arguments) in runs {
        let map = folder.path().join("map.svg");
        ran(cuport()
            .current_dir(workspace("legacy-cu/dummy-array"))
            .args(["run", "--map"])
            .arg(&map)
            .args(arguments));
        assert_eq!(
            fs::read_to_string(map).unwrap(),
            fs::read_to_string(workspace(&format!("crates/dummy-array/{name}.svg"))).unwrap()
        );
    }
}

#[test]
fn a_killed_run_takes_its_program_along() {
    let mut command = cuport();
    let mut child = command
        .args(["exec", "--", "sh", "-c", "sleep 0.3; kill -KILL $PPID; exec sleep 100"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let start = std::time::Instant::now();
    std::io::read_to_string(child.stdout.take().unwrap()).unwrap();
    assert!(!child.wait().unwrap().success() && start.elapsed().as_secs() < 90);
}
