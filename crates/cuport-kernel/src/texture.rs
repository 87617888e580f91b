//! Texture fetches on slices. They are computed in software, with the same rounding as a GPU's
//! texture unit.

use core::any::Any;

use crate::{Cursor, Float, Global, Plain, machine};
use crate::{char2, char4, float2, float4, short2, short4, uchar2, uchar4, ushort2, ushort4};

/// `tex1Dfetch`: an element, or zero if `index` is outside the slice.
#[inline(always)]
pub fn fetch<T: Plain + Default>(texels: &[T], index: i32) -> T {
    texels.get(index as usize).copied().unwrap_or_default()
}

/// A texel that can be read as floats.
pub trait Texel: Plain + Default {
    /// The type that the texel is read as: `f32`, `float2` or `float4`.
    type Floats;
    /// A blend of integer texels is rounded to a multiple of `1 / STEPS`. For float texels this is
    /// 0, and the blend is not rounded in that way.
    #[doc(hidden)]
    const STEPS: f64;

    #[doc(hidden)]
    fn channels(self) -> [f32; 4];
    #[doc(hidden)]
    fn exact_channels(self) -> [f64; 4];
    #[doc(hidden)]
    fn of_channels(channels: [f32; 4]) -> Self::Floats;

    /// The texel as `cudaReadModeNormalizedFloat` reads it. Unsigned integers are scaled to run
    /// from 0 to 1, and signed ones from -1 to 1. Floats stay as they are.
    #[inline(always)]
    fn floats(self) -> Self::Floats {
        Self::of_channels(self.channels())
    }
}

macro_rules! texels {
    ($($number:ident $two:ident $four:ident: $one:expr, $steps:literal;)*) => {$(
        texels!(@ $number, $one, $steps, |v| [v, 0 as _, 0 as _, 0 as _], f32, |c| c[0], $number);
        texels!(@ $two, $one, $steps, |v| [v.x, v.y, 0 as _, 0 as _], float2, |c| float2::new(c[0], c[1]), $number);
        texels!(@ $four, $one, $steps, |v| [v.x, v.y, v.z, v.w], float4, |c| float4::new(c[0], c[1], c[2], c[3]), $number);
    )*};
    (@ $texel:ty, $one:expr, $steps:literal, |$v:ident| $parts:expr, $floats:ty, |$c:ident| $whole:expr, $number:ty) => {
        impl Texel for $texel {
            type Floats = $floats;
            const STEPS: f64 = $steps;

            #[inline(always)]
            fn channels(self) -> [f32; 4] {
                let $v = self;
                $parts.map(|part: $number| if $steps == 0.0 { f32::from(part) } else { (f32::from(part) / $one).max(-1.0) })
            }

            #[inline(always)]
            fn exact_channels(self) -> [f64; 4] {
                let $v = self;
                $parts.map(|part: $number| if $steps == 0.0 { f64::from(part) } else { (f64::from(part) / $one).max(-1.0) })
            }

            #[inline(always)]
            fn of_channels($c: [f32; 4]) -> $floats {
                $whole
            }
        }
    };
}

texels! {
    i8 char2 char4: 127.0, 32_767.0;
    u8 uchar2 uchar4: 255.0, 65_535.0;
    i16 short2 short4: 32_767.0, 32_767.0;
    u16 ushort2 ushort4: 65_535.0, 65_535.0;
    f32 float2 float4: 1.0, 0.0;
}

/// A texel of `N` floats of 16 bits, which is read as `f32`, `float2` or `float4`.
#[allow(non_camel_case_types)]
pub type halves<const N: usize> = [u16; N];

fn widened(half: u16) -> f32 {
    let (sign, rest) = (u32::from(half >> 15) << 31, u32::from(half & 0x7fff) << 13);
    let size = match half >> 10 & 31 {
        31 => f32::from_bits(rest | 0xff << 23),
        _ => f32::from_bits(rest) * f32::from_bits((127 + 112) << 23),
    };
    f32::from_bits(size.to_bits() | sign)
}

