//! GLSL's names for types, and lists of values of a type.

use crate::error::Result;
use crate::layout::{ElementLayout, Packing};
use crate::number::Number;
use crate::tokens::Tokens;

/// For each scalar: its name in GLSL, the prefix of its vectors' names, and its name in AmberScript.
const SCALARS: &[(&str, &str, &str)] = &[
    ("float", "", "float"),
    ("double", "d", "double"),
    ("int", "i", "int32"),
    ("uint", "u", "uint32"),
    ("int8_t", "i8", "int8"),
    ("uint8_t", "u8", "uint8"),
    ("int16_t", "i16", "int16"),
    ("uint16_t", "u16", "uint16"),
    ("int64_t", "i64", "int64"),
    ("uint64_t", "u64", "uint64"),
];

pub(super) fn data_type(tokens: &mut Tokens<'_>, packing: Packing) -> Result<ElementLayout> {
    tokens.take("a type such as int, uvec2 or mat3x4", |name| {
        ElementLayout::of_builtin(&amberscript_name(name)?, packing, None)
    })
}

/// `u8vec2` is `vec2<uint8>`, and `dmat3` is `mat3x3<double>`.
fn amberscript_name(glsl: &str) -> Option<String> {
    SCALARS.iter().find_map(|&(scalar_name, prefix, scalar)| {
        if glsl == scalar_name {
            return Some(scalar.to_owned());
        }
        let has_matrices = matches!(scalar, "float" | "double");
        match glsl.strip_prefix(prefix)?.split_at_checked(3)? {
            ("vec", "") => Some(format!("vec4<{scalar}>")),
            ("vec", size) => Some(format!("vec{size}<{scalar}>")),
            ("mat", size) if has_matrices && size.contains('x') => Some(format!("mat{size}<{scalar}>")),
            ("mat", size) if has_matrices => Some(format!("mat{size}x{size}<{scalar}>")),
            _ => None,
        }
    })
}

/// The rest of the statement, which must be the numbers of one or more whole elements.
pub(super) fn values(tokens: &mut Tokens<'_>, layout: &ElementLayout) -> Result<Vec<Number>> {
    let mut values = Vec::new();
    loop {
        for &field in &layout.fields {
            values.push(tokens.value_for(field)?);
        }
        if tokens.peek().is_none() {
            return Ok(values);
        }
    }
}
