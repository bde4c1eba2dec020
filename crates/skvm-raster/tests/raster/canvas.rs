//! A float framebuffer, and vertices in its pixels.

use proptest::test_runner::{Config, RngSeed};
use skvm::pixel::Format;
use skvm::spirv::{Module, Shader, Specialization};
use skvm::{Arg, BackendChoice, Options};
use skvm_raster::{Attachment, Attribute, Blend, Draw, Pass, Pipeline, Renderer, Samples};

pub type Color = [f32; 4];
/// A position in clip space, and a colour.
pub type Vertex = [[f32; 4]; 2];

pub const ONE: Color = [1.0; 4];

/// The compiled form of a file in `shaders/`.
macro_rules! spirv {
    ($name:literal) => {
        include_bytes!(concat!("shaders/", $name, ".spv"))
    };
}
pub(crate) use spirv;

/// Seeded property tests.
pub fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn shader(spirv: &[u8]) -> Shader {
    Shader::new(&Module::parse(spirv).unwrap()).unwrap()
}

pub fn linked(vertex: &Shader, fragment: &Shader) -> Pipeline {
    with_attributes(Pipeline::new(vertex, fragment).unwrap())
}

/// Feeds a pipeline from a buffer of [`Vertex`].
pub fn with_attributes(pipeline: Pipeline) -> Pipeline {
    let attribute = Attribute::new(Format::R32G32B32A32_SFLOAT).stride(32);
    pipeline.attribute(0, attribute).attribute(1, attribute.offset(16))
}

pub fn pipeline(fragment: &[u8]) -> Pipeline {
    linked(&shader(spirv!("plain.vert")), &shader(fragment))
}

/// Draws each primitive in the colour of its first vertex.
pub fn flat() -> Pipeline {
    pipeline(spirv!("flat.frag"))
}

/// Adds up those colours.
pub fn adding() -> Pipeline {
    flat().blend(0, Blend::ADD)
}

/// One of the cases of `probe.frag`.
pub fn probe(case: i32) -> Pipeline {
    specialized(spirv!("probe.frag"), case)
}

pub fn specialized(fragment: &[u8], case: i32) -> Pipeline {
    let module = Module::parse(fragment).unwrap();
    let fragment = Shader::specialized(&module, None, &Specialization::new().set(0, case)).unwrap();
    linked(&shader(spirv!("plain.vert")), &fragment)
}

pub fn draw<'a>(pipeline: &'a Pipeline, vertices: &'a [Vertex]) -> Draw<'a> {
    Draw::new(pipeline, 0..vertices.len() as u32).vertex_buffers(&[Arg::read(vertices)])
}

/// A vertex at a position in a framebuffer of 16×16 pixels.
pub fn at(x: f32, y: f32, color: Color) -> Vertex {
    [[x / 8.0 - 1.0, y / 8.0 - 1.0, 0.5, 1.0], color]
}

/// One counter-clockwise triangle that covers any framebuffer.
pub fn everywhere(depth: f32, color: Color) -> [Vertex; 3] {
    [[-1.0, -1.0], [-1.0, 3.0], [3.0, -1.0]].map(|[x, y]| [[x, y, depth, 1.0], color])
}

/// What `render` gives on every back end.
pub fn on_every_backend<T: PartialEq>(render: impl Fn(&mut Renderer) -> T) -> T {
    let renderer = |backend| Renderer::with_options(&Options::new().backend(backend));
    let results = BackendChoice::available().into_iter().map(|backend| render(&mut renderer(backend)));
    let same = |first, second| {
        assert!(first == second, "the back ends disagree");
        first
    };
    results.reduce(same).unwrap()
}

#[derive(Clone, Copy, Debug)]
pub struct Canvas {
    pub size: [u32; 2],
    pub samples: Samples,
    pub depth_stencil: Format,
}

pub const CANVAS: Canvas =
    Canvas { size: [16, 16], samples: Samples::One, depth_stencil: Format::D32_SFLOAT_S8_UINT };
pub const MULTISAMPLED: Canvas = Canvas { samples: Samples::Four, ..CANVAS };

pub struct Picture {
    size: [u32; 2],
    /// One sample's picture after another.
    pub samples: Vec<Color>,
}

impl Canvas {
    /// Starts from colour 0, depth 1 and stencil 0.
    pub fn render(self, draws: &[Draw<'_>]) -> Picture {
        let [width, height] = self.size;
        let bits = on_every_backend(|renderer| {
            let mut bits = vec![[!0u32; 4]; (width * height * self.samples.count()) as usize];
            let mut pass = Pass::new(width, height)
                .samples(self.samples)
                .color(0, Attachment::new(Format::R32G32B32A32_SFLOAT, Arg::write(&mut bits)).clear([0.0; 4]))
                .depth_stencil(Attachment::transient(self.depth_stencil).clear_depth_stencil(1.0, 0));
            pass.extend(draws.iter().cloned());
            renderer.render(&pass).unwrap();
            bits
        });
        Picture { size: self.size, samples: bytemuck::cast_slice(&bits).to_vec() }
    }
}

impl Picture {
    pub fn pixel(&self, x: u32, y: u32) -> Color {
        self.sample(x, y, 0)
    }

    pub fn sample(&self, x: u32, y: u32, sample: u32) -> Color {
        self.samples[((sample * self.size[1] + y) * self.size[0] + x) as usize]
    }

    /// The red of each pixel in the top left corner, as a digit, or as a dot if it is zero.
    pub fn digits(&self, columns: u32, rows: u32) -> Vec<String> {
        let digit = |x, y| char::from(b".123456789"[self.pixel(x, y)[0] as usize]);
        (0..rows).map(|y| (0..columns).map(|x| digit(x, y)).collect()).collect()
    }
}

#[track_caller]
pub fn assert_near(got: Color, want: Color) {
    assert!(got.iter().zip(want).all(|(got, want)| (got - want).abs() < 1e-4), "{got:?} is not {want:?}");
}
