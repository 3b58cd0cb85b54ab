//! A type that holds checked bytes, or makes them, must not pass in either direction between
//! parameters that are subtypes of one another.

use tupleview::typed::derived::Fields;
use tupleview::typed::{Fixed, Matched};
use tupleview::{Builder, Desc, Owned, RowFormat, View};

type Wider = fn(&'static u8);
type Narrower = for<'x> fn(&'x u8);

type OfRecord<T> = Fields<'static, T, RowFormat, Fixed<RowFormat>>;
type OfFormat<F> = Fields<'static, (), F, Fixed<RowFormat>>;

fn record_up(it: OfRecord<Narrower>) -> OfRecord<Wider> {
    it
}

fn record_down(it: OfRecord<Wider>) -> OfRecord<Narrower> {
    it
}

fn format_up(it: OfFormat<Narrower>) -> OfFormat<Wider> {
    it
}

fn format_down(it: OfFormat<Wider>) -> OfFormat<Narrower> {
    it
}

fn view_up(it: View<'static, Narrower>) -> View<'static, Wider> {
    it
}

fn view_down(it: View<'static, Wider>) -> View<'static, Narrower> {
    it
}

fn matched_up(it: Matched<'static, Narrower>) -> Matched<'static, Wider> {
    it
}

fn matched_down(it: Matched<'static, Wider>) -> Matched<'static, Narrower> {
    it
}

fn desc_up(it: Desc<Narrower>) -> Desc<Wider> {
    it
}

fn desc_down(it: Desc<Wider>) -> Desc<Narrower> {
    it
}

fn owned_up(it: Owned<Narrower>) -> Owned<Wider> {
    it
}

fn owned_down(it: Owned<Wider>) -> Owned<Narrower> {
    it
}

fn builder_up(it: Builder<Narrower>) -> Builder<Wider> {
    it
}

fn builder_down(it: Builder<Wider>) -> Builder<Narrower> {
    it
}

fn main() {}
