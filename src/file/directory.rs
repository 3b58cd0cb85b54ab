//! From a row or page number to a data page.
//!
//! In a `.tv` file this is a tree whose nodes are full from the left, so that a node's page follows
//! from its place. For a bare file it is one node, made by reading every page.

use core::ops::{Deref, Range};

use zerocopy::FromBytes;

use super::fetch::{Fetch, Rules};
use super::format::Post;
use super::mark::PageKind;
use super::store::Store;
use crate::error::{Error, Result};
use crate::page::{HEADER_BYTES, PageView, SLOT_BYTES};

pub(super) struct Directory {
    top: Box<[Post]>,
    /// The levels below the top node, from the top down.
    levels: Box<[Level]>,
    fanout: u64,
    pub data_pages: u64,
    /// The bad page of a bare file past which rows have no known numbers.
    pub cut: Option<Error>,
}

struct Level {
    first_page: u64,
    /// Of all its nodes together.
    children: u64,
}

/// A bad directory page, and the post at which the pages that it lists end.
pub(super) struct Blocked {
    pub error: Error,
    pub end: Post,
}

/// A node that covers what is being looked for, with a guess at the child.
#[derive(Clone, Copy)]
pub(super) struct Lead<'a> {
    posts: &'a [Post],
    guess: usize,
}

impl Directory {
    /// Takes a stored top node whose other nodes must fill exactly the pages `nodes`.
    pub fn stored(
        top: &[Post],
        data_start: u64,
        data_pages: u64,
        fanout: u64,
        nodes: Range<u64>,
        page_size: usize,
    ) -> Result<Self> {
        let mut levels = Vec::new();
        let (mut children, mut first_page) = (data_pages, nodes.start);
        while children > fanout {
            levels.insert(0, Level { first_page, children });
            children = children.div_ceil(fanout);
            first_page = first_page.saturating_add(children);
        }
        if first_page != nodes.end || top.len() as u64 != children + 1 {
            return Err(Error::corrupt("the root's counts do not match the size of the file"));
        }
        let end = top[children as usize];
        check_posts(top, &[Post::new(0, data_start, 0), end])?;
        if data_pages > end.page() || end.row() > end.page() * (page_size / SLOT_BYTES) as u64 {
            return Err(Error::corrupt(
                "the root claims more rows or pages than the file can hold",
            ));
        }
        Ok(Self { top: top.into(), levels: levels.into(), fanout, data_pages, cut: None })
    }

    /// Counts the rows of a bare file, up to its first bad page.
    pub fn of_bare(store: &Store) -> Self {
        let mut top = vec![Post::new(0, 0, 0)];
        let mut rows = 0;
        let counted = (0..store.page_count()).try_for_each(|number| {
            rows += store.bare_page(number)?.len() as u64;
            top.push(Post::new(rows, number + 1, 0));
            Ok(())
        });
        Self {
            top: top.into(),
            levels: [].into(),
            fanout: 0,
            data_pages: store.page_count(),
            cut: counted.err(),
        }
    }

    /// The position of the first data page.
    #[inline(always)]
    pub fn start(&self) -> u64 {
        self.top[0].page()
    }

    /// The post after the last row and data page.
    #[inline(always)]
    pub fn end(&self) -> &Post {
        &self.top[self.top.len() - 1]
    }

    /// The posts around the data page that holds `row`.
    #[inline(always)]
    pub fn span_of_row(&self, pages: &impl Fetch, row: u64) -> Result<[Post; 2], Blocked> {
        Ok(*span(self.leaf_of_row(pages, row)?.lead(row).follow(row, Post::row)))
    }

    /// The leaf for `row`, which in memory has not been read yet if it was checked before.
    #[inline(always)]
    pub fn leaf_of_row<'a, F: Fetch>(
        &'a self,
        pages: &'a F,
        row: u64,
    ) -> Result<Leaf<'a, F::Bytes<'a>>, Blocked> {
        if row >= self.end().row() {
            return Err(self.past_the_end(row));
        }
        self.descend(pages, row, Post::row)
    }

    /// The posts around the data page that takes up position `page`, which lies among them.
    #[inline]
    pub fn span_of_page(&self, pages: &impl Fetch, page: u64) -> Result<[Post; 2], Blocked> {
        Ok(*span(self.descend(pages, page, Post::page)?.lead(page).follow(page, Post::page)))
    }

    #[cold]
    fn past_the_end(&self, row: u64) -> Blocked {
        let error =
            self.cut.clone().unwrap_or_else(|| Error::out_of_range("row", row, self.end().row()));
        Blocked { error, end: Post::new(u64::MAX, u64::MAX, 0) }
    }

    #[inline(always)]
    fn descend<'a, F: Fetch>(
        &'a self,
        pages: &'a F,
        target: u64,
        key: impl Fn(&Post) -> u64 + Copy,
    ) -> Result<Leaf<'a, F::Bytes<'a>>, Blocked> {
        let keys = key(&self.top[0])..key(self.end());
        let (mut node, mut index) = (Leaf { top: &self.top, page: None, keys }, 0);
        for level in &self.levels {
            let lead = node.lead(target);
            let posts = lead.follow(target, key);
            index = index * self.fanout + (lead.posts.len() - posts.len()) as u64;
            let link = span(posts);
            let len = (level.children - index * self.fanout).min(self.fanout) as usize + 1;
            let number = level.first_page + index;
            // Each node has one parent, so a page that has passed was checked against this very `link`.
            let check = |page: PageView<'_>| check_node(pages.rules(), page, len, link);
            let page = pages.page(number..number + 1, PageKind::Directory, check);
            let page = page.map_err(|error| Blocked { error, end: link[1] })?;
            node = Leaf {
                top: &self.top,
                page: Some((page, len)),
                keys: key(&link[0])..key(&link[1]),
            };
        }
        Ok(node)
    }
}

