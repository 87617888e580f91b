//! BLAS's ways to store vectors and matrices, turned into dense matrices and back.

use std::ops::Range;

use ndarray::{Array2, ShapeBuilder};

use super::{Blas, Operation, Triangle};
use crate::device::libraries::operands::runs;
use crate::device::libraries::{Operand, Value};
use crate::error::Result;

/// A matrix with all its elements present. A vector is a matrix of one column.
pub(super) type Dense = Array2<Value>;

/// Which of a matrix's elements are stored, and what the others are.
#[derive(Clone, Copy)]
pub(crate) enum Form {
    General,
    Symmetric(Triangle),
    Hermitian(Triangle),
    /// With `true`, the diagonal is not stored, and is all ones.
    Triangular(Triangle, bool),
}

/// An operand's name and address, and its increment or leading dimension.
pub(crate) type Stored = (&'static str, u64, i32);

impl Form {
    /// The stored rows of a column.
    fn rows(self, column: usize, height: usize) -> Range<usize> {
        let (triangle, is_unit) = match self {
            Self::General => return 0..height,
            Self::Symmetric(triangle) | Self::Hermitian(triangle) => (triangle, false),
            Self::Triangular(triangle, is_unit) => (triangle, is_unit),
        };
        match triangle {
            Triangle::Upper => 0..column + usize::from(!is_unit),
            Triangle::Lower => column + usize::from(is_unit)..height,
        }
    }

    /// The value of an element that is not stored or is on the diagonal. `mirrored` is the element with
    /// its row and column swapped.
    fn implied(self, is_on_diagonal: bool, mirrored: Value) -> Value {
        match (self, is_on_diagonal) {
            (Self::Hermitian(_), true) => mirrored.re.into(),
            (Self::Hermitian(_), false) => mirrored.conj(),
            (Self::Triangular(_, true), true) => Value::ONE,
            (Self::Triangular(..), false) => Value::ZERO,
            _ => mirrored,
        }
    }
}

impl Operation {
    pub(super) fn of(self, matrix: Dense) -> Dense {
        match self {
            Self::None => matrix,
            Self::Transpose => matrix.reversed_axes(),
            Self::Adjoint => matrix.reversed_axes().mapv_into(|value| value.conj()),
        }
    }

    /// The shape that a matrix has before this operation, given its shape afterwards.
    pub(super) fn before(self, [rows, columns]: [i32; 2]) -> [i32; 2] {
        if self == Self::None { [rows, columns] } else { [columns, rows] }
    }
}

impl Blas<'_, '_> {
    fn vector_at(
        &mut self,
        (name, start, step): Stored,
        count: i32,
    ) -> Result<(Operand, impl Iterator<Item = Range<u64>> + use<>)> {
        let operand = Operand { name, start, element: self.element };
        let count = count.max(0) as u64;
        let step = step.unsigned_abs().into();
        self.routine.reach(operand, count.checked_sub(1).map_or(0, |last| last * step + 1))?;
        Ok((operand, runs(0, count, step)))
    }

    /// Loads a vector. With a negative increment, it is stored from its last element to its first.
    pub(super) fn vector(&mut self, stored: Stored, count: i32) -> Result<Dense> {
        let ((operand, runs), mut values) = (self.vector_at(stored, count)?, Vec::new());
        runs.for_each(|run| self.routine.load(operand, run, &mut values));
        if stored.2 < 0 {
            values.reverse();
        }
        Ok(Dense::from_shape_vec([values.len(), 1], values).unwrap_or_default())
    }

    pub(super) fn set_vector(&mut self, stored: Stored, vector: &Dense) -> Result {
        let (operand, runs) = self.vector_at(stored, vector.len() as i32)?;
        let mut values = Vec::from_iter(vector.iter().copied());
        if stored.2 < 0 {
            values.reverse();
        }
        let mut values = values.into_iter();
        runs.for_each(|run| self.routine.store(operand, run, &mut values));
        Ok(())
    }

    /// Checks the arguments that describe a matrix.
    pub(super) fn check(
        &mut self,
        (name, _, leading): Stored,
        [rows, columns]: [i32; 2],
    ) -> Result {
        self.routine.demand(rows >= 0 && columns >= 0, || {
            format!("`{name}` would have {rows} rows and {columns} columns")
        })?;
        self.routine.demand(leading >= rows.max(1), || {
            format!("`{name}` has {rows} rows, but a leading dimension of {leading}; cuBLAS stores a matrix column by column")
        })
    }

    pub(super) fn matrix_at(&mut self, stored: Stored, shape: [i32; 2]) -> Result<Operand> {
        self.check(stored, shape)?;
        let operand = Operand { name: stored.0, start: stored.1, element: self.element };
        let [rows, columns] = shape.map(|size| size as u64);
        let count = if shape.contains(&0) { 0 } else { (columns - 1) * stored.2 as u64 + rows };
        self.routine.reach(operand, count).map(|()| operand)
    }

    pub(super) fn matrix(&mut self, stored: Stored, shape: [i32; 2], form: Form) -> Result<Dense> {
        let operand = self.matrix_at(stored, shape)?;
        let [height, width] = shape.map(|size| size as usize);
        let mut values = Vec::with_capacity(height * width);
        for column in (0..width).take_while(|_| height > 0) {
            let (rows, first) = (form.rows(column, height), column as u64 * stored.2 as u64);
            values.resize(column * height + rows.start, Value::ZERO);
            self.routine.load(
                operand,
                first + rows.start as u64..first + rows.end as u64,
                &mut values,
            );
        }
        values.resize(height * width, Value::ZERO);
        let matrix = Dense::from_shape_vec([height, width].f(), values).unwrap_or_default();
        Ok(match form {
            Form::General => matrix,
            _ => Dense::from_shape_fn([height, width], |(row, column)| {
                match row != column && form.rows(column, height).contains(&row) {
                    true => matrix[[row, column]],
                    false => form.implied(row == column, matrix[[column, row]]),
                }
            }),
        })
    }

    pub(super) fn set_matrix(&mut self, stored: Stored, matrix: &Dense, form: Form) -> Result {
        let operand = self.matrix_at(stored, [matrix.nrows() as i32, matrix.ncols() as i32])?;
        for (values, column) in
            matrix.columns().into_iter().zip(0..).take_while(|_| !matrix.is_empty())
        {
            let (rows, first) = (form.rows(column, values.len()), column as u64 * stored.2 as u64);
            let value = |row: usize| {
                if row == column { form.implied(true, values[row]) } else { values[row] }
            };
            self.routine.store(
                operand,
                first + rows.start as u64..first + rows.end as u64,
                &mut rows.map(value),
            );
        }
        Ok(())
    }
}
