//! Ids for things whose names need not differ.

use std::sync::Arc;

use rustc_hash::FxHashMap;

/// For each id that is in use, the last number that was put after it.
#[derive(Default)]
pub struct Names(FxHashMap<Arc<str>, u32>);

impl Names {
    /// The name or, if that is in use, `name#2`, `name#3` and so on.
    pub fn unique(&mut self, name: &str) -> Arc<str> {
        let mut id: Arc<str> = name.into();
        while self.0.contains_key(&id) {
            let number = self.0.get_mut(name).map_or(0, |last| std::mem::replace(last, *last + 1)) + 1;
            id = format!("{name}#{number}").into();
        }
        self.0.insert(id.clone(), 1);
        id
    }
}
