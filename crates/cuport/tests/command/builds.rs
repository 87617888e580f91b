//! Projects whose builds count on something that today's tools do differently.

use std::fs;

use crate::{exec, folder};

const CALLER: &str = r#"
    #include <stdio.h>
    __device__ int twice(int);
    __global__ void run(int *x) { *x = twice(21); }
    int main() {
        int *x;
        cudaMallocManaged(&x, 4);
        run<<<1, 1>>>(x);
        cudaDeviceSynchronize();
        printf("%d\n", *x);
    }"#;
const CALLEE: &str = "__device__ int twice(int x) { return 2 * x; }";

#[test]
fn device_code_is_linked_in_a_step_of_its_own_and_the_lack_of_that_is_explained() {
    let here = folder(&[("a.cu", CALLER), ("b.cu", CALLEE)]);
    let linked = "nvcc -arch=sm_35 -dc a.cu b.cu && nvcc -dlink -o both.o a.o b.o && g++ a.o b.o both.o -lcudart && ./a.out";
    assert_eq!(exec(&here, linked).ended(0, &[]), "42\n");
    exec(&here, "nvcc a.cu b.cu && ./a.out").ended(86, &["`twice", "a.cu:4", "-dc"]);
}

#[test]
fn a_wait_in_a_kernel_is_said_to_be_removed() {
    let source = "__global__ void child() {}
        __global__ void parent() { child<<<1, 1>>>(); cudaDeviceSynchronize(); }";
    exec(&folder(&[("a.cu", source)]), "nvcc -c a.cu || exit 3")
        .ended(3, &["a.cu(2)", "has removed", "cudaStreamTailLaunch"]);
}

#[test]
fn an_archive_with_the_sdk_s_name_is_the_project_s_if_it_has_one() {
    let makefile = "all:\n\tmkdir lib; gcc -c own.c; ar rc lib/libcutil_x86_64.a own.o\n\
        \tgcc main.c lib/libcutil_x86_64.a /gone/libshrutil_x86_64.a";
    let here = folder(&[
        ("Makefile", makefile),
        ("own.c", "int cutOwn(void) { return 7; }"),
        ("main.c", "int cutOwn(void);\nint main(void) { return cutOwn(); }"),
    ]);
    exec(&here, "make -s && ./a.out").ended(7, &["/gone/libshrutil_x86_64.a is translated"]);
}

#[test]
fn a_file_in_c_gets_its_probes_and_one_that_refuses_them_is_built_without() {
    let plain = "#include <stdlib.h>\nstatic const float top = RAND_MAX + 1;\nint main() { return top > 0; }";
    let odd = "template <int N> struct Of {}; constexpr int table[2][2] = {}, one = 1;
        __global__ void k() { Of<table[one][one]> of; }";
    let here = folder(&[("a.c", plain), ("b.cu", odd)]);
    exec(&here, "nvcc -c b.cu && gcc -w a.c && ./a.out")
        .ended(86, &["error[windows-integer]", "a.c:2"]);
}

#[test]
fn an_old_cub_and_a_header_that_thrust_no_longer_brings_are_mended() {
    let source = "#include <cub/util_type.cuh>\n#include <thrust/iterator/iterator_facade.h>
        int main() { int a[] = {3, 1}; thrust::sort(a, a + 2); return a[1]; }";
    let here = folder(&[
        ("a.cu", source),
        ("old/cub/util_type.cuh", "#include \"util_namespace.cuh\""),
        (
            "old/cub/util_namespace.cuh",
            "#pragma once\n#define CUB_NS_PREFIX\n#define CUB_NS_POSTFIX",
        ),
    ]);
    exec(&here, "nvcc -I old a.cu && ./a.out").ended(3, &["toolkit's CUB", "headers of Thrust"]);
}

#[test]
fn latin_1_is_printed_as_it_is_and_register_gives_no_warning() {
    let here = folder(&[]);
    let source = b"#include <stdio.h>\n// \xe9\nint main() { register int n = 5; printf(\"%d\xb5m%c\", n, '\xb0'); }";
    fs::write(here.path().join("a.cu"), source).unwrap();
    let run = exec(&here, "nvcc a.cu && ./a.out > out");
    assert_eq!((run.status, &*run.stderr), (0, ""));
    assert_eq!(fs::read(here.path().join("out")).unwrap(), b"5\xb5m\xb0");
}

#[test]
#[ignore = "needs gfortran"]
fn gfortran_links_a_caller_with_cuda_code() {
    let library = r#"#include <vector>
        __global__ void nothing() {}
        extern "C" void fill_(int *n) { nothing<<<1, 1>>>(); *n = std::vector<int>(*n, 4).back(); }"#;
    let caller = "n = 2\ncall fill(n)\nwrite (*, '(I1)') n\nend\n";
    let here = folder(&[("a.cu", library), ("b.f90", caller)]);
    let run =
        exec(&here, "nvcc -c a.cu && gfortran -c b.f90 && gfortran a.o b.o -lcudart && ./a.out");
    assert_eq!(run.ended(0, &[]), "4\n");
}

#[test]
#[ignore = "needs scons"]
fn scons_finds_nvcc_at_its_usual_path_and_keeps_the_project_s_site() {
    let script = "Environment().Command('a', 'a.cu', NVCC + ' -arch=sm_20 -o $TARGET $SOURCE')";
    let here = folder(&[
        ("SConstruct", script),
        ("site_scons/site_init.py", "NVCC = '/usr/local/cuda/bin/nvcc'"),
        ("a.cu", &format!("{CALLER}{CALLEE}")),
    ]);
    assert_eq!(exec(&here, "scons -Q >&2 && ./a").ended(0, &[]), "42\n");
}
