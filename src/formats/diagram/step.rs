//! What an event does in a chart, after the algorithm in the appendix of W3C's SCXML.
//!
//! It departs from that in two ways. Guards are not evaluated: a step branches on each, and notes what it took to be
//! true. And a region may have several active states, so that a fork needs no parallel regions to fork into.

use super::chart::{ArrowId, Chart, NOTHING, Trigger};
use super::sketch::{Kind, NodeId, ROOT};
use crate::diagnostic::{Diagnostic, Result};

/// The most choices and the like that one step passes.
const MAX_PASSES: usize = 100;
/// The most ways in which one step can go.
const MAX_BRANCHES: usize = 10_000;

/// A state of the flat machine.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Situation {
    /// The active nodes other than regions, in the order of the tree.
    pub active: Vec<NodeId>,
    /// Pairs of a history and a state that it would return to, sorted.
    memory: Vec<(NodeId, NodeId)>,
}

/// What a step relies on or does.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Item {
    Condition(usize, bool),
    /// Nothing in the diagram says why this arrow is taken and not its like.
    Preferred(ArrowId),
    Effect(usize),
}

/// One way in which a step can go.
#[derive(Clone, Default)]
pub struct Branch {
    pub at: Situation,
    pub items: Vec<Item>,
    pub arrows: Vec<ArrowId>,
    pub entered: Vec<NodeId>,
    /// How many of `arrows` have been taken. The rest are only selected.
    taken: usize,
    /// The states that have finished and were offered their completion.
    offered: Vec<NodeId>,
}

impl Branch {
    fn is_active(&self, node: NodeId) -> bool {
        self.at.active.contains(&node)
    }

    /// Notes a condition, unless its opposite was noted since the last effect.
    fn supposing(mut self, (condition, holds): (usize, bool)) -> Option<Self> {
        let mut recent = self.items.iter().rev().take_while(|item| !matches!(item, Item::Effect(_)));
        match recent.find(|item| matches!(item, Item::Condition(known, _) if *known == condition)) {
            Some(&known) if known != Item::Condition(condition, holds) => return None,
            Some(_) => {}
            None => self.items.push(Item::Condition(condition, holds)),
        }
        Some(self)
    }

    fn run(&mut self, effects: &[usize]) {
        self.items.extend(effects.iter().copied().map(Item::Effect));
    }
}

impl Chart {
    /// The reset. If the way to the first state branches, tests begin at `[*]` itself, which is then given too.
    pub fn start(&self) -> Result<(Branch, Option<NodeId>)> {
        let mut branch = Branch::default();
        self.enter_region(&mut branch, ROOT, &[], 0)?;
        let initial = self.child(ROOT, |kind| kind == Kind::Initial).unwrap_or(ROOT);
        if self.next_to_settle(&branch).is_none() {
            let waits = branch.is_active(initial);
            return Ok((branch, waits.then_some(initial)));
        }
        Ok((
            Branch { at: Situation { active: vec![initial], ..Situation::default() }, ..Branch::default() },
            Some(initial),
        ))
    }

    /// Every way in which an input can be handled.
    pub fn on_input(&self, at: &Situation, trigger: Trigger) -> Result<Vec<Branch>> {
        let handles = |node: &NodeId| self.nodes[*node].handlers.contains_key(&trigger);
        let around = at.active.iter().copied().filter(handles).flat_map(|node| self.sketch.outward(node).step_by(2));
        let mut concerned: Vec<NodeId> = around.collect();
        concerned.sort_unstable_by_key(|&node| self.nodes[node].span.start);
        concerned.dedup();
        let branches = self.offer_within(ROOT, &concerned, trigger, Branch { at: at.clone(), ..Branch::default() })?;
        self.finish(branches)
    }

    /// Every way in which one node can be left without an input, or by a timeout.
    pub fn on_own(&self, at: &Situation, node: NodeId, trigger: Trigger) -> Result<Vec<Branch>> {
        let branch = Branch { at: at.clone(), ..Branch::default() };
        if trigger == NOTHING && self.nodes[node].can_finish && !self.has_finished(at, node) {
            return Ok(Vec::new());
        }
        self.finish(self.offer(node, trigger, branch))
    }