/// The lowest node on the way to a row or a page.
pub(super) struct Leaf<'a, B> {
    top: &'a [Post],
    /// With its number of posts, unless it is the top node.
    page: Option<(B, usize)>,
    keys: Range<u64>,
}

impl<B: Deref<Target = [u8]>> Leaf<'_, B> {
    #[inline(always)]
    pub fn lead(&self, target: u64) -> Lead<'_> {
        let posts = self.page.as_ref().map_or(self.top, |(page, len)| posts_in(page, *len));
        Lead::new(posts, self.keys.clone(), target)
    }
}

impl<'a> Leaf<'a, &'a [u8]> {
    /// As [`Self::lead`], for as long as the file lives.
    #[inline(always)]
    pub fn into_lead(self, target: u64) -> Lead<'a> {
        Lead::new(self.page.map_or(self.top, |(page, len)| posts_in(page, len)), self.keys, target)
    }
}

impl<'a> Lead<'a> {
    /// Pages hold about equal numbers of rows, so interpolation is rarely off by more than one.
    #[inline(always)]
    fn new(posts: &'a [Post], keys: Range<u64>, target: u64) -> Self {
        let children = posts.len() - 1;
        let guess = (target - keys.start).wrapping_mul(children as u64) / (keys.end - keys.start);
        Self { posts, guess: (guess as usize).min(children - 1) }
    }

    /// The posts that [`Self::follow`] reads first.
    #[inline(always)]
    pub fn likely(&self) -> &'a [Post; 2] {
        span(&self.posts[self.guess..])
    }

    /// The posts from the child that covers `target` on.
    #[inline(always)]
    pub fn follow(&self, target: u64, key: impl Fn(&Post) -> u64) -> &'a [Post] {
        let [start, end] = self.likely();
        let near = &self.posts
            [self.guess + usize::from(key(end) <= target) - usize::from(target < key(start))..];
        let [start, end] = span(near);
        if (key(start) <= target) & (target < key(end)) {
            return near;
        }
        &self.posts[self.posts.partition_point(|post| key(post) <= target) - 1..]
    }
}

/// The two posts around the first child of `posts`.
#[inline(always)]
pub(super) fn span(posts: &[Post]) -> &[Post; 2] {
    posts.first_chunk().expect("a child lies between two posts")
}

#[inline(always)]
fn posts_in(page: &[u8], len: usize) -> &[Post] {
    let records = &page[HEADER_BYTES..];
    <[Post]>::ref_from_prefix_with_elems(records, len)
        .expect("the fanout was checked against the page size")
        .0
}

#[inline(never)]
fn check_node(rules: &Rules, page: PageView<'_>, len: usize, link: &[Post; 2]) -> Result<()> {
    rules.check_link(*page, &link[0])?;
    let places = page.slots().map(|slot| (slot.offset() as usize, slot.size() as usize));
    if !places.eq([(HEADER_BYTES, len * size_of::<Post>())]) {
        return Err(Error::corrupt("the directory page does not hold one node of the right size"));
    }
    check_posts(posts_in(page.as_bytes(), len), link)
}

/// Makes the children's rows and pages disjoint, and together exactly those of `link`.
fn check_posts(posts: &[Post], link: &[Post; 2]) -> Result<()> {
    let place = |post: &Post| (post.row(), post.page());
    let ends_match = [&posts[0], &posts[posts.len() - 1]].map(place) == link.each_ref().map(place);
    if ends_match
        && posts.is_sorted_by(|low, high| low.row() < high.row() && low.page() < high.page())
    {
        return Ok(());
    }
    Err(Error::corrupt(
        "the directory's rows and pages do not ascend through the range that they must cover",
    ))
}
