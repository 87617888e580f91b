//! Samples textures, and loads from and stores to surfaces.

use super::warp::LaneGroup;
use super::{Runner, moves};
use crate::memory::texture::{Tap, on_cube};
use crate::program::{Lookup, LookupKind};
use crate::registers::lanes;
use crate::{Access, Image, Operation, Problem, Sampler, Site, Stop};

impl Runner<'_, '_> {
    #[inline(never)]
    pub(super) fn look_up(&mut self, group: LaneGroup, lookup: &Lookup) -> Result<(), Stop> {
        self.warp.watch.senses.reads += 1;
        let (written, mut texels) = (self.written_texture(group, lookup), Vec::new());
        if written.is_some() || matches!(lookup.kind, LookupKind::Surface { stores: true, .. }) {
            self.grid.view.memory.alone()?;
        } else if self.sample_all(group, lookup).is_some() {
            return Ok(());
        }
        for lane in lanes(group.mask) {
            let results = match self.look_up_for(group, lane, lookup, &mut texels) {
                Ok(results) => results,
                Err(problem) if self.is_new(group, (u32::MAX, 0)) => {
                    self.report(group, lane, *problem).map(|()| [0; 4])?
                }
                Err(_) => [0; 4],
            };
            if !matches!(lookup.kind, LookupKind::Surface { stores: true, .. }) {
                lookup.data.iter().zip(results).for_each(|(&row, value)| {
                    self.warp.frames[group.frame].registers.set(row, lane, value)
                });
            }
        }
        written.map_or(Ok(()), |track| self.share_texels(group, lookup, track, texels))
    }

    /// The track of the texture's memory, if the kernel is known to store to that.
    fn written_texture(&mut self, group: LaneGroup, lookup: &Lookup) -> Option<usize> {
        let (registers, view) = (&self.warp.frames[group.frame].registers, &mut self.grid.view);
        let (image, _) =
            view.memory.textures.get(&registers.get(lookup.handle, lanes(group.mask).next()?))?;
        let track = view.find(image.address, lookup.accessor)?;
        (view.tracks[track].shadow.is_some() && !view.interest.in_all_reads).then_some(track)
    }

    /// Adds to `read` the lane, the address and the size of each texel that it blends.
    fn look_up_for(
        &mut self,
        group: LaneGroup,
        lane: usize,
        lookup: &Lookup,
        read: &mut Vec<(usize, u64, u64)>,
    ) -> Result<[u64; 4], Box<Problem>> {
        let registers = &self.warp.frames[group.frame].registers;
        let (image, mut sampler) = *self
            .grid
            .view
            .memory
            .textures
            .get(&registers.get(lookup.handle, lane))
            .ok_or(Problem::Unbound)?;
        self.grid.view.peek(image.address, 0);
        let mut place: [u32; 3] = std::array::from_fn(|axis| {
            lookup.coordinates.get(axis).map_or(0, |&row| registers.get(row, lane) as u32)
        });
        let layer = lookup.layer.map(|row| registers.get(row, lane) & 0xffff);
        let mut taps: [Tap; 8] = [(None, 0); 8];
        let (at, plane) = match lookup.kind {
            LookupKind::Sample => {
                (place.map(f32::from_bits), layer.or((lookup.coordinates.len() < 3).then_some(0)))
            }
            LookupKind::Cube => {
                (sampler.normalized, sampler.edges) = (true, Default::default());
                let (at, face) = on_cube(place.map(f32::from_bits));
                (at, Some(face + 6 * layer.unwrap_or(0).min((image.size[2] / 6).saturating_sub(1))))
            }
            LookupKind::Gather { channel } => {
                let places = sampler.corners(&image, [place[0], place[1]].map(f32::from_bits));
                sampler.linear = false;
                return self.gather(&image, &sampler, places, channel);
            }
            LookupKind::Fetch => {
                (sampler.linear, sampler.normalized, sampler.edges, sampler.border) =
                    (false, false, [crate::Edge::Border; 3], [0; 4]);
                taps[0] = (
                    Some(place.map(u64::from))
                        .filter(|place| (0..3).all(|axis| place[axis] < image.size[axis])),
                    256,
                );
                ([0.0; 3], None)
            }
            LookupKind::Surface { .. } => {
                place[2] = layer.map_or(place[2], |layer| layer as u32);
                return self.surface(group, lane, lookup, &image, place.map(u32::cast_signed));
            }
        };
        if lookup.kind != LookupKind::Fetch {
            taps.iter_mut()
                .zip(sampler.taps(&image, at, plane))
                .for_each(|(slot, tap)| *slot = tap);
        }
        let taps = &taps[..taps.iter().take_while(|(_, weight)| *weight > 0).count()];
        let mut texels: [Option<&[u8]>; 8] = [None; 8];
        for (texel, address) in texels
            .iter_mut()
            .zip(taps)
            .filter_map(|(texel, (place, _))| Some((texel, image.address_of((*place)?))))
        {
            read.push((lane, address, image.texel()));
            let bytes = self.grid.view.memory.read(address, image.texel());
            *texel =
                Some(bytes.ok_or_else(|| stray(&image, Operation::Read, address, image.texel()))?);
        }
        Ok(std::array::from_fn(|channel| {
            let raw = |texel: &Option<&[u8]>| {
                texel.map(|bytes| {
                    moves::read(bytes, channel as u64 * image.bytes, image.bytes as u32)
                })
            };
            let parts = texels.iter().zip(taps).map(|(texel, &(_, weight))| (raw(texel), weight));
            if (channel as u64) < image.channels {
                sampler.blend(&image, channel, parts).into()
            } else {
                0
            }
        }))
    }

