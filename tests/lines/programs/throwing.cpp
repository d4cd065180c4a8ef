struct Lock { Lock(); ~Lock(); };
struct Base { virtual int größe(int) const = 0; };
template <class T> struct Box { T value; T get() const { return value; } };

int attempt(const Base &base, Box<int> box) {
  Lock lock;
  for (int tries = 0; tries < box.get(); tries++) {
    try {
      return base.größe(tries);
    } catch (int code) {
      if (code == 7) throw;
    } catch (...) {
    }
  }
  return -1;
}