    pub fn has_finished(&self, at: &Situation, node: NodeId) -> bool {
        let regions = self.nodes[node].children.iter().filter(|&&region| self.nodes[region].can_finish);
        regions.copied().all(|region| {
            let wraps = self.child(region, |kind| kind == Kind::Final).is_none();
            let mut inside = at.active.iter().filter(|&&state| self.parent(state) == region);
            inside.all(|&state| {
                self.kind(state) == Kind::Final
                    || wraps && self.kind(state) == Kind::State && self.has_finished(at, state)
            })
        })
    }

    /// Offers an input to the states in `outer`, and to itself only if they decline. `concerned` are the active states
    /// that handle the input, and those around them.
    fn offer_within(
        &self,
        outer: NodeId,
        concerned: &[NodeId],
        trigger: Trigger,
        branch: Branch,
    ) -> Result<Vec<Branch>> {
        let children = concerned.iter().copied().filter(|&node| self.parent(self.parent(node)) == outer);
        let (selected, mut branches) = (branch.arrows.len(), vec![branch]);
        for child in children {
            let mut next = Vec::new();
            for branch in branches {
                next.extend(self.offer_within(child, concerned, trigger, branch)?);
                self.refuse_many(&next, child)?;
            }
            branches = next;
        }
        let own = |branch: Branch| match branch.arrows.len() > selected {
            true => vec![branch],
            false => self.offer(outer, trigger, branch),
        };
        Ok(branches.into_iter().flat_map(own).collect())
    }

    /// Selects each of the node's own arrows that could be taken, or none if all their guards fail.
    fn offer(&self, node: NodeId, trigger: Trigger, branch: Branch) -> Vec<Branch> {
        let Some(handlers) = self.nodes[node].handlers.get(&trigger) else { return vec![branch] };
        let is_ready = |&id: &ArrowId| {
            self.arrows[id].to.is_none_or(|to| self.kind(to) != Kind::Join || self.can_join(&branch, id, to))
        };
        let handlers: Vec<ArrowId> = handlers.iter().copied().filter(is_ready).collect();
        if handlers.iter().any(|&id| self.arrows[id].order.is_some()) {
            return self.offer_in_order(handlers, branch);
        }
        let mut guards = handlers.iter().filter_map(|&id| self.arrows[id].guard);
        let otherwise =
            guards.try_fold(branch.clone(), |branch, (condition, holds)| branch.supposing((condition, !holds)));
        let mut branches = Vec::new();
        for &id in &handlers {
            let guard = self.arrows[id].guard;
            let Some(mut chosen) = guard.map_or_else(|| otherwise.clone(), |guard| branch.clone().supposing(guard))
            else {
                continue;
            };
            // Arrows that differ in their effects are rivals for an input, and the system's choice. Others are
            // told apart by where they lead.
            let is_like = |&other: &ArrowId| {
                let (a, b) = (&self.arrows[id], &self.arrows[other]);
                other != id && a.guard == b.guard && (trigger == NOTHING || a.effects == b.effects)
            };
            chosen.items.extend(handlers.iter().any(is_like).then_some(Item::Preferred(id)));
            chosen.arrows.push(id);
            branches.push(chosen);
        }
        branches.extend(otherwise.filter(|_| handlers.iter().all(|&id| self.arrows[id].guard.is_some())));
        branches
    }

    /// Numbered handlers, as StateSmith runs them: each internal one whose guard holds, up to the first arrow.
    fn offer_in_order(&self, mut handlers: Vec<ArrowId>, branch: Branch) -> Vec<Branch> {
        handlers.sort_by_key(|&id| self.arrows[id].order.unwrap_or(u32::MAX));
        let (mut open, mut done) = (vec![branch], Vec::new());
        for id in handlers {
            let arrow = &self.arrows[id];
            for branch in std::mem::take(&mut open) {
                open.extend(arrow.guard.and_then(|(condition, holds)| branch.clone().supposing((condition, !holds))));
                let Some(mut chosen) = arrow.guard.into_iter().try_fold(branch, Branch::supposing) else { continue };
                chosen.arrows.push(id);
                if arrow.to.is_some() {
                    done.push(chosen);
                } else {
                    chosen.run(&arrow.effects);
                    chosen.arrows[chosen.taken..].rotate_right(1);
                    chosen.taken += 1;
                    open.push(chosen);
                }
            }
            if open.len() > MAX_BRANCHES {
                break; // and the caller refuses them
            }
        }
        done.into_iter().chain(open).collect()
    }

