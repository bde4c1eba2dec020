//! Attachments to draw into, and what they should then hold.

use std::cell::RefCell;
use std::collections::BTreeMap;

use ash::vk;

use super::dynamic_state::{made_dynamic, set_dynamic};
use super::geometry::{BLUE, Color, GREEN, NOTHING, RED, SIDE, Vertex, WHITE, area};
use super::gpu::Gpu;
use super::image::{COLOR, DEPTH, GENERAL, Image, STENCIL, image_info};
use super::render_pass::{Pass, Subpass, attachment};
use super::state::{GRAPHICS, State, Target, no_blending};

pub const RGBA8: vk::Format = vk::Format::R8G8B8A8_UNORM;
pub const RGBA32F: vk::Format = vk::Format::R32G32B32A32_SFLOAT;
pub const DEPTH_STENCIL: vk::Format = vk::Format::D32_SFLOAT_S8_UINT;

/// A canvas's attachments.
#[derive(Clone)]
pub struct Layout {
    pub colors: Vec<vk::Format>,
    pub depth_stencil: Option<vk::Format>,
    pub samples: u32,
    pub size: [u32; 2],
}

impl Layout {
    pub fn color(format: vk::Format) -> Self {
        Layout { colors: vec![format], depth_stencil: None, samples: 1, size: [SIDE; 2] }
    }

    pub fn plain() -> Self {
        Self::color(RGBA8)
    }

    pub fn with_depth(format: vk::Format) -> Self {
        Layout { depth_stencil: Some(format), ..Self::plain() }
    }
}

/// Colours start as zero, depth as one and stencil as zero. Every pass loads and stores them.
pub struct Canvas<'a> {
    pub colors: Vec<Image<'a>>,
    pub depth_stencil: Option<Image<'a>>,
    pub pass: Pass,
    gpu: &'a Gpu,
    layout: Layout,
    views: Vec<vk::ImageView>,
    /// Whether it uses all the dynamic state that the device has, and dynamic rendering if it has that.
    is_dynamic: bool,
    pipelines: RefCell<BTreeMap<String, vk::Pipeline>>,
}

impl<'a> Canvas<'a> {
    /// A canvas that uses a render pass, and pipelines that hold all their state.
    pub fn new(gpu: &'a Gpu, layout: Layout) -> Self {
        let samples = vk::SampleCountFlags::from_raw(layout.samples);
        let image = |&format: &vk::Format| gpu.image(image_info(format, layout.size).samples(samples));
        let colors = Vec::from_iter(layout.colors.iter().map(image));
        let depth_stencil = layout.depth_stencil.as_ref().map(image);

        let images = || colors.iter().chain(&depth_stencil);
        let count = colors.len() as u32;
        let subpass = Subpass {
            depth_stencil: layout.depth_stencil.map(|_| count),
            ..Subpass::drawing(&Vec::from_iter(0..count))
        };
        let render_pass = gpu.render_pass(&Vec::from_iter(images().map(attachment)), &[subpass]);
        let views = Vec::from_iter(images().map(Image::view));
        let pass = gpu.framebuffer(render_pass, &views, [layout.size[0], layout.size[1], 1]);

        let pipelines = RefCell::default();
        let canvas = Canvas { colors, depth_stencil, pass, gpu, layout, views, is_dynamic: false, pipelines };
        canvas.clear();
        canvas
    }

    /// One canvas as [`new`](Self::new) makes it, and one that does with commands all that can be so done.
    pub fn both(gpu: &'a Gpu, layout: Layout) -> impl Iterator<Item = Self> {
        [false, true].into_iter().map(move |is_dynamic| {
            println!("With {} state:", if is_dynamic { "dynamic" } else { "static" });
            Canvas { is_dynamic, ..Canvas::new(gpu, layout.clone()) }
        })
    }

    pub fn clear(&self) {
        self.colors.iter().for_each(|image| image.clear([0; 4]));
        self.depth_stencil.iter().for_each(|image| image.clear_depth_stencil(1.0, 0));
    }

    fn has_render_pass(&self) -> bool {
        !(self.is_dynamic && self.gpu.has("dynamic_rendering"))
    }

