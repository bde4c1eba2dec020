//! Reads the data that fills a binding: numbers, zeros or a file.

pub mod array;
pub mod layout;
pub mod npy;
pub mod picture;
pub mod print;
pub mod scalar;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use skvm::spirv::DataType;

use crate::files::{self, FileFormat};
use array::Array;
use picture::Picture;
use scalar::Scalar;

/// What follows the `=` of `--buffer`.
pub enum Data {
    Raw(Vec<u8>),
    /// This many bytes, or as many as the type has.
    Zeros(Option<usize>),
    /// A grid of elements, with the slowest axis first.
    ZeroGrid(Vec<usize>),
    /// Numbers that take their types from the shader.
    Untyped(Vec<String>),
    Typed(Array),
    Picture(Picture),
}

impl Data {
    pub fn read(source: &str) -> Result<Data> {
        let (prefix, rest) = source.split_once(':').unwrap_or_default();
        if prefix == "zeros" {
            return zeros(rest);
        } else if prefix == "raw" && !Path::new(source).exists() {
            return files::read(Path::new(rest)).map(Data::Raw);
        } else if let Some(scalar) = Scalar::from_name(prefix) {
            return inline(scalar, rest);
        }
        let path = Path::new(source);
        let is_number = |word: &str| word.parse::<f64>().is_ok() || scalar::parse_integer(word).is_some();
        if !path.exists() && source == "zeros" {
            return Ok(Data::Zeros(None));
        } else if !path.exists() && words(source).next().is_some_and(is_number) {
            return Ok(Data::numbers(source));
        }
        let bytes = files::read(path)?;
        let decoded = match FileFormat::of_contents(&bytes, path)? {
            FileFormat::Npy => npy::decode(&bytes).map(Data::Typed),
            FileFormat::Png => Picture::decode(&bytes).map(Data::Picture),
            FileFormat::Raw => Ok(Data::Raw(bytes)),
        };
        decoded.with_context(|| format!("can't read {source}"))
    }

    pub fn numbers(list: &str) -> Data {
        Data::Untyped(words(list).map(String::from).collect())
    }

    /// The axes to keep for output, slowest first.
    pub fn shape(&self) -> Vec<usize> {
        match self {
            Data::ZeroGrid(shape) | Data::Typed(Array { shape, .. }) => shape.clone(),
            Data::Picture(picture) => vec![picture.height, picture.width],
            Data::Raw(_) | Data::Zeros(_) | Data::Untyped(_) => Vec::new(),
        }
    }

    /// Stores the data as a `ty` at `offset` in `buffer`, which grows to hold it.
    pub fn store(self, ty: DataType<'_>, buffer: &mut Vec<u8>, offset: usize) -> Result<()> {
        match self {
            Data::Raw(bytes) => layout::store_raw(ty, bytes, buffer, offset),
            Data::Zeros(size) => {
                layout::store_raw(ty, vec![0; size.unwrap_or(layout::fixed_size(ty))], buffer, offset)
            }
            Data::ZeroGrid(shape) => {
                let size = layout::size_with_elements(ty, shape.iter().product())?;
                layout::store_raw(ty, vec![0; size], buffer, offset)
            }
            Data::Untyped(words) => layout::store_words(ty, &words, buffer, offset),
            Data::Typed(array) => layout::store_array(ty, &array, buffer, offset),
            Data::Picture(picture) => {
                layout::store_array(ty, &picture.to_array(layout::element_numbers(ty))?, buffer, offset)
            }
        }
    }

    /// The bytes, unless they depend on a type in the shader.
    pub fn into_bytes(self) -> Option<Vec<u8>> {
        match self {
            Data::Raw(bytes) | Data::Typed(Array { bytes, .. }) => Some(bytes),
            Data::Zeros(size) => size.map(|size| vec![0; size]),
            Data::ZeroGrid(_) | Data::Untyped(_) | Data::Picture(_) => None,
        }
    }
}

fn words(list: &str) -> impl Iterator<Item = &str> {
    list.split(|c: char| c.is_whitespace() || ",[]".contains(c)).filter(|word| !word.is_empty())
}

fn inline(scalar: Scalar, values: &str) -> Result<Data> {
    let count = words(values).count();
    let mut bytes = vec![0; count * scalar.bytes];
    words(values)
        .zip(bytes.chunks_mut(scalar.bytes))
        .try_for_each(|(word, place)| scalar.parse(word, place))?;
    Ok(Data::Typed(Array { scalar, shape: vec![count], bytes }))
}

fn zeros(size: &str) -> Result<Data> {
    let lengths = size.rsplit(['x', 'X', '×']).map(|length| length.trim().parse());
    let lengths: Vec<usize> =
        lengths.collect::<Result<_, _>>().ok().context("expected zeros:BYTES or zeros:WxH")?;
    let count = lengths.iter().try_fold(1usize, |count, &length| count.checked_mul(length));
    ensure!(count.is_some_and(|count| count < files::SIZE_LIMIT), "a buffer must be under 2 GiB");
    Ok(if let [bytes] = lengths[..] { Data::Zeros(Some(bytes)) } else { Data::ZeroGrid(lengths) })
}
