//! Which parts can hold a key, by the bounds in the commit.

use crate::file::format::commit::{Entry, cut};

/// A search tree that lies in an array: the middle of any stretch is the root of that stretch.
pub struct Bounds(Box<[Node]>);

#[derive(Clone, Copy)]
struct Node {
    /// The nodes are in order of their parts' least keys.
    part: usize,
    /// The part with the greatest key in this node's stretch.
    highest: usize,
}

impl Bounds {
    pub fn new(parts: &[Entry]) -> Self {
        let mut nodes = Box::from_iter((0..parts.len()).map(|part| Node { part, highest: part }));
        nodes.sort_by_key(|node| &parts[node.part].bounds[0]);
        find_highest(&mut nodes, parts);
        Self(nodes)
    }

    /// The parts whose bounds enclose an encoded key, in no order. Each costs O(log n).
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
