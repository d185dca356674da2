//! The picture of a user model: a box for each history of events, and the chance of each input on its arrows.

use rustc_hash::FxHashMap;

use super::{Arrow, Label, Node, Picture};
use crate::users::{self, Seen, Users};

impl Picture {
    pub fn of_users(users: &Users) -> Self {
        let mut picture = Self { title: users.name.clone(), ..Self::default() };
        // The states by all of their history but its last output, which the system chooses.
        let mut sequels = FxHashMap::<(&[Seen], &str), Vec<(usize, &str)>>::default();
        for (after, habit) in &users.states {
            let name: std::sync::Arc<str> = users::title(after).into();
            let note = if habit.stop > 0.0 { format!("{} stop", percent(habit.stop)) } else { String::new() };
            let node = picture.add(Node { id: name.clone(), name, note, ..Node::default() });
            if let Some(((input, output), before)) = after.split_last() {
                sequels.entry((before, input)).or_default().push((node, output));
            }
        }
        let mut elsewhere = None;
        for (from, (after, habit)) in users.states.iter().enumerate() {
            let kept = &after[(after.len() + 1).saturating_sub(users.memory).min(after.len())..];
            for (input, &chance) in &habit.next {
                let other = || Node { id: "other".into(), name: "after other events".into(), ..Node::default() };
                let targets = match sequels.get(&(kept, input)) {
                    Some(targets) => targets.clone(),
                    None if users.memory == 0 => vec![(from, "")],
                    None => vec![(*elsewhere.get_or_insert_with(|| picture.add(other())), "")],
                };
                for (to, output) in targets {
                    let trigger = format!("{input} ({})", percent(chance));
                    let label = Label { trigger, output: output.into(), ..Label::default() };
                    picture.arrows.push(Arrow { from, to, label, is_timeout: **input == *users::TIMEOUT });
                }
            }
        }
        picture.point_at(users.states.get_index_of(&[][..]).unwrap_or(0), Label::default());
        picture
    }
}

/// A small chance keeps a digit, so that it does not read as impossible.
fn percent(chance: f64) -> String {
    let digits = if chance > 0.0 { (-(100.0 * chance).log10()).ceil().clamp(0.0, 6.0) } else { 0.0 };
    format!("{:.*}%", digits as usize, 100.0 * chance)
}
