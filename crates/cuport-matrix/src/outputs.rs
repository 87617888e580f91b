//! The files that a case's programs write.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use cuport_data::{Element, Field, FileData, Number, Recording};
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use crate::bytes;
use crate::process::OUTPUT_LIMIT_MIB;

/// The `type` of a PNG output, whose colour channels are compared as floats from 0 to 1.
const PNG: &str = "png";
/// The largest PNG that is compared, in bytes after decoding.
const LARGEST_PICTURE: usize = 64 << 20;

/// An entry of a case's `outputs`, or another file that its program has written.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "serde_json::Value")]
pub(crate) struct OutputFile {
    pub(crate) file: PathBuf,
    /// The type of the file's numbers, such as `f32`, or `png`. A file with a type is compared as
    /// data.
    #[serde(rename = "type")]
    element: Option<String>,
    /// The number of bytes before the first number.
    header: u64,
    /// Whether the case names it.
    #[serde(skip)]
    pub(crate) is_named: bool,
}

impl TryFrom<serde_json::Value> for OutputFile {
    type Error = &'static str;

    fn try_from(value: serde_json::Value) -> Result<Self, Self::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Table {
            file: PathBuf,
            r#type: Option<String>,
            #[serde(default)]
            header: u64,
        }
        if let Some(name) = value.as_str() {
            return Ok(Self { file: name.into(), element: None, header: 0, is_named: true });
        }
        let Table { file, r#type: element, header } = serde_json::from_value(value)
            .map_err(|_| "an output is a name, or { file = '...', type = 'f32', header = 0 }")?;
        match &element {
            Some(name) if name == PNG => {}
            Some(name) => drop(name.parse::<Number>()?),
            None if header > 0 => return Err("an output with a `header` needs a `type` too"),
            None => {}
        }
        Ok(Self { file, element, header, is_named: true })
    }
}

impl OutputFile {
    /// A file in `folder` that the case does not name.
    pub(crate) fn found(file: PathBuf, folder: &Path) -> Self {
        let is_png =
            file.extension().is_some_and(|it| it == PNG) && picture(&folder.join(&file)).is_ok();
        Self { file, element: is_png.then(|| PNG.into()), header: 0, is_named: false }
    }

    pub(crate) fn name(&self) -> String {
        self.file.display().to_string()
    }

    /// Whether the case gives it a type, so that the snapshot has a summary of it.
    pub(crate) fn has_summary(&self) -> bool {
        self.is_named && self.element.is_some()
    }

    /// Whether it has no type, and starts like text.
    pub(crate) fn is_text(&self, folder: &Path) -> bool {
        let (path, mut start) = (folder.join(&self.file), Vec::new());
        let _ = File::open(&path).and_then(|file| file.take(1 << 16).read_to_end(&mut start));
        let is_utf8 = str::from_utf8(&start).err().is_none_or(|cut| cut.error_len().is_none());
        self.element.is_none() && is_utf8 && !start.contains(&0) && image(&path).is_none()
    }

    /// The text that stands for this file in a snapshot. That is the contents of a text file, the
    /// size of a file with a type, or the size and hash of any other file or of a very long text.
    pub(crate) fn text(&self, folder: &Path) -> io::Result<String> {
        let path = folder.join(&self.file);
        let about = fs::metadata(&path)?;
        if !about.is_file() {
            return Err(io::ErrorKind::InvalidInput.into());
        } else if self.element.as_deref() == Some(PNG) {
            let size = |([width, height], _): ([u32; 2], _)| format!("{width} by {height} pixels");
            return Ok(picture(&path).map_or_else(|cause| format!("no PNG: {cause}"), size));
        } else if self.has_summary() {
            return Ok(format!("{} bytes", about.len()));
        } else if about.len() >= OUTPUT_LIMIT_MIB << 20 {
            return bytes::fingerprint(File::open(path)?);
        }
        match fs::read(path)? {
            text if str::from_utf8(&text).is_ok() && !text.contains(&0) => {
                Ok(bytes::as_text(&text))
            }
            other => bytes::fingerprint(&other[..]),
        }
    }