    fn with_aspect(&self, aspect: vk::ImageAspectFlags) -> Option<&Image<'a>> {
        self.depth_stencil.as_ref().filter(|image| image.format.aspects().contains(aspect))
    }

    pub fn state(&self) -> State {
        let format =
            |aspect| self.with_aspect(aspect).map_or(vk::Format::UNDEFINED, |image| image.info.format);
        let mut state = self.pass.state(self.gpu, 0);
        if !self.has_render_pass() {
            let colors = self.layout.colors.clone();
            state.target =
                Target::Rendering { colors, depth: format(DEPTH), stencil: format(STENCIL), view_mask: 0 };
        }
        state.blend = vec![no_blending(); self.colors.len()];
        state.multisample.rasterization_samples = vk::SampleCountFlags::from_raw(self.layout.samples);
        state
    }

    /// Records a pass, with the commands of `record` inside it.
    pub fn in_pass(&self, cmd: vk::CommandBuffer, record: impl FnOnce()) {
        if self.has_render_pass() {
            return self.gpu.in_pass(cmd, &self.pass.begin_info(), record);
        }
        let attach = |&view| vk::RenderingAttachmentInfo::default().image_view(view).image_layout(GENERAL);
        let attachments = Vec::from_iter(self.views.iter().map(attach));
        let (colors, depth_stencil) = attachments.split_at(self.colors.len());
        let whole = area([0, 0, self.layout.size[0], self.layout.size[1]]);
        let mut info =
            vk::RenderingInfo::default().render_area(whole).layer_count(1).color_attachments(colors);
        if self.with_aspect(DEPTH).is_some() {
            info = info.depth_attachment(&depth_stencil[0]);
        }
        if self.with_aspect(STENCIL).is_some() {
            info = info.stencil_attachment(&depth_stencil[0]);
        }
        unsafe { self.gpu.cmd_begin_rendering(cmd, &info) };
        record();
        unsafe { self.gpu.cmd_end_rendering(cmd) };
    }

    #[track_caller]
    pub fn render(&self, record: impl FnOnce(vk::CommandBuffer)) {
        self.gpu.run(|cmd| self.in_pass(cmd, || record(cmd)));
    }

    /// Puts a state into effect. States that differ only in what is dynamic share a pipeline.
    pub fn bind(&self, cmd: vk::CommandBuffer, state: &State) {
        let gpu = self.gpu;
        let fixed = if self.is_dynamic { made_dynamic(gpu, state) } else { state.clone() };
        let mut pipelines = self.pipelines.borrow_mut();
        let pipeline = *pipelines.entry(format!("{fixed:?}")).or_insert_with(|| fixed.pipeline(gpu));
        unsafe { gpu.cmd_bind_pipeline(cmd, GRAPHICS, pipeline) };
        gpu.bind_set(cmd, GRAPHICS, &state.set);
        if self.is_dynamic {
            set_dynamic(gpu, cmd, state);
        }
    }

    pub fn record_draw(&self, cmd: vk::CommandBuffer, state: &State, vertices: &[Vertex]) {
        self.bind(cmd, state);
        self.gpu.draw_vertices(cmd, vertices);
    }

    /// Runs a pass that has one draw.
    #[track_caller]
    pub fn draw(&self, state: &State, vertices: &[Vertex]) {
        self.render(|cmd| self.record_draw(cmd, state, vertices));
    }

    /// What each sample of each pixel holds.
    fn values(&self, image: &Image, aspect: vk::ImageAspectFlags) -> Vec<[f64; 4]> {
        if self.layout.samples == 1 { image.values(aspect) } else { self.gpu.fetch_all(image, aspect) }
    }

    pub fn pixels(&self) -> Vec<[f64; 4]> {
        self.values(&self.colors[0], COLOR)
    }

    pub fn depths(&self) -> Vec<f64> {
        self.values(self.with_aspect(DEPTH).unwrap(), DEPTH).iter().map(|value| value[0]).collect()
    }

    pub fn stencils(&self) -> Vec<u8> {
        self.values(self.with_aspect(STENCIL).unwrap(), STENCIL).iter().map(|value| value[0] as u8).collect()
    }

    /// Checks the first attachment against [a picture](assert_picture).
    #[track_caller]
    pub fn assert_picture(&self, picture: &str) {
        assert_picture(&self.pixels(), picture);
    }

    /// Checks the first attachment against a function of x and y.
    #[track_caller]
    pub fn assert_pixels(&self, wanted: impl Fn(u32, u32) -> Color) {
        assert_pixels(&self.pixels(), self.layout.size[0], wanted);
    }

    #[track_caller]
    pub fn assert_depths(&self, tolerance: f64, wanted: impl Fn(u32, u32) -> f64) {
        for (index, found) in (0..).zip(self.depths()) {
            let (x, y) = (index % self.layout.size[0], index / self.layout.size[0]);
            assert!(
                (found - wanted(x, y)).abs() <= tolerance,
                "depth at {x}, {y} is {found}, not {}",
                wanted(x, y)
            );
        }
    }
}

/// Whether two colours are within one step of an 8-bit channel.
pub fn is_near(found: [f64; 4], wanted: Color) -> bool {
    found.iter().zip(wanted).all(|(found, wanted)| (found - f64::from(wanted)).abs() <= 1.01 / 255.0)
}

#[track_caller]
pub fn assert_pixels(pixels: &[[f64; 4]], width: u32, wanted: impl Fn(u32, u32) -> Color) {
    assert!(!pixels.is_empty());
    for (index, &found) in (0..).zip(pixels) {
        let (x, y) = (index % width, index / width);
        assert!(is_near(found, wanted(x, y)), "pixel {x}, {y} is {found:?}, not {:?}", wanted(x, y));
    }
}

/// Checks pixels against rows of the letters R, G, B and W, with a dot for zero and `?` for anything.
///
/// The rows that the picture leaves out must be zero.
#[track_caller]
pub fn assert_picture(pixels: &[[f64; 4]], picture: &str) {
    let palette = [('.', NOTHING), ('R', RED), ('G', GREEN), ('B', BLUE), ('W', WHITE)];
    let letter =
        |&pixel| palette.iter().find(|(_, color)| is_near(pixel, *color)).map_or('*', |entry| entry.0);
    let found = Vec::from_iter(pixels.iter().map(letter));
    let mut wanted = Vec::from_iter(picture.chars().filter(|letter| !letter.is_whitespace()));
    assert!(wanted.len() <= found.len(), "the picture is too large");
    wanted.resize(found.len(), '.');

    if found.iter().zip(&wanted).any(|(found, wanted)| found != wanted && *wanted != '?') {
        let width = picture.split_whitespace().next().map_or(SIDE as usize, str::len);
        let rows = found.chunks(width).zip(wanted.chunks(width));
        let rows = rows
            .map(|(found, wanted)| format!("{}   {}\n", String::from_iter(found), String::from_iter(wanted)));
        panic!("found the left picture, and wanted the right:\n{}", String::from_iter(rows));
    }
}
