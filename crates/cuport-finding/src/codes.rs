//! CUDA's error codes.

use std::ffi::CStr;

use crate::FindingKind::{self, *};

/// One of CUDA's errors.
#[derive(Debug, Clone, Copy)]
pub struct Code {
    /// Its number today.
    pub number: i32,
    /// Its number before CUDA 10.1.
    pub(crate) old: i32,
    /// What the runtime calls it.
    pub name: &'static CStr,
    /// What the driver calls it; empty if only the runtime has it.
    pub driver_name: &'static CStr,
    /// What `cudaGetErrorString` gives.
    pub string: &'static CStr,
    pub(crate) causes: &'static str,
    /// The kinds of finding that the emulator reports where a GPU gives this error.
    pub(crate) kinds: &'static [FindingKind],
}

const fn code(
    [number, old]: [i32; 2],
    [name, driver_name, string]: [&'static CStr; 3],
    causes: &'static str,
    kinds: &'static [FindingKind],
) -> Code {
    Code { number, old, name, driver_name, string, causes, kinds }
}

/// The errors that old programs run into, and all that the emulator returns.
#[rustfmt::skip]
pub const CODES: &[Code] = &[
    code([0, 0], [c"cudaSuccess", c"CUDA_SUCCESS", c"no error"],
        "The call worked. A launch returns before its kernel has run, so this says nothing of the kernel.", &[]),
    code([1, 11], [c"cudaErrorInvalidValue", c"CUDA_ERROR_INVALID_VALUE", c"invalid argument"],
        "A copy has its pointers swapped, is longer than the allocation, or names memory that was freed. \
        A free is given something that cudaMalloc did not return. Since CUDA 13, a launch with an empty \
        grid or more than 1024 threads a block gives this too.", &[BadCopy, InvalidFree]),
    code([2, 2], [c"cudaErrorMemoryAllocation", c"CUDA_ERROR_OUT_OF_MEMORY", c"out of memory"],
        "The device is full, often from allocating in a loop with no free; or the size was computed in an \
        int that overflowed, and became huge as a size_t.", &[]),
    code([3, 3], [c"cudaErrorInitializationError", c"CUDA_ERROR_NOT_INITIALIZED", c"initialization error"],
        "CUDA was used in a child process after its parent had used it, or cuInit was not called.", &[]),
    code([4, 29], [c"cudaErrorCudartUnloading", c"CUDA_ERROR_DEINITIALIZED", c"driver shutting down"],
        "A global object's destructor calls CUDA after main has returned. Free its memory earlier.", &[]),
    code([9, 9], [c"cudaErrorInvalidConfiguration", c"", c"invalid configuration argument"],
        "A launch has an empty grid, often from dividing a small count by the block size, or too many \
        threads a block. The two arguments of <<<grid, block>>> may be swapped.", &[]),
    code([12, 12], [c"cudaErrorInvalidPitchValue", c"", c"invalid pitch argument"],
        "A 2D copy is wider than one of its pitches. Both are in bytes, not in elements.", &[BadCopy]),
    code([13, 13], [c"cudaErrorInvalidSymbol", c"", c"invalid device symbol"],
        "A symbol is named by a string, which CUDA 5 dropped, or by its address.", &[InvalidSymbol]),
    code([17, 17], [c"cudaErrorInvalidDevicePointer", c"", c"invalid device pointer"],
        "Old versions of CUDA gave this for freeing a host pointer, or one that was freed before.", &[InvalidFree]),
    code([18, 18], [c"cudaErrorInvalidTexture", c"", c"invalid texture reference"],
        "A texture is named by a string that no texture has, or was never bound.", &[]),
    code([20, 20], [c"cudaErrorInvalidChannelDescriptor", c"", c"invalid channel descriptor"],
        "A texture's format has three channels, or channels of different widths.", &[]),
    code([21, 21], [c"cudaErrorInvalidMemcpyDirection", c"", c"invalid copy direction for memcpy"],
        "cudaMemcpyToSymbol is asked to copy to the host, or cudaMemcpyFromSymbol to the device; or the \
        direction was passed where the offset belongs.", &[BadCopy]),
    code([26, 26], [c"cudaErrorInvalidFilterSetting", c"", c"linear filtering not supported for non-float type"],
        "A texture of integers is filtered without cudaReadModeNormalizedFloat.", &[]),
    code([27, 27], [c"cudaErrorInvalidNormSetting", c"", c"read as normalized float not supported for data type"],
        "Only textures of 8- and 16-bit integers can be read as normalised floats.", &[]),
    code([35, 35], [c"cudaErrorInsufficientDriver", c"", c"CUDA driver version is insufficient for CUDA runtime version"],
        "The machine has no NVIDIA driver, or one older than the toolkit. `cuport run` needs neither.", &[]),
    code([46, 46], [c"cudaErrorDevicesUnavailable", c"CUDA_ERROR_DEVICE_UNAVAILABLE", c"CUDA-capable device(s) is/are busy or unavailable"],
        "Another process holds a GPU that is in exclusive mode.", &[]),
    code([52, 1], [c"cudaErrorMissingConfiguration", c"", c"__global__ function call is not configured"],
        "cudaLaunch was called with no cudaConfigureCall before it.", &[]),
    code([98, 8], [c"cudaErrorInvalidDeviceFunction", c"", c"invalid device function"],
        "The program holds no code for this GPU. Build it with PTX, as `cuport run` does.", &[]),
    code([100, 38], [c"cudaErrorNoDevice", c"CUDA_ERROR_NO_DEVICE", c"no CUDA-capable device is detected"],
        "There is no GPU, or CUDA_VISIBLE_DEVICES hides it. `cuport run` needs none.", &[]),
    code([101, 10], [c"cudaErrorInvalidDevice", c"CUDA_ERROR_INVALID_DEVICE", c"invalid device ordinal"],
        "The program asks for a GPU by a number that this machine does not have, such as a fixed 1.", &[]),
    code([200, 47], [c"cudaErrorInvalidKernelImage", c"CUDA_ERROR_INVALID_IMAGE", c"device kernel image is invalid"],
        "A module's file is damaged, or is a cubin of a long-gone GPU. Build it again as PTX.", &[]),
    code([201, 201], [c"cudaErrorDeviceUninitialized", c"CUDA_ERROR_INVALID_CONTEXT", c"invalid device context"],
        "The driver API is called from a thread that has no context.", &[]),
    code([209, 48], [c"cudaErrorNoKernelImageForDevice", c"CUDA_ERROR_NO_BINARY_FOR_GPU", c"no kernel image is available for execution on the device"],
        "The program holds machine code for other GPUs only. Build it with PTX, as `cuport run` does.", &[]),
    code([215, 42], [c"cudaErrorUnsupportedLimit", c"CUDA_ERROR_UNSUPPORTED_LIMIT", c"limit is not supported on this architecture"],
        "cudaDeviceSetLimit is given a limit that this GPU does not have.", &[]),
    code([218, 78], [c"cudaErrorInvalidPtx", c"CUDA_ERROR_INVALID_PTX", c"a PTX JIT compilation failed"],
        "The driver cannot compile the program's PTX, often for a vote or a shuffle without `.sync`.", &[]),
    code([301, 301], [c"cudaErrorFileNotFound", c"CUDA_ERROR_FILE_NOT_FOUND", c"file not found"],
        "cuModuleLoad looks for its file relative to the current folder.", &[]),
    code([400, 33], [c"cudaErrorInvalidResourceHandle", c"CUDA_ERROR_INVALID_HANDLE", c"invalid resource handle"],
        "A stream or an event was never created, was destroyed, or dates from before a reset; or the time \
        is asked of an event that was not recorded.", &[]),
    code([500, 500], [c"cudaErrorSymbolNotFound", c"CUDA_ERROR_NOT_FOUND", c"named symbol not found"],
        "A kernel is looked up by its plain name, but was not declared extern \"C\".", &[]),
    code([600, 34], [c"cudaErrorNotReady", c"CUDA_ERROR_NOT_READY", c"device not ready"],
        "Work is still under way. Synchronise on an event before asking for its time.", &[]),
    code([700, 77], [c"cudaErrorIllegalAddress", c"CUDA_ERROR_ILLEGAL_ADDRESS", c"an illegal memory access was encountered"],
        "A kernel followed a host pointer, often one inside a struct that was copied, or used an index far \
        outside an array. Launches are asynchronous, so the error surfaces at the next copy, which is \
        innocent, and at every call after it.", &[HostPointerOnDevice, OutOfBounds, UseAfterFree, StackOverflow]),
    code([701, 7], [c"cudaErrorLaunchOutOfResources", c"CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES", c"too many resources requested for launch"],
        "A block needs more registers than there are. Launch fewer threads a block.", &[UncheckedError]),
    code([702, 6], [c"cudaErrorLaunchTimeout", c"CUDA_ERROR_LAUNCH_TIMEOUT", c"the launch timed out and was terminated"],
        "A kernel ran for seconds on a GPU that also drives a screen, or can never end.", &[NoProgress]),
    code([708, 36], [c"cudaErrorSetOnActiveProcess", c"CUDA_ERROR_PRIMARY_CONTEXT_ACTIVE", c"cannot set while device is active in this process"],
        "cudaSetDeviceFlags comes after the first use of the device.", &[]),
    code([710, 59], [c"cudaErrorAssert", c"CUDA_ERROR_ASSERT", c"device-side assert triggered"],
        "An assert failed in a kernel. Its message is on stderr.", &[]),
    code([712, 61], [c"cudaErrorHostMemoryAlreadyRegistered", c"CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED", c"part or all of the requested memory range is already mapped"],
        "cudaHostRegister is called twice for the same bytes.", &[]),
    code([713, 62], [c"cudaErrorHostMemoryNotRegistered", c"CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED", c"pointer does not correspond to a registered memory region"],
        "cudaHostUnregister is given a pointer that cudaHostRegister was not.", &[]),
    code([714, 71], [c"cudaErrorHardwareStackError", c"CUDA_ERROR_HARDWARE_STACK_ERROR", c"hardware stack error"],
        "Recursion went too deep, or a local array was overrun.", &[StackOverflow, OutOfBounds]),
    code([715, 73], [c"cudaErrorIllegalInstruction", c"CUDA_ERROR_ILLEGAL_INSTRUCTION", c"an illegal instruction was encountered"],
        "A kernel jumped somewhere that holds no code: through a damaged function pointer or return \
        address, or a virtual call on an object made on the host. It surfaces at the next copy, which is \
        innocent. The vec3-tree sample stands for a report of it, but none of its faults gives it on \
        today's GPUs.", &[OutOfBounds, HostPointerOnDevice, StackOverflow]),
    code([716, 74], [c"cudaErrorMisalignedAddress", c"CUDA_ERROR_MISALIGNED_ADDRESS", c"misaligned address"],
        "A pointer was cast to a type that needs a greater alignment. Old GPUs rounded such an address down \
        and carried on.", &[Misaligned]),
    code([717, 75], [c"cudaErrorInvalidAddressSpace", c"CUDA_ERROR_INVALID_ADDRESS_SPACE", c"operation not supported on global/shared address space"],
        "An atomic operation was given a pointer to a local variable, or a wild one.", &[OutOfBounds]),
    code([718, 76], [c"cudaErrorInvalidPc", c"CUDA_ERROR_INVALID_PC", c"invalid program counter"],
        "A kernel called through a function pointer that was taken on the host.", &[HostPointerOnDevice]),
    code([719, 4], [c"cudaErrorLaunchFailure", c"CUDA_ERROR_LAUNCH_FAILED", c"unspecified launch failure"],
        "Old versions of CUDA gave this for every bad access in a kernel; see error 700. Today it mostly \
        follows a trap.", &[HostPointerOnDevice, OutOfBounds]),
    code([720, 82], [c"cudaErrorCooperativeLaunchTooLarge", c"CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE", c"too many blocks in cooperative launch"],
        "A cooperative launch has more blocks than the GPU can hold at once.", &[]),
    code([801, 801], [c"cudaErrorNotSupported", c"CUDA_ERROR_NOT_SUPPORTED", c"operation not supported"],
        "This GPU, or this platform, lacks what the call needs.", &[]),
    code([999, 30], [c"cudaErrorUnknown", c"CUDA_ERROR_UNKNOWN", c"unknown error"],
        "The driver is in a bad state, often after a suspend or an update. Old versions of CUDA also gave \
        this for a bad access in a kernel; see error 700.", &[]),
];
