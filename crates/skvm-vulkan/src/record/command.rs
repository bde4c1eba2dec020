//! The commands.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use skvm_raster::Clear;

use super::state::{DrawState, Resources};
use crate::objects::memory::Region;
use crate::objects::pipeline::{ComputePipeline, GraphicsPipeline};
use crate::objects::query::Queries;
use crate::objects::render_pass::Rendering;
use crate::objects::sync::Flag;
use crate::transfer::blit::Blit;
use crate::transfer::clear::ImageClear;
use crate::transfer::copy::ImageCopy;
use crate::transfer::resolve::Resolve;

/// Outside a rendering, each command ends before the next begins. So a barrier has nothing to do there, and nor
/// has a change of image layout.
#[derive(Clone)]
pub enum Command {
    Dispatch(Dispatch),

    BeginRendering(Arc<Rendering>),
    Draw(Draw),
    ClearAttachment {
        clear: Clear,
        rect: vk::Rect2D,
        layers: Range<u32>,
    },
    /// In a rendering, it makes what has been drawn visible to what is drawn next.
    Barrier,
    EndRendering,

    CopyBuffer {
        from: Region,
        to: Region,
    },
    FillBuffer {
        to: Region,
        word: u32,
    },
    UpdateBuffer {
        to: Region,
        bytes: Arc<[u8]>,
    },
    CopyImage(Box<ImageCopy>),
    ClearImage(ImageClear),
    Blit(Box<Blit>),
    Resolve(Resolve),

    ResetQueries(Queries),
    EndQuery(Queries),
    WriteTimestamp(Queries),
    CopyQueryResults {
        queries: Queries,
        to: Region,
        stride: usize,
        flags: vk::QueryResultFlags,
    },

    SetEvent {
        event: Arc<Flag>,
        is_set: bool,
    },
    WaitEvent(Arc<Flag>),
}

#[derive(Clone)]
pub struct Dispatch {
    pub pipeline: Arc<ComputePipeline>,
    pub resources: Arc<Resources>,
    pub grid: Grid,
}

#[derive(Clone)]
pub enum Grid {
    Direct {
        base: [u32; 3],
        groups: [u32; 3],
    },
    /// A `VkDispatchIndirectCommand`.
    Indirect(Region),
}

#[derive(Clone)]
pub struct Draw {
    pub pipeline: Arc<GraphicsPipeline>,
    pub resources: Arc<Resources>,
    pub state: Arc<DrawState>,
    /// The occlusion query that counts its samples.
    pub query: Option<Queries>,
    pub is_indexed: bool,
    pub source: DrawSource,
}

#[derive(Clone)]
pub enum DrawSource {
    Direct(DrawRange),
    /// Up to `max_count` records, or as many as the word in `count` says if that is fewer.
    Indirect {
        records: Region,
        stride: u32,
        max_count: u32,
        count: Option<Region>,
    },
}

/// The vertices and instances of a draw.
#[derive(Clone, Copy)]
pub struct DrawRange {
    /// Of vertices, or of indices.
    pub count: u32,
    pub first: u32,
    pub instance_count: u32,
    pub first_instance: u32,
    pub base_vertex: i32,
}
