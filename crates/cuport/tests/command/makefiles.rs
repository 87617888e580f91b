//! Old Makefiles and flags under `cuport exec`.

use std::fs;

use crate::{cuport, exec, folder, ran};

const KERNEL: &str = r#"
    texture<int> table;
    __global__ void triple(int *out) { *out = 3 * tex1Dfetch(table, 0); }"#;

const MAIN: &str = r#"
    #include <cutil_inline.h>
    #include "kernel.cu"
    int gold(int);
    extern "C" int warp(void);
    int main(int argc, char **argv) {
        int value = 14, *in, *out;
        cutilSafeCall(cudaMalloc(&in, 4));
        cutilSafeCall(cudaMalloc(&out, 4));
        cudaMemcpy(in, &value, 4, cudaMemcpyHostToDevice);
        cudaBindTexture(0, table, in, 4);
        triple<<<1, 1>>>(out);
        cudaMemcpy(&value, out, 4, cudaMemcpyDeviceToHost);
        printf("%d %d %d\n", value, gold(14), warp());
        if (argc > 1) cutilSafeCall(cudaSetDevice(99));
        cutilExit(argc, argv);
    }"#;

const SOURCES: [(&str, &str); 4] = [
    ("kernel.cu", KERNEL),
    ("main.cu", MAIN),
    ("gold.cpp", "#include <cutil.h>\nint gold(int x) { cudaThreadSynchronize(); return 3 * x; }"),
    (
        "warp.c",
        "#include <cutil.h>\nint warp(void) { struct cudaDeviceProp p; CUDA_SAFE_CALL(cudaGetDeviceProperties(&p, 0)) return p.clockRate ? p.warpSize : 0; }",
    ),
];

fn project(makefile: &str) -> tempfile::TempDir {
    folder(&[&SOURCES[..], &[("Makefile", makefile)]].concat())
}

#[test]
fn a_newer_file_from_nvcc_cuda_does_not_replace_its_source() {
    let folder = project("all: main.cu\n\t@echo done");
    let script = "touch -t 200901010000 main.cu; echo 'int main() {}' > main.cu.cpp; make";
    assert_eq!(exec(&folder, script).ended(0, &[]), "done\n");
    assert_eq!(fs::read(folder.path().join("main.cu")).unwrap(), MAIN.as_bytes());
}

#[test]
fn a_makefile_of_the_sdk_builds_and_its_sources_stay_as_they_are() {
    let folder = project(
        "EXECUTABLE := old\nCUFILES_sm_11 := main.cu\nCCFILES := gold.cpp\nCFILES := warp.c\ninclude ../../common/common.mk\n",
    );
    assert_eq!(exec(&folder, "make -s && ./old").ended(0, &[]), "42 42 32\n");
    exec(&folder, "./old fail").ended(1, &["main.cu:15: CUDA error 101"]);
    for (name, text) in SOURCES {
        assert_eq!(fs::read_to_string(folder.path().join(name)).unwrap(), text);
    }
    let all = ran(cuport()
        .current_dir(&folder)
        .args(["run", "--on", "emu"])
        .args(SOURCES.map(|(name, _)| name)));
    assert_eq!(all.ended(0, &[]), "42 42 32\n");
}

#[test]
fn old_paths_and_flags_are_translated_and_that_is_said_once() {
    let folder = project(
        "SDK = /opt/NVIDIA_GPU_Computing_SDK/C\nNVCC = /usr/local/cuda-3.2/bin/nvcc -arch sm_13 -m32 -deviceemu -I$(SDK)/common/inc\n\
        old:\n\t$(NVCC) -c main.cu\n\t$(NVCC) -c gold.cpp\n\tgcc -m32 -c warp.c\n\
        \tg++ -o old main.o gold.o warp.o -L$(SDK)/lib -lcutil_x86_64 -L/usr/local/cuda/lib -lcudart\n",
    );
    let made = exec(&folder, "make -s && ./old");
    assert_eq!(made.ended(0, &["/usr/local/cuda-3.2/bin/nvcc is translated"]), "42 42 32\n");
    assert_eq!(made.stderr.matches("-arch sm_13").count(), 1);
}

