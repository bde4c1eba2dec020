//! Data types, and where std140 and std430 put their numbers.

use crate::format::Format;
use crate::limits::ELEMENT_BYTES;
use crate::number::{Kind, ScalarField};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Packing {
    Std140,
    Std430,
}

impl Packing {
    /// The alignment of an array, matrix or struct whose parts have `alignment`.
    fn aggregate_alignment(self, alignment: usize) -> usize {
        match self {
            Packing::Std140 => alignment.max(16),
            Packing::Std430 => alignment,
        }
    }
}

/// The numbers of one element of a buffer, in the order that a script gives them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ElementLayout {
    pub fields: Vec<ScalarField>,
    /// Without the padding at the end of a three-component vector, which a scalar may fill.
    size: usize,
    alignment: usize,
    /// The format of an image or a vertex attribute of this type. Matrices and structs have none.
    pub format: Option<Format>,
}

impl ElementLayout {
    /// The bytes from one element to the next.
    pub fn stride(&self) -> usize {
        self.size.next_multiple_of(self.alignment)
    }

    /// About how much memory a clone takes.
    pub fn clone_bytes(&self) -> usize {
        size_of_val(self.fields.as_slice())
    }

    /// Tightly packed texels.
    pub fn of_texel(format: Format) -> ElementLayout {
        ElementLayout {
            fields: format.fields(),
            size: format.texel_bytes(),
            alignment: 1,
            format: Some(format),
        }
    }

    /// Reads `float`, `vec3<int8>`, `mat2x4<double>` or the name of a format.
    pub fn of_builtin(name: &str, packing: Packing, matrix_stride: Option<usize>) -> Option<ElementLayout> {
        if let Some(format) = Format::parse(name) {
            return Some(ElementLayout::of_vector(format));
        }
        let vector =
            |scalar, count| Format::of_vector(scalar_field(scalar)?, count).map(ElementLayout::of_vector);
        let Some((shape, scalar)) = name.strip_suffix('>').and_then(|name| name.split_once('<')) else {
            return vector(name, 1);
        };
        let count = |digit: u8| usize::from(digit - b'0');
        match *shape.as_bytes() {
            [b'v', b'e', b'c', rows @ b'2'..=b'4'] => vector(scalar, count(rows)),
            [b'm', b'a', b't', columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4'] => {
                vector(scalar, count(rows))?.array(count(columns), packing, matrix_stride).ok()
            }
            _ => None,
        }
    }

    fn of_vector(format: Format) -> ElementLayout {
        let texel = ElementLayout::of_texel(format);
        ElementLayout { alignment: texel.size.next_power_of_two(), ..texel }
    }

    pub fn array(
        &self,
        length: usize,
        packing: Packing,
        stride: Option<usize>,
    ) -> Result<ElementLayout, String> {
        let alignment = packing.aggregate_alignment(self.alignment);
        let stride = stride.unwrap_or(self.size.next_multiple_of(alignment));
        if stride < self.size {
            return Err(format!("a stride of {stride} is less than the element's {} bytes", self.size));
        }
        let size = checked_size(stride.saturating_mul(length))?;
        let fields = (0..length).flat_map(|index| self.fields_at(index * stride)).collect();
        Ok(ElementLayout { fields, size, alignment, format: None })
    }

    /// A struct with no members yet.
    pub fn empty_struct(packing: Packing) -> ElementLayout {
        ElementLayout { fields: Vec::new(), size: 0, alignment: packing.aggregate_alignment(1), format: None }
    }

    pub fn add_member(&mut self, member: &ElementLayout, offset: Option<usize>) -> Result<(), String> {
        let offset = offset.unwrap_or(self.size.next_multiple_of(member.alignment));
        if offset < self.size {
            return Err(format!("offset {offset} overlaps the members before, which end at {}", self.size));
        }
        self.size = checked_size(offset.saturating_add(member.size))?;
        self.alignment = self.alignment.max(member.alignment);
        self.fields.extend(member.fields_at(offset));
        Ok(())
    }

    pub fn end_struct(&mut self, stride: Option<usize>) -> Result<(), String> {
        let stride = stride.unwrap_or(self.stride());
        if self.fields.is_empty() {
            return Err("a struct needs a member".into());
        } else if stride < self.size {
            return Err(format!("a stride of {stride} is less than the struct's {} bytes", self.size));
        }
        self.size = checked_size(stride)?;
        self.alignment = self.alignment.min(1 << stride.trailing_zeros());
        Ok(())
    }

    /// The fields of an endless array of elements that starts at byte `start`.
    pub fn fields_from(&self, start: usize) -> impl Iterator<Item = ScalarField> {
        (start..).step_by(self.stride()).flat_map(|element| self.fields_at(element))
    }

    fn fields_at(&self, offset: usize) -> impl Iterator<Item = ScalarField> {
        self.fields.iter().map(move |field| field.moved_by(offset))
    }
}

fn checked_size(size: usize) -> Result<usize, String> {
    match size {
        1..=ELEMENT_BYTES => Ok(size),
        _ => Err(format!("a type has 1 to {ELEMENT_BYTES} bytes, not {size}")),
    }
}

pub(crate) fn scalar_field(name: &str) -> Option<ScalarField> {
    let (kind, bits) = match name {
        "float16" => (Kind::Float, "16"),
        "float" => (Kind::Float, "32"),
        "double" => (Kind::Float, "64"),
        _ if name.starts_with('u') => (Kind::Unsigned, name.strip_prefix("uint")?),
        _ => (Kind::Signed, name.strip_prefix("int")?),
    };
    bits.parse().ok().filter(|bits| matches!(bits, 8 | 16 | 32 | 64)).map(|bits| ScalarField::new(kind, bits))
}
