//! Finds the parts that may hold a key, using the key bounds that the commit records for each part.

use crate::file::format::commit::{Entry, cut};

/// An interval tree stored in an array: the middle node of a subtree's slice is that subtree's
/// root.
pub struct Bounds(Box<[Node]>);

#[derive(Clone, Copy)]
struct Node {
    /// The position of this node's part. The nodes are sorted by the lower bounds of their parts.
    part: usize,
    /// The part with the greatest upper bound in this node's subtree.
    highest: usize,
}

impl Bounds {
    pub fn new(parts: &[Entry]) -> Self {
        let mut nodes = Box::from_iter((0..parts.len()).map(|part| Node { part, highest: part }));
        nodes.sort_by_key(|node| &parts[node.part].bounds[0]);
        find_highest(&mut nodes, parts);
        Self(nodes)
    }

    /// Returns the parts whose bounds include an encoded key, in no particular order. It takes
    /// O(log n) for each part found.
    pub fn around(&self, parts: &[Entry], key: &[u8]) -> Vec<usize> {
        let mut found = Vec::new();
        search(&self.0, parts, cut(key), &mut found);
        found
    }
}

fn find_highest(nodes: &mut [Node], parts: &[Entry]) -> Option<usize> {
    let (before, rest) = nodes.split_at_mut(nodes.len() / 2);
    let (root, after) = rest.split_first_mut()?;
    let tops = [find_highest(before, parts), Some(root.part), find_highest(after, parts)];
    root.highest = tops.into_iter().flatten().max_by_key(|&part| &parts[part].bounds[1])?;
    Some(root.highest)
}

fn search(nodes: &[Node], parts: &[Entry], key: &[u8], found: &mut Vec<usize>) {
    let (before, rest) = nodes.split_at(nodes.len() / 2);
    let reaches_key = |part: usize| *key <= *parts[part].bounds[1];
    let Some((root, after)) = rest.split_first().filter(|(root, _)| reaches_key(root.highest))
    else {
        return;
    };
    search(before, parts, key, found);
    if *parts[root.part].bounds[0] <= *key {
        found.extend(reaches_key(root.part).then_some(root.part));
        search(after, parts, key, found);
    }
}
