// Multiplies each value by a factor.
void scale(int *values, const int *factor, int n) {
  for (int i = 0; i < n; i++)
    values[i] *= *factor;
}
