//! `pack` from CSV, as people save it.

use crate::{EVERY_TYPE, EVERY_VALUE, Folder, numbered_csv};

const CLEAN: &str = "id,name,price,ok,at\n\
    1,\"Ann, \"\"A\"\"\",1234.5,true,2024-01-31T10:00:00\n\
    2,NA,,false,2024-02-01T21:05:00\n\
    3,,0.25,true,\n";

const ROWS: &str = concat!(
    r#"{"id":1,"name":"Ann, \"A\"","price":1234.5,"ok":true,"at":"2024-01-31T10:00:00.000000"}"#,
    "\n",
    r#"{"id":2,"name":"NA","price":null,"ok":false,"at":"2024-02-01T21:05:00.000000"}"#,
    "\n",
    r#"{"id":3,"name":null,"price":0.25,"ok":true,"at":null}"#,
    "\n",
);

fn separated_by(delimiter: &str) -> String {
    CLEAN.replace(',', delimiter).replace(&format!("Ann{delimiter}"), "Ann,")
}

#[test]
fn every_way_to_save_a_table_gives_the_same_rows() {
    let all_quoted = "\"id\",\"name\",\"price\",\"ok\",\"at\"\n\
        \"1\",\"Ann, \"\"A\"\"\",\"1234.5\",\"true\",\"2024-01-31T10:00:00\"\n\
        \"2\",\"NA\",\"\",\"false\",\"2024-02-01T21:05:00\"\n\
        \"\",\"\",\"\",\"\",\"\"\n\
        \"3\",\"\",\"0.25\",\"true\",\"\"";
    let dates =
        |first, second| CLEAN.replace("2024-01-31T", first).replace("2024-02-01T21", second);
    for csv in [
        CLEAN.into(),
        separated_by(";"),
        separated_by("\t"),
        separated_by("|"),
        all_quoted.into(),
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        format!("sep=;\n{}", separated_by(";")),
        format!("\n,,,,\n{}", CLEAN.replace('\n', "\n\n,,,,\n , \n")),
        CLEAN.replace('\n', ",,\n"),
        CLEAN.replace("true", "TRUE").replace("false", "False"),
        CLEAN.replace("NA,,", "NA,NA,").replace("true,\n", "true,NULL\n"),
        CLEAN.replace('T', " "),
        CLEAN.replace("id,name", " id,name ").replace(",0.25", ", 0.25 "),
        CLEAN.replace("1234.5", "\"1,234.5\""),
        separated_by(";").replace("1234.5", "1.234,5").replace("0.25", "0,25"),
        dates("31.01.2024 ", "01.02.2024 21"),
        dates("31-Jan-2024 ", "February 1 2024 21"),
        dates("2024/1/31 ", "2024/2/1 21"),
        dates("1/31/2024 ", "2/1/2024 9").replace("9:05:00", "9:05 PM"),
    ] {
        let folder = Folder::new();
        let schema = "id:i64, name:text?, price:f64?, ok:bool, at:timestamp?";
        folder.pack(&csv, &[]).says(0, &[schema, "3 rows", "--null 'NA'"]);
        assert_eq!(folder.rows(), ROWS, "{csv}");
    }
}

