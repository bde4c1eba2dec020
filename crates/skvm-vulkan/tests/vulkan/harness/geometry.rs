//! Vertices, in the pixels of a canvas of the usual size.

use ash::vk;

/// The width and height of a canvas, unless a test chooses others.
pub const SIDE: u32 = 8;

pub type Color = [f32; 4];

pub const NOTHING: Color = [0.0; 4];
pub const RED: Color = [1.0, 0.0, 0.0, 1.0];
pub const GREEN: Color = [0.0, 1.0, 0.0, 1.0];
pub const BLUE: Color = [0.0, 0.0, 1.0, 1.0];
pub const WHITE: Color = [1.0; 4];

/// A position in clip space, and a colour.
pub type Vertex = [[f32; 4]; 2];

pub fn vertex([x, y, z]: [f32; 3], color: Color) -> Vertex {
    let half = SIDE as f32 / 2.0;
    [[x / half - 1.0, y / half - 1.0, z, 1.0], color]
}

/// Two triangles that go counter-clockwise on the screen, and so face the front, at a depth of one half.
pub fn rect(edges: [u32; 4], color: Color) -> Vec<Vertex> {
    rect_at(edges, 0.5, color)
}

pub fn rect_at(edges: [u32; 4], depth: f32, color: Color) -> Vec<Vertex> {
    shaded_rect(edges.map(|edge| edge as f32), |x, y| vertex([x, y, depth], color))
}

/// A rectangle whose vertices are a function of x and y.
pub fn shaded_rect([left, top, right, bottom]: [f32; 4], corner: impl Fn(f32, f32) -> Vertex) -> Vec<Vertex> {
    let corners = [(left, top), (left, bottom), (right, top), (right, top), (left, bottom), (right, bottom)];
    corners.map(|(x, y)| corner(x, y)).to_vec()
}

/// A rectangle over the whole of a canvas of any size.
pub fn everywhere(color: Color) -> Vec<Vertex> {
    rect([0, 0, SIDE, SIDE], color)
}

/// The same triangles, facing the other way.
pub fn reversed(mut vertices: Vec<Vertex>) -> Vec<Vertex> {
    vertices.reverse();
    vertices
}

pub fn area([left, top, right, bottom]: [u32; 4]) -> vk::Rect2D {
    vk::Rect2D {
        offset: vk::Offset2D { x: left as i32, y: top as i32 },
        extent: vk::Extent2D { width: right - left, height: bottom - top },
    }
}

pub fn is_inside([left, top, right, bottom]: [u32; 4], x: u32, y: u32) -> bool {
    (left..right).contains(&x) && (top..bottom).contains(&y)
}