#[test]
fn host_code_builds_as_it_did_at_the_time() {
    let folder = folder(&[
        ("a.c", "int shared; set(n) { shared = n; }"),
        ("b.c", "int shared; int get(void) { int restrict = shared; return restrict; }"),
        ("k.cu", "__global__ __device__ void k() {}\nint pid() { return getpid(); }"),
        (
            "main.cpp",
            "extern \"C\" { int set(int), get(); }\nint pid();\n\
            int show(int n) { printf(\"%d\\n\", n); }\n\
            int main() throw(int) { set(7); show(get()); show(pid() == getpid()); }",
        ),
        (
            "Makefile",
            "old: a.o b.o\n\tnvcc -c k.cu\n\tg++ -w -O2 -o old main.cpp k.o $^ -lcudart\n",
        ),
    ]);
    assert_eq!(
        exec(&folder, "make -s && ./old").ended(0, &["system headers", "lacks its `return`"]),
        "7\n1\n"
    );
}

#[test]
fn an_sdk_that_is_gone_gets_a_line_that_says_what_to_pass() {
    let folder = project(
        "SDK = /opt/sdk\nEXECUTABLE := old\nCUFILES := main.cu\ninclude $(SDK)/C/common/common.mk\n",
    );
    exec(&folder, "make").ended(2, &["SDK=$CUPORT_SDK"]);
    assert!(exec(&folder, "make -n SDK=$CUPORT_SDK").ended(0, &[]).contains("main.cu"));
}

#[test]
fn errors_point_at_the_user_s_lines() {
    let folder =
        folder(&[("bad.cu", "texture<float,\n 2> t;\n__global__ void k() { nothing(); }")]);
    let built = exec(&folder, "nvcc -c bad.cu");
    assert!(built.status != 0 && built.stderr.contains("bad.cu(3)"), "{built:?}");
}

#[test]
fn a_driver_program_loads_its_cubin_and_its_texture() {
    let main = r#"
        #include <cutil_inline.h>
        int main(int argc, char **argv) {
            CUdevice device; CUcontext context; CUmodule module; CUfunction triple; CUtexref table; CUdeviceptr in, out;
            int value = 5;
            cutilDeviceInitDrv(device, argc, argv);
            CU_SAFE_CALL(cuCtxCreate(&context, 0, device))
            CU_SAFE_CALL(cuModuleLoad(&module, cutFindFilePath("kernel.cubin", argv[0])))
            CU_SAFE_CALL(cuModuleGetFunction(&triple, module, "_Z6triplePi"))
            CU_SAFE_CALL(cuModuleGetTexRef(&table, module, "table"))
            cuMemAlloc(&in, 4), cuMemAlloc(&out, 4), cuMemcpyHtoD(in, &value, 4);
            cuTexRefSetAddress(NULL, table, in, 4), cuTexRefSetFormat(table, CU_AD_FORMAT_SIGNED_INT32, 1), cuTexRefSetFlags(table, CU_TRSF_READ_AS_INTEGER);
            cuParamSetv(triple, 0, &out, sizeof out), cuParamSetSize(triple, sizeof out), cuFuncSetBlockShape(triple, 1, 1, 1);
            CU_SAFE_CALL(cuLaunchGrid(triple, 1, 1))
            cuMemcpyDtoH(&value, out, 4);
            printf("%d\n", value);
            CUDA_ARRAY_DESCRIPTOR shape = {1, 1, CU_AD_FORMAT_SIGNED_INT32, 1};
            value = 6, cuMemcpyHtoD(out, &value, 4);
            CU_SAFE_CALL(cuTexRefSetAddress2D(table, &shape, out, 512))
            cuParamSetv(triple, 0, &in, sizeof in), cuLaunchGrid(triple, 1, 1), cuMemcpyDtoH(&value, in, 4);
            printf("%d\n", value);
        }"#;
    let makefile = "EXECUTABLE := old\nCUBINFILES := kernel.cu\nCCFILES := main.cpp\nUSEDRVAPI := 1\ninclude ../../common/common.mk\n";
    let folder = folder(&[("kernel.cu", KERNEL), ("main.cpp", main), ("Makefile", makefile)]);
    assert_eq!(exec(&folder, "make -s && ./old").ended(0, &[]), "15\n18\n");
}
