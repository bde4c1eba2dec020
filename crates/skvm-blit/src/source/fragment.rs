//! SPIR-V fragment shaders as sources.

use skvm::pixel::Color;
use skvm::spirv::{self, Bindings, DataKind, DataType, FragmentShader, Port};
use skvm::{Builder, U32};

use super::shader::{Sample, Shader};
use crate::error::Error;
use crate::surface::Alpha;

impl Shader {
    /// Records a fragment shader, for the image formats and the samplers in `bindings`.
    ///
    /// It can read `gl_FragCoord`, which is the pixel's centre, and a `vec2` at location 0, which is that point
    /// in the source's own coordinates. Its output at location 0 is a colour, whose alpha means what `alpha` says.
    /// A pixel that it discards, or clears bit 0 of `gl_SampleMask` for, is left as it was.
    ///
    /// # Errors
    ///
    /// If it is not a fragment shader that can be compiled, it reads another input, location 0 holds no floats,
    /// or its images are missing.
    pub fn fragment(shader: &spirv::Shader, bindings: &Bindings<'_>, alpha: Alpha) -> Result<Shader, Error> {
        let fragment = FragmentShader::new(&shader.with_images(bindings)?)?;
        if !fragment.outputs().contains(&at_location_0(0)) {
            return Err(Error::UnsupportedShader("it has no output at location 0"));
        }
        let interface = shader.interface();
        let mut at_0 =
            interface.inputs().chain(interface.outputs()).filter(|variable| variable.location() == Some(0));
        if !at_0.all(|variable| has_only_floats(variable.ty())) {
            return Err(Error::UnsupportedShader(
                "its input and output at location 0 must be 16- or 32-bit floats",
            ));
        }
        let mut recorded = Shader::record(fragment.uses_quads(), |b, sample| {
            if let Some(port) = fragment.inputs().iter().find(|&&port| input(b, sample, port).is_none()) {
                return Err(Error::UnsupportedInput(*port));
            }
            let read = |port, _| input(b, sample, port).unwrap_or(b.u32(0));
            let outputs = fragment.emit(&fragment.declare(b), sample.is_drawn, &read)?;
            let output = |i| outputs.get(at_location_0(i)).map_or(b.f32(f32::from(i == 3)), U32::as_f32);
            let is_masked = outputs.get(Port::SampleMask).map_or(b.mask(false), |mask| (mask & 1).eq(0));
            Ok((
                alpha.premultiplied(Color::from_array([0, 1, 2, 3].map(output))),
                !(outputs.is_discarded() | is_masked),
            ))
        })?;
        recorded.fragment = Some(fragment);
        Ok(recorded)
    }
}

fn at_location_0(component: u32) -> Port {
    Port::Location { location: 0, component }
}

fn has_only_floats(ty: DataType<'_>) -> bool {
    match ty.kind() {
        DataKind::Float(bits) => bits <= 32,
        DataKind::Struct => ty.fields().all(|field| has_only_floats(field.ty())),
        _ => ty.element().is_some_and(has_only_floats),
    }
}

fn input<'b>(b: &'b Builder, sample: Sample<'b>, port: Port) -> Option<U32<'b>> {
    Some(match port {
        Port::Location { location: 0, component: i @ (0 | 1) } => sample.point[i as usize].as_u32(),
        Port::FragCoord(i @ (0 | 1)) => sample.center[i as usize].as_u32(),
        Port::FragCoord(i) => b.f32(f32::from(i == 3)).as_u32(),
        Port::FrontFacing => b.u32(1),
        Port::SampleMask => sample.is_drawn.as_u32() & 1,
        Port::ViewIndex => b.u32(0),
        _ => return None,
    })
}
