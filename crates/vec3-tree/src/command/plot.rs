//! Draws the bodies as seen along z. A pixel's brightness follows the logarithm of the number of
//! bodies in it.

use std::path::Path;

use vec3_tree::{Body, Real, Vec3};

const SIDE: usize = 800;

/// The value that a `share` of `values` lie below.
fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.collect();
    let rank = (share * values.len() as f64) as usize;
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(rank, f64::total_cmp).1 }
}

pub(crate) fn draw<T: Real>(path: &Path, bodies: &[Body<T>]) -> anyhow::Result<()> {
    // The view is fitted to quantiles, so that it shows most bodies however far away the others
    // are.
    let points = || bodies.iter().map(|body| body.position.cast::<f64>());
    let middle = |axis: fn(Vec3<f64>) -> f64| {
        quantile(points().map(axis), 0.1).midpoint(quantile(points().map(axis), 0.9))
    };
    let (x, y) = (middle(|at| at.x), middle(|at| at.y));
    let half = 1.2 * quantile(points().map(|at| (at.x - x).abs().max((at.y - y).abs())), 0.9);
    let half = if half > 0.0 { half } else { 1.0 };

    let spot: i64 = if bodies.len() < 2000 { 3 } else { 2 };
    let mut counts = vec![0_u32; SIDE * SIDE];
    let pixel = |offset: f64| ((offset / half + 1.0).clamp(-1.0, 3.0) * SIDE as f64 / 2.0) as i64;
    for at in points() {
        let pixels =
            (0..spot * spot).map(|k| [pixel(at.x - x) + k % spot, pixel(y - at.y) + k / spot]);
        for [column, row] in
            pixels.filter(|place| place.iter().all(|index| (0..SIDE as i64).contains(index)))
        {
            counts[row as usize * SIDE + column as usize] += 1;
        }
    }
    let most = f64::from(counts.iter().copied().max().unwrap_or(0).max(2)).ln();
    let colour = |&count: &u32| match f64::from(count).ln() / most {
        _ if count == 0 => [6, 8, 20],
        level => {
            [70.0 + 400.0 * level, 110.0 + 140.0 * level, 200.0 - 260.0 * level * (1.0 - level)]
                .map(|channel| channel as u8)
        }
    };

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, SIDE as u32, SIDE as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder
        .write_header()?
        .write_image_data(&counts.iter().flat_map(colour).collect::<Vec<u8>>())?;
    cuport_toolkit::store::write(path, &file)?;
    let (left, right, low, high) = (x - half, x + half, y - half, y + half);
    eprintln!("drew x from {left:.4} to {right:.4}, and y from {low:.4} to {high:.4}");
    Ok(())
}
