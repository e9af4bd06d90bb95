//! A crowded bin, which Java turns into a red-black tree.
//!
//! The bin is still listed by its links, but the tree shapes them: a new key follows its parent, and
//! the root comes first.

use super::table::{Id, NONE, Table};

#[derive(Clone, Copy)]
pub(super) struct Branch {
    parent: Id,
    /// The lesser, then the greater.
    children: [Id; 2],
    /// The key before this one in the bin's list.
    previous: Id,
    colour: Colour,
}

#[derive(Clone, Copy, PartialEq)]
enum Colour {
    Red,
    Black,
    NotInTree,
}

impl Branch {
    pub const OUTSIDE: Self =
        Self { parent: NONE, children: [NONE; 2], previous: NONE, colour: Colour::NotInTree };
}

impl Table<'_> {
    pub fn is_tree(&self, first: Id) -> bool {
        self.branches.get(first as usize).is_some_and(|branch| branch.colour != Colour::NotInTree)
    }

    pub fn make_tree(&mut self, bin: usize) {
        self.branches.resize(self.links.len(), Branch::OUTSIDE);
        let mut root = self.bins[bin];
        *self.branch(root) = Branch { colour: Colour::Black, ..Branch::OUTSIDE };
        let (mut previous, mut id) = (root, self.links[root as usize].next);
        while id != NONE {
            if let Ok((parent, side)) = self.find_place(root, id) {
                root = self.attach(root, parent, side, id);
            }
            self.branch(id).previous = previous;
            (previous, id) = (id, self.links[id as usize].next);
        }
        self.list_first(bin, root);
    }

    /// Gives the same key instead, if the tree has it.
    pub fn put_in_tree(&mut self, bin: usize, id: Id) -> Option<Id> {
        let (parent, side) = match self.find_place(self.bins[bin], id) {
            Ok(place) => place,
            Err(same) => return Some(same),
        };
        let root = self.attach(self.bins[bin], parent, side, id);
        self.join(id, self.links[parent as usize].next);
        self.join(parent, id);
        self.list_first(bin, root);
        None
    }

    fn branch(&mut self, id: Id) -> &mut Branch {
        &mut self.branches[id as usize]
    }

    fn is_red(&self, id: Id) -> bool {
        self.branches.get(id as usize).is_some_and(|branch| branch.colour == Colour::Red)
    }

    fn side_of(&self, child: Id, parent: Id) -> usize {
        usize::from(self.branches[parent as usize].children[1] == child)
    }

    /// The parent and side for a new key, or else the same key.
    fn find_place(&self, root: Id, id: Id) -> Result<(Id, usize), Id> {
        let mut parent = root;
        loop {
            let order = self.compare(id, parent);
            if order.is_eq() && self.is_same_key(id, parent) {
                return Err(parent);
            }
            let side = usize::from(order.is_ge());
            match self.branches[parent as usize].children[side] {
                NONE => return Ok((parent, side)),
                child => parent = child,
            }
        }
    }

    /// Adds a leaf, restores the balance, and gives the root.
    fn attach(&mut self, mut root: Id, mut parent: Id, side: usize, mut id: Id) -> Id {
        *self.branch(id) = Branch { parent, colour: Colour::Red, ..Branch::OUTSIDE };
        self.branch(parent).children[side] = id;
        while self.is_red(parent) {
            let grandparent = self.branch(parent).parent;
            let side = self.side_of(parent, grandparent);
            let uncle = self.branch(grandparent).children[1 - side];
            self.branch(grandparent).colour = Colour::Red;
            if self.is_red(uncle) {
                self.branch(uncle).colour = Colour::Black;
                self.branch(parent).colour = Colour::Black;
                (id, parent) = (grandparent, self.branch(grandparent).parent);
                continue;
            }
            let top = if self.side_of(id, parent) == side { parent } else { self.lift(id) };
            self.lift(top);
            self.branch(top).colour = Colour::Black;
            if root == grandparent {
                root = top;
            }
            break;
        }
        self.branch(root).colour = Colour::Black;
        root
    }

    /// The rotation that puts `id` in its parent's place.
    fn lift(&mut self, id: Id) -> Id {
        let parent = self.branch(id).parent;
        let (side, above) = (self.side_of(id, parent), self.branch(parent).parent);
        let inner = std::mem::replace(&mut self.branch(id).children[1 - side], parent);
        self.branch(parent).children[side] = inner;
        if inner != NONE {
            self.branch(inner).parent = parent;
        }
        if above != NONE {
            let side = self.side_of(parent, above);
            self.branch(above).children[side] = id;
        }
        self.branch(parent).parent = id;
        self.branch(id).parent = above;
        id
    }

    fn join(&mut self, before: Id, after: Id) {
        self.links[before as usize].next = after;
        if after != NONE {
            self.branch(after).previous = before;
        }
    }

    fn list_first(&mut self, bin: usize, root: Id) {
        let first = std::mem::replace(&mut self.bins[bin], root);
        if first != root {
            let previous = std::mem::replace(&mut self.branch(root).previous, NONE);
            self.join(previous, self.links[root as usize].next);
            self.join(root, first);
        }
    }
}
