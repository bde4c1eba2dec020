//! Moves numbers between packed lists and the padded layouts of a shader's types.

use anyhow::{Context, Result, bail, ensure};
use skvm::spirv::{DataKind, DataType};

use super::array::Array;
use super::scalar::{Kind, Scalar};
use crate::files::SIZE_LIMIT;

/// Numbers of one type that are side by side in a buffer.
#[derive(Clone, Copy)]
struct Run {
    scalar: Scalar,
    offset: usize,
    count: usize,
}

impl Run {
    fn bytes(self) -> std::ops::Range<usize> {
        self.offset..self.offset + self.count * self.scalar.bytes
    }
}

pub fn scalar_of(ty: DataType<'_>) -> Option<Scalar> {
    let (kind, bits) = match ty.kind() {
        DataKind::Uint(bits) => (Kind::Unsigned, bits),
        DataKind::Int(bits) => (Kind::Signed, bits),
        DataKind::Float(bits) => (Kind::Float, bits),
        DataKind::Bool => (Kind::Unsigned, 32),
        DataKind::Pointer => (Kind::Unsigned, 64),
        _ => return None,
    };
    Some(Scalar { kind, bytes: bits as usize / 8 })
}

/// The elements of an array, the columns of a matrix or the components of a vector.
#[derive(Clone, Copy)]
pub struct Elements<'a> {
    pub ty: DataType<'a>,
    pub stride: usize,
    /// None for a runtime array.
    pub length: Option<usize>,
}

impl<'a> Elements<'a> {
    pub fn of(ty: DataType<'a>) -> Option<Self> {
        let length = match ty.kind() {
            DataKind::Vector(length) | DataKind::Matrix(length) | DataKind::Array(length) => {
                Some(length as usize)
            }
            _ => None,
        };
        Some(Elements { ty: ty.element()?, stride: ty.stride()?.max(1) as usize, length })
    }

    /// How many there are, if they start at `offset` in a buffer of `size` bytes.
    pub fn count(self, offset: usize, size: usize) -> usize {
        self.length.unwrap_or(size.saturating_sub(offset) / self.stride)
    }
}

/// The size of `ty` in bytes, counting a runtime array as empty.
pub fn fixed_size(ty: DataType<'_>) -> usize {
    ty.size().unwrap_or(0) as usize
}

/// The size of `ty` without the padding after its last number.
fn extent(ty: DataType<'_>) -> usize {
    match (scalar_of(ty), Elements::of(ty)) {
        (Some(scalar), _) => scalar.bytes,
        (_, Some(Elements { ty, stride, length })) => {
            length.map_or(0, |length| length.saturating_sub(1) * stride + extent(ty))
        }
        _ => last_field(ty).map_or(0, |(offset, ty)| offset + extent(ty)),
    }
}

fn last_field(ty: DataType<'_>) -> Option<(usize, DataType<'_>)> {
    ty.fields().max_by_key(|field| field.offset()).map(|field| (field.offset() as usize, field.ty()))
}

/// The runtime array that `ty` ends with, and its offset.
fn tail(ty: DataType<'_>) -> Option<(usize, Elements<'_>)> {
    if ty.kind() == DataKind::RuntimeArray {
        return Some((0, Elements::of(ty)?));
    }
    let (offset, field) = last_field(ty)?;
    tail(field).map(|(inner, elements)| (offset + inner, elements))
}

/// The offset and type of what is inside any structs that have only one member.
pub fn unwrapped(ty: DataType<'_>) -> (usize, DataType<'_>) {
    match ty.fields().collect::<Vec<_>>()[..] {
        [only] => {
            let (offset, inner) = unwrapped(only.ty());
            (only.offset() as usize + offset, inner)
        }
        _ => (0, ty),
    }
}

/// Visits the runs of a `ty` at `offset` in a buffer of `size` bytes, in the order declared.
fn for_each_run(
    ty: DataType<'_>,
    offset: usize,
    size: usize,
    visit: &mut dyn FnMut(Run) -> Result<()>,
) -> Result<()> {
    let mut checked = |run: Run| {
        ensure!(
            run.count == 0 || run.bytes().end <= size,
            "it has {size} bytes, and its type needs {}",
            run.bytes().end
        );
        if run.count == 0 { Ok(()) } else { visit(run) }
    };
    if let Some(scalar) = scalar_of(ty) {
        return checked(Run { scalar, offset, count: 1 });
    }
    let Some(elements) = Elements::of(ty) else {
        return ty
            .fields()
            .try_for_each(|field| for_each_run(field.ty(), offset + field.offset() as usize, size, visit));
    };
    let count = elements.count(offset, size);
    match packed(elements.ty) {
        Some((scalar, each)) if each * scalar.bytes == elements.stride => {
            checked(Run { scalar, offset, count: count.saturating_mul(each) })
        }
        _ => (0..count)
            .try_for_each(|index| for_each_run(elements.ty, offset + index * elements.stride, size, visit)),
    }
}

