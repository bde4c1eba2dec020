//! Makes a fragment shader of a Shadertoy `mainImage`.
//!
//! The site compiles WebGL 2's GLSL, and our compilers take Vulkan's. That is nearly a superset, apart from its
//! extra reserved names and its uninitialized variables, which [`names`] and [`zeroing`] deal with.

mod names;
mod zeroing;

use std::path::Path;

use anyhow::Result;
use skvm::spirv::{ShaderStage, Source};
use skvm_source::{Stage, directives, tokenize};

use super::choices::Choices;
use super::compilers::{Rejection, tools, translate, warn_of_naga};
use super::listing::Listing;
use super::loaded::Loaded;
use crate::{cancel, files};

const CHANNELS: usize = 4;

const DECLARATIONS: &str = "#version 450
layout(set = 1, binding = 0) uniform Shadertoy {
    vec3 iResolution; float iTime; vec4 iMouse; vec4 iDate; float iTimeDelta; float iFrameRate; int iFrame;
    float iSampleRate; vec3 iChannelResolution[4]; float iChannelTime[4];
};
layout(location = 0) out vec4 shadertoy_output;
vec4 shadertoy_color;
vec2 shadertoy_position;
void shadertoy_start() { shadertoy_color = vec4(0.0); shadertoy_position = gl_FragCoord.xy; }
void shadertoy_finish() { shadertoy_output = vec4(shadertoy_color.rgb, 1.0); }
";

/// Puts every input in the interface, so that the command line may give one that the source doesn't use.
const USE_EVERY_INPUT: &str = "void shadertoy_use_inputs() {
    float time = iTime;
    ivec2 size = textureSize(iChannel0, 0) + textureSize(iChannel1, 0);
    size += textureSize(iChannel2, 0) + textureSize(iChannel3, 0);
}
";

/// The macros that the site and WebGL define.
const MACROS: &str = "#define GL_ES 1
#define GL_FRAGMENT_PRECISION_HIGH 1
#define __VERSION__ 300
#ifndef HW_PERFORMANCE
#define HW_PERFORMANCE 1
#endif
";

/// This follows the source, since `mainImage` may be a macro. So it uses no name that a macro might replace.
const MAIN: &str = "void main() {
    shadertoy_use_inputs();
    shadertoy_start();
    mainImage(shadertoy_color, shadertoy_position);
    shadertoy_finish();
}
";

/// One way to read a source.
#[derive(Clone, Copy)]
enum Dialect {
    /// With a bit for each channel that is a cube.
    WebGl { cubes: u8 },
    /// For a source that uses what only Vulkan's GLSL has, such as `layout`, `double` or `#include`.
    Vulkan,
}

struct Shadertoy<'a> {
    path: &'a Path,
    choices: &'a Choices,
    /// The Common tab, then the Image tab.
    listing: Listing,
    has_glslang: bool,
}

pub fn compile(path: &Path, text: &str, choices: &Choices) -> Result<Loaded> {
    let mut listing = Listing::of_file(path, text);
    if let Some(common) = &choices.common {
        listing = listing.preceded_by(common, &skvm_source::decode_text(&files::read(common)?));
    }
    let toy = Shadertoy { path, choices, listing, has_glslang: skvm_source::has_glslang() };
    if toy.has_glslang { toy.compile() } else { warn_of_naga(path, toy.compile()) }
}

