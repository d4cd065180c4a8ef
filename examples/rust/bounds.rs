/// The optimiser cannot know that `n` is within the slice, so a check stays.
pub fn sum_first(values: &[u32], n: usize) -> u32 {
    let mut sum = 0_u32;
    for i in 0..n {
        sum = sum.wrapping_add(values[i] * 10);
    }
    sum
}

/// Adding floats in another order would change the result, so this loop is not vectorised.
pub fn mean(values: &[f32]) -> f32 {
    let mut sum = 0.0;
    for value in values {
        sum += value;
    }
    sum / values.len() as f32
}
