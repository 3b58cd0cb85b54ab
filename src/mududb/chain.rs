//! Uses the links between a file's pages to find lost pages and the timestamps they could hold.
//!
//! The pages form one chain, from the newest records at its head to the oldest at its tail. So the
//! timestamps in a run of lost pages lie between those of the good pages on either side of it.

use std::iter::successors;

use crate::error::Error;
use crate::file::{Storage, Table};
use crate::page::{PageSlot, PageView};

/// A good page's links to its neighbours, and the range of its timestamps.
#[derive(Clone, Copy)]
struct Link {
    newer: Option<u64>,
    older: Option<u64>,
    lowest: u64,
    highest: u64,
}

impl Link {
    /// An empty page gets an inverted range, so that it puts no limit on its neighbours.
    fn of(page: PageView<'_>) -> Self {
        let timestamps = || page.slots().map(PageSlot::timestamp);
        Self {
            newer: page.header().previous(),
            older: page.header().next(),
            lowest: timestamps().min().unwrap_or(u64::MAX),
            highest: timestamps().max().unwrap_or(0),
        }
    }
}

/// The timestamps that lost records may have, as inclusive ranges. The starts and the ends of the
/// ranges are sorted separately.
#[derive(Default)]
pub(super) struct Lost {
    starts: Vec<u64>,
    ends: Vec<u64>,
}

impl Lost {
    fn anywhere() -> Self {
        Self { starts: vec![0], ends: vec![u64::MAX] }
    }

    pub fn may_hold(&self, timestamp: u64) -> bool {
        self.starts.partition_point(|&start| start <= timestamp)
            > self.ends.partition_point(|&end| end < timestamp)
    }

    pub fn may_hold_newer_than(&self, timestamp: u64) -> bool {
        self.ends.last().is_some_and(|&end| end > timestamp)
    }

    fn is_well_formed(&self) -> bool {
        !self.starts.is_empty()
            && self.starts.len() == self.ends.len()
            && self.starts.iter().zip(&self.ends).all(|(start, end)| start <= end)
    }
}

#[derive(Default)]
pub(super) struct Chain {
    /// Faults that lose records: bad, missing and stale pages.
    pub damage: Vec<Error>,
    /// Faults that lose no records, although MuduDB would refuse to open the file.
    pub disorder: Vec<Error>,
    pub lost: Lost,
    /// For each page, how many come before it in the chain. Empty unless the chain is whole.
    ranks: Vec<u32>,
}

impl Chain {
    pub fn pages_from_head(&self, page: u32) -> Option<u32> {
        self.ranks.get(page as usize).copied()
    }

    pub fn lose_all(&mut self, fault: Error) {
        self.damage.push(fault);
        self.lost = Lost::anywhere();
    }

    /// Checks every page of `file`, and shows each good one to `visit` while it is in the cache.
    pub fn survey(file: &Table<impl Storage>, mut visit: impl FnMut(PageView<'_>)) -> Self {
        let mut chain = Self::default();
        let links: Vec<_> = (0..file.page_count())
            .map(|number| file.slotted_page(number).map_err(|fault| chain.damage.push(fault)).ok())
            .map(|page| {
                page.as_deref()
                    .map(PageView::already_checked)
                    .inspect(|&page| visit(page))
                    .map(Link::of)
            })
            .collect();
        let mut is_consistent = true;
        for (number, link) in (0..).zip(&links) {
            if let Some(link) = link {
                is_consistent &= chain.follow(file, &links, number, link);
            }
        }

        let good = || links.iter().flatten();
        if chain.damage.is_empty() {
            // Every link has a matching link back, so the walk cannot loop.
            let head = links.iter().position(|link| link.is_some_and(|link| link.newer.is_none()));
            let walk = || successors(head, |&page| Some(links[page]?.older? as usize));
            if walk().count() == links.len() {
                chain.ranks = vec![0; links.len()];
                walk().zip(0..).for_each(|(page, rank)| chain.ranks[page] = rank);
            } else {
                chain.disorder.push(file.blame(Error::corrupt("the pages do not form one chain")));
            }
            return chain;
        }
        if good().all(|link| link.newer.is_some()) {
            chain.lost.ends.push(u64::MAX);
        }
        if good().all(|link| link.older.is_some()) {
            chain.lost.starts.push(0);
        }
        chain.lost.starts.sort_unstable();
        chain.lost.ends.sort_unstable();
        let has_one_head = good().filter(|link| link.newer.is_none()).count() <= 1;
        if !(is_consistent && has_one_head && chain.lost.is_well_formed()) {
            chain.lost = Lost::anywhere();
        }
        chain
    }

    /// Looks at both neighbours of a good page. Returns whether those that are good agree with it.
    fn follow(
        &mut self,
        file: &Table<impl Storage>,
        links: &[Option<Link>],
        number: u64,
        link: &Link,
    ) -> bool {
        let fault = |why: String| file.blame(Error::corrupt(why).in_page(number));
        let mut agree = true;
        for (to, is_older) in [(link.newer, false), (link.older, true)] {
            let Some(to) = to else { continue };
            let found = usize::try_from(to).ok().and_then(|to| links.get(to));
            if found.is_none() {
                let why = format!("the file is cut short: this page links to page {to}");
                self.damage.push(fault(why));
            }
            match found.copied().flatten() {
                None if is_older => self.lost.ends.push(link.lowest),
                None => self.lost.starts.push(link.highest),
                Some(other) if Some(number) != if is_older { other.newer } else { other.older } => {
                    let why = format!("page {to} does not link back, so one of the two is stale");
                    self.damage.push(fault(why));
                    agree = false;
                }
                Some(other) if is_older && other.highest > link.lowest => {
                    let why = format!("page {to} is later in the chain, but has newer records");
                    self.disorder.push(fault(why));
                    agree = false;
                }
                Some(_) => {}
            }
        }
        agree
    }
}