/// The type and the count of its numbers, if it is a scalar or a vector with no gaps.
fn packed(ty: DataType<'_>) -> Option<(Scalar, usize)> {
    let Some(elements) = Elements::of(ty) else { return Some((scalar_of(ty)?, 1)) };
    scalar_of(elements.ty).filter(|scalar| scalar.bytes == elements.stride).zip(elements.length)
}

/// How many numbers it has, counting a runtime array as empty.
fn number_count(ty: DataType<'_>) -> usize {
    match (scalar_of(ty), Elements::of(ty)) {
        (Some(_), _) => 1,
        (_, Some(elements)) => elements.length.unwrap_or(0).saturating_mul(number_count(elements.ty)),
        _ => ty.fields().map(|field| number_count(field.ty())).fold(0, usize::saturating_add),
    }
}

/// The size in bytes of the narrowest number in `ty`.
fn smallest_number(ty: DataType<'_>) -> usize {
    match (scalar_of(ty), ty.element()) {
        (Some(scalar), _) => scalar.bytes,
        (_, Some(element)) => smallest_number(element),
        _ => ty.fields().map(|field| smallest_number(field.ty())).min().unwrap_or(1),
    }
}

/// The type of the first number of each element of the array that `ty` is, and how many an element has.
pub fn element_numbers(ty: DataType<'_>) -> Option<(Scalar, usize)> {
    let element = unwrapped(Elements::of(unwrapped(ty).1)?.ty).1;
    let scalar = scalar_of(element).or_else(|| scalar_of(element.element()?))?;
    Some((scalar, number_count(element)))
}

pub fn size_with_elements(ty: DataType<'_>, count: usize) -> Result<usize> {
    let Some((offset, elements)) = tail(ty) else {
        let length = Elements::of(unwrapped(ty).1).and_then(|elements| elements.length);
        ensure!(length == Some(count), "{count} elements don't make a {}", describe(ty));
        return Ok(fixed_size(ty));
    };
    let size = count.saturating_mul(elements.stride).saturating_add(offset);
    ensure!(
        size < SIZE_LIMIT,
        "{count} elements of {} bytes are too many: a buffer must be under 2 GiB",
        elements.stride
    );
    Ok(size)
}

/// The size of the `ty` that has `count` numbers.
fn size_with_numbers(ty: DataType<'_>, count: usize) -> Result<usize> {
    let fixed = number_count(ty);
    let Some((_, elements)) = tail(ty) else {
        ensure!(count == fixed, "{count} numbers were given, and {} has {fixed}", describe(ty));
        return Ok(extent(ty));
    };
    let each = number_count(elements.ty).max(1);
    let rest = count.checked_sub(fixed).filter(|rest| rest.is_multiple_of(each));
    let rest = rest.with_context(|| {
        let head = if fixed == 0 { String::new() } else { format!("{fixed} and then ") };
        format!("{count} numbers were given, and {} takes {head}a multiple of {each}", describe(ty))
    })?;
    size_with_elements(ty, rest / each)
}

pub fn describe(ty: DataType<'_>) -> String {
    unwrapped(ty).1.to_string()
}

/// Makes room for a `ty` of `size` bytes at `offset`. If `ty` ends with a runtime array, the buffer is
/// also cut there.
fn make_room(ty: DataType<'_>, size: usize, buffer: &mut Vec<u8>, offset: usize) -> Result<usize> {
    let end = offset.saturating_add(size);
    ensure!(end < SIZE_LIMIT, "a buffer must be under 2 GiB");
    if end > buffer.len() || tail(ty).is_some() {
        buffer.resize(end, 0);
    }
    Ok(end)
}

