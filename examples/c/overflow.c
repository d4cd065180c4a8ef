// Exits with 0 if the overflow is noticed. The check is undefined behaviour, so -O2 removes it.
#include <limits.h>

__attribute__((noinline)) int grow(int length) {
  int longer = length + 100;
  if (longer < length)
    return -1;
  return longer;
}

int main(void) {
  volatile int length = INT_MAX;
  return grow(length) == -1 ? 0 : 1;
}