#[test]
fn what_is_ambiguous_stops_and_the_flag_settles_it() {
    for (csv, words, flags, first_row) in [
        (
            "Sales\n\na,b\n1,2\n",
            &["line 3", "title", "--skip 2"][..],
            &["--skip", "2"][..],
            r#"{"a":1,"b":2}"#,
        ),
        (
            "Sales,March\na,b\n1,2\n3,4\n",
            &["line 2", "--skip 1"],
            &["--skip", "1"],
            r#"{"a":1,"b":2}"#,
        ),
        ("Sales;\na;b\n1;2\n", &["line 2", "--skip 1"], &["--skip", "1"], r#"{"a":1,"b":2}"#),
        (
            "d\n01/02/2024\n",
            &["line 2", "01/02/2024", "--date-order"],
            &["--date-order", "dmy"],
            r#"{"d":"2024-02-01"}"#,
        ),
        (
            "a;b\n1,234;x\n",
            &["line 2", "1,234", "--decimal"],
            &["--decimal", "point"],
            r#"{"a":1234,"b":"x"}"#,
        ),
        (
            "a;b\n1.234;0,5\n",
            &["line 2", "1.234", "--decimal"],
            &["--decimal", "comma"],
            r#"{"a":1234,"b":0.5}"#,
        ),
        (
            "a,b\n\"1,5\",2\n",
            &["line 2", "--type 'a:text'"],
            &["--type", "a:text"],
            r#"{"a":"1,5","b":2}"#,
        ),
        (
            "a,b\r\n\"x\r\ny\",1\r\nz\r\n",
            &["line 4", "1 cell", "--pad-rows"],
            &["--pad-rows"],
            r#"{"a":"x\r\ny","b":1}"#,
        ),
        (
            "a,a\n1,2\n",
            &["line 1", "both named \"a\"", "--no-header --skip 1"],
            &["--no-header", "--skip", "1"],
            r#"{"column1":1,"column2":2}"#,
        ),
        (
            "a;b,c\n1;2,3\n",
            &["line 1", "--delimiter"],
            &["--delimiter", ","],
            r#"{"a;b":"1;2","c":3}"#,
        ),
        (
            "a, b\n1, \"x\"\n",
            &["line 2", "--keep-spaces"],
            &["--keep-spaces"],
            r#"{"a":1,"b":" \"x\""}"#,
        ),
    ] {
        let folder = Folder::new();
        folder.pack(csv, &[]).says(1, words);
        assert_eq!(folder.file_count(), 0);
        folder.pack(csv, flags).ok();
        assert_eq!(folder.rows().lines().next(), Some(first_row));
    }
}

#[test]
fn broken_text_stops_at_its_line() {
    for (csv, words) in [
        (&b"a,b\n1,\"x\ny\xe9\"\n"[..], &["line 3", "UTF-8", "iconv"][..]),
        (b"a,b\n\xc3,\xa9\n", &["line 2", "UTF-8"]),
        (b"\xff\xfea\0\n\0", &["line 1", "UTF-16"]),
        (b"a\0,\0b\0\n\0", &["line 1", "UTF-16"]),
        (b"a,b\n1,\"open\n2,x\n", &["line 2", "quote"]),
        (b"a,b\n1,\"x\"y\n", &["line 2", "quote"]),
        (b"a,b\n1,2\n1,2,3\n", &["line 3", "3 cells", "quotes"]),
        (b"", &["no header", "--schema"]),
    ] {
        Folder::new().pack(csv, &[]).says(1, words);
    }
}

#[test]
fn inference_changes_no_value() {
    for (cells, data_type, printed) in [
        ("007 12", "text", r#""007" "12""#),
        ("+4420 +1555", "text", r#""+4420" "+1555""#),
        ("−3 12\u{a0}000", "i64", "-3 12000"),
        ("120 007", "text", r#""120" "007""#),
        ("-10 -0", "f64", "-10.0 -0.0"),
        ("+44 -1 -2", "i64", "44 -1 -2"),
        ("18446744073709551615 1", "u64", "18446744073709551615 1"),
        ("1234567890123456789012345 -1", "i128", r#""1234567890123456789012345" "-1""#),
        ("9007199254740993 0.5", "decimal(38,1)", r#""9007199254740993.0" "0.5""#),
        ("0.30000000000000004 1e-7 NaN", "f64", r#"0.30000000000000004 1e-7 "NaN""#),
        ("1e999 1", "text", r#""1e999" "1""#),
        ("Nan Inf", "text", r#""Nan" "Inf""#),
        ("192.168.100.200 10.100.200.250", "text", r#""192.168.100.200" "10.100.200.250""#),
        ("2024-02-30 2024-01-01", "text", r#""2024-02-30" "2024-01-01""#),
        ("2024-01-01T00:00Z 2024-01-01T00:00", "text", r#""2024-01-01T00:00Z" "2024-01-01T00:00""#),
        ("12:30 21:15", "text", r#""12:30" "21:15""#),
        ("NA NULL", "text", r#""NA" "NULL""#),
    ] {
        let folder = Folder::new();
        folder
            .pack(format!("v\n{}", cells.replace(' ', "\n")), &[])
            .says(0, &[&format!("v:{data_type}\n")]);
        let rows: String = printed.split(' ').map(|value| format!("{{\"v\":{value}}}\n")).collect();
        assert_eq!(folder.rows(), rows);
    }
}

#[test]
fn the_last_line_of_a_long_pipe_still_counts() {
    let folder = Folder::new();
    folder
        .pack(numbered_csv(20_000) + "oops,\n", &[])
        .says(0, &["id:text, name:text?", "line 20002"]);
    assert_eq!(
        folder.run("get t.tv 19999 20000 --to csv").ok(),
        "id,name\n19999,name 19999\noops,\n"
    );
    assert_eq!(folder.file_count(), 1);
}

#[test]
fn null_names_text_in_any_column() {
    let folder = Folder::packed("a,b\nNA,-\nx,1\n", &["--null", "NA", "--null", "-"]);
    assert_eq!(folder.rows(), "{\"a\":null,\"b\":null}\n{\"a\":\"x\",\"b\":1}\n");
}

#[test]
fn a_schema_is_matched_by_name() {
    let (folder, csv) = (Folder::new(), "b,a\n007,1.0\n");
    folder.write("schema.txt", "\u{feff}a:i8,\r\nb:i16,\r\nc:text?\r\n");
    folder.pack(csv, &["--schema", "@schema.txt"]).says(0, &["NULL in every row: \"c\""]);
    assert_eq!(folder.rows(), "{\"a\":1,\"b\":7,\"c\":null}\n");
    folder.pack(csv, &["--schema", "a:i8"]).says(1, &["\"b\"", "--drop-extra"]);
    folder.pack(csv, &["--schema", "a:i8", "--drop-extra"]).ok();
    folder.pack(csv, &["--schema", "a:i8,b:i8,z:i8"]).says(1, &["no column \"z\""]);
    folder.pack(csv, &["--type", "z:i8"]).says(2, &["no column \"z\""]);
    folder.pack("a\n1\n300\n", &["--schema", "a:i8"]).says(1, &["line 3", "\"a\"", "300"]);
    folder.pack("a\nNA\n", &["--schema", "a:i8"]).says(1, &["line 2", "a:i8?"]);
}

#[test]
fn a_declared_type_reads_headers_and_local_spellings() {
    let schema = ["--schema", "id:i64, due_date:date, sum:f64"];
    for csv in [
        "ID, Due Date ,SUM\n1,03/04/2024,\"1,5\"\n2,27/04/2024,1000\n",
        "Sales, April\n\nid;due_date;sum\n1;4/3/2024;1,5\n2;4/27/2024;1.000\n",
    ] {
        let rows = Folder::packed(csv, &schema).run("cat t.tv --to csv").ok();
        assert_eq!(rows, "id,due_date,sum\n1,2024-04-03,1.5\n2,2024-04-27,1000.0\n");
    }
    let folder = Folder::new();
    folder.pack("d\n03/04/2024\n", &["--schema", "d:date"]).says(1, &["\"d\"", "--date-order"]);
    folder.pack("n\n1.000\n", &["--schema", "n:i64"]).says(1, &["\"n\"", "--decimal"]);
    folder.pack("Id,ID\n1,2\n", &["--schema", "id:i64"]).says(1, &["both named"]);
    folder.pack("1,2\na,b\n", &["--schema", "a:text, b:text"]).says(1, &["no column"]);
    folder.pack("ID,id\n1,2\n", &["--schema", "id:i64", "--drop-extra"]).ok();
    assert_eq!(folder.rows(), "{\"id\":2}\n");
    folder.load("a,b\n1,2\n", "--append").ok();
    folder.load("Report\na,b\n3,4\n", "--append").says(0, &["title"]);
    folder.load("a,B,c\n5,6,7\n", "--append --drop-extra").ok();
    assert_eq!(folder.table(), "a,b 1,2 3,4 5,6");
}

#[test]
fn a_point_is_no_decimal_mark_where_others_group_thousands() {
    for csv in ["a;n\n1.480.000;3.250\n", "a;n\n1.480.000 kr;3.250\n", "a;n\n1,480,000;3,250\n"] {
        for options in [&[][..], &["--schema", "a:text, n:f64"], &["--type", "n:f64"]] {
            Folder::new().pack(csv, options).says(1, &["\"n\"", "--decimal"]);
        }
    }
    for (csv, options, rows) in [
        ("a;n\n1.480.000;3.250\n", &["--decimal", "comma"][..], "a,n\n1480000,3250\n"),
        ("n\n3.250\n1.480.000\n", &[], "n\n3250\n1480000\n"),
        ("n\n1.100.200\n12.345.678\n", &[], "n\n1.100.200\n12.345.678\n"),
        ("n\n1.100.200\n", &["--schema", "n:i64"], "n\n1100200\n"),
        ("a,n\n192.168.100.200,3.250\n", &[], "a,n\n192.168.100.200,3.25\n"),
    ] {
        assert_eq!(Folder::packed(csv, options).run("cat t.tv --to csv").ok(), rows);
    }
}

#[test]
fn cells_that_would_be_one_number_stay_text() {
    for cells in
        ["1.1 1.2 1.10", "1.10 1.1", "1.10 1.100", "1000 1e3", "0.5 .50", "7 7 7.0", "1,1 1,10"]
    {
        let csv = format!("a;b\n{};x\n", cells.replace(' ', ";x\n"));
        let folder = Folder::new();
        folder.pack(&csv, &[]).says(0, &["a:text", "--type 'a:f64'"]);
        let rows: String = cells.split(' ').map(|cell| format!("{{\"a\":\"{cell}\"}}\n")).collect();
        assert_eq!(folder.run("cat t.tv --columns a").ok(), rows);
        folder.load("a;b\n2.5;x\n", "--append").ok();
        folder.load(&csv, "--append").says(1, &["\"a\"", "one number", "--type"]);
        folder.load(&csv, "--append --type a:f64").ok();
    }
    Folder::new().pack("a\n1.10\n1.20\n1.10\n1.3\n11\n", &[]).says(0, &["a:f64"]);
    Folder::new().pack("{\"a\":1.1}\n{\"a\":1.10}", &[]).says(0, &["a:f64"]);
}

#[test]
fn every_type_comes_back_from_our_own_csv() {
    let folder = Folder::packed(EVERY_VALUE, &["--schema", EVERY_TYPE]);
    folder.pack(folder.run("cat t.tv --to csv").ok(), &["--schema", EVERY_TYPE]).ok();
    assert_eq!(folder.rows(), EVERY_VALUE);
}

#[test]
fn a_row_past_the_limit_is_refused() {
    Folder::new().pack(format!("a\n{}", "x".repeat(17 << 20)), &[]).says(1, &["line 2", "16 MiB"]);
    Folder::new()
        .pack(format!("a\n1{}", ",".repeat(200_000)), &[])
        .says(1, &["line 2", "100000 cells"]);
}