    /// A join is offered by its first arrow, once the sources of all are active and finished.
    fn can_join(&self, branch: &Branch, arrow: ArrowId, join: NodeId) -> bool {
        let incoming = &self.nodes[join].incoming;
        let mut sources = incoming.iter().map(|&id| self.arrows[id].from);
        incoming[0] == arrow && sources.all(|source| branch.is_active(source) && self.has_finished(&branch.at, source))
    }

    fn refuse_many(&self, branches: &[Branch], node: NodeId) -> Result<()> {
        match branches.len() > MAX_BRANCHES {
            true => Err(Diagnostic::new("one step can go more ways than the limit of 10,000")
                .at(&self.sketch.nodes[node].place)),
            false => Ok(()),
        }
    }

    /// Takes the selected arrows of each branch that has some, and runs on to where the chart rests.
    fn finish(&self, branches: Vec<Branch>) -> Result<Vec<Branch>> {
        let mut pending: Vec<_> =
            branches.into_iter().rev().filter(|it| !it.arrows.is_empty()).map(|it| (it, 0)).collect();
        let (mut rested, mut work) = (Vec::new(), 0);
        while let Some((mut branch, passes)) = pending.pop() {
            let source = self.arrows[branch.arrows[0]].from;
            self.take(&mut branch)?;
            self.refuse_many(&rested, source)?;
            let Some(node) = self.next_to_settle(&branch) else {
                rested.push(branch);
                continue;
            };
            work += 1;
            if passes == MAX_PASSES || work > MAX_BRANCHES * 10 {
                return Err(self.endless(node));
            }
            let (selected, is_state) = (branch.arrows.len(), self.kind(node) == Kind::State);
            branch.offered.extend(is_state.then_some(node));
            let next = if self.kind(node) == Kind::Fork {
                branch.arrows.extend(&self.nodes[node].handlers[&NOTHING]);
                vec![branch]
            } else {
                self.offer(node, NOTHING, branch)
            };
            // A step cannot stop at a choice, so it is possible only where some guard there holds.
            let goes_on = |next: &Branch| is_state || next.arrows.len() > selected;
            pending.extend(next.into_iter().rev().filter(goes_on).map(|next| (next, passes + 1)));
        }
        Ok(rested)
    }

    fn endless(&self, node: NodeId) -> Diagnostic {
        Diagnostic::new(format!("a step can go round through `{}` without coming to rest", self.id(node)))
            .at(&self.sketch.nodes[node].place)
            .help(format!("put a state that waits for an input into the loop; a step may pass {MAX_PASSES} choices"))
    }

    /// A choice or the like that is active, or else a state that has just finished and has an arrow for that.
    fn next_to_settle(&self, branch: &Branch) -> Option<NodeId> {
        let active = branch.at.active.iter().copied().filter(|&node| self.nodes[node].handlers.contains_key(&NOTHING));
        let is_passing = |&node: &NodeId| {
            self.kind(node) != Kind::State
                && self.nodes[node].handlers.len() == 1
                && !(self.kind(node) == Kind::Initial && self.parent(node) == ROOT)
        };
        let is_complete = |&node: &NodeId| {
            let just_ended = |&end: &NodeId| self.kind(end) == Kind::Final && self.is_within(end, node);
            self.nodes[node].can_finish
                && !branch.offered.contains(&node)
                && branch.entered.iter().any(just_ended)
                && self.has_finished(&branch.at, node)
        };
        active.clone().find(is_passing).or_else(|| active.rev().find(is_complete))
    }

    /// The innermost region that holds both.
    fn domain(&self, from: NodeId, to: NodeId) -> NodeId {
        let mut regions = self.sketch.outward(from).skip(1).step_by(2);
        regions.find(|&region| self.is_within(to, region)).unwrap_or(ROOT)
    }

    /// The child of `outer` in which `node` lies.
    fn toward(&self, outer: NodeId, node: NodeId) -> NodeId {
        self.sketch.outward(node).find(|&around| self.parent(around) == outer).unwrap_or(node)
    }

