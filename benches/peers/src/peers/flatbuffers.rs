//! flatbuffers with its verifier and a reused builder, making the calls that `flatc` would generate.
//!
//! A text that cannot be NULL is `required`, and a nullable number is an optional scalar.

use flatbuffers::{
    FlatBufferBuilder, Follow, ForwardsUOffset, InvalidFlatbuffer, Push, VOffsetT, Vector,
    Verifiable, Verifier, WIPOffset, field_index_to_field_offset,
};

use crate::shared::codec::{Codec, Packed, Rows, built};
use crate::shared::workload::*;

type Builder = FlatBufferBuilder<'static>;

trait FlatField: Field {
    /// What the table holds: a number, or the offset of a string or vector that was written first.
    type Inline: Push + Copy;
    type Wire<'a>: Follow<'a> + Verifiable + 'a;
    const REQUIRED: bool = false;

    fn prepare(&self, builder: &mut Builder) -> Option<Self::Inline>;

    fn digest_of<'a>(found: Option<<Self::Wire<'a> as Follow<'a>>::Inner>) -> u64;

    #[inline(always)]
    fn add(inline: Self::Inline, slot: VOffsetT, builder: &mut Builder) {
        builder.push_slot_always(slot, inline);
    }
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl FlatField for $type {
            type Inline = Self;
            type Wire<'a> = Self;

            #[inline(always)]
            fn prepare(&self, _: &mut Builder) -> Option<Self> {
                Some(*self)
            }

            #[inline(always)]
            fn digest_of<'a>(found: Option<<Self::Wire<'a> as Follow<'a>>::Inner>) -> u64 {
                found.unwrap_or_default().digest()
            }

            #[inline(always)]
            fn add(number: Self, slot: VOffsetT, builder: &mut Builder) {
                builder.push_slot(slot, number, Self::default());
            }
        }
    )*};
}

numbers!(i64, i32, f64);

impl FlatField for String {
    type Inline = WIPOffset<&'static str>;
    type Wire<'a> = ForwardsUOffset<&'a str>;
    const REQUIRED: bool = true;

    #[inline(always)]
    fn prepare(&self, builder: &mut Builder) -> Option<Self::Inline> {
        Some(builder.create_string(self))
    }

    #[inline(always)]
    fn digest_of<'a>(found: Option<<Self::Wire<'a> as Follow<'a>>::Inner>) -> u64 {
        found.digest()
    }
}

impl FlatField for Vec<u8> {
    type Inline = WIPOffset<Vector<'static, u8>>;
    type Wire<'a> = ForwardsUOffset<Vector<'a, u8>>;
    const REQUIRED: bool = true;

    #[inline(always)]
    fn prepare(&self, builder: &mut Builder) -> Option<Self::Inline> {
        Some(builder.create_vector(self))
    }

    #[inline(always)]
    fn digest_of<'a>(found: Option<<Self::Wire<'a> as Follow<'a>>::Inner>) -> u64 {
        found.map(|vector| vector.bytes()).digest()
    }
}

impl<T: FlatField> FlatField for Option<T> {
    type Inline = T::Inline;
    type Wire<'a> = T::Wire<'a>;

    #[inline(always)]
    fn prepare(&self, builder: &mut Builder) -> Option<T::Inline> {
        self.as_ref()?.prepare(builder)
    }

    #[inline(always)]
    fn digest_of<'a>(found: Option<<Self::Wire<'a> as Follow<'a>>::Inner>) -> u64 {
        T::digest_of(found)
    }
}

macro_rules! codec {
    ($codec:ident $root:ident $slots:ident $shape:ident { $($field:ident: $type:ty,)* }) => {
        #[allow(non_camel_case_types)]
        enum $slots {
            $($field,)*
        }

        impl $slots {
            #[inline(always)]
            fn offset(self) -> VOffsetT {
                field_index_to_field_offset(self as VOffsetT)
            }
        }

        struct $root<'a>(flatbuffers::Table<'a>);

        impl<'a> Follow<'a> for $root<'a> {
            type Inner = Self;

            #[inline]
            unsafe fn follow(bytes: &'a [u8], at: usize) -> Self {
                // SAFETY: the caller promises a table at `at`.
                Self(unsafe { flatbuffers::Table::new(bytes, at) })
            }
        }

        impl Verifiable for $root<'_> {
            #[inline]
            fn run_verifier(verifier: &mut Verifier, at: usize) -> Result<(), InvalidFlatbuffer> {
                verifier.visit_table(at)?
                    $(.visit_field::<<$type as FlatField>::Wire<'_>>(
                        stringify!($field),
                        $slots::$field.offset(),
                        <$type>::REQUIRED,
                    )?)*
                    .finish();
                Ok(())
            }
        }

        impl $root<'_> {
            $(
                #[inline(always)]
                fn $field(&self) -> u64 {
                    let slot = $slots::$field.offset();
                    // SAFETY: the verifier has checked this slot as this type.
                    <$type>::digest_of(unsafe { self.0.get::<<$type as FlatField>::Wire<'_>>(slot, None) })
                }
            )*
        }

        pub struct $codec {
            values: Table<$shape>,
            builder: Builder,
        }

        impl $codec {
            pub fn new(values: &[$shape; ROWS]) -> Self {
                Self { values: table(values.iter().cloned()), builder: Builder::new() }
            }

            /// `flatc` adds the widest fields first, which saves padding.
            #[inline(always)]
            fn write(row: &$shape, builder: &mut Builder) {
                builder.reset();
                $(let $field = row.$field.prepare(builder);)*
                let start = builder.start_table();
                $(add_if_width::<$type, 8>($field, $slots::$field.offset(), builder);)*
                $(add_if_width::<$type, 4>($field, $slots::$field.offset(), builder);)*
                let root = builder.end_table(start);
                builder.finish_minimal(root);
            }
        }

        impl Codec for $codec {
            #[inline(never)]
            fn build(&mut self, order: &[u32], mut keep: Option<&mut Packed>) -> u64 {
                sum_over(&self.values, order, |row| {
                    Self::write(row, &mut self.builder);
                    built(self.builder.finished_data(), &mut keep)
                })
            }

            #[inline(never)]
            fn open(&mut self, rows: &Rows, order: &[u32]) -> u64 {
                sum_over(rows, order, |bytes| flatbuffers::root::<$root>(bytes).unwrap().id())
            }

            #[inline(never)]
            fn read(&mut self, rows: &Rows, order: &[u32]) -> u64 {
                sum_over(rows, order, |bytes| {
                    let root = flatbuffers::root::<$root>(bytes).unwrap();
                    0_u64$(.wrapping_add(root.$field()))*
                })
            }
        }
    };
}

#[inline(always)]
fn add_if_width<T: FlatField, const WIDTH: usize>(
    inline: Option<T::Inline>,
    slot: VOffsetT,
    builder: &mut Builder,
) {
    if let Some(inline) = inline.filter(|_| T::Inline::size() == WIDTH) {
        T::add(inline, slot, builder);
    }
}

narrow!(codec! NarrowFlatbuffers NarrowRoot NarrowSlot);
wide!(codec! WideFlatbuffers WideRoot WideSlot);
mixed!(codec! MixedFlatbuffers MixedRoot MixedSlot);
