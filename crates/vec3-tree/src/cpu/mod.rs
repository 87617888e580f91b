//! The pure Rust back end.

mod tree;
mod walk;

use rayon::prelude::*;

use self::tree::Tree;
use crate::{Body, Error, Field, Gravity, Real};

pub(crate) fn advance<T: Real>(bodies: &mut [Body<T>], fields: &[Field<T>], kick: T, drift: T) {
    bodies.par_iter_mut().zip(fields).for_each(|(body, field)| {
        body.velocity = body.velocity + field.acceleration * kick;
        body.position = body.position + body.velocity * drift;
    });
}

pub(crate) fn evaluate<T: Real>(
    bodies: &[Body<T>],
    gravity: Gravity<T>,
    fields: &mut [Field<T>],
) -> Result<(), Error> {
    if !bodies.par_iter().all(|body| body.position.is_finite()) {
        return Err(crate::not_finite());
    } else if !bodies.is_empty() {
        let (tree, mut sorted) = (Tree::build(bodies, gravity), fields.to_vec());
        walk::groups(&tree, &tree.root, gravity.eps2, &mut sorted);
        tree.order.iter().zip(sorted).for_each(|(&(_, body), field)| fields[body as usize] = field);
    }
    Ok(())
}
