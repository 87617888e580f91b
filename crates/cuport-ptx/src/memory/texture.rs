//! Texture sampling: which texels a sample reads, and how it blends them. The rounding matches what
//! was measured on an H100.

use crate::rounding::Format;

/// What a texel's channels hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Channel {
    Signed,
    Unsigned,
    Float,
}

/// What lies beyond a texture's edge.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[allow(missing_docs)]
pub enum Edge {
    Wrap,
    #[default]
    Clamp,
    Mirror,
    Border,
}

/// Texels in global memory.
#[derive(Debug, Clone, Copy)]
pub struct Image {
    /// The address of the first texel.
    pub address: u64,
    /// The number of texels along each axis, at least 1.
    pub size: [u64; 3],
    /// The bytes from one row to the next.
    pub pitch: u64,
    /// The kind of number in each channel.
    pub channel: Channel,
    /// The bytes in a channel: 1, 2 or 4.
    pub bytes: u64,
    /// The number of channels in a texel: 1, 2 or 4.
    pub channels: u64,
}

impl Image {
    /// The bytes in a texel.
    pub fn texel(&self) -> u64 {
        self.bytes * self.channels
    }

    pub(crate) fn address_of(&self, [x, y, z]: [u64; 3]) -> u64 {
        self.address + (z * self.size[1] + y) * self.pitch + x * self.texel()
    }
}

/// How an image is sampled.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sampler {
    /// What lies beyond the edge, for each axis.
    pub edges: [Edge; 3],
    /// Whether neighbouring texels are blended (linear filtering).
    pub linear: bool,
    /// Whether coordinates run from 0 to 1.
    pub normalized: bool,
    /// Whether integers are read as floats: from 0 to 1 if unsigned, and from -1 to 1 if signed.
    pub as_floats: bool,
    /// The bits of each channel of the colour that lies beyond an `Edge::Border`.
    pub border: [u32; 4],
}

/// One texel's part in a sample: its coordinates (`None` for the border), and its weight in 256ths.
pub(crate) type Tap = (Option<[u64; 3]>, u32);

impl Sampler {
    /// The indices of the two texels around a coordinate (`None` for the border), and the weight of
    /// the second in 256ths.
    #[inline(always)]
    pub(crate) fn axis(&self, axis: usize, coordinate: f32, size: u64) -> ([Option<u64>; 2], u32) {
        let edge = match self.edges[axis] {
            Edge::Wrap | Edge::Mirror if !self.normalized => Edge::Clamp,
            edge => edge,
        };
        let repeats = matches!(edge, Edge::Wrap | Edge::Mirror);
        let mut at = if coordinate.is_nan() || (repeats && coordinate.abs() > 1e9) {
            0.0
        } else {
            f64::from(coordinate).clamp(-1e9, 1e9)
        };
        if self.normalized {
            let steps = (256 * size.next_power_of_two()).max(1 << 21) as f64;
            at = (at * steps).floor() / steps * size as f64;
        }
        let size = size as i64;
        let mut fixed =
            if self.linear { (256.0 * at - 127.5).floor() as i64 } else { 256 * at.floor() as i64 };
        if edge == Edge::Clamp {
            fixed = fixed.clamp(0, 256 * (size - 1));
        }
        let texel = |index: i64| match edge {
            _ if (0..size).contains(&index) => Some(index),
            Edge::Wrap => Some(index.rem_euclid(size)),
            Edge::Mirror => Some(index.rem_euclid(2 * size).min((!index).rem_euclid(2 * size))),
            _ => None,
        };
        let (first, second) = (texel(fixed >> 8), texel((fixed >> 8) + 1));
        ([first.map(i64::cast_unsigned), second.map(i64::cast_unsigned)], (fixed & 255) as u32)
    }

