//! The operators of a function that is marked `wrapping`. The macro sees no types, so each function
//! here takes any operands, and returns `None` unless they are integers.
#![allow(unsafe_code)]

use core::any::TypeId;
use core::marker::PhantomData;
use core::{mem, ptr};

use crate::machine;

/// Whether `T` is `Known`, which must have no lifetime in it.
#[inline(always)]
fn is<T, Known: 'static>() -> bool {
    trait Identified {
        fn identity(&self) -> TypeId
        where
            Self: 'static;
    }

    impl<T> Identified for PhantomData<T> {
        #[inline(always)]
        fn identity(&self) -> TypeId
        where
            Self: 'static,
        {
            TypeId::of::<T>()
        }
    }

    // SAFETY: only a lifetime is changed, of a value that has no data.
    let marker = unsafe {
        mem::transmute::<&dyn Identified, &(dyn Identified + 'static)>(&PhantomData::<T>)
    };
    marker.identity() == TypeId::of::<Known>()
}

macro_rules! operators {
    ($($name:ident($left:ident $(, $right:ident: $Right:ident)?) = $body:expr;)*) => {$(
        #[allow(missing_docs)]
        #[inline(always)]
        #[track_caller]
        pub fn $name<L, $($Right,)? Out>($left: &L $(, $right: &$Right)?) -> Option<Out> {
            operators!(@each [i32 u32 i64 u64 usize isize i16 u16 i8 u8] ($left $($right $Right)?) $body);
            None
        }
    )*};
    (@each [$($type:ty)*] $operands:tt $body:expr) => { $(operators!(@one $type, $operands $body);)* };
    (@one $type:ty, ($left:ident $($right:ident $Right:ident)?) $body:expr) => {
        if const { size_of::<L>() == size_of::<$type>() } && is::<L, $type>() && is::<Out, $type>()
            $(&& is::<$Right, operators!(@right $Right $type)>())?
        {
            // SAFETY: each cast is from a type to itself.
            unsafe {
                let $left = *ptr::from_ref($left).cast::<$type>();
                $(let $right = *ptr::from_ref($right).cast::<operators!(@right $Right $type)>();)?
                return Some(mem::transmute_copy::<$type, Out>(&$body));
            }
        }
    };
    (@right Same $type:ty) => { $type };
    (@right Bits $type:ty) => { u32 };
}

macro_rules! signed {
    ($size:expr, $is_negative:expr) => {{
        let size = $size;
        (if $is_negative { size.wrapping_neg() } else { size }) as _
    }};
}

operators! {
    add(left, right: Same) = left.wrapping_add(right);
    sub(left, right: Same) = left.wrapping_sub(right);
    mul(left, right: Same) = left.wrapping_mul(right);
    // On a GPU, the branch that `wrapping_div` has for -1 would keep it from sharing a division with `wrapping_rem`.
    div(left, right: Same) = match machine::is_constant(right as u64) {
        true => left.wrapping_div(right),
        false => signed!(left.abs_diff(0) / right.abs_diff(0), ((left ^ right) as i128) < 0),
    };
    rem(left, right: Same) = match machine::is_constant(right as u64) {
        true => left.wrapping_rem(right),
        false => signed!(left.abs_diff(0) % right.abs_diff(0), (left as i128) < 0),
    };
    shl(left, right: Bits) = left.unbounded_shl(right);
    shr(left, right: Bits) = left.unbounded_shr(right);
    neg(left) = left.wrapping_neg();
}
