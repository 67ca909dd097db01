//! Two stages joined by a bounded Rust channel, then a serial end.
#[macro_use]
mod work;
use std::{sync::mpsc, thread};
use work::size_of;

work!(decode);
work!(analyze);
work!(publish);

fn main() {
    let (sender, receiver) = mpsc::sync_channel(4);
    let analyzer = thread::spawn(move || receiver.iter().for_each(|i: u64| analyze(1500.0 * size_of(7 * i))));
    for i in 0..150 {
        decode(2200.0 * size_of(i));
        sender.send(i).unwrap();
    }
    drop(sender);
    analyzer.join().unwrap();
    publish(60000.0);
}
