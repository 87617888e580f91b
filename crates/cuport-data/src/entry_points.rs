//! Which exported function of the driver `cuGetProcAddress` stands for. The emulator and the
//! recorder have to agree on that.

/// The functions whose newest form is not simply `_v2`: each later form, with the version of CUDA
/// that brought it, the newest first.
const LATER: [(&str, &str, u32); 10] = [
    ("cuCtxCreate", "_v4", 12050),
    ("cuCtxCreate", "_v3", 11040),
    ("cuCtxGetDevice", "_v2", 13000),
    ("cuCtxSynchronize", "_v2", 13000),
    ("cuGetProcAddress", "_v2", 12000),
    ("cuMemAdvise", "_v2", 12020),
    ("cuMemPrefetchAsync", "_v2", 12020),
    ("cuMemcpy3DBatchAsync", "_v2", 13000),
    ("cuMemcpyBatchAsync", "_v2", 13000),
    ("cuStreamGetCtx", "_v2", 12050),
];
/// CUDA 3.2 gave most functions a second form, with sizes of 64 bits.
const SECOND_FORMS: u32 = 3020;
/// `CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM`.
const PER_THREAD: u64 = 2;

/// The symbols that a request for `name` may mean, the likeliest first. The first that the driver
/// exports is the one.
pub fn entry_points(name: &str, version: u32, flags: u64) -> Vec<String> {
    let mut forms = Vec::from_iter(LATER.into_iter().filter(|(known, ..)| *known == name));
    if forms.iter().all(|(_, form, _)| *form != "_v2") {
        forms.push((name, "_v2", SECOND_FORMS));
    }
    let forms = forms.into_iter().filter(|(.., since)| version >= *since).map(|(_, form, _)| form);
    let streams: &[&str] = if flags & PER_THREAD != 0 { &["_ptds", "_ptsz", ""] } else { &[""] };
    let symbols =
        |form: &str| Vec::from_iter(streams.iter().map(|end| format!("{name}{form}{end}")));
    forms.chain([""]).flat_map(symbols).collect()
}
