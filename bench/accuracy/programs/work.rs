//! work.h for the Rust programs.

pub fn scale_of(name: &str) -> f64 {
    let faster = std::env::var("FASTER").unwrap_or_default();
    let percent = faster.strip_prefix(name).and_then(|rest| rest.strip_prefix(':'));
    percent.map_or(1.0, |percent| 1.0 - percent.parse::<f64>().unwrap() / 100.0)
}

/// A repeatable size for item `i`, between 0.5 and 1.5.
pub fn size_of(i: u64) -> f64 {
    let i = (i + 1).wrapping_mul(0x9e3779b97f4a7c15);
    0.5 + ((i ^ (i >> 31)).wrapping_mul(0xbf58476d1ce4e5b9) >> 40) as f64 / (1 << 24) as f64
}

/// Defines `name(us)`: `us` microseconds on a core.
macro_rules! work {
    ($name:ident) => {
        #[inline(never)]
        #[no_mangle]
        fn $name(us: f64) {
            let mut left_us = us * work::scale_of(stringify!($name));
            let mut last = std::time::Instant::now();
            while left_us > 0.0 {
                let now = std::time::Instant::now();
                let step_us = (now - last).as_secs_f64() * 1e6;
                left_us -= if step_us < 20.0 { step_us } else { 0.0 };
                last = now;
            }
        }
    };
}