impl Shadertoy<'_> {
    /// Takes the first dialect that compiles. If none does, reports the error that is furthest into the source.
    fn compile(&self) -> Result<Loaded> {
        let source = self.listing.joined_text();
        let mut furthest: Option<(Option<usize>, anyhow::Error)> = None;
        for dialect in dialects(&source) {
            let header = self.header(dialect);
            let header_lines = header.lines().count();
            let listing = self.listing.clone().after_generated_lines(header_lines);
            match self.compile_as(dialect, &header, &source) {
                Ok(spirv) => {
                    let mut loaded =
                        Loaded::new(names::restore_in_spirv(&spirv), Some(listing), self.choices);
                    loaded.is_shadertoy = true;
                    return Ok(loaded);
                }
                Err(mut rejection) => {
                    rejection.message = names::restore(&rejection.message);
                    let line = rejection.line.map(|line| line.saturating_sub(header_lines));
                    // An error with no line is in an included file or is the tool's own, and ends the search.
                    if line.is_none() && self.has_glslang {
                        return Err(rejection.report(&listing));
                    } else if furthest.as_ref().is_none_or(|(earlier, _)| line > *earlier) {
                        furthest = Some((line, rejection.report(&listing)));
                    }
                }
            }
        }
        Err(furthest.expect("there is always a dialect to try").1)
    }

    /// What goes before the source.
    fn header(&self, dialect: Dialect) -> String {
        let mut header = DECLARATIONS.to_owned();
        if !self.has_glslang {
            header += &format!("layout(binding = {CHANNELS}) uniform sampler shadertoy_sampler;\n");
        }
        for index in 0..CHANNELS {
            let is_cube = matches!(dialect, Dialect::WebGl { cubes } if cubes >> index & 1 == 1);
            let (name, dim) = (format!("iChannel{index}"), if is_cube { "Cube" } else { "2D" });
            header += &format!("layout(binding = {index}) uniform ");
            if self.has_glslang {
                header += &format!("sampler{dim} {name};\n");
            } else {
                // naga has no combined samplers.
                let texture = names::hidden(&name);
                header += &format!("texture{dim} {texture};\n");
                header += &format!("#define {name} sampler{dim}({texture}, shadertoy_sampler)\n");
            }
        }
        match dialect {
            Dialect::WebGl { .. } => header + USE_EVERY_INPUT + &names::hide(MACROS),
            Dialect::Vulkan => header + "void shadertoy_use_inputs() {}\n",
        }
    }

    fn compile_as(&self, dialect: Dialect, header: &str, source: &str) -> Result<Vec<u8>, Rejection> {
        let spelled = |text: &str| match dialect {
            Dialect::WebGl { .. } => names::hide(text),
            Dialect::Vulkan => text.to_owned(),
        };
        let text = format!("{header}{}\n{MAIN}", spelled(source));
        let defines = self.choices.defines.iter().map(|(name, value)| (spelled(name), spelled(value)));
        let defines = Vec::from_iter(defines);
        if !self.has_glslang {
            let text = zeroing::initialize_locals(&text);
            let mut source = Source::glsl(&text, ShaderStage::Fragment);
            for (name, value) in &defines {
                source = source.define(name, value);
            }
            return Ok(translate(&source)?);
        }
        // Macros can hide declarations, so they are expanded first. But glslang's preprocessor garbles the escapes
        // in strings, and what it makes of an `#include` can't be compiled again.
        let tokens = tokenize(&text);
        let has_escapes = tokens.iter().any(|token| token.text.starts_with('"') && token.text.contains('\\'));
        let can_expand = !has_escapes && directives(&tokens, "include").next().is_none();
        let tools = tools(self.path, self.choices).defines(&defines);
        Ok(cancel::running_tools(|| match can_expand {
            true => {
                let expanded = tools.preprocess_glsl(&text, Stage::Fragment)?;
                tools.defines(&[]).compile_glsl(&zeroing::initialize_locals(&expanded), Stage::Fragment)
            }
            false => tools.compile_glsl(&zeroing::initialize_locals(&text), Stage::Fragment),
        })?)
    }
}

/// The dialects to try, the likeliest first. A source doesn't declare which of its channels are cubes: on the site
/// that follows from the pictures chosen, and here from which choice compiles.
fn dialects(source: &str) -> Vec<Dialect> {
    let tokens = tokenize(source);
    if directives(&tokens, "include").next().is_some() {
        return vec![Dialect::Vulkan];
    }
    let is_named = |index: &usize| tokens.iter().any(|token| token.text == format!("iChannel{index}"));
    let named: u8 = (0..CHANNELS).filter(is_named).map(|index| 1 << index).sum();
    let mut subsets = Vec::from_iter((1..=named).filter(|cubes| cubes & !named == 0));
    subsets.sort_by_key(|cubes| cubes.count_ones());
    let with_cubes = subsets.into_iter().map(|cubes| Dialect::WebGl { cubes });
    [Dialect::WebGl { cubes: 0 }, Dialect::Vulkan].into_iter().chain(with_cubes).collect()
}