    fn gather(
        &self,
        image: &Image,
        sampler: &Sampler,
        places: [Option<[u64; 3]>; 4],
        channel: usize,
    ) -> Result<[u64; 4], Box<Problem>> {
        let mut values = [0; 4];
        for (value, place) in
            values.iter_mut().zip(places).filter(|_| (channel as u64) < image.channels)
        {
            let read = |address: u64| {
                let bytes = self.grid.view.memory.read(address, image.texel());
                let bytes =
                    bytes.ok_or_else(|| stray(image, Operation::Read, address, image.texel()))?;
                Ok::<u64, Problem>(moves::read(
                    bytes,
                    channel as u64 * image.bytes,
                    image.bytes as u32,
                ))
            };
            let raw = place.map(|place| read(image.address_of(place))).transpose()?;
            *value = sampler.blend(image, channel, [(raw, 256)].into_iter()).into();
        }
        Ok(values)
    }

    /// Loads from or stores to a surface for one lane. The first coordinate of `place` is in bytes,
    /// not in texels.
    fn surface(
        &mut self,
        group: LaneGroup,
        lane: usize,
        lookup: &Lookup,
        image: &Image,
        place: [i32; 3],
    ) -> Result<[u64; 4], Box<Problem>> {
        let LookupKind::Surface { stores, bytes, clamps, traps } = lookup.kind else {
            return Ok([0; 4]);
        };
        let size = u64::from(bytes) * lookup.data.len() as u64;
        let last = [
            (image.size[0] * image.texel()).saturating_sub(size),
            image.size[1] - 1,
            image.size[2] - 1,
        ];
        let [x, y, z] = std::array::from_fn(|axis| (place[axis].max(0) as u64).min(last[axis]));
        if !clamps && [x, y, z].map(|part| part as i32) != place {
            return if traps { Err(Problem::OffSurface(place).into()) } else { Ok([0; 4]) };
        }
        let (address, mut values) = (image.address_of([0, y, z]) + x, [0; 4]);
        if stores {
            let to = (self.grid.view.memory.alone().ok())
                .and_then(|memory| memory.overwrite(address, size, Site::default()))
                .ok_or_else(|| stray(image, Operation::Write, address, size))?;
            for (element, &row) in to.chunks_mut(bytes as usize).zip(&lookup.data) {
                element.copy_from_slice(
                    &self.warp.frames[group.frame].registers.get(row, lane).to_le_bytes()
                        [..bytes as usize],
                );
            }
            self.grid.changes += 1;
        } else {
            let from = self
                .grid
                .view
                .memory
                .read(address, size)
                .ok_or_else(|| stray(image, Operation::Read, address, size))?;
            values
                .iter_mut()
                .zip(from.chunks(bytes as usize))
                .for_each(|(value, element)| *value = moves::read(element, 0, bytes));
        }
        Ok(values)
    }
}

fn stray(image: &Image, operation: Operation, address: u64, size: u64) -> Problem {
    Problem::Stray {
        access: Access { operation, address, size, stride: size },
        origins: vec![image.address],
    }
}
