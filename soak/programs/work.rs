use std::{collections::BTreeMap, panic, thread};

fn main() {
    panic::set_hook(Box::new(|_| {}));
    let workers: Vec<_> = (1..5u64)
        .map(|seed| {
            thread::spawn(move || {
                let mut sums = BTreeMap::new();
                for i in 0..1_000_000 {
                    *sums.entry(i * seed % 1009).or_insert(0.0) += (i as f64).sqrt();
                }
                assert!(seed != 3);
                sums.values().sum::<f64>()
            })
        })
        .collect();
    for worker in workers {
        println!("{:?}", worker.join().ok());
    }
}
