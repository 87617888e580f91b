//! The usual causes of each finding and of each CUDA error.

use std::fmt::Write;

use crate::{CODES, Code, Kind};

impl Kind {
    /// A description of this kind, its usual causes, and the programs in `legacy-cu` that show it.
    fn lesson(self) -> (&'static str, &'static [&'static str], &'static [&'static str]) {
        match self {
            Self::DevicePointerOnHost => (
                "Host code read or wrote device memory. On a GPU that is a segmentation fault.",
                &[
                    "printing a field through the pointer from cudaMalloc: copy the struct back first",
                    "cudaMalloc(&d->member) or cudaFree(d->member): keep the inner pointer on the host",
                    "a raw device pointer given to memcpy or to Thrust: use cudaMemcpy or thrust::device_ptr",
                    "code that only ever ran under -deviceemu, where host and device shared their memory",
                ],
                &[
                    "struct-copy/faults/host-reads-device.cu",
                    "dummy-array/faults/free-through-device.cu",
                    "dummy-array/faults/malloc-into-device.cu",
                ],
            ),
            Self::HostPointerOnDevice => (
                "A kernel followed a pointer to ordinary host memory. Most GPUs give error 700.",
                &[
                    "an argument from malloc, new or the stack: pass a copy from cudaMalloc",
                    "a struct was copied, but a pointer inside it still leads to the host: copy that array too",
                    "a __device__ variable passed from host code: use cudaGetSymbolAddress",
                    "an object with virtual functions was made on the host: construct it in a kernel",
                ],
                &["dummy-array/faults/host-struct.cu", "dummy-array/faults/shallow-copy.cu"],
            ),
            Self::OutOfBounds => (
                "An access lies outside its array. A GPU notices only if it is far outside.",
                &[
                    "no `if (i < n)` in a kernel whose grid was rounded up",
                    "a look at the next or the previous element, with no guard at the ends",
                    "a count of elements given to cudaMalloc, or as the size of dynamic shared memory, for bytes",
                    "an index read from memory that was never filled, or a stack with no check on its depth",
                ],
                &[
                    "thrust-reduce/faults/peek-past-end.cu",
                    "vec3-tree/faults/one-past-end.cu",
                    "vec3-tree/faults/garbage-child.cu",
                    "vec3-tree/faults/stack-overrun.cu",
                ],
            ),
            Self::UseAfterFree => (
                "Memory was used after it was freed. On a GPU the old values often linger, so it seems to work.",
                &[
                    "an inner array was freed while a struct on the device still points to it",
                    "a copy of an object, passed to a kernel by value, freed the memory in its destructor",
                    "cudaThreadExit or cudaDeviceReset came in between, and freed everything",
                ],
                &["dummy-array/faults/freed-inner.cu"],
            ),
            Self::InvalidFree => (
                "A free was given something that it cannot free. On a GPU that is error 1.",
                &[
                    "the pointer was freed before, or has been advanced since it was allocated",
                    "the wrong partner: cudaMalloc goes with cudaFree, cudaMallocHost with cudaFreeHost, malloc with free",
                ],
                &[],
            ),
            Self::Misaligned => (
                "An address is not a multiple of the size of the access. On a GPU that is error 716.",
                &[
                    "a pointer to 12-byte vectors, or into the middle of an array, was cast to float4*",
                    "one buffer was carved into arrays without rounding the offsets: put the widest type first",
                ],
                &["vec3-tree/faults/read-as-float4.cu"],
            ),
            Self::BadCopy => (
                "A copy or a fill does not fit its pointers. On a GPU it returns an error and does nothing, \
                 or runs past the end of the host's buffer unnoticed.",
                &[
                    "malloc was given a count of elements for bytes, so the host's buffer is too small",
                    "the destination comes first, and the direction has to agree with the pointers",
                    "sizeof of a pointer was allocated, in place of sizeof of what it points to",
                    "the memory was freed, by cudaFree or by a reset",
                ],
                &[
                    "struct-copy/faults/swapped-copy.cu",
                    "struct-copy/faults/sizeof-pointer.cu",
                    "struct-copy/faults/copy-to-freed.cu",
                    "vec3-tree/faults/to-symbol-backwards.cu",
                ],
            ),
            Self::InvalidSymbol => (
                "A symbol call was not given a __device__ or __constant__ variable. On a GPU that is error 13.",
                &[
                    "a name in quotes, which CUDA 5 dropped: pass the variable itself",
                    "`&symbol`, or a pointer that holds the symbol's address: pass the variable itself",
                    "a pointer from cudaMalloc: use cudaMemcpy",
                    "a kernel that uses a function or a variable of another file: compile both with -dc",
                ],
                &["vec3-tree/faults/string-symbol.cu"],
            ),
            Self::Race => (
                "Two threads used the same shared or global memory, one of them writing, with nothing to order them.",
                &[
                    "no __syncthreads() between filling a tile and reading it, or before filling it again",
                    "a sum within one warp with no __syncwarp(): the optimiser keeps the values in registers",
                    "a counter that several threads raise: use atomicAdd",
                    "a stencil or a step that works in place: write to a second array",
                    "one block reads what another writes: __syncthreads() does not reach across blocks, so launch twice",
                    "a flag or a lock with no __threadfence() beside it, or with only __threadfence_block()",
                ],
                &["vec3-tree/faults/warp-sum.cu"],
            ),
            Self::NoProgress => (
                "A kernel came back to a state that it had been in, or all its threads wait. It can never end.",
                &[
                    "a cycle in the links of a tree or a list, or a loop whose condition cannot change",
                    "a wait for a flag that nothing sets, or that is not volatile",
                    "a lock that is not released on every path",
                    "a barrier across more blocks than the GPU holds at once",
                ],
                &[],
            ),
            Self::StackOverflow => (
                "Recursion needs more stack than a thread has: 1024 bytes, unless that was raised.",
                &[
                    "no base case, or coincident points in a tree",
                    "deep but finite recursion: raise cudaLimitStackSize",
                ],
                &[],
            ),
            Self::MissingSync => (
                "Memory was used while earlier work, which nothing had waited for, may still have been using it. \
                 Launches and asynchronous copies return at once, and streams run side by side.",
                &[
                    "pinned memory is read right after cudaMemcpyAsync, or refilled while it is being sent: call cudaStreamSynchronize",
                    "mapped or managed memory is read right after a launch: call cudaDeviceSynchronize",
                    "one stream uses what another produces: record an event in the first, and call cudaStreamWaitEvent in the second",
                    "a stream made with cudaStreamNonBlocking, which does not wait for the default stream",
                ],
                &[],
            ),
            Self::UncheckedError => (
                "A launch or a call failed, and the program ended without having read the error. \
                 What it took for results are whatever the memory held before.",
                &[
                    "more than 1024 threads in a block, more than 65535 blocks along y or z, or too much shared memory",
                    "a grid of no blocks, from a division that was rounded down or an empty input",
                    "a check of cudaDeviceSynchronize alone: a launch that was refused shows only in cudaGetLastError",
                    "an allocation that is larger than the device's memory",
                ],
                &[],
            ),
            Self::HostUseOfSymbol => (
                "Host code read or wrote a __device__ or __constant__ variable directly. On the host that name \
                 is only a stand-in, which shares nothing with the variable that kernels see.",
                &[
                    "an assignment, a loop or memcpy that sets it: use cudaMemcpyToSymbol",
                    "printing it after a launch: use cudaMemcpyFromSymbol",
                    "code that only ever ran under -deviceemu, where host and device shared their memory",
                ],
                &[],
            ),
            Self::DivergentBarrier => (
                "The threads of a block met at different calls of __syncthreads(). Today's GPUs let them pass, \
                 but CUDA leaves that undefined.",
                &[
                    "a barrier in each branch of an `if` on threadIdx: split the branches, and put one barrier between the halves",
                ],
                &[],
            ),
            Self::UnorderedRead => (
                "A plain read looked at memory that another thread changes in the same launch, and only \
                 decided a branch by it. A stale value often does no harm there, but nothing promises a fresh one.",
                &[
                    "a test that saves an atomic, as in `if (x > *best) atomicMax(best, x)`: make the pointer volatile",
                    "a look at a `found` or `visited` flag: make it volatile, or use atomicExch if only one thread may pass",
                ],
                &[],
            ),
            Self::UninitializedRead => (
                "A kernel used memory that nothing has written. That is often zero on a GPU, but not always.",
                &[
                    "a sum into memory fresh from cudaMalloc: clear it with cudaMemset",
                    "a copy that was given a count of elements for bytes, and so filled only a part",
                    "shared memory that only some threads filled",
                ],
                &["vec3-tree/faults/unfilled-pool.cu"],
            ),
            Self::WarpLockstep => (
                "Lanes of one warp pass data through memory with no synchronisation. That is \
                 right only if they run in lockstep, which GPUs have not promised since 2017.",
                &[
                    "the unrolled last warp of a reduction or a scan: put __syncwarp() between each read and write, or use __shfl_down_sync",
                ],
                &[],
            ),
        }
    }
}

fn wrapped(text: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut().filter(|line| line.len() + word.len() < 96) {
            Some(line) => *line = format!("{line} {word}"),
            None => lines.push(word.to_owned()),
        }
    }
    lines.join("\n")
}

fn samples(kinds: &[Kind]) -> String {
    let list: String = kinds
        .iter()
        .flat_map(|kind| kind.lesson().2)
        .flat_map(|path| ["  legacy-cu/", path, "\n"])
        .collect();
    if list.is_empty() { list } else { format!("\nSamples that show it:\n{list}") }
}

fn of_kind(kind: Kind) -> String {
    let (what, causes, _) = kind.lesson();
    let causes: String = causes.iter().flat_map(|cause| ["  - ", cause, "\n"]).collect();
    format!("{kind}\n\n{}\n\nUsual causes:\n{causes}{}", wrapped(what), samples(&[kind]))
}

fn of_code(&Code { number, old, name, string, causes, kinds, .. }: &Code) -> String {
    let mut text =
        format!("error {number}, {}: {}\n", name.to_string_lossy(), string.to_string_lossy());
    if old != number {
        let _ = writeln!(text, "Before CUDA 10.1 this was error {old}.");
    }
    let _ = writeln!(text, "\n{}", wrapped(causes));
    if !kinds.is_empty() {
        let names: Vec<String> = kinds.iter().map(Kind::to_string).collect();
        let _ = writeln!(
            text,
            "\n`cuport run --on emu` finds the line, as one of:\n  {}",
            names.join(", ")
        );
    }
    text + &samples(kinds)
}

/// Explains a finding's kind, or a CUDA error given by its name, its text, or its number today or
/// before CUDA 10.1. For an unknown query, the `Err` lists what can be asked for.
pub fn explain(query: &str) -> Result<String, String> {
    let plain = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let wanted = plain(query);
    let number: Option<i32> = query.trim().parse().ok();
    let kinds = Kind::ALL.into_iter().filter(|kind| {
        ["", "error", "warning"].iter().any(|level| plain(&format!("{level}{kind}")) == wanted)
    });
    let is_named = |code: &&Code| {
        let names =
            [code.name, code.driver_name, code.string].map(|name| plain(&name.to_string_lossy()));
        !wanted.is_empty()
            && names
                .iter()
                .any(|name| *name == wanted || name.strip_prefix("cudaerror") == Some(&wanted))
    };
    let current = CODES.iter().filter(|code| Some(code.number) == number || is_named(code));
    let former = CODES.iter().filter(|code| Some(code.old) == number && code.old != code.number);
    let answers: Vec<String> =
        kinds.map(of_kind).chain(current.chain(former).map(of_code)).collect();
    if answers.is_empty() {
        let kinds = Kind::ALL.map(|kind| kind.to_string()).join(", ");
        return Err(format!(
            "there is no explanation of `{query}`; give a CUDA error such as 700 or cudaErrorIllegalAddress, or one of: {kinds}"
        ));
    }
    Ok(answers.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_found_by_any_of_its_names() {
        let text = explain("700").unwrap();
        assert!(text.contains("dummy-array/faults/shallow-copy.cu"));
        for name in [
            "77",
            "cudaErrorIllegalAddress",
            "CUDA_ERROR_ILLEGAL_ADDRESS",
            "illegal address",
            "an illegal memory access was encountered",
        ] {
            assert_eq!(explain(name).unwrap(), text, "{name}");
        }
        assert!(explain("73").unwrap().starts_with("error 715"));
    }

    #[test]
    fn a_number_that_changed_its_meaning_gives_both() {
        let text = explain("4").unwrap();
        assert!(
            text.contains("cudaErrorCudartUnloading") && text.contains("cudaErrorLaunchFailure")
        );
    }

    #[test]
    fn an_unknown_query_lists_the_kinds() {
        for query in ["", "-1", "12345", "nonsense"] {
            assert!(explain(query).unwrap_err().contains("warp-lockstep"));
        }
    }
}
