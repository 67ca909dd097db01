//! A stock of at most two parts, kept by a Rust Mutex and Condvar.
#[macro_use]
mod work;
use std::sync::{Condvar, Mutex};
use work::size_of;

work!(cast);
work!(polish);

fn main() {
    let (stock, changed) = (Mutex::new(0), Condvar::new());
    let change_stock = |by: i32| {
        let is_out_of_bounds = |parts: &mut i32| !(0..=2).contains(&(*parts + by));
        *changed.wait_while(stock.lock().unwrap(), is_out_of_bounds).unwrap() += by;
        changed.notify_one();
    };
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for i in 0..130 {
                change_stock(-1);
                polish(2900.0 * size_of(7 * i));
            }
        });
        for i in 0..130 {
            cast(2000.0 * size_of(i));
            change_stock(1);
        }
    });
}
