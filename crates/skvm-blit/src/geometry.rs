//! Rectangles of pixels, and maps of the plane. `x` grows rightward and `y` downward.

use std::ops::Range;

/// A rectangle of whole pixels. It may be empty, and may lie off the surface.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rect {
    /// The first column.
    pub x: i32,
    /// The first row.
    pub y: i32,
    /// How many columns.
    pub width: u32,
    /// How many rows.
    pub height: u32,
}

impl Rect {
    /// From its top left pixel and its size.
    pub const fn new(x: i32, y: i32, width: u32, height: u32) -> Rect {
        Rect { x, y, width, height }
    }

    /// Part of one row.
    pub const fn span(x: i32, y: i32, width: u32) -> Rect {
        Rect::new(x, y, width, 1)
    }

    #[inline]
    pub(crate) fn is_empty(self) -> bool {
        self.width == 0 || self.height == 0
    }

    /// It must be on a surface, so that they don't overflow.
    #[inline]
    pub(crate) fn rows(self) -> Range<i32> {
        self.y..self.y + self.height.cast_signed()
    }

    /// Whether `other` is one row of pixels, all of them in this. Its sides must be under 2³¹, and one of the two must
    /// start on a surface, so that a difference that wraps is too large to pass.
    #[inline]
    pub(crate) fn contains_span(self, other: Rect) -> bool {
        let [column, row] =
            [other.x.wrapping_sub(self.x), other.y.wrapping_sub(self.y)].map(i32::cast_unsigned);
        let end = u64::from(column) + u64::from(other.width);
        other.height == 1 && other.width > 0 && row < self.height && end <= self.width.into()
    }

    #[inline]
    pub(crate) fn intersect(self, other: Rect) -> Rect {
        let overlap = |a: i32, a_len: u32, b: i32, b_len: u32| {
            let end = (i64::from(a) + i64::from(a_len)).min(i64::from(b) + i64::from(b_len));
            (a.max(b), (end - i64::from(a.max(b))).max(0) as u32)
        };
        let (x, width) = overlap(self.x, self.width, other.x, other.width);
        let (y, height) = overlap(self.y, self.height, other.y, other.height);
        Rect { x, y, width, height }
    }

    /// What lies above, left of, right of and below `inner`, which must be inside it.
    pub(crate) fn around(self, inner: Rect) -> [Rect; 4] {
        let (left, above) = (inner.x.abs_diff(self.x), inner.y.abs_diff(self.y));
        let (right, below) = (self.width - left - inner.width, self.height - above - inner.height);
        [
            Rect { height: above, ..self },
            Rect { x: self.x, width: left, ..inner },
            Rect { x: inner.x.saturating_add_unsigned(inner.width), width: right, ..inner },
            Rect { y: inner.y.saturating_add_unsigned(inner.height), height: below, ..self },
        ]
    }
}

/// An affine or perspective map of the plane.
///
/// ```
/// use skvm_blit::Transform;
///
/// let map = Transform::scale(2.0, 2.0).then(Transform::translate(10.0, 0.0));
/// assert_eq!(map.apply([1.0, 1.0]), [12.0, 2.0]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// In `f64`, so that the error of composing and inverting is below the precision of the `f32` result.
    rows: [[f64; 3]; 3],
}

impl Transform {
    /// Leaves every point where it is.
    pub const IDENTITY: Transform = Transform { rows: [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]] };

    /// The matrix with these rows, which multiplies the column `(x, y, 1)`.
    pub fn from_rows(rows: [[f32; 3]; 3]) -> Transform {
        Transform { rows: rows.map(|row| row.map(f64::from)) }
    }

    /// Moves every point.
    pub fn translate(x: f32, y: f32) -> Transform {
        Transform::from_rows([[1.0, 0.0, x], [0.0, 1.0, y], [0.0, 0.0, 1.0]])
    }

    /// Stretches each axis about the origin.
    pub fn scale(x: f32, y: f32) -> Transform {
        Transform::from_rows([[x, 0.0, 0.0], [0.0, y, 0.0], [0.0, 0.0, 1.0]])
    }

    /// Turns about the origin, from the x axis toward the y axis.
    pub fn rotate(degrees: f32) -> Transform {
        // The platform's sine and cosine differ from one system to the next.
        let (sin, cos) = libm::sincos(f64::from(degrees).to_radians());
        Transform::from_axis([0.0; 2], [cos, sin])
    }

    /// This map, followed by `next`.
    #[must_use]
    pub fn then(self, next: Transform) -> Transform {
        let product = |row: [f64; 3]| [0, 1, 2].map(|j| (0..3).map(|k| row[k] * self.rows[k][j]).sum());
        Transform { rows: next.rows.map(product) }
    }

    /// Where a point goes.
    pub fn apply(self, [x, y]: [f32; 2]) -> [f32; 2] {
        let [x, y, w] = self.rows.map(|[a, b, c]| a * f64::from(x) + b * f64::from(y) + c);
        [(x / w) as f32, (y / w) as f32]
    }

    /// Turns, scales and moves the plane so that `(0, 0)` lands on `origin` and `(1, 0)` on `origin + axis`.
    pub(crate) fn from_axis(origin: [f32; 2], [x, y]: [f64; 2]) -> Transform {
        Transform { rows: [[x, -y, origin[0].into()], [y, x, origin[1].into()], [0.0, 0.0, 1.0]] }
    }

    /// The inverse matrix. If this one is singular, the result holds NaNs or infinities.
    pub(crate) fn inverse(self) -> Transform {
        let at = |i: usize, j: usize| self.rows[i % 3][j % 3];
        let cofactor =
            |i: usize, j: usize| at(i + 1, j + 1) * at(i + 2, j + 2) - at(i + 1, j + 2) * at(i + 2, j + 1);
        let determinant: f64 = (0..3).map(|j| at(0, j) * cofactor(0, j)).sum();
        Transform { rows: [0, 1, 2].map(|i| [0, 1, 2].map(|j| cofactor(j, i) / determinant)) }
    }

    pub(crate) fn to_rows(self) -> [[f32; 3]; 3] {
        self.rows.map(|row| row.map(|x| x as f32))
    }
}

impl Default for Transform {
    fn default() -> Self {
        Transform::IDENTITY
    }
}