    /// The four texels around a point, in the order of `tld4`.
    pub(crate) fn corners(&self, image: &Image, at: [f32; 2]) -> [Option<[u64; 3]>; 4] {
        let blending = Self { linear: true, ..*self };
        let [xs, ys] = [0, 1].map(|axis| {
            let size = image.size[axis];
            let is_clamped = self.edges[axis] == Edge::Clamp
                || (!self.normalized && self.edges[axis] != Edge::Border);
            let before_middle =
                at[axis] * if self.normalized { size as f32 } else { 1.0 } < 0.5 - 1.0 / 512.0;
            // At a clamped edge, `axis` may return any second texel, because a blend gives it no
            // weight. `tld4` returns all four texels, so it needs the edge texel twice.
            match blending.axis(axis, at[axis], size).0 {
                [first, second] if is_clamped && (before_middle || second.is_none()) => [first; 2],
                pair => pair,
            }
        });
        [(0, 1), (1, 1), (1, 0), (0, 0)].map(|(i, j)| Some([xs[i]?, ys[j]?, 0]))
    }

    /// The texels that a sample blends, with their weights. `plane` selects a layer or a cube's
    /// face, and then the third coordinate is not used.
    #[inline(always)]
    pub(crate) fn taps(
        &self,
        image: &Image,
        [x, y, z]: [f32; 3],
        plane: Option<u64>,
    ) -> impl Iterator<Item = Tap> {
        let ((xs, a), (ys, b)) = (self.axis(0, x, image.size[0]), self.axis(1, y, image.size[1]));
        let (zs, c) = plane.map_or_else(
            || self.axis(2, z, image.size[2]),
            |plane| ([Some(plane.min(image.size[2] - 1)), None], 0),
        );
        let share = |whole: u32, weight: u32| (whole * weight + 128) >> 8;
        let planes = zs.into_iter().zip([256 - c, c]).flat_map(move |(z, whole)| {
            let right = share(whole, a);
            let (near, far) = (share(whole - right, 256 - b), share(right, b));
            let place = move |i: usize, j: usize| Some([xs[i]?, ys[j]?, z?]);
            [
                (place(0, 0), near),
                (place(1, 0), right - far),
                (place(0, 1), whole - right - near),
                (place(1, 1), far),
            ]
        });
        planes.filter(|&(_, weight)| weight > 0)
    }

    /// Computes one channel of a sample. `parts` gives that channel's bits in each texel (`None`
    /// for the border), with the texel's weight.
    pub(crate) fn blend(
        &self,
        image: &Image,
        channel: usize,
        parts: impl Iterator<Item = (Option<u64>, u32)>,
    ) -> u32 {
        let bits = 8 * image.bytes as u32;
        let signed = |raw: u64| (raw << (64 - bits)) as i64 >> (64 - bits);
        let (mut sum, mut last) = (-0.0, 0);
        for (raw, weight) in parts {
            let value = match (raw, image.channel) {
                (None, _) => f32::from_bits(self.border[channel]).into(),
                (Some(raw), Channel::Float) => Format::of_width(bits).value(raw),
                (Some(raw), Channel::Unsigned) => raw as f64 / ((1_u64 << bits) - 1) as f64,
                (Some(raw), Channel::Signed) => {
                    (signed(raw) as f64 / ((1_u64 << (bits - 1)) - 1) as f64).max(-1.0)
                }
            };
            last = raw.map_or(self.border[channel], |raw| {
                if image.channel == Channel::Signed { signed(raw) as u32 } else { raw as u32 }
            });
            sum += value * f64::from(weight) / 256.0;
        }
        // The hardware blends integer texels with 16 bits of precision.
        let steps = if image.channel == Channel::Signed { 32_767.0 } else { 65_535.0 };
        match image.channel {
            Channel::Float if self.linear || bits == 16 => (sum as f32).to_bits(),
            _ if !self.as_floats => last,
            _ => (if self.linear { (sum * steps + 0.5 + 1e-7).floor() / steps } else { sum }
                as f32)
                .to_bits(),
        }
    }
}

/// The point at which a direction meets a cube map: its coordinates on a face, and that face's
/// index.
pub(crate) fn on_cube([x, y, z]: [f32; 3]) -> ([f32; 3], u64) {
    let (face, major, across, down) = match () {
        () if z.abs() >= x.abs().max(y.abs()) => (4, z, x * z.signum(), -y),
        () if y.abs() >= x.abs() => (2, y, x, z * y.signum()),
        () => (0, x, -z * x.signum(), -y),
    };
    (
        [across, down, 0.0].map(|part| (part / major.abs() + 1.0) / 2.0),
        face + u64::from(major < 0.0),
    )
}
