//! A `char` as a field and as a value.

use std::collections::BTreeMap;

use tupleview::{ErrorKind, Result, Row, Stored, Tuple, TupleBuilder, TupleDesc, TupleView};

#[derive(Row, Tuple, Debug, PartialEq)]
struct One<T> {
    value: T,
}

#[test]
fn a_char_is_stored_as_its_text() -> Result<()> {
    assert_eq!(One::<char>::tuple_fingerprint(), One::<String>::tuple_fingerprint());
    assert_eq!(One::<char>::row_schema(), One::<String>::row_schema());
    for value in ['\0', 'a', 'é', '€', char::MAX] {
        let (letter, text) = (One { value }, One { value: value.to_string() });
        let (tuple, row) = (text.to_tuple()?, text.to_row()?);
        assert_eq!((&letter.to_tuple()?, &letter.to_row()?), (&tuple, &row));
        assert_eq!(One::<char>::view_tuple(&tuple)?.value()?, value);
        assert_eq!(One::from_row(&row)?, letter);
    }
    Ok(())
}

#[test]
fn any_other_text_is_an_error_that_names_the_field() -> Result<()> {
    for value in ["", "ab", "e\u{301}"] {
        let bytes = One { value }.to_tuple()?;
        let error = One::<char>::view_tuple(&bytes)?.value().unwrap_err();
        assert_eq!((error.field(), error.offset()), (Some("value"), Some(8)));
        assert!(error.to_string().contains("a char, which is exactly one character"), "{error}");

        let list = One { value: vec!["a", value] }.to_row()?;
        assert_eq!(One::<Vec<char>>::from_row(&list).unwrap_err().field(), Some("value[1]"));
    }
    Ok(())
}

#[test]
fn a_char_stands_in_collections_and_in_own_types() -> Result<()> {
    #[derive(Stored, Debug, PartialEq)]
    struct Grade(char);

    #[derive(Stored, Debug, PartialEq)]
    enum Key {
        Plain(char),
        Chord { with: Option<char> },
    }

    #[derive(Row, Tuple, Debug, PartialEq)]
    struct Keyboard {
        grade: Grade,
        keys: BTreeMap<char, Key>,
        spare: [Option<char>; 2],
    }

    let keys = BTreeMap::from([('a', Key::Plain('ä')), ('b', Key::Chord { with: None })]);
    let keyboard = Keyboard { grade: Grade('A'), keys, spare: [None, Some('ß')] };
    let (tuple, row) = (keyboard.to_tuple()?, keyboard.to_row()?);
    assert_eq!(Keyboard::from_tuple(&tuple)?, keyboard);
    assert_eq!(Keyboard::from_row(&row)?, keyboard);
    let view = Keyboard::view_tuple(&tuple)?;
    assert_eq!((view.grade()?, view.keys()?.get('a')?), (Grade('A'), Some(KeyView::Plain('ä'))));
    Ok(())
}

#[test]
fn builders_and_views_take_a_char_for_a_text() -> Result<()> {
    let desc = TupleDesc::mududb(&"a:text, b:text?, c:text?, n:i32?".parse()?)?;
    let (b, c) = (desc.column::<Option<&str>>("b")?, desc.column::<Option<char>>("c")?);
    let mut builder = TupleBuilder::new(&desc);
    let error = builder.set("n", '7').map(drop).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::WrongType { .. }), "{error}");

    let view = TupleView::new(&desc, builder.set("a", 'é')?.set(b, '€')?.finish()?)?;
    assert_eq!((view.try_get::<char>("a")?, view.get(b), view.get(c)?), ('é', Some("€"), None));
    Ok(())
}
