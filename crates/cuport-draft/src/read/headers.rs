//! The headers that libclang gets from memory: what nvcc declares by itself, and the stand-ins for C++'s
//! library and for Thrust.

use std::ffi::{OsStr, OsString};

use clang_sys::CXCursor_Namespace;

use super::clang::Source;

macro_rules! headers {
    ($($name:literal)*) => {
        [$((concat!("/cuport/", $name), include_str!(concat!("../../include/", $name)))),*]
    };
}

const HEADERS: [(&str, &str); 15] = headers!(
    "prelude.h" "standard.h" "standard/algorithm.h" "standard/exception.h" "standard/queues.h" "standard/streams.h"
    "standard/string.h" "standard/tree.h" "standard/vector.h" "thrust.h" "thrust/algorithms.h"
    "thrust/iterators.h" "thrust/steps.h" "thrust/values.h" "thrust/vector.h"
);

pub(crate) const PRELUDE: &str = "/cuport/prelude.h";
pub(crate) const STANDARD: &str = "/cuport/standard.h";

/// The headers of Thrust's that the stand-in covers.
const THRUST: &str = "adjacent_difference binary_search copy count device_free device_malloc device_ptr \
    device_reference device_vector distance execution_policy equal extrema fill find logical for_each functional gather generate \
    host_vector inner_product memory pair random reduce remove replace reverse scan scatter sequence sort swap \
    system_error tabulate transform transform_reduce transform_scan tuple unique version iterator/constant_iterator \
    iterator/counting_iterator iterator/discard_iterator iterator/iterator_traits iterator/permutation_iterator \
    iterator/reverse_iterator iterator/transform_iterator iterator/zip_iterator random/linear_congruential_engine \
    random/uniform_int_distribution random/uniform_real_distribution";

/// Parses the first of `files`, which are given with their texts. A source that needs any other header of
/// Thrust's gets the real ones for all, since the two cannot be mixed.
pub(crate) fn parse(arguments: &[&OsStr], files: &[(&OsStr, &[u8])]) -> Option<Source> {
    let shadow = |name: &str| OsString::from(format!("/cuport/shadows/thrust/{name}.h"));
    let shadows = Vec::from_iter(THRUST.split_whitespace().map(shadow));
    let mut files = files.to_vec();
    files.extend(HEADERS.map(|(name, text)| (OsStr::new(name), text.as_bytes())));
    files.extend(shadows.iter().map(|name| (&**name, &b"#include \"/cuport/thrust.h\"\n"[..])));
    let source = Source::parse(&[&["-I/cuport/shadows".as_ref()], arguments].concat(), &files)?;
    let is_mixed =
        source.root().children().into_iter().any(|it| {
            it.kind() == CXCursor_Namespace && it.position().file.contains("/cccl/thrust/")
        });
    if is_mixed { Source::parse(arguments, &files) } else { Some(source) }
}
