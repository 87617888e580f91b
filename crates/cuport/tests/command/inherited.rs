//! Projects as people inherit them: with their own copy of the SDK, from Windows, or built by
//! CMake.

use std::fs;

use cuport_toolkit::{Install, Toolkit};

use crate::{cuport, exec, folder, ran};

const SUM: &str = r#"
    #include <cuda.h>
    #include <vector>
    texture<int> table;
    __global__ void book(int *balance) { atomicAdd(balance, tex1Dfetch(table, threadIdx.x)); }
    extern "C" void bind(int *values);
    int main() {
        std::vector<int> values(6, 7);
        int *device, *balance;
        cudaMalloc(&device, 24), cudaMalloc(&balance, 4), cudaMemset(balance, 0, 4);
        cudaMemcpy(device, &values[0], 24, cudaMemcpyHostToDevice);
        bind(device);
        book<<<1, 6>>>(balance);
        cudaThreadSynchronize();
        cudaMemcpy(&values[0], balance, 4, cudaMemcpyDeviceToHost);
        printf("%d\n", values[0]);
    }"#;

const BIND: &str = r#"
    #include <cuda_runtime_api.h>
    #include <cutil.h>
    extern "C" void bind(int *values) {
        const textureReference *table;
        const cudaChannelFormatDesc ints = cudaCreateChannelDesc(32, 0, 0, 0, cudaChannelFormatKindSigned);
        if (values)
            CUDA_SAFE_CALL(cudaGetTextureReference(&table, "table"));
        else
            return;
        CUDA_SAFE_CALL(cudaBindTexture(NULL, table, values, &ints, 24))
        cudaThreadSynchronize();
    }"#;

#[test]
fn a_makefile_may_name_the_toolkit_s_headers_and_link_with_gcc() {
    let makefile = "sum: sum.o bind.o\n\tgcc-4.4 -o sum sum.o bind.o -L$(CUDA)/lib64 -lcudart\n\
        sum.o: sum.cu\n\t$(CUDA)/bin/nvcc -I$(INCLUDE) -arch=sm_13 -c sum.cu\n\
        bind.o: bind.cpp\n\t/usr/bin/g++ -I $(INCLUDE) -c bind.cpp\n";
    let here = folder(&[("sum.cu", SUM), ("bind.cpp", BIND), ("Makefile", makefile)]);
    let include = Toolkit::find(Install::Never).unwrap().include().to_owned();
    std::os::unix::fs::symlink(include, here.path().join("real")).unwrap();
    assert_eq!(exec(&here, "make -s CUDA=/gone INCLUDE=real && ./sum").ended(0, &[]), "42\n");
}

#[test]
#[ignore = "needs cmake"]
fn cmake_finds_cuda_in_both_its_ways() {
    let old = "cmake_minimum_required(VERSION 2.8)\nproject(sum)\nfind_package(CUDA REQUIRED)\n\
        set(CUDA_NVCC_FLAGS -arch=sm_13)\ncuda_add_executable(sum sum.cu bind.cpp)\ncuda_add_cublas_to_target(sum)\n";
    let new = "cmake_minimum_required(VERSION 3.18)\nproject(sum CXX)\nset(CMAKE_CUDA_ARCHITECTURES 20)\n\
        enable_language(CUDA)\nadd_executable(sum sum.cu bind.cpp)\n";
    for lists in [old, new] {
        let here = folder(&[("sum.cu", SUM), ("bind.cpp", BIND), ("CMakeLists.txt", lists)]);
        assert_eq!(
            exec(&here, "cmake -B build >&2 && make -C build >&2 && build/sum").ended(0, &[]),
            "42\n"
        );
    }
}

#[test]
fn a_project_s_own_copy_of_the_headers_finds_the_sdk_s_libraries() {
    let header = r#"#define _CUTIL_H_
        extern "C" {
        enum CUTBoolean { CUTFalse, CUTTrue };
        CUTBoolean cutCreateTimer(unsigned *), cutWriteFilef(const char *, const float *, unsigned, float, bool = false);
        CUTBoolean shrCheckCmdLineFlag(int, const char **, const char *);
        int shrLog(int mode, double, const char *, ...);
        }"#;
    let main = r#"#include <cutil.h>
        int main(int argc, const char **argv) {
            unsigned timer;
            const float half = 0.5f;
            shrLog(1, 0, "%d %d %g\n", cutCreateTimer(&timer), shrCheckCmdLineFlag(argc, argv, "up"), half);
            return !cutWriteFilef("half", &half, 1, 0.25f);
        }"#;
    let here = folder(&[("inc/cutil.h", header), ("main.cpp", main)]);
    let script = "g++ -Iinc main.cpp -lcutil_x86_64 -lshrutil_x86_64 && ./a.out --up && cat half";
    assert_eq!(exec(&here, script).ended(0, &[]), "1 1 0.5\n# 0.25\n0.5 \n");
}

