// Loops as people write them. Each `case` function takes two small numbers and gives one.
public enum Stop: Error { case at(Int) }
public final class Box {
  public var value: Int
  public var next: Box?
  public init(_ value: Int, _ next: Box? = nil) { self.value = value; self.next = next; alive += 1 }
  deinit { alive -= 1; order = order &* 31 &+ value }
}
/// How many boxes there are, which shows a leak or a second release.
var alive = 0
public func leftOver() -> Int { alive }
/// A hash of the order in which boxes have died.
var order = 0
public func deinitOrder() -> Int { order }
public protocol Sized { func size() -> Int }
extension Int: Sized { public func size() -> Int { self } }
extension Box: Sized { public func size() -> Int { value } }
public enum Token { case number(Int), boxed(Box), end }

@inline(never) public func risky(_ i: Int, _ k: Int) throws -> Int { if i == k { throw Stop.at(i) }; return i &* 3 }
@inline(never) public func bump(_ x: inout Int, _ k: Int) throws { x += 1; if x == k { throw Stop.at(x) } }
@inline(never) public func numbers(_ n: Int) -> [Int] { Array(0..<n) }
@inline(never) public func boxes(_ n: Int) -> [Box] { var all: [Box] = []; for i in 0..<n { all.append(Box(i)) }; return all }
@inline(never) public func token(_ i: Int, _ n: Int) -> Token { i >= n ? .end : i % 2 == 0 ? .number(i) : .boxed(Box(i)) }

@inline(never) public func first<S: Sequence>(_ items: S, _ test: (S.Element) -> Bool) -> S.Element? {
  for item in items { if test(item) { return item } }
  return nil
}
@inline(never) public func retry<T>(_ body: (Int) throws -> T) -> T {
  var attempt = 0
  while true { do { return try body(attempt) } catch { attempt += 1 } }
}
@inline(never) public func fold<T>(_ start: T, _ n: Int, _ step: (T, Int) throws -> T) rethrows -> T {
  var result = start
  for i in 0..<n { result = try step(result, i) }
  return result
}
@inline(never) public func throwing(_ n: Int, _ k: Int) throws -> Int {
  var sum = 0
  for box in boxes(n) { sum += try risky(box.value, k) }
  return sum
}

@inline(never) public func caseRange(_ n: Int, _ k: Int) -> Int {
  var sum = 0
  for i in 0..<n { if i == k { break }; sum += i }
  return sum
}
@inline(never) public func caseNested(_ n: Int, _ k: Int) -> Int {
  var sum = 0
  outer: for i in 0..<n {
    for j in 0...i {
      if i + j == k + 4 { return -sum }
      if j == k { continue outer }
      if i * j > 12 { break outer }
      sum += j
    }
    sum += 100
  }
  return sum
}
@inline(never) public func caseWhileLet(_ n: Int, _ k: Int) -> Int {
  var (list, sum): (Box?, Int) = (nil, 0)
  for i in 0..<n { list = Box(i, list) }
  while let box = list { if box.value == k { return sum + box.value }; sum += box.value; list = box.next }
  return -sum
}
@inline(never) public func caseThrow(_ n: Int, _ k: Int) -> Int { (try? throwing(n, k)) ?? -1 }
@inline(never) public func caseCatch(_ n: Int, _ k: Int) -> Int {
  var (i, sum) = (0, 0)
  while i < n { i += 1; do { sum += try risky(i, k) } catch { if i > 3 { break }; continue } }
  return sum
}
@inline(never) public func caseInout(_ n: Int, _ k: Int) -> Int {
  let box = Box(0)
  var all = numbers(n)
  do { for i in 0..<n { try bump(&box.value, k + 2); try bump(&all[i], k) } } catch { return -box.value }
  return box.value + all.count
}
@inline(never) public func caseDivide(_ n: Int, _ k: Int) -> Int {
  var all = numbers(n + 1)
  for i in 0..<n { all[i + 1] %= k + 1; precondition(all[i] < 100, "too large: \(all[i])") }
  return all[n]
}
@inline(never) public func caseSwitch(_ n: Int, _ k: Int) -> Int {
  var (i, sum) = (0, 0)
  scan: while true {
    switch token(i, n) {
    case .number(let x) where x == k: return -sum
    case .number(let x): sum += x
    case .boxed(let box): if box.value == k { break scan }; sum += 10 * box.value
    case .end: break scan
    }
    i += 1
  }
  return sum
}
@inline(never) public func caseString(_ n: Int, _ k: Int) -> Int {
  var text = ""
  repeat { let longer = text + "ab"; if longer.count > 2 * k { return -longer.count }; text = longer } while text.count < n
  return text.count
}
@inline(never) public func caseKeep(_ n: Int, _ k: Int) -> Int {
  var (best, i) = (Box(0), 0)
  repeat { let box = Box(best.value + i); best = box; if box.value > k { break }; i += 1 } while i < n
  return best.value
}
@inline(never) public func caseExistential(_ n: Int, _ k: Int) -> Int {
  var (items, sum): ([any Sized], Int) = ([], 0)
  for i in 0..<n { items.append(i % 2 == 0 ? i as any Sized : Box(i)) }
  for item in items { if let box = item as? Box, box.value == k { return -sum }; sum += item.size() }
  return sum
}
@inline(never) public func caseGeneric(_ n: Int, _ k: Int) -> Int { first(boxes(n)) { $0.value > k }?.value ?? -1 }
@inline(never) public func caseRetry(_ n: Int, _ k: Int) -> Int { retry { Box(try risky($0 + n, k)) }.value }
@inline(never) public func caseFold(_ n: Int, _ k: Int) -> Int {
  (try? fold(Box(1), n) { Box($0.value + (try risky($1, k))) })?.value ?? -1
}
@inline(never) public func caseDefer(_ n: Int, _ k: Int) -> Int {
  var (all, sum) = (numbers(n), 0)
  while let x = all.popLast() { defer { sum += 1 }; guard x != k else { break }; sum += x }
  return sum
}
@inline(never) public func caseLateInit(_ n: Int, _ k: Int) -> Int {
  let found: Box
  var i = 0
  while true { if i * i > n + k { found = Box(i); break }; if i == k { found = Box(-1); break }; i += 1 }
  return found.value
}
@inline(never) public func caseSearch(_ n: Int, _ k: Int) -> Int {
  var (low, high) = (0, n * 5)
  while low < high {
    let middle = (low + high) / 2
    if middle * middle == k { return middle } else if middle * middle < k { low = middle + 1 } else { high = middle }
  }
  return -low
}
@inline(never) public func casePairs(_ n: Int, _ k: Int) -> Int {
  var sum = 0
  for (i, box) in boxes(n).enumerated() where i != k { for j in stride(from: i, to: 0, by: -2) { sum += j * box.value } }
  return sum
}
