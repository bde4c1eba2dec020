//! Vectors and matrices of floats as wholes: products, inverses and geometry.

use smallvec::{SmallVec, smallvec};
use spirv::{GlslStd450Op, Op};

use super::float::{Float, Floats};
use super::float_ops::{Precision, pairs};
use super::{ShaderEmitter, Words};
use crate::spirv::analyze::types::{Kind, TypeId};
use crate::spirv::error::{Result, invalid};
use crate::spirv::instruction::{Id, Instruction};

/// Column by column. A vector is one column.
struct Matrix<'b> {
    elements: Floats<'b>,
    rows: usize,
}

impl<'b> Matrix<'b> {
    fn columns(&self) -> usize {
        self.elements.len() / self.rows
    }

    fn at(&self, row: usize, column: usize) -> Float<'b> {
        self.elements[column * self.rows + row]
    }

    fn from_fn(rows: usize, columns: usize, element: impl Fn(usize, usize) -> Float<'b>) -> Self {
        Matrix { elements: (0..rows * columns).map(|i| element(i % rows, i / rows)).collect(), rows }
    }

    fn transposed(&self) -> Self {
        Matrix::from_fn(self.columns(), self.rows, |row, column| self.at(column, row))
    }

    fn times(&self, other: &Self, precision: Precision) -> Result<Self> {
        if self.columns() != other.rows {
            invalid!("a product of {} columns with {} rows", self.columns(), other.rows);
        }
        Ok(Matrix::from_fn(self.rows, other.columns(), |row, column| {
            precision.sum_of_products((0..other.rows).map(|k| (self.at(row, k), other.at(k, column))))
        }))
    }

    /// Expands along the first column. The Builder merges the minors that repeat.
    fn determinant(&self, precision: Precision) -> Float<'b> {
        match self.rows {
            1 => self.elements[0],
            _ => {
                precision.sum_of_products((0..self.rows).map(|row| {
                    (alternating(self.at(row, 0), row), self.without(row, 0).determinant(precision))
                }))
            }
        }
    }

    fn without(&self, row: usize, column: usize) -> Self {
        let skip = |i, skipped| i + usize::from(i >= skipped);
        Matrix::from_fn(self.rows - 1, self.rows - 1, |i, j| self.at(skip(i, row), skip(j, column)))
    }

    fn inverse(&self, precision: Precision) -> Self {
        let determinant = self.determinant(precision);
        let scale = determinant.like(1.0) / determinant;
        Matrix::from_fn(self.rows, self.rows, |row, column| {
            self.without(column, row).determinant(precision) * alternating(scale, row + column)
        })
    }
}

fn alternating(x: Float<'_>, position: usize) -> Float<'_> {
    if position.is_multiple_of(2) { x } else { -x }
}

impl<'b> ShaderEmitter<'_, 'b> {
    fn matrix(&mut self, id: Id) -> Result<Matrix<'b>> {
        let (ty, elements) = (self.type_of(id)?, self.floats(id)?);
        let columns = if let Kind::Matrix { count, .. } = self.types[ty].kind { count as usize } else { 1 };
        Ok(Matrix { rows: elements.len() / columns, elements })
    }

    pub(super) fn linear_algebra(&mut self, instruction: Instruction<'_>, ty: TypeId) -> Result<Words<'b>> {
        let (x, precision) = (self.matrix(instruction.id(3))?, self.precision(instruction.id(2)));
        let result = match instruction.op {
            Op::Transpose => x.transposed(),
            Op::Dot | Op::VectorTimesMatrix => {
                x.transposed().times(&self.matrix(instruction.id(4))?, precision)?
            }
            Op::OuterProduct => x.times(&self.matrix(instruction.id(4))?.transposed(), precision)?,
            _ => x.times(&self.matrix(instruction.id(4))?, precision)?,
        };
        self.float_words(ty, result.elements)
    }

    pub(super) fn square_matrix(
        &mut self,
        op: GlslStd450Op,
        id: Id,
        precision: Precision,
    ) -> Result<Floats<'b>> {
        let matrix = self.matrix(id)?;
        if matrix.rows != matrix.columns() || matrix.rows < 2 {
            invalid!("{id} is not a square matrix");
        }
        Ok(match op {
            GlslStd450Op::Determinant => smallvec![matrix.determinant(precision)],
            _ => matrix.inverse(precision).elements,
        })
    }

    pub(super) fn geometry(
        &mut self,
        op: GlslStd450Op,
        ids: &[u32],
        precision: Precision,
    ) -> Result<Floats<'b>> {
        use GlslStd450Op::*;
        let operands: SmallVec<[Floats<'b>; 3]> =
            ids.iter().take(3).map(|&id| self.floats(Id(id))).collect::<Result<_>>()?;
        Ok(match (op, &operands[..]) {
            (Length, [x]) => smallvec![length(x, precision)],
            (Distance, [x, y]) => {
                let difference: Floats<'b> = pairs(x.clone(), y.clone()).map(|(x, y)| x - y).collect();
                smallvec![length(&difference, precision)]
            }
            (Normalize, [x]) if x.len() == 1 => smallvec![x[0] / x[0].abs()],
            (Normalize, [x]) => {
                let scale = precision.dot(x, x).inverse_sqrt();
                x.iter().map(|&x| x * scale).collect()
            }
            (Cross, [x, y]) if (x.len(), y.len()) == (3, 3) => [(1, 2), (2, 0), (0, 1)]
                .iter()
                .map(|&(i, j)| precision.mul_add(x[i], y[j], -(x[j] * y[i])))
                .collect(),
            (FaceForward, [normal, incident, reference]) => {
                let facing = precision.dot(reference, incident);
                normal.iter().map(|&n| Float::select(facing.lt(facing.like(0.0)), n, -n)).collect()
            }
            (Reflect, [incident, normal]) => {
                let along = precision.dot(normal, incident);
                incident
                    .iter()
                    .zip(normal)
                    .map(|(&i, &n)| precision.mul_add(-(along + along), n, i))
                    .collect()
            }
            (Refract, [incident, normal, eta]) => refract(incident, normal, eta[0], precision),
            _ => invalid!("the operands don't suit {op:?}"),
        })
    }
}

fn length<'b>(x: &[Float<'b>], precision: Precision) -> Float<'b> {
    if let [x] = x { x.abs() } else { precision.dot(x, x).sqrt() }
}

fn refract<'b>(
    incident: &[Float<'b>],
    normal: &[Float<'b>],
    eta: Float<'b>,
    precision: Precision,
) -> Floats<'b> {
    let cosine = precision.dot(normal, incident);
    let (zero, one) = (cosine.like(0.0), cosine.like(1.0));
    // The ratio can be narrower than the vectors, and a product takes the width of its left side.
    let eta = one * eta;
    let k = precision.mul_add(-(eta * eta), precision.mul_add(-cosine, cosine, one), one);
    let along = precision.mul_add(eta, cosine, k.sqrt());
    let component = |(&i, &n)| Float::select(k.lt(zero), zero, precision.mul_add(-along, n, eta * i));
    incident.iter().zip(normal).map(component).collect()
}
