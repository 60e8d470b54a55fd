mod field {
    pub struct Grid<T> {
        pub cells: Vec<T>,
    }
    impl<T: Copy + std::ops::Mul<Output = T> + std::ops::Add<Output = T>> Grid<T> {
        #[inline(never)]
        pub fn relax(&mut self, rate: T) {
            for cell in self.cells.iter_mut() { // generic
                *cell = *cell * rate + rate;
            }
        }
    }
}

#[inline(never)]
fn dot(x: &[f64], y: &[f64]) -> f64 {
    x.iter().zip(y).map(|(a, b)| a * b).fold(1.0, |sum, term| sum + term) // chain
}

fn main() {
    let size = 2000 * std::env::args().count();
    let mut wide = field::Grid { cells: vec![1.0f64; size] };
    let mut narrow = field::Grid { cells: vec![1.0f32; size] };
    let other: Vec<f64> = vec![2.0; size];
    let mut sum = 0.0;
    for _ in 0..50000 {
        wide.relax(0.5);
        narrow.relax(0.5);
        sum += dot(&wide.cells, &other);
    }
    println!("{} {}", sum, narrow.cells[1]);
}