#[test]
fn a_program_from_visual_studio_builds_and_does_not_wait() {
    let main = r#"#include "stdafx.h"
        #include <Windows.h>
        #include <conio.h>
        #include "..\Common\Twice.H"
        #include "C:\CUDA\common\inc\cutil.h"
        int scanned(char *word);
        void main() {
            LARGE_INTEGER rate, before, after;
            QueryPerformanceFrequency(&rate), QueryPerformanceCounter(&before), Sleep(2), QueryPerformanceCounter(&after);
            char name[16], word[4];
            unsigned __int64 *device, value;
            cudaMalloc(&device, 8), twice<<<1, 1>>>(device, scanned(word));
            CUDA_SAFE_CALL(cudaMemcpy(&value, device, 8, cudaMemcpyDeviceToHost));
            strcpy_s(name, "twice"), strcat_s(name, sizeof name, word);
            printf("%s %d %d\n", name, (int)value, after.QuadPart - before.QuadPart >= rate.QuadPart / 500);
            getch(), system("PAUSE");
        }"#;
    let other = r#"#include <math.h>
        #include <stdio.h>
        inline int round(double x) { return (int)(x + 1.5); }
        int scanned(char *word) {
            char text[20];
            int number;
            sprintf_s(text, "%s 100%% %d", "abc", 20);
            return sscanf_s(text, "%s %*d%% %d", word, 4, &number) == 2 ? round((double)number) : -1;
        }"#;
    let saved = |text: &str| text.replace('\n', "\r\n") + "\r\n\x1a";
    let kernel = "__global__ void twice(unsigned long long *out, int x) { *out = 2 * x; }\x1a";
    let here = folder(&[
        ("src/MAIN.CU", &saved(main)),
        ("src/OTHER.CPP", &saved(other)),
        ("common/twice.h", kernel),
    ]);
    let sources = ["src/MAIN.CU", "src/OTHER.CPP"];
    let run = ran(cuport().current_dir(&here).args(["run", "--on", "emu"]).args(sources));
    assert_eq!(run.ended(0, &["common/twice.h"]), "twiceabc 42 1\n");
    assert!(!run.stderr.contains("not found"), "{run:?}");
}

#[test]
fn what_an_editor_has_done_to_a_file_is_named() {
    let here = folder(&[]);
    let run = |name: &str, bytes: &[u8]| {
        fs::write(here.path().join(name), bytes).unwrap();
        ran(cuport().current_dir(&here).args(["run", "--on", "emu", name]))
    };
    let wide =
        "\u{feff}#include <stdio.h>\r\nint main() {}\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    let refused = run("wide.cu", &Vec::from_iter(wide));
    refused.ended(125, &["wide.cu has zero bytes", "UTF-16"]);
    assert_eq!(refused.stderr.lines().count(), 2);

    let japanese = b"int main() {\r\n// drawn \\\r\n// art /* /* */\r\nint x = 1; // \x95\x5c\r\nx = 2;\r\nreturn x; }";
    // The second run reuses the cached build, and must still give the warning.
    let again = || ran(cuport().current_dir(&here).args(["run", "--on", "emu", "kanji.cpp"]));
    for swallowed in [run("kanji.cpp", japanese), again()] {
        swallowed.ended(1, &["kanji.cpp:4: warning", "swallows the next line"]);
        assert_eq!(swallowed.stderr.lines().count(), 1);
    }
}

#[test]
fn cuport_s_headers_give_no_warning() {
    let includes = ["cutil_inline", "shrUtils", "shrQATest", "multithreading", "helper_string"];
    let text = includes.map(|name| format!("#include <{name}.h>\n")).concat();
    let main = "int main(int argc, char **argv) { CUT_DEVICE_INIT(argc, argv); shrLog(\"\\n\"); CUT_EXIT(argc, argv); }";
    let more = "#include <cutil_math.h>\n#include <sdkHelper.h>\n#include <nvMath.h>\n";
    let here =
        folder(&[("a.c", &format!("{text}{main}")), ("b.cpp", &format!("{text}{more}{main}"))]);
    let script = "set -e -- -c -D_DEBUG -Wall -Wextra -Wshadow -Wconversion -pedantic; gcc $* a.c; g++ -std=c++98 $* b.cpp";
    let built = exec(&here, script);
    assert!(built.status == 0 && built.stderr.is_empty(), "{}", built.stderr);
}

#[test]
fn a_missing_package_is_named() {
    let here = folder(&[("a.c", "#include <GL/glutinous.h>")]);
    exec(&here, "gcc -c a.c").ended(1, &["apt install freeglut3-dev"]);
}
