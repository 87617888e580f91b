//! The wording that findings share, and the findings that apply to both host code and kernels.

use cuport_finding::{Finding, FindingKind};
use cuport_ptx::{Access, Allocation, AllocationKind, Memory, Operation, Region};

use crate::sites::Sites;

/// The longest name of a kernel that is given in full.
const LONGEST: usize = 160;

pub(crate) fn demangled(symbol: &str) -> String {
    let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
    let name = cpp_demangle::Symbol::new(symbol)
        .ok()
        .filter(|_| symbol.starts_with("_Z"))
        .and_then(|parsed| parsed.demangle_with_options(&options).ok());
    let name = name.unwrap_or_else(|| symbol.to_owned());
    match name.split_once('<') {
        Some((stem, _)) if name.len() > LONGEST => format!("{stem}<...>"),
        _ => name,
    }
}

/// A variable's name, without the function or the namespace that it is in.
pub(super) fn variable(symbol: &str) -> String {
    demangled(symbol).rsplit("::").next().unwrap_or_default().to_owned()
}

/// Formats the index of a block or a thread.
pub(super) fn index([x, y, z]: [u32; 3]) -> String {
    format!("({x},{y},{z})")
}

pub(crate) fn bytes(count: u64) -> String {
    if count == 1 { "1 byte".into() } else { format!("{count} bytes") }
}

pub(super) fn allocation(found: &Allocation) -> String {
    let what = match &found.kind {
        AllocationKind::Device => "a device allocation".into(),
        AllocationKind::Heap => "a kernel's allocation".into(),
        AllocationKind::Variable(name) => format!("the `__device__` variable `{}`", variable(name)),
        AllocationKind::Constant(name) => {
            format!("the `__constant__` variable `{}`", variable(name))
        }
        AllocationKind::Managed => "a managed allocation".into(),
        AllocationKind::Pinned => "a pinned allocation".into(),
        AllocationKind::Registered => "registered host memory".into(),
    };
    format!("{what} of {}", bytes(found.size))
}

pub(super) fn region(region: &Region) -> String {
    match region {
        Region::Shared(name) => format!("the shared array `{}`", variable(name)),
        Region::DynamicShared => "dynamic shared memory".into(),
        Region::Local => "the function's local memory".into(),
        Region::Parameters => "the kernel's parameters".into(),
    }
}

pub(super) fn access(access: &Access) -> String {
    format!("{} of {}", operation(access.operation), bytes(access.size))
}

pub(super) fn operation(operation: Operation) -> &'static str {
    match operation {
        Operation::Read => "read",
        Operation::Write => "write",
        Operation::Atomic => "atomic update",
    }
}

/// The finding for an access at `offset` from the start of `what`, which has `size` bytes.
pub(super) fn overrun(bad: &Access, offset: i64, size: u64, what: &str) -> Finding {
    let side = if offset < 0 { "before the start" } else { "past the end" };
    let (index, count) = (offset.div_euclid(bad.stride as i64), size / bad.stride);
    let help = match index {
        _ if index > 0 && size < bad.stride => {
            "the memory is smaller than one element; allocate `sizeof` of the type, not of the pointer"
        }
        -1 => {
            "the first bad index is just before the array; guard the first element, and check how far back the index runs"
        }
        _ if index == count as i64 && size.is_multiple_of(bad.stride) => {
            "the first bad index is the array's length, and later ones may be larger; guard it with `<`, or make the array longer"
        }
        _ if index.unsigned_abs() > 1024 * (count + 1) => {
            "the index is far off; find where it comes from, and whether that memory was ever filled"
        }
        _ => "keep the index inside the array, and check that its size was given in bytes",
    };
    Finding::new(
        FindingKind::OutOfBounds,
        format!("{} at offset {offset}, {side} of {what}", access(bad)),
        help,
    )
    .noting(format!(
        "that is index {index}, where there is room for {count} of {} each",
        bytes(bad.stride)
    ))
}

/// Adds where an allocation was made and freed.
pub(super) fn with_history(finding: Finding, found: &Allocation, sites: &Sites) -> Finding {
    let finding = finding.with("allocated here", sites.place(found.made));
    match found.freed {
        Some(site) if is_reset(sites.call(site)) => {
            finding.with("freed here, by a reset of the device", sites.place(site))
        }
        Some(site) => finding.with("freed here", sites.place(site)),
        None => finding,
    }
}

