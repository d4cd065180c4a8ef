// The usual three-way comparison: -1, 0 or 1.
int compare(int a, int b) {
  return (a > b) - (a < b);
}
