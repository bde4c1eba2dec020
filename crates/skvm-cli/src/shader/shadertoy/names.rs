//! Frees the names that Vulkan's GLSL reserves and WebGL's doesn't, such as `sampler`, `buffer` and `fma`.
//!
//! There are thousands of those, and more with each release of glslang. So every name that isn't WebGL's own gets
//! a prefix, which is taken off again in messages and debug information.

use std::collections::HashSet;
use std::sync::LazyLock;

use skvm_source::tokenize;

use crate::shader::words::{HEADER_BYTES, instructions};

/// WebGL reserves the names that start with `webgl_`, so no source has one.
const PREFIX: &str = "webgl_u";

/// The types of GLSL ES 3.00 that a local variable can have.
pub const VALUE_TYPES: &str = "bool int uint float vec2 vec3 vec4 bvec2 bvec3 bvec4 ivec2 ivec3 ivec4 \
    uvec2 uvec3 uvec4 mat2 mat3 mat4 mat2x2 mat2x3 mat2x4 mat3x2 mat3x3 mat3x4 mat4x2 mat4x3 mat4x4";

const KEYWORDS: &str = "break case centroid const continue default discard do else false flat for highp if in \
    inout invariant layout lowp mediump out precision return smooth struct switch true uniform void while \
    sampler2D sampler3D samplerCube sampler2DArray sampler2DShadow samplerCubeShadow sampler2DArrayShadow \
    isampler2D isampler3D isamplerCube isampler2DArray usampler2D usampler3D usamplerCube usampler2DArray \
    defined __LINE__ __FILE__";

const FUNCTIONS: &str = "radians degrees sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh \
    pow exp log exp2 log2 sqrt inversesqrt abs sign floor trunc round roundEven ceil fract mod modf min max \
    clamp mix step smoothstep isnan isinf floatBitsToInt floatBitsToUint intBitsToFloat uintBitsToFloat \
    packSnorm2x16 unpackSnorm2x16 packUnorm2x16 unpackUnorm2x16 packHalf2x16 unpackHalf2x16 \
    length distance dot cross normalize faceforward reflect refract \
    matrixCompMult outerProduct transpose determinant inverse \
    lessThan lessThanEqual greaterThan greaterThanEqual equal notEqual any all not \
    textureSize texture textureProj textureLod textureOffset texelFetch texelFetchOffset textureProjOffset \
    textureLodOffset textureProjLod textureProjLodOffset textureGrad textureGradOffset textureProjGrad \
    textureProjGradOffset dFdx dFdy fwidth debugPrintfEXT";

const SHADERTOY: &str = "mainImage iResolution iTime iTimeDelta iFrame iFrameRate iMouse iDate iSampleRate \
    iChannelTime iChannelResolution iChannel0 iChannel1 iChannel2 iChannel3";

static VOCABULARY: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    [VALUE_TYPES, KEYWORDS, FUNCTIONS, SHADERTOY].into_iter().flat_map(str::split_whitespace).collect()
});

pub fn hidden(name: &str) -> String {
    format!("{PREFIX}{name}")
}

/// Prefixes every name that the source itself must have declared. Each token stays on its line.
pub fn hide(text: &str) -> String {
    let (mut edited, mut copied, mut directive) = (String::new(), 0, "");
    for token in tokenize(text) {
        let is_code = match token.position_in_directive {
            None => true,
            Some(0 | 1) => {
                directive = token.text;
                false
            }
            Some(_) => !matches!(directive, "extension" | "pragma" | "error"),
        };
        if is_code && token.is_name() && !is_predefined(token.text) {
            edited += &text[copied..token.start];
            edited += PREFIX;
            copied = token.start;
        }
    }
    edited + &text[copied..]
}

fn is_predefined(name: &str) -> bool {
    let is_swizzle_of =
        |letters: &str| name.len() <= 4 && name.chars().all(|letter| letters.contains(letter));
    VOCABULARY.contains(name)
        || name.starts_with("gl_")
        || ["xyzw", "rgba", "stpq"].into_iter().any(is_swizzle_of)
}

pub fn restore(message: &str) -> String {
    message.replace(PREFIX, "")
}

/// Takes the prefix off the names of variables and members.
pub fn restore_in_spirv(spirv: &[u8]) -> Vec<u8> {
    const OP_NAME: u32 = 5;
    const OP_MEMBER_NAME: u32 = 6;
    let mut restored = Vec::from_iter(spirv.iter().copied().take(HEADER_BYTES));
    for instruction in instructions(spirv) {
        let start = restored.len();
        restored.extend(instruction.bytes);
        let name = match instruction.opcode() {
            OP_NAME => restored.get_mut(start + 8..),
            OP_MEMBER_NAME => restored.get_mut(start + 12..),
            _ => None,
        };
        // The name ends at its first zero, so the instruction can keep its length.
        if let Some(name) = name.filter(|name| name.starts_with(PREFIX.as_bytes())) {
            name[..PREFIX.len()].fill(0);
            name.rotate_left(PREFIX.len());
        }
    }
    restored
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_sources_own_names_change() {
        let hidden = super::hide(
            "#define fma sin // buffer\n#pragma debug(on)\nfloat half = gl_FragCoord.xy.t * 1.e2f;",
        );
        let expected = "#define webgl_ufma sin // buffer\n#pragma debug(on)\nfloat webgl_uhalf = gl_FragCoord.xy.t * 1.e2f;";
        assert_eq!(hidden, expected);
    }
}
