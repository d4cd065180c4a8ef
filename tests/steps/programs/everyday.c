typedef unsigned long size_t;
void *malloc(size_t);
void free(void *);
void *memcpy(void *, const void *, size_t);
int printf(const char *, ...);

struct node { struct node *next; int key; double weight; };
struct range { int low, high; };

static unsigned rotl(unsigned x, int by) { return x << by | x >> (32 - by); }
static int clamp(int x, struct range r) { return x < r.low ? r.low : x > r.high ? r.high : x; }

unsigned hash(const unsigned char *bytes, size_t length, unsigned seed) {
    unsigned h = seed ^ 0x9e3779b9u;
    for (size_t i = 0; i < length; i++)
        h = rotl(h + bytes[i] * 31, 5) - h / 4;
    return rotl(h, 13);
}

void scale(int *restrict out, const int *restrict in, int n, int a, int b, int negate) {
    for (int i = 0; i < n; i++) {
        if (negate) out[i] = -in[i] * (a + b);
        else out[i] = in[i] * (a + b);
    }
}

int histogram(const int *values, int n, struct range r, int *total) {
    int counts[4] = {0};
    for (int i = 0; i < n; i++) {
        counts[clamp(values[i], r) & 3]++;
        *total += 2;
    }
    int best = 0;
    for (int i = 1; i < 4; i++)
        if (counts[i] > counts[best]) best = i;
    return best;
}

struct node *insert(struct node *list, int key) {
    struct node **link = &list, fresh = {0, key, key * 0.5};
    while (*link && (*link)->key < key) link = &(*link)->next;
    if (*link && (*link)->key == key) return list;
    struct node *node = malloc(sizeof fresh);
    if (!node) { printf("out of memory\n"); return 0; }
    fresh.next = *link;
    memcpy(node, &fresh, sizeof fresh);
    *link = node;
    return list;
}

int run(const char *code, int *stack) {
    int top = 0, failed = 0;
    for (;; code++) {
        switch (*code) {
        case '+': if (top < 2) { failed = 1; break; } top--; stack[top - 1] += stack[top]; break;
        case '*': if (top < 2) { failed = 1; break; } top--; stack[top - 1] *= stack[top]; break;
        case 'd': stack[top] = stack[top - 1]; top++; break;
        case 0: return top ? stack[top - 1] : 0;
        default: if (*code >= '0' && *code <= '9') stack[top++] = *code - '0'; else failed = 1;
        }
        if (failed) return -1;
    }
}

long gcd(long a, long b) { return b == 0 ? a : gcd(b, a % b); }

void multiply(float c[8][8], const float a[8][8], const float b[8][8], int n) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            c[i][j] = 0;
            for (int k = 0; k < 3; k++) c[i][j] += a[i][k] * b[k][j];
        }
}
