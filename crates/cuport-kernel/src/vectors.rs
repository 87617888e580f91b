//! CUDA's vector types, with their layouts and the operators of `cutil_math.h`.
#![allow(non_camel_case_types, unsafe_code)] // Unsafe only for cudarc's marker traits.

use core::ops;

use crate::Float;

/// Calls the macro `$then` for each vector type, with the type's name, the type of its components,
/// its alignment and its fields.
#[doc(hidden)]
#[macro_export]
macro_rules! __vectors {
    ($then:ident) => {
        $crate::__vectors! { $then:
            i8: char2 2, char3 1, char4 4;
            u8: uchar2 2, uchar3 1, uchar4 4;
            i16: short2 4, short3 2, short4 8;
            u16: ushort2 4, ushort3 2, ushort4 8;
            i32: int2 8, int3 4, int4 16;
            u32: uint2 8, uint3 4, uint4 16;
            i64: longlong2 16, longlong3 8, longlong4 16;
            u64: ulonglong2 16, ulonglong3 8, ulonglong4 16;
            f32: float2 8, float3 4, float4 16;
            f64: double2 16, double3 8, double4 16;
        }
    };
    ($then:ident: $($number:ident: $two:ident $a:literal, $three:ident $b:literal, $four:ident $c:literal;)*) => {$(
        $then!($two, $number, $a, x y);
        $then!($three, $number, $b, x y z);
        $then!($four, $number, $c, x y z w);
    )*};
}

macro_rules! operator {
    ($name:ident, $number:ty, $Trait:ident $method:ident, $Assign:ident $assign:ident, $($field:ident)*) => {
        impl ops::$Trait for $name {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self { $($field: ops::$Trait::$method(self.$field, other.$field)),* }
            }
        }

        impl ops::$Trait<$number> for $name {
            type Output = Self;

            #[inline(always)]
            fn $method(self, number: $number) -> Self {
                ops::$Trait::$method(self, Self::splat(number))
            }
        }

        impl<Other> ops::$Assign<Other> for $name where Self: ops::$Trait<Other, Output = Self> {
            #[inline(always)]
            fn $assign(&mut self, other: Other) {
                *self = ops::$Trait::$method(*self, other);
            }
        }
    };
}

macro_rules! sum {
    ($first:expr $(, $rest:expr)*) => { $first $(+ $rest)* };
}

macro_rules! vector {
    ($name:ident, $number:ident, $alignment:literal, $($field:ident)*) => {
        #[doc = concat!("CUDA's `", stringify!($name), "`. Operators work on each component.")]
        #[derive(Debug, Clone, Copy, Default, PartialEq, cuport_derive::Plain)]
        #[repr(C, align($alignment))]
        #[allow(missing_docs)]
        pub struct $name {
            $(pub $field: $number),*
        }

        // SAFETY: a vector holds only numbers, laid out as in C.
        #[cfg(feature = "cudarc")]
        unsafe impl cudarc::driver::DeviceRepr for $name {}
        // SAFETY: all-zero bytes are a valid number.
        #[cfg(feature = "cudarc")]
        unsafe impl cudarc::driver::ValidAsZeroBits for $name {}

        impl $name {
            #[doc = concat!("`make_", stringify!($name), "`.")]
            #[inline(always)]
            pub const fn new($($field: $number),*) -> Self {
                Self { $($field),* }
            }

            /// The vector that has `number` in each component.
            #[inline(always)]
            pub const fn splat(number: $number) -> Self {
                Self { $($field: number),* }
            }

            /// The sum of the components' products.
            #[inline(always)]
            pub fn dot(self, other: Self) -> $number {
                sum!($(self.$field * other.$field),*)
            }

            /// The lesser of each two components.
            #[inline(always)]
            pub fn min(self, other: Self) -> Self {
                Self { $($field: self.$field.min(other.$field)),* }
            }

            /// The greater of each two components.
            #[inline(always)]
            pub fn max(self, other: Self) -> Self {
                Self { $($field: self.$field.max(other.$field)),* }
            }
        }

        operator!($name, $number, Add add, AddAssign add_assign, $($field)*);
        operator!($name, $number, Sub sub, SubAssign sub_assign, $($field)*);
        operator!($name, $number, Mul mul, MulAssign mul_assign, $($field)*);
        operator!($name, $number, Div div, DivAssign div_assign, $($field)*);

        impl ops::Mul<$name> for $number {
            type Output = $name;

            #[inline(always)]
            fn mul(self, vector: $name) -> $name {
                vector * self
            }
        }
    };
}

crate::__vectors!(vector);

macro_rules! signed {
    ($($number:ty: $($name:ident)*;)*) => {$($(
        impl ops::Neg for $name {
            type Output = Self;

            #[inline(always)]
            fn neg(self) -> Self {
                self * -(1 as $number)
            }
        }
    )*)*};
}

signed! {
    i8: char2 char3 char4;
    i16: short2 short3 short4;
    i32: int2 int3 int4;
    i64: longlong2 longlong3 longlong4;
    f32: float2 float3 float4;
    f64: double2 double3 double4;
}

macro_rules! geometry {
    ($number:ty: $($name:ident)*; $three:ident) => {
        $(impl $name {
            /// The Euclidean length.
            #[inline(always)]
            pub fn length(self) -> $number {
                Float::sqrt(self.dot(self))
            }

            /// The vector of length 1 in this direction.
            #[inline(always)]
            pub fn normalize(self) -> Self {
                self * self.dot(self).rsqrt()
            }
        })*

        impl $three {
            /// The cross product.
            #[inline(always)]
            pub fn cross(self, other: Self) -> Self {
                let turned = |v: Self| Self::new(v.y, v.z, v.x);
                turned(self * turned(other) - turned(self) * other)
            }
        }
    };
}

geometry!(f32: float2 float3 float4; float3);
geometry!(f64: double2 double3 double4; double3);
