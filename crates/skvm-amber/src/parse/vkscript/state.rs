//! The commands that set fixed-function state. They are named after the members of Vulkan's structures.

use super::parser::Parser;
use crate::error::Result;
use crate::script::graphics::{BlendOp, Stencil, Topology};
use crate::script::keyword::Keyword;
use crate::tokens::Tokens;

impl Parser<'_> {
    pub(super) fn pipeline_state(&mut self, word: &str) -> Result<()> {
        self.graphics_pipeline = None;
        let Parser { tokens, graphics, optional, .. } = self;
        match word.split_once('.') {
            Some(("front", member)) => return stencil(tokens, member, &mut graphics.stencil[0]),
            Some(("back", member)) => return stencil(tokens, member, &mut graphics.stencil[1]),
            _ => {}
        }
        match word {
            "primitiveRestartEnable" => graphics.primitive_restart = boolean(tokens)?,
            "rasterizerDiscardEnable" => graphics.rasterizer_discard = boolean(tokens)?,
            "polygonMode" => graphics.polygon_mode = constant(tokens, "VK_POLYGON_MODE_")?,
            "frontFace" => graphics.front_face = constant(tokens, "VK_FRONT_FACE_")?,
            "cullMode" => graphics.culls = flags(tokens, CULL_MODES)?,
            "lineWidth" => graphics.line_width = tokens.real()?,

            "depthTestEnable" => graphics.depth.test = boolean(tokens)?,
            "depthWriteEnable" => graphics.depth.write = boolean(tokens)?,
            "depthClampEnable" => graphics.depth.clamp = boolean(tokens)?,
            "depthCompareOp" => graphics.depth.compare_op = constant(tokens, "VK_COMPARE_OP_")?,
            "depthBiasEnable" => optional.depth_bias_enable = boolean(tokens)?,
            "depthBiasConstantFactor" => optional.depth_bias[0] = tokens.real()?,
            "depthBiasClamp" => optional.depth_bias[1] = tokens.real()?,
            "depthBiasSlopeFactor" => optional.depth_bias[2] = tokens.real()?,
            "stencilTestEnable" => graphics.stencil_test = boolean(tokens)?,

            "blendEnable" => optional.blend_enable = boolean(tokens)?,
            "srcColorBlendFactor" => optional.blend.color.src = constant(tokens, "VK_BLEND_FACTOR_")?,
            "dstColorBlendFactor" => optional.blend.color.dst = constant(tokens, "VK_BLEND_FACTOR_")?,
            "srcAlphaBlendFactor" => optional.blend.alpha.src = constant(tokens, "VK_BLEND_FACTOR_")?,
            "dstAlphaBlendFactor" => optional.blend.alpha.dst = constant(tokens, "VK_BLEND_FACTOR_")?,
            "colorBlendOp" => optional.blend.color.op = blend_op(tokens)?,
            "alphaBlendOp" => optional.blend.alpha.op = blend_op(tokens)?,
            "colorWriteMask" => graphics.color_write_mask = flags(tokens, COLOR_COMPONENTS)?,
            "logicOpEnable" => optional.logic_op_enable = boolean(tokens)?,
            "logicOp" => optional.logic_op = constant(tokens, "VK_LOGIC_OP_")?,

            // A draw with this test on is refused, so the bounds are never used.
            "depthBoundsTestEnable" => optional.depth_bounds_test_enable = boolean(tokens)?,
            "minDepthBounds" | "maxDepthBounds" => _ = tokens.real()?,

            // Amber ignores this, since every draw has a topology of its own.
            "topology" => _ = constant::<Topology>(tokens, "VK_PRIMITIVE_TOPOLOGY_")?,
            // Only tessellation shaders see it, and they are refused.
            "patch" => _ = tokens.require("parameter")?.require("vertices")?.unsigned()?,
            _ => return Err(tokens.unexpected(word, "a command")),
        }
        Ok(())
    }
}

const CULL_MODES: &[(&str, [bool; 2])] = &[
    ("VK_CULL_MODE_NONE", [false, false]),
    ("VK_CULL_MODE_FRONT_BIT", [true, false]),
    ("VK_CULL_MODE_BACK_BIT", [false, true]),
    ("VK_CULL_MODE_FRONT_AND_BACK", [true, true]),
];

const COLOR_COMPONENTS: &[(&str, [bool; 4])] = &[
    ("VK_COLOR_COMPONENT_R_BIT", [true, false, false, false]),
    ("VK_COLOR_COMPONENT_G_BIT", [false, true, false, false]),
    ("VK_COLOR_COMPONENT_B_BIT", [false, false, true, false]),
    ("VK_COLOR_COMPONENT_A_BIT", [false, false, false, true]),
    ("0", [false; 4]),
];

fn stencil(tokens: &mut Tokens<'_>, member: &str, stencil: &mut Stencil) -> Result<()> {
    match member {
        "failOp" => stencil.fail_op = constant(tokens, "VK_STENCIL_OP_")?,
        "passOp" => stencil.pass_op = constant(tokens, "VK_STENCIL_OP_")?,
        "depthFailOp" => stencil.depth_fail_op = constant(tokens, "VK_STENCIL_OP_")?,
        "compareOp" => stencil.compare_op = constant(tokens, "VK_COMPARE_OP_")?,
        "compareMask" => stencil.compare_mask = tokens.stencil_value()?,
        "writeMask" => stencil.write_mask = tokens.stencil_value()?,
        "reference" => stencil.reference = tokens.stencil_value()?,
        _ => return Err(tokens.unexpected(member, "a stencil setting, such as passOp")),
    }
    Ok(())
}

fn boolean(tokens: &mut Tokens<'_>) -> Result<bool> {
    tokens.take("true or false", |word| word.to_ascii_lowercase().parse().ok())
}

/// One of Vulkan's enumerants, which is `prefix` and then its keyword in capitals.
fn constant<K: Keyword>(tokens: &mut Tokens<'_>, prefix: &str) -> Result<K> {
    let name = |keyword: &str| format!("{prefix}{}", keyword.to_ascii_uppercase());
    let found = tokens.take_if(|word| K::WORDS.iter().find(|(keyword, _)| name(keyword) == word));
    match found {
        Some(&(_, value)) => Ok(value),
        None => Err(tokens.expected(&format!("a name such as {}", name(K::WORDS[0].0)))),
    }
}

fn blend_op(tokens: &mut Tokens<'_>) -> Result<BlendOp> {
    match tokens.peek() {
        Some(op) if op.starts_with("VK_BLEND_OP_") && op.ends_with("_EXT") => {
            Err(tokens.line().unsupported(format!("the advanced blend operation {op}")))
        }
        _ => constant(tokens, "VK_BLEND_OP_"),
    }
}

/// The union of one or more flags, with `|` between them.
fn flags<const N: usize>(tokens: &mut Tokens<'_>, known: &[(&str, [bool; N])]) -> Result<[bool; N]> {
    let what = format!("a flag such as {}", known[0].0);
    let mut union = [false; N];
    loop {
        let (_, bits) = tokens.take(&what, |word| known.iter().find(|(name, _)| *name == word))?;
        union = std::array::from_fn(|i| union[i] | bits[i]);
        if !tokens.eat("|") && tokens.peek().is_none() {
            return Ok(union);
        }
    }
}
