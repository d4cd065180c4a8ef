pub static NAMES: [&str; 2] = ["ab", "cd"];
pub static mut HITS: u32 = 1;
pub static mut MISS: u32 = 2;
pub const LIMIT: u32 = 4;

pub struct Counter(u32);

impl Counter {
    pub fn bump(&mut self, at: usize) -> char {
        self.0 += NAMES[at].len() as u32;
        unsafe { HITS += 3 };
        if self.0 > LIMIT { '"' } else { '/' }
    }
}

pub async fn step(x: u32) -> u32 {
    async { x + 5 }.await
}

pub fn pick(a: u32, flag: bool) -> u32 {
    let inc = |x: u32| x + a;
    let dec = |x: u32| x - 6;
    unsafe { std::arch::asm!("nop\n nop /* \" */") };
    let mut sum = 0;
    for i in 0..a {
        sum ^= if flag { inc(i) } else { dec(7) };
    }
    sum
}