macro_rules! of_halves {
    ($($count:literal $floats:ty),*) => {$(
        impl Texel for halves<$count> {
            type Floats = $floats;
            const STEPS: f64 = 0.0;

            #[inline(always)]
            fn channels(self) -> [f32; 4] {
                core::array::from_fn(|index| self.get(index).copied().map_or(0.0, widened))
            }

            #[inline(always)]
            fn exact_channels(self) -> [f64; 4] {
                self.channels().map(f64::from)
            }

            #[inline(always)]
            fn of_channels(channels: [f32; 4]) -> $floats {
                <$floats>::of_channels(channels)
            }
        }
    )*};
}

of_halves!(1 f32, 2 float2, 4 float4);

/// `cudaTextureAddressMode`: what lies beyond a texture's edge.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Edge {
    /// The texture repeats. This needs normalised coordinates, and acts as `Clamp` without them.
    Wrap,
    /// The texel at the edge repeats.
    Clamp,
    /// The texture repeats as its mirror image. This too acts as `Clamp` without normalised coordinates.
    Mirror,
    /// Everything beyond the edge is zero.
    Border,
}

/// The shape of a texture whose texels are in a slice, and how to read it. A kernel takes it by value.
///
/// ```
/// # use cuport_kernel::Sampler;
/// let sampler = Sampler::new([2, 2, 1]).linear();
/// assert_eq!(sampler.sample(&[0.0_f32, 1.0, 2.0, 3.0], [1.0, 1.0]), 1.5);
/// ```
// `cuport-replay` writes these fields, in this order.
#[derive(Debug, Clone, Copy, Default, PartialEq, cuport_derive::Plain)]
#[repr(C)]
pub struct Sampler {
    size: [u32; 3],
    pitch: u32,
    edges: [u32; 3],
    is_linear: u32,
    is_normalized: u32,
}

/// If `value` is a sampler that neither blends nor does anything but clamp, the same with those settings as
/// constants. A kernel is compiled once more for such samplers, without the tests of their settings.
#[inline(always)]
pub fn simple_sampler<T: Any>(mut value: T) -> Option<T> {
    let own = <dyn Any>::downcast_mut::<Sampler>(&mut value)
        .filter(|it| it.is_linear == 0 && it.is_plain::<3>())?;
    *own = Sampler::new(own.size).pitched(own.pitch);
    Some(value)
}

impl Sampler {
    /// A sampler for a texture with `size` texels along the three axes. It does not blend, takes
    /// coordinates in texels, and clamps at the edges.
    pub const fn new(size: [u32; 3]) -> Self {
        Self {
            size,
            pitch: size[0],
            edges: [Edge::Clamp as u32; 3],
            is_linear: 0,
            is_normalized: 0,
        }
    }

    /// Sets the distance from one row to the next, in texels.
    pub const fn pitched(self, pitch: u32) -> Self {
        Self { pitch, ..self }
    }

    /// `addressMode`, for each axis.
    pub const fn with_edges(self, [x, y, z]: [Edge; 3]) -> Self {
        Self { edges: [x as u32, y as u32, z as u32], ..self }
    }

    /// `cudaFilterModeLinear`.
    pub const fn linear(self) -> Self {
        Self { is_linear: 1, ..self }
    }

    /// Makes the coordinates run from 0 to 1, instead of counting texels.
    pub const fn normalized(self) -> Self {
        Self { is_normalized: 1, ..self }
    }

    /// The texels of one layer of a layered texture, whose third size counts the layers. A layer
    /// beyond the last is the last.
    #[inline(always)]
    #[track_caller]
    pub fn layer<T>(self, texels: &[T], layer: i32) -> &[T] {
        let layer = (layer as u32).min(self.size[2].saturating_sub(1)) as usize;
        &texels[layer * self.size[1] as usize * self.pitch as usize..]
    }

