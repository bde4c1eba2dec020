//! NumPy's `.npy` files: a Python dictionary that describes an array, then its numbers.
//!
//! The `npyz` crate isn't used because, as of 0.9, it refuses the headers that Python 2 wrote, and its count of
//! elements overflows on a huge shape.

use anyhow::{Context, Result, bail, ensure};

use super::array::Array;
use super::scalar::Scalar;

const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy's own limit.
const MAX_DIMENSIONS: usize = 64;

pub fn decode(file: &[u8]) -> Result<Array> {
    let (header, body) = split(file)?;
    let (scalar, big_endian) = data_type(value_of(header, "descr")?)?;
    let shape = shape(value_of(header, "shape")?)?;
    let size = shape.iter().try_fold(scalar.bytes, |size, &length| size.checked_mul(length));
    ensure!(
        size == Some(body.len()),
        "{scalar} of shape {shape:?} is declared, and {} bytes follow",
        body.len()
    );
    let mut bytes = match value_of(header, "fortran_order")? {
        order if order.starts_with("False") => body.to_vec(),
        order if order.starts_with("True") => from_column_major(body, &shape, scalar.bytes),
        _ => bail!("its `fortran_order` is neither True nor False"),
    };
    if big_endian {
        bytes.chunks_exact_mut(scalar.bytes).for_each(<[u8]>::reverse);
    }
    Ok(Array { scalar, shape, bytes })
}

pub fn encode(array: &Array) -> Vec<u8> {
    let shape: String = array.shape.iter().map(|length| format!("{length}, ")).collect();
    let data_type = format!("<{}{}", array.scalar.letter(), array.scalar.bytes);
    let header = format!("{{'descr': '{data_type}', 'fortran_order': False, 'shape': ({shape}), }}");
    // The numbers start at a multiple of 64 bytes, after the ten that come before the header.
    let length = (10 + header.len() + 1).next_multiple_of(64) - 10;
    let header = format!("{header:0$}\n", length - 1);
    [MAGIC, &[1, 0], &(length as u16).to_le_bytes(), header.as_bytes(), &array.bytes].concat()
}

fn split(file: &[u8]) -> Result<(&str, &[u8])> {
    ensure!(!file.starts_with(b"PK"), "it is a .npz archive; save one array with numpy.save");
    let (length, rest) = match file
        .strip_prefix(MAGIC)
        .context("it doesn't start with NumPy's magic string")?
    {
        [1, _, a, b, rest @ ..] => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
        [2 | 3, _, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        [version @ (0 | 4..), ..] => bail!("it has version {version} of the format; 1 to 3 are supported"),
        _ => bail!("its header is cut short"),
    };
    let (header, body) = rest.split_at_checked(length as usize).context("its header is cut short")?;
    Ok((str::from_utf8(header).context("its header is not text")?, body))
}

/// The header from the value of `key` onward.
fn value_of<'a>(header: &'a str, key: &str) -> Result<&'a str> {
    let after_key = ['\'', '"'].iter().find_map(|quote| header.split_once(&format!("{quote}{key}{quote}")));
    let value = after_key.and_then(|(_, rest)| rest.trim_start().strip_prefix(':'));
    Ok(value.with_context(|| format!("its header has no `{key}`"))?.trim_start())
}

/// The type, and whether it is big-endian.
fn data_type(value: &str) -> Result<(Scalar, bool)> {
    ensure!(
        !value.starts_with('['),
        "structured arrays are unsupported; write the bytes with ndarray.tofile"
    );
    let name = value.split(['\'', '"']).nth(1).context("its `descr` is not a string")?;
    let scalar = name.trim_start_matches(['<', '>', '|', '=']).split_at_checked(1);
    let scalar = scalar.and_then(|(letter, bytes)| Scalar::new(letter, bytes.parse().ok()?));
    let scalar =
        scalar.with_context(|| format!("its type is {name:?}; integers and floats are supported"))?;
    Ok((scalar, name.starts_with('>')))
}

fn shape(value: &str) -> Result<Vec<usize>> {
    let (lengths, _) = value
        .strip_prefix('(')
        .and_then(|rest| rest.split_once(')'))
        .context("its `shape` is not a tuple")?;
    // Python 2 ended long integers with an L.
    let lengths = lengths
        .split(',')
        .map(|length| length.trim().trim_end_matches('L'))
        .filter(|length| !length.is_empty());
    let shape: Vec<usize> =
        lengths.map(str::parse).collect::<Result<_, _>>().context("its `shape` is malformed")?;
    ensure!(shape.len() <= MAX_DIMENSIONS, "it has more than {MAX_DIMENSIONS} dimensions");
    Ok(shape)
}

fn from_column_major(body: &[u8], shape: &[usize], item_bytes: usize) -> Vec<u8> {
    let position = |mut index: usize| {
        shape.iter().rev().fold(0, |position, &length| {
            let coordinate = index % length;
            index /= length;
            position * length + coordinate
        })
    };
    (0..body.len() / item_bytes)
        .flat_map(|index| &body[position(index) * item_bytes..][..item_bytes])
        .copied()
        .collect()
}
