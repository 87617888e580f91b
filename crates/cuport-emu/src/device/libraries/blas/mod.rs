//! The routines of BLAS on dense operands, on ndarray. Each is written once for all four types.

mod arrays;

use ndarray::{Axis, s};

use self::arrays::Dense;
pub(crate) use self::arrays::{Form, Stored};
use super::{Element, Routine, Value};
use crate::error::Result;

#[derive(Default, Clone, Copy)]
pub(crate) struct Handle {
    pub(crate) stream: u64,
    /// Whether scalars and results are in device memory.
    pub(crate) points_to_device: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operation {
    None,
    Transpose,
    Adjoint,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Triangle {
    Lower,
    Upper,
}

/// A triangular matrix, and what is done to it before it is used.
#[derive(Clone, Copy)]
pub(crate) struct Triangular {
    pub(crate) stored: Stored,
    pub(crate) triangle: Triangle,
    pub(crate) operation: Operation,
    pub(crate) is_unit: bool,
}

pub(crate) struct Blas<'r, 'a> {
    pub(crate) routine: &'r mut Routine<'a>,
    pub(crate) element: Element,
}

/// The magnitude of a complex number as `amax` and `asum` define it.
fn magnitude(value: &Value) -> f64 {
    value.re.abs() + value.im.abs()
}

/// Turns `right` into the solution of `matrix * solution = right`.
fn substitute(matrix: &Dense, is_upper: bool, mut right: Dense) -> Dense {
    let size = matrix.nrows();
    for row in (0..size).map(|step| if is_upper { size - 1 - step } else { step }) {
        let known = if is_upper { row + 1..size } else { 0..row };
        let sum = matrix.slice(s![row, known.clone()]).dot(&right.slice(s![known, ..]));
        right
            .row_mut(row)
            .zip_mut_with(&sum, |value, sum| *value = (*value - sum) / matrix[[row, row]]);
    }
    right
}

impl Blas<'_, '_> {
    /// Returns `factor * a * b`. Real operands are multiplied as reals, which is four times as fast and
    /// does not turn an infinity into a NaN.
    fn times(&self, factor: Value, a: &Dense, b: &Dense) -> Dense {
        let product = match self.element.is_complex {
            true => a.dot(b),
            false => a.mapv(|value| value.re).dot(&b.mapv(|value| value.re)).mapv(Value::from),
        };
        scaled(factor, product)
    }

    /// Loads a matrix that is going to be multiplied by `factor`. As in BLAS, it is not read if
    /// `factor` is zero, and zeros are returned.
    fn factor(
        &mut self,
        factor: Value,
        stored: Stored,
        shape: [i32; 2],
        form: Form,
    ) -> Result<Dense> {
        if factor != Value::ZERO {
            return self.matrix(stored, shape, form);
        }
        self.check(stored, shape)?;
        Ok(Dense::zeros(shape.map(|size| size as usize)))
    }

    fn general(
        &mut self,
        factor: Value,
        stored: Stored,
        operation: Operation,
        shape: [i32; 2],
    ) -> Result<Dense> {
        Ok(operation.of(self.factor(factor, stored, operation.before(shape), Form::General)?))
    }

    /// `c = term + beta * c`.
    fn accumulate(&mut self, term: Dense, beta: Value, c: Stored, form: Form) -> Result {
        let old = self.factor(beta, c, [term.nrows() as i32, term.ncols() as i32], form)?;
        self.set_matrix(c, &(term + scaled(beta, old)), form)
    }

    /// Loads `x` for a routine that does nothing unless the increment is positive, such as `scal`. With
    /// any other increment the vector is empty.
    fn forward(&mut self, n: i32, x: Stored) -> Result<Dense> {
        self.vector(x, if x.2 > 0 { n } else { 0 })
    }

    /// `amax` and `amin`: the index, counted from 1, of the first element with the largest or the
    /// smallest magnitude.
    pub(crate) fn extreme(&mut self, n: i32, x: Stored, is_largest: bool) -> Result<i32> {
        let sizes = self
            .forward(n, x)?
            .map(|value| if is_largest { -magnitude(value) } else { magnitude(value) });
        let first = sizes.iter().zip(1..).min_by(|(a, _), (b, _)| a.total_cmp(b));
        Ok(first.map_or(0, |(_, place)| place))
    }

    pub(crate) fn asum(&mut self, n: i32, x: Stored) -> Result<Value> {
        Ok(self.forward(n, x)?.map(magnitude).sum().into())
    }

    pub(crate) fn nrm2(&mut self, n: i32, x: Stored) -> Result<Value> {
        Ok(self.forward(n, x)?.fold(0.0, |length: f64, value| length.hypot(value.norm())).into())
    }

    pub(crate) fn scal(&mut self, n: i32, alpha: Value, x: Stored) -> Result {
        let vector = scaled(alpha, self.forward(n, x)?);
        self.set_vector(x, &vector)
    }

    pub(crate) fn dot(
        &mut self,
        n: i32,
        x: Stored,
        y: Stored,
        operation: Operation,
    ) -> Result<Value> {
        let (x, y) = (operation.of(self.vector(x, n)?), self.vector(y, n)?);
        Ok(x.iter().zip(&y).map(|(x, y)| x * y).sum())
    }

    pub(crate) fn axpy(&mut self, n: i32, alpha: Value, x: Stored, y: Stored) -> Result {
        if alpha == Value::ZERO {
            return Ok(());
        }
        let sum = scaled(alpha, self.vector(x, n)?) + self.vector(y, n)?;
        self.set_vector(y, &sum)
    }

    pub(crate) fn copy(&mut self, n: i32, x: Stored, y: Stored) -> Result {
        self.vector(x, n).and_then(|vector| self.set_vector(y, &vector))
    }

    pub(crate) fn swap(&mut self, n: i32, x: Stored, y: Stored) -> Result {
        let old = self.vector(y, n)?;
        self.copy(n, x, y).and_then(|()| self.set_vector(x, &old))
    }

    pub(crate) fn rot(
        &mut self,
        n: i32,
        x: Stored,
        y: Stored,
        cosine: Value,
        sine: Value,
    ) -> Result {
        let (a, b) = (self.vector(x, n)?, self.vector(y, n)?);
        self.set_vector(x, &(scaled(cosine, a.clone()) + scaled(sine, b.clone())))?;
        self.set_vector(y, &(scaled(cosine, b) - scaled(sine.conj(), a)))
    }

    fn stepping(&mut self, stored: Stored, count: i32) -> Result<Dense> {
        self.routine.demand(stored.2 != 0, || format!("the increment of `{}` is 0", stored.0))?;
        self.vector(stored, count)
    }

    /// `gemv`, `symv` and `hemv`.
    pub(crate) fn mv(
        &mut self,
        shape: [i32; 2],
        (a, form, operation): (Stored, Form, Operation),
        [alpha, beta]: [Value; 2],
        [x, y]: [Stored; 2],
    ) -> Result {
        let a = operation.of(self.factor(alpha, a, shape, form)?);
        if a.is_empty() {
            return Ok(());
        }
        let count =
            |factor: Value, count: usize| if factor == Value::ZERO { 0 } else { count as i32 };
        let x = self.stepping(x, count(alpha, a.ncols()))?;
        let old = self.stepping(y, count(beta, a.nrows()))?;
        let term =
            if x.is_empty() { Dense::zeros([a.nrows(), 1]) } else { self.times(alpha, &a, &x) };
        self.set_vector(y, &if old.is_empty() { term } else { term + scaled(beta, old) })
    }

    /// Returns `alpha * a * turn(b)`, where `turn` is the transpose or the adjoint. With `is_doubled`,
    /// `turn` of that product is added to it, as `syr2` and `her2k` need.
    fn outer(&self, alpha: Value, [a, b]: [Dense; 2], turn: Operation, is_doubled: bool) -> Dense {
        let term = self.times(alpha, &a, &turn.of(b));
        if is_doubled { turn.of(term.clone()) + term } else { term }
    }

    /// `ger`, `syr`, `her`, `syr2` and `her2`. If there is no `y`, `x` is used for both vectors.
    pub(crate) fn rank_one(
        &mut self,
        [m, n]: [i32; 2],
        alpha: Value,
        (x, y): (Stored, Option<Stored>),
        (a, form): (Stored, Form),
        turn: Operation,
    ) -> Result {
        self.matrix_at(a, [m, n])?;
        let vectors = [self.stepping(x, m)?, self.stepping(y.unwrap_or(x), n)?];
        let is_doubled = y.is_some() && !matches!(form, Form::General);
        self.accumulate(self.outer(alpha, vectors, turn, is_doubled), Value::ONE, a, form)
    }

    /// `syrk`, `herk`, `syr2k` and `her2k`. If there is no `b`, `a` is used for both matrices.
    pub(crate) fn rank_k(
        &mut self,
        [n, k]: [i32; 2],
        operation: Operation,
        [alpha, beta]: [Value; 2],
        (a, b): (Stored, Option<Stored>),
        (c, form): (Stored, Form),
    ) -> Result {
        self.matrix_at(c, [n, n])?;
        let factors = [
            self.general(alpha, a, operation, [n, k])?,
            self.general(alpha, b.unwrap_or(a), operation, [n, k])?,
        ];
        let turn = if matches!(form, Form::Hermitian(_)) {
            Operation::Adjoint
        } else {
            Operation::Transpose
        };
        self.accumulate(self.outer(alpha, factors, turn, b.is_some()), beta, c, form)
    }

    pub(crate) fn gemm(
        &mut self,
        [m, n, k]: [i32; 3],
        [alpha, beta]: [Value; 2],
        [a, b]: [(Stored, Operation); 2],
        c: Stored,
    ) -> Result {
        self.matrix_at(c, [m, n])?;
        let a = self.general(alpha, a.0, a.1, [m, k])?;
        let b = self.general(alpha, b.0, b.1, [k, n])?;
        self.accumulate(self.times(alpha, &a, &b), beta, c, Form::General)
    }

    pub(crate) fn geam(
        &mut self,
        shape: [i32; 2],
        [alpha, beta]: [Value; 2],
        [a, b]: [(Stored, Operation); 2],
        c: Stored,
    ) -> Result {
        self.matrix_at(c, shape)?;
        let sum = scaled(alpha, self.general(alpha, a.0, a.1, shape)?)
            + scaled(beta, self.general(beta, b.0, b.1, shape)?);
        self.set_matrix(c, &sum, Form::General)
    }

    /// `symm` and `hemm`.
    pub(crate) fn symm(
        &mut self,
        [m, n]: [i32; 2],
        is_left: bool,
        [alpha, beta]: [Value; 2],
        (a, form): (Stored, Form),
        [b, c]: [Stored; 2],
    ) -> Result {
        self.matrix_at(c, [m, n])?;
        let a = self.factor(alpha, a, [if is_left { m } else { n }; 2], form)?;
        let b = self.factor(alpha, b, [m, n], Form::General)?;
        let term = if is_left { self.times(alpha, &a, &b) } else { self.times(alpha, &b, &a) };
        self.accumulate(term, beta, c, Form::General)
    }

    /// Multiplies `b` by `a`, or by the inverse of `a` if `solves` is set.
    fn triangular(
        &mut self,
        a: Triangular,
        is_left: bool,
        b: Dense,
        solves: bool,
    ) -> Result<Dense> {
        let size = b.len_of(Axis(usize::from(!is_left))) as i32;
        let matrix = a.operation.of(self.matrix(
            a.stored,
            [size; 2],
            Form::Triangular(a.triangle, a.is_unit),
        )?);
        let is_upper = (a.triangle == Triangle::Upper) == (a.operation == Operation::None);
        Ok(match (solves, is_left) {
            (false, true) => self.times(Value::ONE, &matrix, &b),
            (false, false) => self.times(Value::ONE, &b, &matrix),
            (true, true) => substitute(&matrix, is_upper, b),
            (true, false) => {
                substitute(&matrix.reversed_axes(), !is_upper, b.reversed_axes()).reversed_axes()
            }
        })
    }

    /// `trmv` and `trsv`.
    pub(crate) fn trv(&mut self, n: i32, a: Triangular, x: Stored, solves: bool) -> Result {
        self.check(a.stored, [n, n])?;
        let vector = self.stepping(x, n)?;
        self.triangular(a, true, vector, solves).and_then(|result| self.set_vector(x, &result))
    }

    /// `trmm` and `trsm`, from `b` into `c`.
    pub(crate) fn trm(
        &mut self,
        shape: [i32; 2],
        alpha: Value,
        (a, is_left): (Triangular, bool),
        [b, c]: [Stored; 2],
        solves: bool,
    ) -> Result {
        self.matrix_at(c, shape)?;
        let b = scaled(alpha, self.factor(alpha, b, shape, Form::General)?);
        let result = if alpha == Value::ZERO { b } else { self.triangular(a, is_left, b, solves)? };
        self.set_matrix(c, &result, Form::General)
    }
}

/// Multiplies `matrix` by `factor`. A real factor is applied as a real, because its zero imaginary part
/// times an infinite element would give a NaN.
fn scaled(factor: Value, matrix: Dense) -> Dense {
    matrix.mapv_into(|value| if factor.im == 0.0 { value * factor.re } else { value * factor })
}
