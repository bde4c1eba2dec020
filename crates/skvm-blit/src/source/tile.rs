//! Tile modes, also called spread or extend modes.

/// What lies beyond the ends of a gradient or the edges of an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Tile {
    /// The nearest colour.
    #[default]
    Pad,
    /// Copies.
    Repeat,
    /// Copies, every other one mirrored.
    Reflect,
    /// Nothing: it is transparent.
    Decal,
}
