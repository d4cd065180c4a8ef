pub enum Token {
    Number(u32),
    Plus,
    Times,
}

pub fn evaluate(tokens: &[Token]) -> Option<u32> {
    let (mut sum, mut product) = (0u32, 1u32);
    for token in tokens {
        match token {
            Token::Number(number) => product = product.checked_mul(*number)?,
            Token::Plus => (sum, product) = (sum.checked_add(product)?, 1),
            Token::Times => {}
        }
    }
    Some(sum + product)
}

pub fn dot(a: &[i32], b: &[i32]) -> i32 {
    a.iter().zip(b).map(|(a, b)| a.wrapping_mul(*b)).sum()
}

pub fn sort(items: &mut [u16]) {
    for i in 1..items.len() {
        let mut j = i;
        while j > 0 && items[j - 1] > items[j] {
            items.swap(j - 1, j);
            j -= 1;
        }
    }
}

pub fn digits(mut number: u64) -> Vec<u8> {
    let mut digits = Vec::new();
    while number > 0 {
        digits.push((number % 10) as u8);
        number /= 10;
    }
    digits
}
