//! The functions and variables that host code takes from C's library, CUDA's runtime and the SDK, and what
//! each is with `cuport-host`. A new function is a row.
//!
//! In a row's text, a mark such as `{r1}` stands for an argument, and its letter says how that is passed.
//! Signs before the text say what the call's value is:
//!
//! | sign | the call |
//! |---|---|
//! | `?` | gives a `bool` |
//! | `~` | changes nothing |
//! | `^` | has its first argument as its value |
//! | `=` | stores its value where its first argument points |
//!
//! A text that ends in `?` may fail. A call of CUDA's that returns at all has the value `cudaSuccess`.

/// How an argument is passed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    /// No letter: as it is. `v`: before a method. `n`: as a `usize`.
    Value,
    Receiver,
    Count,
    /// `r`, `w`: host memory that is read or written.
    Read,
    Write,
    /// `R`, `W`: device memory that is read or written.
    DeviceRead,
    DeviceWrite,
    /// `A`, `C`: a kernel's slice, or its slice of cells.
    Array,
    Cells,
    /// `p`: a checked pointer.
    Checked,
    /// `a`, `s`: this and all later arguments, for `printf` or for `scanf`.
    Printed,
    Scanned,
    /// `e`, `z`: no argument, but the type of the result's elements, or their zero.
    Element,
    Zero,
}

const LETTERS: [(char, Mode); 13] = [
    ('n', Mode::Count),
    ('v', Mode::Receiver),
    ('r', Mode::Read),
    ('w', Mode::Write),
    ('R', Mode::DeviceRead),
    ('W', Mode::DeviceWrite),
    ('A', Mode::Array),
    ('C', Mode::Cells),
    ('p', Mode::Checked),
    ('a', Mode::Printed),
    ('s', Mode::Scanned),
    ('e', Mode::Element),
    ('z', Mode::Zero),
];