    /// The path of the file's numbers. For a PNG, its pixels are first written to a file beside it.
    pub(crate) fn numbers(&self, folder: &Path) -> io::Result<PathBuf> {
        let path = folder.join(&self.file);
        if self.element.as_deref() != Some(PNG) {
            return path.metadata().map(|_| path);
        }
        let pixels = Vec::from_iter(picture(&path)?.1.into_iter().flat_map(f32::to_ne_bytes));
        let beside = path.with_added_extension("pixels");
        cuport_toolkit::store::write(&beside, &pixels).map_err(io::Error::other).map(|()| beside)
    }

    /// The file as data: of the type that the case gives it, of a PGM or PPM image, or else of the
    /// types that `writer` has seen written to it.
    pub(crate) fn data(&self, folder: &Path, writer: &Recording) -> io::Result<FileData> {
        let (path, name) = (self.numbers(folder)?, &self.name());
        let (header, element, row) = match (self.element.as_deref(), image(&path)) {
            (Some(PNG), _) => {
                let colours = fields(&["red", "green", "blue"], &Element::Number(Number::Float(4)));
                let [width, _] = picture(&folder.join(&self.file))?.0;
                (0, Element::Struct("pixel".into(), 12, colours), 12 * u64::from(width))
            }
            (Some(name), _) => {
                (self.header, Element::Number(name.parse().map_err(io::Error::other)?), 0)
            }
            (None, Some(image)) => image,
            (None, None) => return FileData::as_written(&path, name, writer),
        };
        FileData::uniform(&path, name, header, &element, row)
    }
}

/// Decodes a PNG of any colour type into its width and height, and the red, green and blue of each
/// pixel.
fn picture(path: &Path) -> io::Result<([u32; 2], Vec<f32>)> {
    let mut decoder = png::Decoder::new(io::BufReader::new(File::open(path)?));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info()?;
    let size = reader.output_buffer_size().filter(|&size| size <= LARGEST_PICTURE);
    let mut bytes = vec![0; size.ok_or(io::ErrorKind::FileTooLarge)?];
    let about = reader.next_frame(&mut bytes)?;
    let colours =
        |pixel: &[u8]| [0, 1, 2].map(|channel| pixel[if pixel.len() < 3 { 0 } else { channel }]);
    let values = bytes.chunks_exact(about.color_type.samples()).flat_map(colours);
    Ok(([about.width, about.height], values.map(|value| f32::from(value) / 255.0).collect()))
}

/// Reads the header of a binary PGM or PPM file. Returns the header's length, the type of a pixel,
/// and the bytes in a row.
fn image(path: &Path) -> Option<(u64, Element, u64)> {
    let mut start = Vec::new();
    File::open(path).ok()?.take(4096).read_to_end(&mut start).ok()?;
    start.starts_with(b"P").then_some(())?;
    let gap = r"(?:\s|#[^\n]*\n)+";
    let header = Regex::new(&format!(r"(?-u)^P([56]){gap}(\d+){gap}\d+{gap}(\d+)\s")).ok()?;
    let (whole, numbers) = header.captures(&start)?.extract::<3>();
    let [kind, width, brightest] =
        numbers.map(|digits| String::from_utf8_lossy(digits).parse::<u32>().ok());
    // A 16-bit sample is big-endian, so it is described as two separate bytes.
    let sample = if brightest? > 255 {
        Element::Struct("sample".into(), 2, fields(&["high", "low"], &Element::BYTE))
    } else {
        Element::BYTE
    };
    let pixel = match kind? {
        5 => sample,
        _ => Element::Struct(
            "pixel".into(),
            3 * sample.size(),
            fields(&["red", "green", "blue"], &sample),
        ),
    };
    let row = u64::from(width?) * pixel.size();
    Some((whole.len() as u64, pixel, row))
}

fn fields(names: &[&str], element: &Element) -> Vec<Field> {
    let field = |(index, &name): (u64, &&str)| Field {
        name: name.into(),
        offset: index * element.size(),
        element: element.clone(),
    };
    (0..).zip(names).map(field).collect()
}
