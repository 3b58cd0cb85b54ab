//! Every way through a list of scalars gives the items that were written.

use std::fmt::Debug;

use tupleview::{
    Builder, Decimal, Desc, Format, FromField, ListView, Result, SparkDesc, Time, ToField, View,
};

use crate::{contract, mududb, schema};

fn assert_all_ways_agree<T, F: Format>(desc: &Desc<F>, items: &[T]) -> Result<()>
where
    T: for<'a> FromField<'a, Outcome<T> = T> + ToField + Copy + PartialEq + Debug,
{
    let (mut builder, mut other) = (Builder::new(desc), Builder::new(desc));
    let bytes = builder.set(0, items)?.finish()?;
    let mut row = other.start();
    let mut pushed = row.list(0, items.len())?;
    items.iter().try_for_each(|item| pushed.push(item).map(drop))?;
    pushed.finish()?;
    assert_eq!(row.finish()?, bytes);

    let list: ListView<T> = View::new(desc, bytes)?.try_get(0)?;
    assert_eq!(other.set(0, list)?.finish()?, bytes);
    for skipped in [0, items.len().min(3)] {
        let mut rest = list.iter()?;
        assert!(items[..skipped].iter().all(|&item| rest.next() == Some(item)));
        let (mut folded, mut looped) = (Vec::new(), Vec::new());
        rest.clone().for_each(|item| folded.push(item));
        for item in rest.clone() {
            looped.push(item);
        }
        assert_eq!([folded, looped, rest.collect()], [(); 3].map(|()| items[skipped..].to_vec()));
    }
    Ok(())
}

#[test]
fn in_every_format_and_at_every_length_of_bitmap() -> Result<()> {
    for len in [0, 1, 7, 64, 65, 128, 129, 300] {
        let numbers = Vec::from_iter((0..len).map(|n| n * 77 - 1000));
        let times = Vec::from_iter((0..len).map(|n| Time::from_micros(n.into()).unwrap()));
        let decimals = Vec::from_iter(numbers.iter().map(|&n| Decimal::new(n.into(), 1).unwrap()));
        let optional = Vec::from_iter(numbers.iter().map(|&n| Some(n).filter(|n| n % 5 != 0)));
        for make in [contract, mududb] {
            assert_all_ways_agree(&make("a:list<i32>"), &numbers)?;
            assert_all_ways_agree(&make("a:list<time>"), &times)?;
            assert_all_ways_agree(&make("a:list<decimal(6,1)>"), &decimals)?;
            assert_all_ways_agree(&make("a:list<i128>"), &Vec::from_iter(0..i128::from(len)))?;
        }
        assert_all_ways_agree(&contract("a:list<i32?>"), &optional)?;
        assert_all_ways_agree(&contract("a:list<i32?>"), &numbers)?;
        assert_all_ways_agree(
            &contract("a:list<bool>"),
            &Vec::from_iter((0..len).map(|n| n % 3 == 0)),
        )?;
        assert_all_ways_agree(&SparkDesc::new(&schema("a:list<time>"))?, &times)?;
        assert_all_ways_agree(&SparkDesc::new(&schema("a:list<decimal(6,1)>"))?, &decimals)?;
        assert_all_ways_agree(&SparkDesc::new(&schema("a:list<i32?>"))?, &optional)?;
    }
    Ok(())
}

#[test]
fn a_null_anywhere_is_refused_as_a_plain_number() -> Result<()> {
    let desc = contract("a:list<i8?>");
    let mut builder = Builder::new(&desc);
    for (len, at) in [(1, 0), (64, 63), (65, 64), (128, 127), (200, 100), (200, 199)] {
        let items = Vec::from_iter((0..len).map(|n| (n != at).then_some(1_i8)));
        let list: ListView<i8> = View::new(&desc, builder.set(0, items)?.finish()?)?.try_get(0)?;
        assert_eq!(list.iter().unwrap_err().field(), Some(&*format!("a[{at}]")));
    }
    Ok(())
}
