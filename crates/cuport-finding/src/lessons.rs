//! The usual causes of each kind of finding.

use crate::FindingKind;

impl FindingKind {
    /// A description of this kind, its usual causes, and the programs in `legacy-cu` that show it.
    pub(crate) fn lesson(self) -> (&'static str, &'static [&'static str], &'static [&'static str]) {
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
                    "an index that runs on into the next row, member or local array",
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
                "The program used device memory that nothing has written. That is often zero on a GPU, but not always.",
                &[
                    "a sum into memory fresh from cudaMalloc: clear it with cudaMemset",
                    "a copy that was given a count of elements for bytes, and so filled only a part",
                    "shared memory that only some threads filled",
                    "a grid whose size was rounded down, so that the last elements stay unwritten",
                ],
                &["vec3-tree/faults/unfilled-pool.cu"],
            ),
            Self::IndexOverflow => (
                "An index was computed in 32 bits, passed 2,147,483,647 and turned negative. Arrays of that size did not fit the GPUs of the time.",
                &[
                    "`y * width + x` in an int: cast one factor to size_t",
                    "a step in a loop that takes the index past the limit before the test can stop it: make the index a size_t",
                ],
                &[],
            ),
            Self::UnsetVariable => (
                "A local variable was used before it had a value, and that decided a branch, an address or what was stored.",
                &[
                    "a sum that does not start at zero",
                    "a variable that is set only in a branch, or in a loop that may not run",
                ],
                &[],
            ),
            Self::MissingLane => (
                "A shuffle read from a lane that takes no part in it, and that value was stored. It is undefined.",
                &[
                    "a block whose size is no multiple of 32: round it up, and give the spare threads a neutral value",
                    "threads that return before a reduction: let them stay, with a neutral value",
                ],
                &[],
            ),
            Self::BadArgument => (
                "A launch that takes its arguments untyped was given one of another size than the kernel takes.",
                &[
                    "a double, or a literal such as 1.5, for a float",
                    "an int for a size_t, or for a pointer that once had 32 bits",
                ],
                &[],
            ),
            Self::LayoutMismatch => (
                "A struct has one size in host code and another in device code, so a kernel misreads it.",
                &[
                    "a typedef or a member that depends on __CUDA_ARCH__, which host code never sees: choose with a macro of your own",
                    "a long double, which a kernel takes for a double",
                ],
                &[],
            ),
            Self::BadComparison => (
                "A sort was given a comparison that is not a strict weak order. It may then lose some items and repeat others.",
                &[
                    "`>=` or `<=`, as in thrust::greater_equal: use `>` or `<`",
                    "`a.x < b.x || a.y < b.y`: compare y only if the two x are equal",
                ],
                &[],
            ),
            Self::WindowsInteger => (
                "The code counts on a size that an integer has on Windows, and that it does not have here.",
                &[
                    "RAND_MAX + 1, which was 32,768 and now overflows: write RAND_MAX + 1.0",
                    "an unsigned long, or a DWORD, that has to wrap at 32 bits: use uint32_t",
                ],
                &[],
            ),
            Self::NotANumber => (
                "An operation made a NaN of numbers, and a NaN came back to the host. That may be meant, so it does not fail a case of the matrix.",
                &[
                    "0 / 0 or 0 times infinity, as for two bodies at one place: add a small softening term, or skip that pair",
                    "a root, a logarithm or an acos of a value that rounding has taken out of its range: clamp it",
                    "infinity minus infinity, after a step that was too long",
                ],
                &[],
            ),
            Self::Leak => (
                "One line allocates device memory again and again, and the program loses the pointers without freeing it. That may be meant, so it does not fail a case of the matrix.",
                &[
                    "a buffer for each frame or step that lacks its cudaFree: free it, or allocate it once before the loop",
                    "a return that comes before the frees",
                ],
                &[],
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