pub fn store_raw(ty: DataType<'_>, bytes: Vec<u8>, buffer: &mut Vec<u8>, offset: usize) -> Result<()> {
    let (given, least) = (bytes.len(), if number_count(ty) == 0 { 0 } else { extent(ty) });
    ensure!(given >= least, "{given} bytes were given, and {} needs {least}", describe(ty));
    // As in Vulkan, a runtime array may end within an element, but it may not end within a number.
    if let Some((start, Elements { ty: element, stride, .. })) = tail(ty) {
        let (rest, unit) = (given.saturating_sub(start) % stride, smallest_number(element));
        ensure!(
            rest % unit == 0,
            "{given} bytes were given, and {} holds numbers of {unit} bytes",
            describe(ty)
        );
    }
    if buffer.is_empty() && offset == 0 {
        *buffer = bytes;
        return Ok(());
    }
    ensure!(
        tail(ty).is_some() || given <= fixed_size(ty),
        "{given} bytes were given, and {} has {least}",
        describe(ty)
    );
    let end = make_room(ty, given, buffer, offset)?;
    buffer[offset..end].copy_from_slice(&bytes);
    Ok(())
}

pub fn store_words(ty: DataType<'_>, words: &[String], buffer: &mut Vec<u8>, offset: usize) -> Result<()> {
    let end = make_room(ty, size_with_numbers(ty, words.len())?, buffer, offset)?;
    let mut words = words.iter();
    for_each_run(ty, offset, end, &mut |run| {
        let places = buffer[run.bytes()].chunks_mut(run.scalar.bytes);
        places.zip(&mut words).try_for_each(|(place, word)| run.scalar.parse(word, place))
    })
}

pub fn store_array(ty: DataType<'_>, array: &Array, buffer: &mut Vec<u8>, offset: usize) -> Result<()> {
    check_rows(ty, &array.shape)?;
    let end = make_room(ty, size_with_numbers(ty, array.bytes.len() / array.scalar.bytes)?, buffer, offset)?;
    let mut rest = array.bytes.as_slice();
    for_each_run(ty, offset, end, &mut |run| {
        ensure!(
            run.scalar == array.scalar,
            "{} was given, and {} holds {}",
            array.scalar,
            describe(ty),
            run.scalar
        );
        let bytes = rest.split_off(..run.bytes().len()).context("the type's members overlap")?;
        buffer[run.bytes()].copy_from_slice(bytes);
        Ok(())
    })
}

/// Refuses rows that don't line up with the elements. For example, three rows of four have the right count for
/// four `vec3`s, but would put the numbers in the wrong places.
fn check_rows(ty: DataType<'_>, shape: &[usize]) -> Result<()> {
    let (Some(elements), [_, .., row]) = (Elements::of(unwrapped(ty).1), shape) else { return Ok(()) };
    let each = number_count(elements.ty).max(1);
    let is_in_step = each.is_multiple_of(*row) || row.is_multiple_of(each);
    ensure!(is_in_step, "rows of {row} were given, and each element of {} has {each} numbers", describe(ty));
    Ok(())
}

/// The numbers of the `ty` at `offset`. `leading` becomes its first axes if their product divides the count.
pub fn load_array(ty: DataType<'_>, buffer: &[u8], offset: usize, leading: &[usize]) -> Result<Array> {
    let (mut scalar, mut bytes) = (element_numbers(ty).map(|(scalar, _)| scalar), Vec::new());
    for_each_run(ty, offset, buffer.len(), &mut |run| {
        let first = *scalar.get_or_insert(run.scalar);
        if first != run.scalar {
            bail!("{} mixes {first} and {}; name one member, or write raw bytes", describe(ty), run.scalar);
        }
        bytes.extend_from_slice(&buffer[run.bytes()]);
        Ok(())
    })?;
    let scalar = scalar.unwrap_or(Scalar::U32);
    let count = bytes.len() / scalar.bytes;
    let shape = match leading.iter().product::<usize>() {
        cells if leading.len() < 2 || cells == 0 || !count.is_multiple_of(cells) => natural_shape(ty, count),
        cells => leading.iter().copied().chain((count != cells).then_some(count / cells)).collect(),
    };
    Ok(Array { scalar, shape, bytes })
}

/// An axis for each level of arrays, matrices and vectors, and one for all of a struct's numbers.
fn natural_shape(ty: DataType<'_>, count: usize) -> Vec<usize> {
    let ty = unwrapped(ty).1;
    match Elements::of(ty) {
        Some(elements) => {
            let each = number_count(elements.ty).max(1);
            [vec![count / each], natural_shape(elements.ty, each)].concat()
        }
        None if scalar_of(ty).is_some() => Vec::new(),
        None => vec![count],
    }
}

/// The bytes of the `ty` at `offset`, padding included.
pub fn bytes_of<'a>(ty: DataType<'_>, buffer: &'a [u8], offset: usize) -> &'a [u8] {
    let end = if tail(ty).is_some() { buffer.len() } else { buffer.len().min(offset + fixed_size(ty)) };
    buffer.get(offset..end).unwrap_or_default()
}