    /// `texCubemap`: samples the face that `direction` points at. The faces are six layers, and `cube`
    /// chooses among several such sets.
    #[inline]
    #[track_caller]
    pub fn sample_cube<T: Texel>(self, texels: &[T], direction: [f32; 3], cube: i32) -> T::Floats {
        let [x, y, z] = direction;
        let (face, toward, on_face) = match direction.map(f32::abs) {
            [a, b, c] if c >= a.max(b) => (4, z, [x * z.signum(), -y]),
            [a, b, _] if b >= a => (2, y, [x, z * y.signum()]),
            _ => (0, x, [-z * x.signum(), -y]),
        };
        let layer = cube.wrapping_mul(6).wrapping_add(face + i32::from(toward < 0.0));
        let at = on_face.map(|part| (part / toward.abs() + 1.0) / 2.0);
        self.normalized().with_edges([Edge::Clamp; 3]).sample(self.layer(texels, layer), at)
    }

    /// The `T` at a place of a surface, whose `bytes` hold texels of that size. As in CUDA, the first
    /// coordinate counts bytes. It panics if the place is outside.
    #[inline(always)]
    #[track_caller]
    pub fn surface<T: Plain, const N: usize>(
        self,
        bytes: &[Global<u8>],
        at: [i32; N],
    ) -> &Global<T> {
        let [x, y, z] =
            core::array::from_fn(|axis| at.get(axis).map_or(0, |&at| at as u32 as usize));
        let [width, height, depth] = self.size.map(|size| size as usize);
        let texel = bytes.len() / (self.pitch as usize * height * depth).max(1);
        assert!(x < width * texel && y < height && z < depth, "a place is outside its surface");
        Cursor::new(bytes).part::<T>((z * height + y) * self.pitch as usize * texel + x).element()
    }

    #[inline(always)]
    fn edge(self, axis: usize) -> Edge {
        match self.edges[axis] {
            0 if self.is_normalized != 0 => Edge::Wrap,
            2 if self.is_normalized != 0 => Edge::Mirror,
            3 => Edge::Border,
            _ => Edge::Clamp,
        }
    }

    /// Converts a coordinate to texels. A normalised coordinate is first rounded down to a fixed
    /// number of fractional bits, as in a GPU's texture unit.
    #[inline(always)]
    fn scaled(self, axis: usize, coordinate: f32) -> f64 {
        let repeats = matches!(self.edge(axis), Edge::Wrap | Edge::Mirror);
        let is_lost = coordinate.is_nan() || (repeats && coordinate.abs() > 1e9);
        let at = if is_lost { 0.0 } else { f64::from(coordinate.clamp(-1e9, 1e9)) };
        if self.is_normalized == 0 {
            return at;
        }
        let steps = (256 * u64::from(self.size[axis]).next_power_of_two()).max(1 << 21) as f64;
        Float::floor(at * steps) / steps * f64::from(self.size[axis])
    }

    /// Applies the axis's [`Edge`] to `index`. Returns an index within the texture, or `None` for
    /// the border.
    #[inline(always)]
    fn inside(self, axis: usize, index: i64) -> Option<usize> {
        let size = i64::from(self.size[axis].max(1));
        let index = match self.edge(axis) {
            _ if (0..size).contains(&index) => index,
            Edge::Clamp => index.max(0).min(size - 1),
            Edge::Wrap => index.rem_euclid(size),
            Edge::Mirror => index.rem_euclid(2 * size).min((!index).rem_euclid(2 * size)),
            Edge::Border => return None,
        };
        Some(index as usize)
    }

    #[inline(always)]
    #[track_caller]
    fn texel<T: Plain + Default>(self, texels: &[T], place: [Option<usize>; 3]) -> T {
        let [Some(x), Some(y), Some(z)] = place else { return T::default() };
        texels[(z * self.size[1] as usize + y) * self.pitch as usize + x]
    }

    /// `tex1D`, `tex2D` or `tex3D` without blending: the texel that a point is in.
    /// It panics if `texels` is shorter than the shape says.
    #[inline(always)]
    #[track_caller]
    pub fn nearest<T: Plain + Default, const N: usize>(self, texels: &[T], at: [f32; N]) -> T {
        if self.is_plain::<N>() {
            self.clamped(texels, at)
        } else {
            self.copied().addressed(texels, at)
        }
    }

