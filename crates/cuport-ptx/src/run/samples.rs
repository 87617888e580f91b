//! A fast path that reads one texture for a whole warp at once. It covers only the commonest kinds
//! of lookup; `textures` handles all kinds, one lane at a time.

use super::warp::LaneGroup;
use super::{Runner, moves};
use crate::program::{Lookup, LookupKind};
use crate::registers::{Bank, LANES, Value, lanes};
use crate::vectors::vectorised;
use crate::{Channel, Edge, Image, Sampler};

/// Stands for a texel that lies beyond the edge of the texture.
const OUTSIDE: u32 = u32::MAX;

/// The index of each lane's texel along one axis, for a texture without linear filtering.
#[inline(always)]
fn nearest(sampler: &Sampler, axis: usize, size: u64, coordinates: &[u32; LANES]) -> [u32; LANES] {
    if !sampler.normalized && sampler.edges[axis] != Edge::Border && size <= 1 << 24 {
        let last = (size - 1) as f32;
        // Unlike `clamp`, `max` followed by `min` turns a NaN into zero.
        return coordinates.map(|bits| f32::from_bits(bits).max(0.0).min(last) as i32 as u32);
    }
    u32::collect(
        #[inline(always)]
        |lane| {
            let ([texel, _], _) = sampler.axis(axis, f32::from_bits(coordinates[lane]), size);
            texel.map_or(OUTSIDE, |texel| texel as u32)
        },
    )
}

impl Runner<'_, '_> {
    /// Carries out a lookup for all lanes of `group`. If the fast path does not cover the lookup,
    /// it leaves the registers unchanged and returns `None`.
    #[inline(always)]
    pub(super) fn sample_all(&mut self, group: LaneGroup, lookup: &Lookup) -> Option<()> {
        vectorised!({
            let registers = &mut self.warp.frames[group.frame].registers;
            let handles = registers.widened(lookup.handle);
            let handle = handles[lanes(group.mask).next()?];
            let mut rows = lookup.coordinates.iter().chain(&lookup.data);
            (group.mask & bool::collect(|lane| handles[lane] != handle) == 0
                && matches!(lookup.kind, LookupKind::Fetch | LookupKind::Sample)
                && lookup.layer.is_none()
                && rows.all(|row| row.bank == Bank::Narrow))
            .then_some(())?;
            let (image, mut sampler) = *self.grid.view.memory.textures.get(&handle)?;
            let size =
                image.address_of(image.size.map(|size| size - 1)) + image.texel() - image.address;
            let bytes =
                self.grid.view.peek(image.address, size).filter(|_| size < OUTSIDE.into())?;
            let place: [[u32; LANES]; 3] = std::array::from_fn(|axis| {
                lookup
                    .coordinates
                    .get(axis)
                    .map_or([0; LANES], |row| *u32::row(registers, row.index))
            });

            let mut values = [[0; LANES]; 4];
            let channels = &mut values[..image.channels as usize];
            if lookup.kind == LookupKind::Sample && sampler.linear {
                let plane = (lookup.coordinates.len() < 3).then_some(0);
                for lane in lanes(group.mask) {
                    let at = [0, 1, 2].map(|axis| f32::from_bits(place[axis][lane]));
                    let (mut taps, mut count) = ([(None, 0); 8], 0);
                    sampler.taps(&image, at, plane).for_each(|(texel, weight)| {
                        taps[count] =
                            (texel.map(|texel| image.address_of(texel) - image.address), weight);
                        count += 1;
                    });
                    for (channel, values) in channels.iter_mut().enumerate() {
                        let read = |texel: u64| {
                            moves::read(
                                bytes,
                                texel + channel as u64 * image.bytes,
                                image.bytes as u32,
                            )
                        };
                        let parts =
                            taps[..count].iter().map(|&(texel, weight)| (texel.map(read), weight));
                        values[lane] = sampler.blend(&image, channel, parts);
                    }
                }
            } else {
                let (mut offsets, mut outside) = ([0_u32; LANES], 0);
                let strides = [image.texel(), image.pitch, image.pitch * image.size[1]];

                for (axis, coordinates) in place.iter().enumerate().take(lookup.coordinates.len()) {
                    let texels = match lookup.kind {
                        LookupKind::Fetch => *coordinates,
                        _ => nearest(&sampler, axis, image.size[axis], coordinates),
                    };
                    outside |= bool::collect(|lane| texels[lane] >= image.size[axis] as u32);
                    let stride = strides[axis] as u32;
                    offsets = u32::collect(|lane| {
                        offsets[lane].wrapping_add(texels[lane].wrapping_mul(stride))
                    });
                }
                if lookup.kind == LookupKind::Fetch {
                    (sampler.linear, sampler.border) = (false, [0; 4]);
                }
                let offsets =
                    u32::collect(|lane| if outside >> lane & 1 == 0 { offsets[lane] } else { 0 });
                for (channel, values) in channels.iter_mut().enumerate() {
                    *values = texels(
                        &image,
                        &sampler,
                        &bytes[channel * image.bytes as usize..],
                        &offsets,
                    );
                    for lane in lanes(outside & group.mask) {
                        values[lane] = sampler.blend(&image, channel, [(None, 256)].into_iter());
                    }
                }
            }
            for (row, values) in lookup.data.iter().zip(values) {
                u32::store(registers, row.index, group.mask, values);
            }
            Some(())
        })
    }
}

/// One channel of each lane's texel, as [`Sampler::blend`] would give it.
#[inline(always)]
fn texels(image: &Image, sampler: &Sampler, bytes: &[u8], offsets: &[u32; LANES]) -> [u32; LANES] {
    #[inline(always)]
    fn read(bytes: &[u8], offsets: &[u32; LANES], size: u32) -> [u32; LANES] {
        u32::collect(
            #[inline(always)]
            |lane| moves::read(bytes, offsets[lane].into(), size) as u32,
        )
    }
    match (image.bytes, image.channel, sampler.as_floats) {
        (4, _, false) => read(bytes, offsets, 4),
        (1, Channel::Unsigned, false) => read(bytes, offsets, 1),
        (1, Channel::Unsigned, true) => {
            read(bytes, offsets, 1).map(|raw| ((f64::from(raw) / 255.0) as f32).to_bits())
        }
        _ => read(bytes, offsets, image.bytes as u32)
            .map(|raw| sampler.blend(image, 0, [(Some(raw.into()), 256)].into_iter())),
    }
}