    /// Takes the selected arrows at once: all exits from the inside, all effects, all entries from the outside.
    fn take(&self, branch: &mut Branch) -> Result<()> {
        // Each arrow with the outermost state that it leaves. Of two that would leave the same, the first wins.
        let mut moves: Vec<(ArrowId, Option<NodeId>)> = Vec::new();
        for id in branch.arrows.split_off(branch.taken) {
            let left = |id: ArrowId| {
                let (from, to) = (self.arrows[id].from, self.arrows[id].to?);
                Some(self.toward(self.domain(from, to), from))
            };
            let overlaps = |&(_, other): &(ArrowId, Option<NodeId>)| {
                left(id).zip(other).is_some_and(|(a, b)| self.is_within(a, b) || self.is_within(b, a))
            };
            match self.arrows[id].to.filter(|&to| self.kind(to) == Kind::Join) {
                Some(join) => moves.extend(self.nodes[join].incoming.iter().map(|&id| (id, left(id)))),
                None if self.kind(self.arrows[id].from) != Kind::Fork && moves.iter().any(overlaps) => {}
                None => moves.push((id, left(id))),
            }
        }
        let is_left = |node: NodeId| moves.iter().any(|&(_, left)| left.is_some_and(|left| self.is_within(node, left)));
        let exits: Vec<NodeId> = branch.at.active.iter().copied().filter(|&node| is_left(node)).collect();
        for &node in exits.iter().rev() {
            self.remember(&mut branch.at, node);
            branch.run(&self.nodes[node].exit);
        }
        branch.at.active.retain(|&node| !is_left(node));
        branch.offered.retain(|&node| !is_left(node));
        for &(id, _) in &moves {
            branch.run(&self.arrows[id].effects);
            branch.arrows.push(id);
        }
        branch.taken = branch.arrows.len();
        let targets: Vec<NodeId> = moves.iter().filter_map(|&(id, _)| self.arrows[id].to).collect();
        if targets.is_empty() { Ok(()) } else { self.enter_region(branch, ROOT, &targets, 0) }
    }

    /// Notes, for each history of a state that is being left, where it should return to.
    fn remember(&self, at: &mut Situation, state: NodeId) {
        for &region in &self.nodes[state].children {
            for &history in &self.nodes[region].children {
                let Kind::History { is_deep } = self.kind(history) else { continue };
                let is_kept = |&node: &NodeId| {
                    self.kind(node) == Kind::State
                        && (self.parent(node) == region || is_deep && self.is_within(node, region))
                };
                at.memory.retain(|&(owner, _)| owner != history);
                at.memory.extend(at.active.iter().copied().filter(is_kept).map(|node| (history, node)));
                at.memory.sort_unstable();
            }
        }
    }

    /// Enters the `targets` that lie in a region or, if it has no active state, its default.
    fn enter_region(&self, branch: &mut Branch, region: NodeId, targets: &[NodeId], detours: usize) -> Result<()> {
        let inside = targets.iter().filter(|&&target| self.is_within(target, region));
        let mut children: Vec<NodeId> = inside.map(|&target| self.toward(region, target)).collect();
        if children.is_empty() && !branch.at.active.iter().any(|&node| self.parent(node) == region) {
            children.extend(self.child(region, |kind| kind == Kind::Initial));
        }
        children.sort_unstable_by_key(|&child| self.nodes[child].span.start);
        children.dedup();
        for child in children {
            if detours == MAX_PASSES {
                return Err(self.endless(child));
            }
            let remembered = branch.at.memory.iter().filter(|&&(history, _)| history == child);
            let mut onward: Vec<NodeId> = remembered.map(|&(_, state)| state).collect();
            if let Some(arrow) = self.default_of(child).filter(|_| onward.is_empty()) {
                branch.run(&arrow.effects);
                onward.extend(arrow.to);
            }
            if onward.is_empty() {
                self.enter(branch, child, targets)?;
            } else {
                branch.entered.push(child);
                self.enter_region(branch, region, &onward, detours + 1)?;
            }
        }
        Ok(())
    }

    fn enter(&self, branch: &mut Branch, node: NodeId, targets: &[NodeId]) -> Result<()> {
        let position =
            branch.at.active.binary_search_by_key(&self.nodes[node].span.start, |&it| self.nodes[it].span.start);
        if let Err(position) = position {
            branch.at.active.insert(position, node);
            branch.entered.push(node);
            branch.run(&self.nodes[node].entry);
        }
        for &region in &self.nodes[node].children {
            // Detours are counted anew in each region, since none leads out of its own.
            self.enter_region(branch, region, targets, 0)?;
            // A memory that no arrow inside can use would only multiply the states.
            let is_used_inside = |history: NodeId| {
                let mut sources = self.nodes[history].incoming.iter().map(|&id| self.arrows[id].from);
                sources.any(|source| self.is_within(source, region) && self.kind(source) != Kind::Initial)
            };
            branch.at.memory.retain(|&(history, _)| self.parent(history) != region || is_used_inside(history));
        }
        Ok(())
    }
}
