//! A warp's registers. Each is a row with a value for every lane, so that one instruction is one
//! short loop that the compiler turns into vector code.

pub(crate) mod nans;

use std::ops::BitOrAssign;

use cuport_syntax::ptx::Type;
use safe_arch::move_mask_i8_m128i;

use crate::affine::Affine;
use crate::vectors::vectorised;

pub(crate) const LANES: usize = 32;

/// A set of lanes.
pub(crate) type Mask = u32;

pub(crate) const ALL: Mask = !0;

/// For each mask of eight lanes, -1 for the lanes in it and 0 for the others. `Blend` works
/// with this table. If it tested each lane's bit instead, the compiler would emit masked stores,
/// which are very slow on AMD's CPUs.
static SELECTS: [[i32; 8]; 256] = {
    let (mut selects, mut index) = ([[0; 8]; 256], 0);
    while index < 256 * 8 {
        selects[index / 8][index % 8] = -(((index / 8) >> (index % 8) & 1) as i32);
        index += 1;
    }
    selects
};

pub(crate) fn lanes(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then_some(mask.trailing_zeros() as usize % LANES);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// The bitwise OR of `value(lane)` over all lanes. Unlike `fold`, this loop is sure to be inlined,
/// which it must be in order to use the vector instructions that its caller enables.
#[inline(always)]
pub(crate) fn union<T: Default + BitOrAssign>(value: impl Fn(usize) -> T) -> T {
    let mut all = T::default();
    for lane in 0..LANES {
        all |= value(lane);
    }
    all
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Bank {
    Predicate,
    /// Values of up to 32 bits. The bits above a narrower value are arbitrary.
    Narrow,
    Wide,
}

impl Bank {
    pub(crate) fn holding(bits: u32) -> Self {
        match bits {
            1 => Self::Predicate,
            ..=32 => Self::Narrow,
            _ => Self::Wide,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Row {
    pub(crate) bank: Bank,
    pub(crate) index: u32,
}

impl Row {
    /// A row that is always true. It serves as the guard of instructions that have no predicate.
    pub(crate) const TRUE: Self = Self { bank: Bank::Predicate, index: 0 };
}

#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Aligned<T>(pub(crate) [T; LANES]);

#[derive(Default)]
pub(crate) struct Registers {
    pub(crate) predicates: Vec<Mask>,
    pub(crate) narrow: Vec<Aligned<u32>>,
    pub(crate) wide: Vec<Aligned<u64>>,
    pub(crate) nans: crate::registers::nans::NanLog,
}

impl Registers {
    /// `counts` is indexed by [`Bank`].
    pub(crate) fn new(counts: [u32; 3]) -> Self {
        let [predicates, narrow, wide] = counts.map(|count| count as usize);
        Self {
            predicates: vec![0; predicates],
            narrow: vec![Aligned([0; LANES]); narrow],
            wide: vec![Aligned([0; LANES]); wide],
            nans: Default::default(),
        }
    }

    pub(crate) fn get(&self, row: Row, lane: usize) -> u64 {
        let index = row.index as usize;
        match row.bank {
            Bank::Predicate => (self.predicates[index] >> lane & 1).into(),
            Bank::Narrow => self.narrow[index].0[lane].into(),
            Bank::Wide => self.wide[index].0[lane],
        }
    }

    /// Each lane's value, whatever the bank.
    #[inline(always)]
    pub(crate) fn widened(&self, row: Row) -> [u64; LANES] {
        match row.bank {
            Bank::Predicate => u64::collect(|lane| self.get(row, lane)),
            Bank::Narrow => {
                let narrow = u32::row(self, row.index);
                u64::collect(|lane| narrow[lane].into())
            }
            Bank::Wide => *u64::row(self, row.index),
        }
    }

    pub(crate) fn set(&mut self, row: Row, lane: usize, value: u64) {
        let index = row.index as usize;
        match row.bank {
            Bank::Predicate => {
                self.predicates[index] =
                    self.predicates[index] & !(1 << lane) | Mask::from(value != 0) << lane
            }
            Bank::Narrow => self.narrow[index].0[lane] = value as u32,
            Bank::Wide => self.wide[index].0[lane] = value,
        }
    }

    /// Sets the lanes of `mask` to `value(lane)`. `value` is called for the other lanes too.
    #[inline(always)]
    pub(crate) fn fill(&mut self, row: Row, mask: Mask, value: impl Fn(usize) -> u64) {
        match row.bank {
            Bank::Predicate => {
                bool::store(self, row.index, mask, bool::collect(|lane| value(lane) != 0))
            }
            Bank::Narrow => {
                u32::store(self, row.index, mask, u32::collect(|lane| value(lane) as u32))
            }
            Bank::Wide => u64::store(self, row.index, mask, u64::collect(value)),
        }
    }
}

/// A Rust type that an instruction's operand is read as.
pub(crate) trait Value: Copy + 'static {
    const TYPE: Type;
    type Lanes;

    fn row(registers: &Registers, index: u32) -> &Self::Lanes;
    fn lane(row: &Self::Lanes, lane: usize) -> Self;
    fn collect(value: impl Fn(usize) -> Self) -> Self::Lanes;
    fn store(registers: &mut Registers, index: u32, mask: Mask, values: Self::Lanes);
}

/// The bits that a row holds for each lane.
pub(crate) trait Blend: Sized {
    /// Gives the lanes of `mask` the `values`.
    fn blend(row: &mut [Self; LANES], values: &[Self; LANES], mask: Mask);
}

macro_rules! blend {
    ($($raw:ty),*) => {$(
        impl Blend for $raw {
            // This is a function of its own, since hundreds of copies would take long to compile.
            #[inline(always)]
            fn blend(row: &mut [Self; LANES], values: &[Self; LANES], mask: Mask) {
                vectorised!({
                    let (olds, news) = (row.as_chunks_mut::<8>().0, values.as_chunks::<8>().0);
                    for octet in 0..LANES / 8 {
                        // With copies, the compiler need not fear that they overlap.
                        let (old, new) = (olds[octet], news[octet]);
                        let selects = SELECTS[usize::from(mask.to_le_bytes()[octet])];
                        let mut blended = old;
                        for place in 0..8 {
                            blended[place] ^= (old[place] ^ new[place]) & selects[place] as $raw;
                        }
                        olds[octet] = blended;
                    }
                })
            }
        }
    )*};
}

blend!(u32, u64);

macro_rules! value {
    ($($type:ty: $kind:ident $bank:ident $raw:ty, $from:expr, $into:expr;)*) => {$(
        impl Value for $type {
            const TYPE: Type = Type::$kind(8 * size_of::<$type>() as u32);
            type Lanes = [$raw; LANES];

            #[inline(always)]
            fn row(registers: &Registers, index: u32) -> &Self::Lanes {
                &registers.$bank[index as usize].0
            }

            #[inline(always)]
            fn lane(row: &Self::Lanes, lane: usize) -> Self {
                $from(row[lane])
            }

            #[inline(always)]
            fn collect(value: impl Fn(usize) -> Self) -> Self::Lanes {
                let mut row = [0; LANES];
                for (lane, slot) in row.iter_mut().enumerate() {
                    *slot = $into(value(lane));
                }
                row
            }

            #[inline(always)]
            fn store(registers: &mut Registers, index: u32, mask: Mask, values: Self::Lanes) {
                let row = &mut registers.$bank[index as usize].0;
                if mask == ALL { *row = values } else { <$raw>::blend(row, &{ values }, mask) }
            }
        }
    )*};
}

value! {
    u16: Unsigned narrow u32, |raw| raw as u16, u32::from;
    i16: Signed narrow u32, |raw| raw as i16, |value| value as u32;
    u32: Unsigned narrow u32, |raw| raw, |value| value;
    i32: Signed narrow u32, u32::cast_signed, i32::cast_unsigned;
    f32: Float narrow u32, f32::from_bits, f32::to_bits;
    u64: Unsigned wide u64, |raw| raw, |value| value;
    i64: Signed wide u64, u64::cast_signed, i64::cast_unsigned;
    f64: Float wide u64, f64::from_bits, f64::to_bits;
}

impl Value for bool {
    const TYPE: Type = Type::Predicate;
    type Lanes = Mask;

    #[inline(always)]
    fn row(registers: &Registers, index: u32) -> &Mask {
        &registers.predicates[index as usize]
    }

    #[inline(always)]
    fn lane(row: &Mask, lane: usize) -> Self {
        row & 1 << lane != 0
    }

    #[inline(always)]
    fn collect(value: impl Fn(usize) -> Self) -> Mask {
        let mut bytes = [0; LANES];
        for (lane, byte) in bytes.iter_mut().enumerate() {
            *byte = u8::from(value(lane)).wrapping_neg();
        }
        let [low, high] = bytemuck::cast::<_, [[u8; 16]; 2]>(bytes);
        (move_mask_i8_m128i(low.into()) | move_mask_i8_m128i(high.into()) << 16) as Mask
    }

    #[inline(always)]
    fn store(registers: &mut Registers, index: u32, mask: Mask, values: Mask) {
        let row = &mut registers.predicates[index as usize];
        *row = *row & !mask | values & mask;
    }
}

type Work = dyn Fn(&mut [Registers], &[Mask]) + Send + Sync;

/// An instruction that only reads and writes registers. One call can serve all warps of a block.
pub(crate) struct Compute {
    work: Box<Work>,
    pub(crate) affine: Option<Box<Affine>>,
    /// Whether it has an integer result that only the threads which have just written it read. It may then write
    /// the other lanes too, which is faster.
    pub(crate) is_temporary: bool,
}

/// Calls `work` for each warp that has active lanes.
#[inline(always)]
pub(crate) fn each_warp(
    warps: &mut [Registers],
    masks: &[Mask],
    work: &impl Fn(&mut Registers, Mask),
) {
    for (registers, &mask) in warps.iter_mut().zip(masks) {
        if mask != 0 {
            work(registers, mask);
        }
    }
}

impl Compute {
    /// Without vector instructions; `Step::compute` has those.
    pub(crate) fn new(work: impl Fn(&mut Registers, Mask) + Send + Sync + 'static) -> Self {
        Self::of(Box::new(move |warps, masks| each_warp(warps, masks, &work)))
    }

    pub(crate) fn of(work: Box<Work>) -> Self {
        Self { work, affine: None, is_temporary: false }
    }

    #[inline(always)]
    pub(crate) fn run(&self, registers: &mut Registers, mask: Mask) {
        self.run_all(std::slice::from_mut(registers), &[mask]);
    }

    #[inline(always)]
    pub(crate) fn run_all(&self, warps: &mut [Registers], masks: &[Mask]) {
        (self.work)(warps, masks);
    }
}