const C: &[(&str, &str)] = &[
    ("malloc", "c::malloc({0})"),
    ("calloc", "c::calloc({0}, {1})"),
    ("realloc", "c::realloc({p0}, {1})"),
    ("free cutFree", "c::free({p0})"),
    ("memcpy memmove", "^c::memcpy({w0}, {r1}, {2})"),
    ("memset", "^c::memset({w0}, {1}, {2})"),
    ("bzero", "c::memset({w0}, 0, {1})"),
    ("memcmp", "~c::memcmp({r0}, {r1}, {2})"),
    ("strlen", "~c::strlen({r0})"),
    ("strcmp", "~c::strcmp({r0}, {r1})"),
    ("strncmp", "~c::strncmp({r0}, {r1}, {2})"),
    ("strcasecmp", "~c::strncasecmp({r0}, {r1}, u64::MAX)"),
    ("strncasecmp", "~c::strncasecmp({r0}, {r1}, {2})"),
    ("strcpy", "^c::strcpy({w0}, {r1})"),
    ("strncpy", "^c::strncpy({w0}, {r1}, {2})"),
    ("strcat", "^c::strcat({w0}, {r1})"),
    ("strncat", "^c::strncat({w0}, {r1}, {2})"),
    ("strdup", "c::strdup({r0})"),
    ("strchr index", "~c::strchr({p0}, {1})"),
    ("strrchr rindex", "~c::strrchr({p0}, {1})"),
    ("strstr", "~c::strstr({p0}, {r1})"),
    ("strspn", "~c::strspn({r0}, {r1})"),
    ("strcspn", "~c::strcspn({r0}, {r1})"),
    ("strtok", "c::strtok({p0}, {r1})"),
    ("isalnum", "~?c::isalnum({0})"),
    ("isalpha", "~?c::isalpha({0})"),
    ("isdigit", "~?c::isdigit({0})"),
    ("islower", "~?c::islower({0})"),
    ("isprint", "~?c::isprint({0})"),
    ("ispunct", "~?c::ispunct({0})"),
    ("isspace", "~?c::isspace({0})"),
    ("isupper", "~?c::isupper({0})"),
    ("isxdigit", "~?c::isxdigit({0})"),
    ("tolower", "~c::tolower({0})"),
    ("toupper", "~c::toupper({0})"),
    ("atoi", "~c::atol({r0}) as i32"),
    ("atol atoll", "~c::atol({r0})"),
    ("atof", "~c::atof({r0})"),
    ("strtol strtoll", "c::strtol({p0}, {w1}, {2})"),
    ("strtoul strtoull", "c::strtoul({p0}, {w1}, {2})"),
    ("strtod", "c::strtod({p0}, {w1})"),
    ("strtof", "c::strtof({p0}, {w1})"),
    ("printf", "c::printf!({r0}{a1})"),
    ("fprintf", "c::fprintf!({0}, {r1}{a2})"),
    ("sprintf", "c::sprintf!({w0}, {r1}{a2})"),
    ("snprintf", "c::snprintf!({w0}, {1}, {r2}{a3})"),
    ("vprintf", "c::printf!({r0}, c::Words({p1}))"),
    ("vfprintf", "c::fprintf!({0}, {r1}, c::Words({p2}))"),
    ("vsprintf", "c::sprintf!({w0}, {r1}, c::Words({p2}))"),
    ("vsnprintf", "c::snprintf!({w0}, {1}, {r2}, c::Words({p3}))"),
    ("scanf", "c::fscanf!(c::STDIN, {r0}{s1})"),
    ("fscanf", "c::fscanf!({0}, {r1}{s2})"),
    ("sscanf", "c::sscanf!({r0}, {r1}{s2})"),
    ("fopen fopen64", "c::fopen({r0}, {r1})"),
    ("fclose", "c::fclose({0})"),
    ("fflush", "c::fflush({0})"),
    ("fread", "c::fread({w0}, {1}, {2}, {3})"),
    ("fwrite", "c::fwrite({r0}, {1}, {2}, {3})"),
    ("fgetc getc", "c::fgetc({0})"),
    ("getchar", "c::fgetc(c::STDIN)"),
    ("ungetc", "c::ungetc({0}, {1})"),
    ("fgets", "^?c::fgets({w0}, {1}, {2})"),
    ("fputc putc", "c::fputc({0}, {1})"),
    ("putchar", "c::fputc({0}, c::STDOUT)"),
    ("fputs", "c::fputs({r0}, {1})"),
    ("puts", "c::puts({r0})"),
    ("feof", "~?c::feof({0})"),
    ("ferror", "~?c::ferror({0})"),
    ("fseek fseeko", "c::fseek({0}, {1}, {2})"),
    ("ftell ftello", "~c::ftell({0})"),
    ("rewind", "c::rewind({0})"),
    ("remove unlink", "c::remove({r0})"),
    ("open", "c::open({r0}, {1})"),
    ("read", "c::fread({w1}, 1, {2}, c::File::numbered({0})) as i64"),
    ("write", "c::fwrite({r1}, 1, {2}, c::File::numbered({0})) as i64"),
    ("lseek", "c::lseek({0}, {1}, {2})"),
    ("close", "c::fclose(c::File::numbered({0}))"),
    ("perror", "c::perror({r0})"),
    ("setbuf setvbuf", "c::fflush({0})"),
    ("exit", "c::exit({0})"),
    ("abort", "panic!(\"the original aborts here\")"),
    ("__assert_fail", "panic!(\"an assertion of the original has failed\")"),
    ("error", "c::error({0}, {1}, &c::format!({r2}{a3}))"),
    ("__errno_location", "~c::ERRNO.ptr()"),
    ("strerror", "~c::strerror({0})"),
    ("getenv", "~c::getenv({r0})"),
    ("isatty cuportIsTerminal", "~?c::isatty({0})"),
    ("usleep", "c::usleep({v0} as u64)"),
    ("sleep", "c::usleep(1_000_000 * {v0} as u64) as u32"),
    ("clock", "~c::clock()"),
    ("time", "c::time({w0})"),
    ("difftime", "~{v0} as f64 - {v1} as f64"),
    ("gettimeofday", "c::gettimeofday({w0})"),
    ("clock_gettime", "c::clock_gettime({0}, {w1})"),
    ("srand srandom", "c::srand({0})"),
    ("rand", "c::rand()"),
    ("random", "c::rand() as i64"),
    ("srand48", "c::srand48({0})"),
    ("drand48", "c::drand48()"),
    ("lrand48", "c::lrand48()"),
    ("getopt", "c::getopt({0}, {p1}, {r2})"),
    ("getopt_long", "c::getopt_long({0}, {p1}, {r2}, {p3}, {p4})"),
];

