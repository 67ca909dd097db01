//! Two threads held back by a Rust Mutex, which is seen only when it is contended.
#[macro_use]
mod work;
use std::{sync::Mutex, thread};
use work::size_of;

work!(tokenize);
work!(intern);

fn main() {
    let table = &Mutex::new(());
    thread::scope(|scope| {
        for first in [0, 1000] {
            scope.spawn(move || {
                for i in first..first + 200 {
                    tokenize(550.0 * size_of(i));
                    let _guard = table.lock().unwrap();
                    intern(900.0 * size_of(3 * i));
                }
            });
        }
    });
}
