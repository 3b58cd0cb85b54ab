//! How deep a Parquet file's schema goes, before the reader follows it by recursion.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};

use parquet::file::FOOTER_SIZE;
use parquet::file::metadata::FooterTail;
use thrift::protocol::{TCompactInputProtocol, TInputProtocol, TType};
use tupleview::limits::MAX_DEPTH;

use super::part::guarded;
use crate::failure::{Failure, Result};

/// The root, and two groups for each list or map.
const MAX_GROUPS: usize = 2 * MAX_DEPTH + 1;

// The numbers of `FileMetaData.schema` and `SchemaElement.num_children` in Parquet's Thrift.
const SCHEMA: i16 = 2;
const CHILDREN: i16 = 5;

type Outcome<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub fn check_depth(mut file: &File) -> Result<()> {
    let is_too_deep = guarded("Parquet", || -> Outcome<_> {
        let mut tail = [0; FOOTER_SIZE];
        file.seek(SeekFrom::End(-(FOOTER_SIZE as i64))).map_err(|_| "it is too short")?;
        file.read_exact(&mut tail)?;
        let tail = FooterTail::try_new(&tail)?;
        if tail.is_encrypted_footer() {
            return Err("it is encrypted".into());
        }
        let start = SeekFrom::End(-(FOOTER_SIZE as i64) - tail.metadata_length() as i64);
        file.seek(start).map_err(|_| "its footer is damaged")?;
        let depth = is_too_deep(&mut TCompactInputProtocol::new(BufReader::new(file)));
        Ok(depth.map_err(|_| "its footer is damaged")?)
    })?;
    if is_too_deep {
        return Err(Failure::data(format_args!(
            "its schema is nested past the limit of {MAX_DEPTH} levels"
        )));
    }
    Ok(())
}

fn is_too_deep(thrift: &mut dyn TInputProtocol) -> Outcome<bool> {
    thrift.read_struct_begin()?;
    if !find_field(thrift, SCHEMA, TType::List)? {
        return Err("no schema".into());
    }
    // The tree is stored depth first. For each open group, the children that are still to come.
    let mut open: Vec<i32> = Vec::new();
    for _ in 0..thrift.read_list_begin()?.size {
        while open.pop_if(|left| *left == 0).is_some() {}
        open.last_mut().into_iter().for_each(|left| *left -= 1);
        let mut children = 0;
        thrift.read_struct_begin()?;
        while find_field(thrift, CHILDREN, TType::I32)? {
            children = thrift.read_i32()?;
        }
        thrift.read_struct_end()?;
        open.extend((children > 0).then_some(children));
        if open.len() > MAX_GROUPS {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Steps over the fields of a struct up to the one with this number, or else to its end.
fn find_field(thrift: &mut dyn TInputProtocol, id: i16, kind: TType) -> Outcome<bool> {
    loop {
        match thrift.read_field_begin()? {
            field if field.field_type == TType::Stop => return Ok(false),
            field if field.id != Some(id) => thrift.skip(field.field_type)?,
            field if field.field_type == kind => return Ok(true),
            _ => return Err("a field has the wrong type".into()),
        }
    }
}
