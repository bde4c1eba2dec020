//! Mutates the project's shaders, and compiles and runs whatever is accepted.

use std::sync::LazyLock;

use skvm::pixel::Format;
use skvm::spirv::{
    ComputePipeline, DebugPipeline, DispatchError, Error, ErrorKind, Module, Port, Shader, ShaderStage,
    Specialization, VertexShader,
};
use skvm::{Arg, BackendChoice, Options};
use skvm_fuzz::spirv::{Parts, mutant};
use skvm_fuzz::{Fuzzer, briefly, pick, text};
use skvm_raster::{
    self as raster, Attachment, Attribute, Blend, CompareOp, Draw, Pass, Pipeline, Renderer, Samples,
    Topology,
};

use crate::guard_pages::GuardedBytes;
use crate::in_repository;
use crate::memory::Lender;

static CORPUS: LazyLock<Vec<Parts>> = LazyLock::new(|| {
    let files = skvm_fuzz::corpus(&["tests", "crates"].map(in_repository), "spv");
    files.iter().map(|bytes| Parts::new(bytes)).collect()
});

#[test]
fn modules_parse_or_are_refused() {
    Fuzzer { inputs: 3000, least_accepted: 0.1, mebibytes: 512 }.run(
        |random| match mutant(&CORPUS, random) {
            module if random.bool() => text::mutant(&[module], random),
            module => module,
        },
        |bytes, _| parse(bytes).is_ok(),
    );
}

#[test]
fn modules_run_safely_or_are_refused() {
    let mut pages = Vec::from_iter((0..40).map(|_| GuardedBytes::new()));
    let options = BackendChoice::available().into_iter().map(|backend| Options::new().backend(backend));
    let mut backends = Vec::from_iter(options.map(|options| (Renderer::with_options(&options), options)));
    Fuzzer { inputs: 1000, least_accepted: 0.25, mebibytes: 512 }.run(
        |random| mutant(&CORPUS, random),
        |bytes, random| {
            let Ok(shader) = parse(bytes) else { return false };
            let (renderer, options) = random.choice(backends.iter_mut()).unwrap();
            let lender = Lender { pages: pages.iter_mut(), random };
            match shader.stage() {
                ShaderStage::Vertex | ShaderStage::Fragment => draw(&shader, renderer, lender),
                _ => dispatch(&shader, options, lender),
            }
        },
    );
}

fn parse(bytes: &[u8]) -> Result<Shader, Error> {
    let module = Module::parse(bytes)?;
    let name = module.entry_points().last().map(|entry_point| entry_point.name());
    let shader = Shader::specialized(&module, name, &Specialization::new())?;
    assert!(!shader.interface().to_string().is_empty());
    Ok(shader)
}

/// A mistake that only the Builder notices can't be traced to an instruction.
#[track_caller]
fn assert_located(error: &Error) {
    assert!(!matches!(error.kind(), ErrorKind::Compile(_)), "not located: {error}");
}

/// Returns whether the shader ran.
fn dispatch(shader: &Shader, options: &Options, mut lender: Lender<'_>) -> bool {
    let bindings = lender.bindings(shader);
    let groups = *pick(&[[1, 1, 1], [2, 2, 1], [5, 1, 2]], lender.random);
    let Ok(shader) = shader.with_images(&bindings) else { return false };
    let outcome = if lender.random.usize(..8) == 0 {
        DebugPipeline::sanitizing(&shader, options).map(|pipeline| {
            briefly(|cancel| pipeline.bind(groups, &bindings).on_print(drop).cancel_on(cancel).run())
        })
    } else {
        ComputePipeline::with_options(&shader, options).map(|pipeline| {
            briefly(|cancel| pipeline.bind(groups, &bindings)?.cancel_on(cancel).run_range(0..u64::MAX))
        })
    };
    match outcome.map_err(DispatchError::Spirv).flatten() {
        Ok(()) | Err(DispatchError::Cancelled) => return true,
        Err(DispatchError::Spirv(error)) => assert_located(&error),
        Err(DispatchError::Eval(error)) => panic!("{error}"),
        Err(_) => {}
    }
    false
}

/// Returns whether the shader ran.
fn draw(shader: &Shader, renderer: &mut Renderer, lender: Lender<'_>) -> bool {
    match pipeline(shader).and_then(|pipeline| render(shader, pipeline, renderer, lender)) {
        Ok(()) | Err(raster::Error::Cancelled) => return true,
        Err(raster::Error::Spirv(error)) => assert_located(&error),
        Err(raster::Error::Compile(error)) => panic!("not located: {error}"),
        Err(_) => {}
    }
    false
}

/// Pairs the shader with a valid one of the other stage, and feeds every input.
fn pipeline(shader: &Shader) -> Result<Pipeline, raster::Error> {
    let partner = match shader.stage() {
        ShaderStage::Vertex => {
            include_bytes!("../../../skvm-raster/tests/raster/shaders/flat.frag.spv").as_slice()
        }
        _ => include_bytes!("../../../skvm-raster/tests/raster/shaders/plain.vert.spv"),
    };
    let partner = &parse(partner).unwrap();
    let [vertex, fragment] =
        if shader.stage() == ShaderStage::Vertex { [shader, partner] } else { [partner, shader] };
    let feed = |pipeline: Pipeline, port: &Port| match *port {
        Port::Location { location, .. } => {
            let attribute = Attribute::new(Format::R32G32B32A32_SFLOAT);
            pipeline.attribute(location, attribute.buffer(usize::from(location > 0)))
        }
        _ => pipeline,
    };
    Ok(VertexShader::new(vertex)?.inputs().iter().fold(Pipeline::new(vertex, fragment)?, feed))
}

fn render(
    shader: &Shader,
    pipeline: Pipeline,
    renderer: &mut Renderer,
    mut lender: Lender<'_>,
) -> Result<(), raster::Error> {
    use Topology::*;
    let random = &mut lender.random.fork();
    let topology = *pick(&[TriangleList, TriangleStrip, TriangleFan, LineStrip, PointList], random);
    let pipeline = pipeline.topology(topology).depth_test(CompareOp::GreaterOrEqual).depth_write(true);
    let pipeline = if random.bool() { pipeline.blend(0, Blend::ALPHA) } else { pipeline };

    let visible = [(); 9].map(|()| [random.f32() * 3.0 - 1.5, random.f32() * 3.0 - 1.5, random.f32(), 1.0]);
    let positions = if random.usize(..4) == 0 { lender.buffer() } else { Arg::read(&visible) };
    let (vertex_buffers, bindings) = ([positions, lender.buffer()], lender.bindings(shader));
    let draw = Draw::new(&pipeline, 0..9).instances(0..2).vertex_buffers(&vertex_buffers).bindings(&bindings);

    let (size, samples) =
        ([(); 2].map(|()| random.u32(1..20)), *pick(&[Samples::One, Samples::Four], random));
    let mut attachment = |format: Format| {
        let len = size[0] * size[1] * samples.count() * format.size();
        Attachment::new(format, Arg::write(lender.bytes(len as usize)))
    };
    let color =
        attachment(*pick(&[Format::R8G8B8A8_UNORM, Format::R16G16B16_SFLOAT, Format::R8_UINT], random));
    let pass = Pass::new(size[0], size[1]).samples(samples).color(0, color);
    let pass = pass.depth_stencil(attachment(Format::D24_UNORM_S8_UINT)).draw(draw);
    renderer.prepare(&pass)?;
    briefly(|cancel| renderer.render_until(&pass, cancel))
}
