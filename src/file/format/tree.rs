//! The directory of versions 1 and 2: a tree whose nodes are full from the left, so that a node's
//! page follows from its place.

use core::ops::Range;

use super::slotted_page::Rules;
use super::version::*;
use crate::error::{Error, Result};
use crate::file::storage::{Fetch, Role};
use crate::kernel::Overlay;
use crate::page::{HEADER_BYTES, PageView, SLOT_BYTES};

pub(super) struct Tree {
    rules: Rules,
    top: Box<[Post]>,
    /// The levels below the top node, from the top down.
    levels: Box<[Level]>,
    fanout: u64,
}

struct Level {
    first_page: u64,
    /// The number of children of all the level's nodes together.
    children: u64,
}

impl Tree {
    /// Takes a top node whose other nodes must fill exactly the pages `nodes`.
    pub fn new(
        rules: Rules,
        top: &[Post],
        (data_start, data_pages): (u64, u64),
        fanout: u64,
        nodes: Range<u64>,
    ) -> Result<Self> {
        let mut levels = Vec::new();
        let (mut children, mut first_page) = (data_pages, nodes.start);
        while children > fanout {
            levels.insert(0, Level { first_page, children });
            children = children.div_ceil(fanout);
            first_page = first_page.saturating_add(children);
        }
        if first_page != nodes.end || top.len() as u64 != children + 1 {
            return Err(miscounted_root());
        }
        let end = top[children as usize];
        check_posts(top, &[Post::new(0, data_start, 0), end])?;
        if data_pages > end.start()
            || end.row() > end.start() * (rules.page_size / SLOT_BYTES as u64)
        {
            return Err(overfull_root());
        }
        Ok(Self { rules, top: top.into(), levels: levels.into(), fanout })
    }

    #[inline]
    pub fn rows(&self) -> u64 {
        self.top[self.top.len() - 1].row()
    }

    /// The data page whose posts enclose `target`, which is a row or a page as `key` says.
    #[inline]
    pub fn descend(
        &self,
        file: &impl Fetch,
        target: u64,
        key: impl Fn(&Post) -> u64 + Copy,
    ) -> Result<Span, Blocked> {
        let (mut node, mut link) = child(&self.top, target, key);
        for level in &self.levels {
            let len = (level.children - node * self.fanout).min(self.fanout) as usize + 1;
            let number = level.first_page + node;
            // Each node has one parent, so a page that has passed was checked against this very `link`.
            let check =
                |page: &[u8]| self.check_node(page, number, len, &link, file.compares_checksums());
            let page =
                file.page(number, self.rules.bytes_of(number..number + 1), Role::Guide, check);
            let page = page.map_err(|error| Blocked {
                error: error.in_page(number),
                resume: Seek::Page(link[1].start()),
            })?;
            let (index, posts) = child(posts_in(&page, len), target, key);
            (node, link) = (node * self.fanout + index, posts);
        }
        let [start, end] = link;
        Ok(Span {
            number: start.start(),
            next: end.start(),
            bytes: self.rules.bytes_of(start.start()..end.start()),
            rows: start.row()..end.row(),
            checksum: Some(start.checksum.get()),
        })
    }

    #[inline(never)]
    fn check_node(
        &self,
        page: &[u8],
        number: u64,
        len: usize,
        link: &[Post; 2],
        checksums: bool,
    ) -> Result<()> {
        let page = self.rules.check(page, (number, PageKind::Directory), checksums)?;
        if checksums {
            check_link(link[0].checksum.get(), page.stored_checksum())?;
        }
        if !holds_one_record(page, len * size_of::<Post>()) {
            return Err(Error::corrupt(
                "the directory page does not hold one node of the right size",
            ));
        }
        check_posts(posts_in(page.as_bytes(), len), link)
    }
}

/// Whether the page has one record, of this length, right after its header.
pub(super) fn holds_one_record(page: PageView<'_>, len: usize) -> bool {
    let places = page.slots().map(|slot| (slot.offset() as usize, slot.size() as usize));
    places.eq([(HEADER_BYTES, len)])
}

/// The child of a node that covers `target`, and the posts around it.
#[inline(always)]
fn child(posts: &[Post], target: u64, key: impl Fn(&Post) -> u64) -> (u64, [Post; 2]) {
    let (last, first_key) = (posts.len() - 2, key(&posts[0]));
    // Pages hold about equal numbers of rows, so interpolation is rarely off by more than one.
    let guess =
        (target - first_key).wrapping_mul(last as u64 + 1) / (key(&posts[last + 1]) - first_key);
    let guess = (guess as usize).min(last);
    let mut at = guess + usize::from(key(&posts[guess + 1]) <= target)
        - usize::from(target < key(&posts[guess]));
    if !(key(&posts[at])..key(&posts[at + 1])).contains(&target) {
        at = posts.partition_point(|post| key(post) <= target) - 1;
    }
    (at as u64, [posts[at], posts[at + 1]])
}

#[inline(always)]
fn posts_in(page: &[u8], len: usize) -> &[Post] {
    Post::overlay_all(&page[HEADER_BYTES..][..len * size_of::<Post>()])
        .expect("these are whole posts")
}

/// Checks that the children's rows and pages are disjoint, and together cover exactly the range
/// from `start` to `end`.
fn check_posts(posts: &[Post], [start, end]: &[Post; 2]) -> Result<()> {
    let ends_match = posts[0].meets(start) && posts[posts.len() - 1].meets(end);
    (ends_match && posts.is_sorted_by(Post::is_before)).then_some(()).ok_or_else(disordered_posts)
}
