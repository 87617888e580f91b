use std::fmt::Display;
use std::path::Path;

/// Why the matrix could not be built, run or judged. A cell that fails is not an error.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(crate) String);

impl Error {
    /// Puts a path in front of a cause.
    pub(crate) fn at<E: Display>(path: &Path) -> impl Fn(E) -> Self {
        move |cause| Self(format!("{}: {cause}", path.display()))
    }
}

impl From<cuport_toolkit::Error> for Error {
    fn from(error: cuport_toolkit::Error) -> Self {
        Self(error.to_string())
    }
}

/// Refuses a file from a later release, whose fields may mean something else.
pub(crate) fn check_format(found: Option<u32>, known: u32) -> Result<(), String> {
    match found {
        Some(format) if (1..=known).contains(&format) => Ok(()),
        Some(format) => Err(format!(
            "format {format} is not known to this release, which reads up to {known}; update cuport"
        )),
        None => Err(format!("there is no format version; the current one is `format = {known}`")),
    }
}