const CUDA: &[(&str, &str)] = &[
    ("cudaMalloc", "=cuda::malloc({1})?"),
    ("cudaFree cudaFreeArray", "cuda::free({p0})?"),
    ("cudaMallocHost cudaHostAlloc", "=c::malloc({1})"),
    ("cudaFreeHost", "c::free({p0})"),
    ("cudaMemset cudaMemsetAsync", "cuda::fill({W0}, {1}, {2})?"),
    ("cudaMemset2D", "cuda::fill_rows({p0}, {1}, {2}, {3}, {4})?"),
    ("cudaMemcpy2D cudaMemcpy2DAsync", "cuda::copy_rows(({p0}, {1}), ({p2}, {3}), {4}, {5})?"),
    ("cudaMemcpy3D cudaMemcpy3DAsync", "cuda::copy_box({r0})?"),
    ("cudaMallocArray", "=cuda::malloc_array({r1}, [{2}, {3}, 1])?"),
    (
        "cudaMemcpyToArray cudaMemcpyToArrayAsync",
        "cuda::copy(cuda::row({p0}, {1}, {2})?.0, {p3}, {4})?",
    ),
    ("cudaMemcpyFromArray", "cuda::copy({p0}, cuda::row({p1}, {2}, {3})?.0, {4})?"),
    ("cudaMemcpy2DToArray", "cuda::copy_rows(cuda::row({p0}, {1}, {2})?, ({p3}, {4}), {5}, {6})?"),
    (
        "cudaMemcpy2DFromArray",
        "cuda::copy_rows(({p0}, {1}), cuda::row({p2}, {3}, {4})?, {5}, {6})?",
    ),
    ("cudaBindTextureToArray cudaBindSurfaceToArray", "cuda::bind_array({p0}, {p1})?"),
    ("cudaSetDevice", "cuda::set_device({0})?"),
    ("cudaGetDevice cudaChooseDevice", "=~0"),
    ("cudaGetDeviceCount", "=~1"),
    (
        "cudaGetDeviceProperties cudaGetDeviceProperties_v2 cuportGetDeviceProperties",
        "=cuda::properties({1})?",
    ),
    ("cudaDeviceGetAttribute", "=cuda::attribute({v1} as i32)?"),
    ("cudaMemGetInfo", "cuda::memory_info({w0}, {w1})?"),
    ("cudaEventCreate cudaEventCreateWithFlags", "=cuda::Event::create()"),
    ("cudaEventDestroy", "{v0}.destroy()"),
    ("cudaEventRecord", "{v0}.record()"),
    ("cudaEventElapsedTime", "=~{v1}.until({2})"),
    ("cudaStreamCreate cudaStreamCreateWithFlags", "=~1"),
    ("cudaGetErrorString", "~c::literal(c\"no error\")"),
    (
        "cudaDeviceSynchronize cudaDeviceReset cudaGetLastError cudaPeekAtLastError cudaEventSynchronize cudaEventQuery cudaStreamSynchronize \
         cudaStreamQuery cudaStreamDestroy cudaStreamWaitEvent cudaUnbindTexture cudaSetDeviceFlags cudaFuncSetCacheConfig \
         cudaDeviceSetCacheConfig cudaDeviceSetLimit cudaProfilerStart cudaProfilerStop",
        "",
    ),
];

const SDK: &[(&str, &str)] = &[
    ("cuportCheck cuportCheckAndWait cuportCheckLaunch", ""),
    ("cutGetMaxGflopsDeviceId cuportInitDevice cuportInitNearest", "~0"),
    ("cuportExit", "c::exit({2})"),
    ("cutCreateTimer", "=cutil::create_timer()"),
    ("cutDeleteTimer", "?cutil::delete_timer({0})"),
    ("cutStartTimer", "?cutil::start_timer({0})"),
    ("cutStopTimer", "?cutil::stop_timer({0})"),
    ("cutResetTimer", "?cutil::reset_timer({0})"),
    ("cutGetTimerValue", "~cutil::timer_value({0})"),
    ("cutGetAverageTimerValue", "~cutil::average_timer_value({0})"),
    ("shrSetLogFileName", "cutil::set_log_file({r0})"),
    ("shrLog", "cutil::log(3, 0, &c::format!({r0}{a1}))"),
    ("shrLogEx", "cutil::log({0}, {1}, &c::format!({r2}{a3}))"),
];