    /// A call takes a sampler through memory. With this copy, it is put there only where the call is made.
    #[inline(always)]
    fn copied(self) -> Self {
        let Self { size: [x, y, z], pitch, edges: [a, b, c], is_linear, is_normalized } = self;
        Self {
            size: [x, y, z],
            pitch: machine::opaque(pitch),
            edges: [a, b, c],
            is_linear,
            is_normalized,
        }
    }

    /// Whether it counts texels and clamps, as most samplers do.
    #[inline(always)]
    fn is_plain<const N: usize>(self) -> bool {
        let border = |axis: usize| (axis < N) & (self.edges[axis] == Edge::Border as u32);
        (self.is_normalized == 0) & !(border(0) | border(1) | border(2))
    }

    /// `nearest` for a plain sampler. A negative number and a NaN both become 0.
    #[inline(always)]
    #[track_caller]
    fn clamped<T: Plain, const N: usize>(self, texels: &[T], at: [f32; N]) -> T {
        let along = |axis: usize| match axis < N {
            true => (at[axis] as u32).min(self.size[axis].saturating_sub(1)) as usize,
            false => 0,
        };
        texels[(along(2) * self.size[1] as usize + along(1)) * self.pitch as usize + along(0)]
    }

    /// `nearest` for any sampler.
    #[inline(never)]
    #[track_caller]
    fn addressed<T: Plain + Default, const N: usize>(self, texels: &[T], at: [f32; N]) -> T {
        let mut place = [Some(0); 3];
        for axis in 0..N {
            place[axis] = self.inside(axis, Float::floor(self.scaled(axis, at[axis])) as i64);
        }
        self.texel(texels, place)
    }

    /// Reads the texture at a point, as floats. A [`linear`](Self::linear) sampler blends the
    /// texels around the point, and any other takes the [`nearest`](Self::nearest) texel.
    #[inline(always)]
    #[track_caller]
    pub fn sample<T: Texel, const N: usize>(self, texels: &[T], at: [f32; N]) -> T::Floats {
        if (self.is_linear == 0) & self.is_plain::<N>() {
            self.clamped(texels, at).floats()
        } else if self.is_linear == 0 {
            self.copied().addressed(texels, at).floats()
        } else {
            self.copied().blend(texels, at)
        }
    }

    /// Blends the texels around a point. As in a GPU's texture unit, each weight is a multiple of 1/256.
    #[inline(never)]
    #[track_caller]
    fn blend<T: Texel, const N: usize>(self, texels: &[T], at: [f32; N]) -> T::Floats {
        let (mut pairs, mut weights) = ([[Some(0); 2]; 3], [0; 3]);
        for axis in 0..N {
            let mut fixed = Float::floor(256.0 * self.scaled(axis, at[axis]) - 127.5) as i64;
            if self.edge(axis) == Edge::Clamp {
                fixed = fixed.min(256 * (i64::from(self.size[axis]) - 1)).max(0);
            }
            pairs[axis] = [self.inside(axis, fixed >> 8), self.inside(axis, (fixed >> 8) + 1)];
            weights[axis] = (fixed & 255) as u32;
        }
        let (share, [a, b, c]) = (|whole: u32, weight: u32| (whole * weight + 128) >> 8, weights);
        let mut sums = [-0.0; 4];
        for (k, whole) in [(0, 256 - c), (1, c)] {
            let right = share(whole, a);
            let (near, far) = (share(whole - right, 256 - b), share(right, b));
            for (i, j, weight) in
                [(0, 0, near), (1, 0, right - far), (0, 1, whole - right - near), (1, 1, far)]
            {
                if weight > 0 {
                    let parts = self
                        .texel(texels, [pairs[0][i], pairs[1][j], pairs[2][k]])
                        .exact_channels();
                    (0..4).for_each(|channel| {
                        sums[channel] += parts[channel] * f64::from(weight) / 256.0
                    });
                }
            }
        }
        let stepped = |sum: f64| Float::floor(sum * T::STEPS + 0.5 + 1e-7) / T::STEPS;
        T::of_channels(sums.map(|sum| if T::STEPS == 0.0 { sum } else { stepped(sum) } as f32))
    }
}
