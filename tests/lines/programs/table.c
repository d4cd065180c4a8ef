struct Point { int x, y; };
struct Shape { struct Point corners[4]; long area; const char *name; };
void note(const char *, ...);
volatile int ticks;

static int side(const struct Point *a, const struct Point *b) { return a->x > b->x ? a->x - b->x : b->y - a->y; }

long measure(struct Shape *restrict shapes, int count, int kind) {
  long total = 0;
  for (int i = 0; i < count; i++) {
    switch (kind) {
    case 1: total += side(&shapes[i].corners[0], &shapes[i].corners[2]); break;
    case 4: note("%s; \"%d\" }", shapes[i].name, i); continue;
    case 9: if (__builtin_expect(shapes[i].area < 0, 0)) return -1;
    default: total ^= shapes[i].area;
    }
    ticks++;
  }
  return total;
}

static inline void add(int *restrict to, const int *restrict from) { to[0] += from[1]; to[1] -= from[0]; }

void mix(int *a, int *b, _Bool *flag) {
  add(a, b);
  if (*flag) add(b + 2, a);
}

#ifndef PORTABLE
int run(const unsigned char *code) {
  static void *const table[] = {&&stop, &&step};
  int sum = 0;
  goto *table[*code++];
step:
  sum += 3;
  goto *table[*code++];
stop:
  __asm__ volatile("# done %0" : "+r"(sum));
  return sum;
}
#endif