/// The methods of C++'s streams, each with the count of its arguments. The stream comes before those.
const STREAMS: &[(&str, &str)] = &[
    (".close/0", "{v0}.close()"),
    (".clear/0", "{v0}.clear()"),
    (".is_open/0", "~{v0}.is_open()"),
    (".good/0", "~{v0}.good()"),
    (".eof/0", "~c::feof({0})"),
    (".bad/0", "~c::ferror({0})"),
    (".fail/0 .operator!/0", "~{v0}.fail()"),
    (".operator/0", "~!{v0}.fail()"),
    (".flush/0", "{v0}.put(c::Manipulator::Flush)"),
    (".read/2", "{v0}.read({w1}, {2})"),
    (".write/2", "{v0}.write({r1}, {2})"),
    (".put/1", "{v0}.write(&{v1}, 1)"),
    (".get/0", "{v0}.get()"),
    (".peek/0", "{v0}.peek()"),
    (".gcount/0", "~{v0}.gcount()"),
    (".getline/2", "{v0}.getline({w1}, {2}, 10)"),
    (".getline/3", "{v0}.getline({w1}, {2}, {3})"),
    (".ignore/0", "{v0}.ignore(1, -1)"),
    (".ignore/1", "{v0}.ignore({1}, -1)"),
    (".ignore/2", "{v0}.ignore({1}, {2})"),
    (".seekg/1", "{v0}.seekg({1}, 0)"),
    (".seekg/2", "{v0}.seekg({1}, {v2} as i32)"),
    (".seekp/1", "{v0}.seekp({1}, 0)"),
    (".seekp/2", "{v0}.seekp({1}, {v2} as i32)"),
    (".tellg/0", "{v0}.tellg()"),
    (".tellp/0", "{v0}.tellp()"),
    (".flags/0", "~{v0}.setf(0, 0)"),
    (".flags/1", "{v0}.setf({1}, -1)"),
    (".setf/1", "{v0}.setf({1}, 0)"),
    (".setf/2", "{v0}.setf({1}, {2})"),
    (".unsetf/1", "{v0}.setf(0, {1})"),
    (".precision/0", "~{v0}.precision(None)"),
    (".precision/1", "{v0}.precision(Some({1}))"),
    (".width/1", "{v0}.width({1})"),
    (".fill/1", "{v0}.fill({1})"),
    ("cuport_text_size", "~{v0}.text().len() as u64"),
    ("cuport_copy_text", "{v0}.copy_text({w1})"),
    ("cuport_set_text", "{v0}.set_text({r1}, {2}, {3})"),
];

/// Variables, each with whether its text is its address.
const VARIABLES: &[(&str, &str, bool)] = &[
    ("stdin cin", "~c::STDIN", false),
    ("stdout cout", "~c::STDOUT", false),
    ("stderr cerr clog", "~c::STDERR", false),
    ("optarg", "~c::OPTARG.ptr()", true),
    ("optind", "~c::OPTIND.ptr()", true),
    ("opterr", "~c::OPTERR.ptr()", true),
    ("optopt", "~c::OPTOPT.ptr()", true),
];

fn has(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|own| own == name)
}

pub(crate) fn function(name: &str) -> Option<&'static str> {
    [C, CUDA, SDK, STREAMS].into_iter().flatten().find(|row| has(row.0, name)).map(|row| row.1)
}

pub(crate) fn variable(name: &str) -> Option<(&'static str, bool)> {
    VARIABLES.iter().find(|row| has(row.0, name)).map(|row| (row.1, row.2))
}

/// A row's text as its signs and the rest.
pub(crate) fn signed(text: &str) -> (&str, &str) {
    text.split_at(text.len() - text.trim_start_matches(['?', '~', '^', '=']).len())
}

/// Each mark in `text`, with the text before it and its argument's index; and the text after the last.
pub(crate) fn marks(text: &str) -> (Vec<(&str, Mode, usize)>, &str) {
    let (mut rest, mut all) = (signed(text).1, Vec::new());
    while let Some((before, (mark, after))) =
        rest.split_once('{').and_then(|(before, after)| Some((before, after.split_once('}')?)))
    {
        let mode =
            LETTERS.into_iter().find(|it| mark.starts_with(it.0)).map_or(Mode::Value, |it| it.1);
        all.push((
            before,
            mode,
            mark.trim_start_matches(char::is_alphabetic).parse().unwrap_or(usize::MAX),
        ));
        rest = after;
    }
    (all, rest)
}

/// How the argument with this index is passed, if it is.
pub(crate) fn mode(text: &str, index: usize) -> Option<Mode> {
    marks(text).0.into_iter().find_map(|(_, mode, first)| match mode {
        Mode::Printed if first <= index => Some(Mode::Read),
        Mode::Scanned if first <= index => Some(Mode::Write),
        _ => (first == index).then_some(mode),
    })
}

pub(crate) fn may_fail(text: &str) -> bool {
    signed(text).1.contains(")?")
}

pub(crate) fn never_returns(text: &str) -> bool {
    ["c::exit(", "panic!", "cutil::fail("].iter().any(|start| text.starts_with(start))
}