/// Adds a note that starts with `lead` and says where `address` is, and that allocation's history.
pub(super) fn with_place(
    finding: Finding,
    lead: &str,
    address: u64,
    memory: &Memory,
    sites: &Sites,
) -> Finding {
    let Some(found) = memory.nearest(address) else { return finding };
    let offset = address.wrapping_sub(found.base) as i64;
    with_history(
        finding.noting(format!("{lead} offset {offset} of {}", allocation(found))),
        found,
        sites,
    )
}

/// If `found` is a live pitched allocation, replaces the help of an overrun with advice on the pitch,
/// which is the likeliest cause.
pub(super) fn with_pitch(mut finding: Finding, found: &Allocation) -> Finding {
    let Some([width, pitch]) = found.rows.filter(|_| found.freed.is_none()) else { return finding };
    finding.help = format!(
        "the pitch, {pitch}, is in bytes and not in elements: row `y` starts at `(char *)base + y * pitch`; also keep `y` below the number of rows"
    );
    finding.noting(format!(
        "the allocation has {} rows of {}, at a pitch of {}",
        found.size / pitch,
        bytes(width),
        bytes(pitch)
    ))
}

/// If `pointer` looks like a device pointer that was cut to 32 bits by being kept in an `int` or an
/// `unsigned`, returns the live allocation that it pointed into.
pub(super) fn cut_from(pointer: u64, memory: &Memory) -> Option<&Allocation> {
    // Small numbers are null pointers with an offset.
    let is_cut = (1 << 16..1 << 32).contains(&pointer) || pointer >= i32::MIN as u64;
    let offset = |found: &Allocation| u64::from(pointer.wrapping_sub(found.base) as u32);
    let holders = memory
        .allocations()
        .filter(|found| is_cut && found.freed.is_none() && offset(found) < found.size);
    holders.min_by_key(|found| offset(found))
}

/// The finding for a device pointer that was cut to 32 bits. Its message starts with `lead`.
pub(super) fn cut_pointer(
    kind: FindingKind,
    lead: &str,
    pointer: u64,
    found: &Allocation,
    sites: &Sites,
) -> Finding {
    let message = format!("{lead} a device pointer that was cut to 32 bits");
    let help = "pointers have 64 bits now; keep it in a pointer, a `size_t` or a `CUdeviceptr`, not in an `int` or an `unsigned`";
    let offset = pointer.wrapping_sub(found.base) as u32;
    let note = format!(
        "{:#x} is the low half of the address of offset {offset} of {}, which is live",
        pointer as u32,
        allocation(found)
    );
    with_history(Finding::new(kind, message, help).noting(note), found, sites)
}

pub(super) fn is_reset(call: &str) -> bool {
    call.contains("Reset") || call.contains("Exit") || call.contains("Ctx")
}

/// The finding for `call` being given `address`, which it cannot free.
pub(super) fn invalid_free(call: &str, address: u64, memory: &Memory, sites: &Sites) -> Finding {
    let finding = |what: String, help: &str| {
        Finding::new(FindingKind::InvalidFree, format!("`{call}` was given {what}"), help)
    };
    let Some(found) = memory.nearest(address) else {
        return match super::pointers::HostMemory::read().kind(address) {
            Some(kind) => finding(
                format!("a pointer to {kind}"),
                "pass the pointer that CUDA allocated; memory from `malloc` or `new` goes to `free` or `delete`",
            ),
            None if let Some(found) = cut_from(address, memory) => {
                let start = format!("`{call}` was given");
                cut_pointer(FindingKind::InvalidFree, &start, address, found, sites)
            }
            None => finding(
                "a pointer that no allocation returned".into(),
                "set the pointer to null until it is allocated; freeing null does nothing",
            ),
        };
    };
    let what = allocation(found);
    let finding = match &found.kind {
        _ if found.freed.is_some() => finding(
            format!("{what}, which was freed before"),
            "free it once, and set the pointer to null afterwards",
        ),
        _ if address != found.base => finding(
            format!(
                "a pointer to offset {} of {what}, not to its start",
                address.wrapping_sub(found.base) as i64
            ),
            "keep the pointer that was returned, and free that",
        ),
        AllocationKind::Device | AllocationKind::Managed => {
            finding(what, "free it with `cudaFree`, on the host")
        }
        AllocationKind::Heap => finding(what, "free it with `free`, in a kernel"),
        AllocationKind::Pinned => finding(what, "free it with `cudaFreeHost`"),
        AllocationKind::Registered => finding(what, "release it with `cudaHostUnregister`"),
        AllocationKind::Variable(_) | AllocationKind::Constant(_) => {
            finding(what, "a variable is never freed; remove the call")
        }
    };
    with_history(finding, found, sites)
}
