void note(int);

template <class T> struct Buffer {
    T *items = nullptr;
    unsigned size = 0, capacity = 0;
    ~Buffer() { delete[] items; }
    T *begin() const { return items; }
    T *end() const { return items + size; }
    void push(const T &item) {
        if (size == capacity) {
            capacity = capacity ? 2 * capacity : 4;
            T *larger = new T[capacity];
            for (unsigned i = 0; i < size; i++) larger[i] = items[i];
            delete[] items;
            items = larger;
        }
        items[size++] = item;
    }
};

struct Shape {
    virtual ~Shape() = default;
    virtual int area() const = 0;
};

struct Rect : Shape {
    int width, height;
    Rect(int width, int height) : width(width), height(height) {}
    int area() const override { return width * height; }
};

template <class F> int sum(const Buffer<int> &numbers, F f) {
    int total = 0;
    for (int number : numbers) total += f(number);
    return total;
}

int areas(int count, int height) {
    Buffer<int> widths;
    for (int i = 0; i < count; i++) {
        if (i % 3 == 0) note(i);
        widths.push(i * i);
    }
    return sum(widths, [&](int width) {
        const Shape &shape = Rect(width, height);
        return shape.area();
    });
}

int guarded(int x) {
    try {
        if (x < 0) throw x;
        note(x);
    } catch (int code) {
        return -code;
    }
    return x > 100 ? 100 : x;
}
