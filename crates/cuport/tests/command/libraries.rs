//! Faults in calls of cuBLAS, cuFFT and cuRAND. The results of correct calls are checked by the
//! programs in `tests/hardware`.

use std::fs;

use crate::{cuport, folder, ran, workspace};

const FAULTS: &str = r#"#include <cublas.h>
    #include <cufft.h>
    #include <curand.h>
    int main(int, char **argv) {
        float *a, *blank, *pinned, host[16] = {};
        cudaMalloc((void **)&a, 64), cudaMemset(a, 0, 64), cudaMalloc((void **)&blank, 64);
        cufftHandle plan;
        curandGenerator_t generator;
        cufftPlan1d(&plan, 16, CUFFT_R2C, 1), curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT);
        switch (*argv[1]) {
        case 'a': return cufftExecR2C(plan, a, (cufftComplex *)a);
        case 'b': return cublasSdot(16, a, 1, host, 1);
        case 'c': return cudaFree(a), curandGenerateUniform(generator, a, 16);
        case 'd': return cublasSasum(16, blank, 1);
        case 'e': cublasSgemm('n', 'n', 4, 4, 4, 1, a, 3, a, 4, 0, blank, 4); return 0;
        case 'f': cublasSgemm('n', 'n', 4, 4, 4, 1, a, 3, a, 4, 0, blank, 4); return cublasGetError();
        case 'g': return cudaMallocHost((void **)&pinned, 64), curandGenerateUniform(generator, pinned, 16), *pinned;
        case 'h': return cublasGetVector(17, 4, a, 1, host, 1);
        case 'i': return cublasStpsv('u', 'n', 'n', 2, a, a, 1), 0;
        case 'j': return curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_MTGP32);
        }
    }"#;

#[test]
fn their_arrays_are_checked_and_what_is_lacking_is_named() {
    let here = folder(&[("k.cpp", FAULTS)]);
    for (case, status, said) in [
        ("a", 86, ["error[out-of-bounds]: `odata` of `cufftExecR2C` spans 72 bytes", "k.cpp:11"]),
        ("b", 86, ["error[host-pointer-on-device]: `y` of `cublasSdot`", "k.cpp:12"]),
        ("c", 86, ["error[use-after-free]", "k.cpp:13"]),
        ("d", 0, ["warning[uninitialized-read]", "k.cpp:14"]),
        ("e", 86, ["error[unchecked-error]", "leading dimension of 3"]),
        ("f", 7, ["k.cpp:16", "leading dimension of 3"]),
        ("g", 86, ["error[missing-sync]", "k.cpp:17"]),
        ("h", 86, ["error[bad-copy]", "k.cpp:18"]),
        ("i", 87, ["`cublasStpsv`", "k.cpp:19"]),
        ("j", 87, ["`curandCreateGenerator`", "XORWOW"]),
    ] {
        ran(cuport().current_dir(&here).args(["run", "--on", "emu", "k.cpp", "--", case]))
            .ended(status, &said);
    }
}

#[test]
fn each_function_that_links_is_in_the_emulator() {
    let lists = fs::read_dir(workspace("crates/cuport-legacy/names")).unwrap();
    let names =
        String::from_iter(lists.map(|list| fs::read_to_string(list.unwrap().path()).unwrap()));
    let uses = String::from_iter(
        names.split_whitespace().map(|name| format!("void {name}(), (*use_{name})() = {name};\n")),
    );
    let here = folder(&[("all.c", &(uses + "int main() { return 3; }"))]);
    ran(cuport().current_dir(&here).args(["run", "--on", "emu", "all.c"])).ended(3, &[]);
}
