// Loops whose ways out do what no loop may do. Each `case` function takes two small numbers and gives one.
public enum Stop: Error { case at(Int) }
public final class Box {
  public var value: Int
  public init(_ value: Int) { self.value = value; alive += 1 }
  deinit { alive -= 1; order = order &* 31 &+ value }
}
var alive = 0
var order = 0
public func leftOver() -> Int { alive }
public func deinitOrder() -> Int { order }
public protocol Sized { func size() -> Int }
extension Int: Sized { public func size() -> Int { self } }
extension Box: Sized { public func size() -> Int { value } }
@inline(never) public func risky(_ i: Int, _ k: Int) throws -> Int { if i == k { throw Stop.at(i) }; return i &* 3 }
@inline(never) public func boxes(_ n: Int) -> [Box] { var all: [Box] = []; for i in 0..<n { all.append(Box(i)) }; return all }
@inline(never) public func eat(_ b: __owned Box) -> Int { b.value }

public struct Table<T: Sized> {
  public var items: [T]
  public var spare: T
  public init(_ items: [T], _ spare: T) { self.items = items; self.spare = spare }
  public subscript(size: Int) -> T {
    @inline(never) _read { for item in items { if item.size() == size { yield item; return } }; yield spare }
    @inline(never) _modify { for i in 0..<items.count { var item = items[i]; if item.size() == size { yield &item; items[i] = item; return } }; yield &spare }
  }
}
public struct Shelf {
  public var items: [Box]
  public init(_ items: [Box]) { self.items = items }
  public subscript(size: Int) -> Box {
    @inline(never) _read { for item in items { if item.value == size { yield item; return } }; yield Box(-1) }
    @inline(never) _modify { var i = 0; while true { var box = i < items.count ? items[i] : Box(size); if box.value == size { yield &box; items.append(box); return }; i += 1 } }
  }
}
public struct Found { public let box: Box; public let at: Int
  @inline(never) public init(_ n: Int, _ k: Int) { for i in 0..<n { let b = Box(i); if i == k { box = b; at = i; return } }; box = Box(-1); at = -1 }
}
@inline(never) public func caseYield(_ n: Int, _ k: Int) -> Int { var t = Table(boxes(n), Box(9)); t[k] = Box(20); return look(t, 20) + look(t, k + 1) }
@inline(never) public func caseShelf(_ n: Int, _ k: Int) -> Int { var t = Shelf(boxes(n)); t[k] = Box(20); return look(t, 20) + look(t, k + 1) }
@inline(never) public func caseInit(_ n: Int, _ k: Int) -> Int { Found(n, k).at }
@inline(never) public func caseRepeatInit(_ n: Int, _ k: Int) -> Int { var x: Int; var i = 0; repeat { x = i * k; i += 1 } while i < n; return x }
@inline(never) public func caseRepeatBox(_ n: Int, _ k: Int) -> Int { var x: Box; var i = 0; repeat { x = Box(i * k); i += 1; if i == k { break } } while i < n; return x.value }
@inline(never) public func caseLateLet(_ n: Int, _ k: Int) -> Int {
  let found: Box
  search: do { for b in boxes(n) { let twice = Box(2 * b.value); if twice.value > k { found = twice; break search } }; found = Box(-1) }
  return found.value
}
@inline(never) public func caseConsume(_ n: Int, _ k: Int) -> Int {
  let older = Box(100)
  for i in 0..<n { let local = Box(i); if i == k { let r = eat(consume older); return r + local.value } }
  return -1
}
@inline(never) public func late<T: Sized>(_ items: [T], _ k: Int) -> Int {
  let older = Box(100)
  for item in items { var copy = item; if item.size() == k { _ = consume older; copy = items[0]; return copy.size() } }
  return older.value
}
@inline(never) public func caseLate(_ n: Int, _ k: Int) -> Int { late(boxes(n), k) }
@inline(never) public func caseOrder(_ n: Int, _ k: Int) -> Int {
  let older = Box(100)
  for i in 0..<n { var local = Box(i); if i > 2 { local = Box(i + 1) }; if local.value == k { _ = consume older; return 1 } }
  return older.value
}
@inline(never) public func caseDictionary(_ n: Int, _ k: Int) -> Int { var d: [Int: Int] = [:]; for i in 0..<n { d[i % 3, default: 0] += i }; var s = 0; for (a, b) in d where a != k { s += a * b }; return s }
@inline(never) public func caseAny(_ n: Int, _ k: Int) -> Int { let all: [Any] = [n, Box(k), "x", k]; for x in all { switch x { case let b as Box where b.value > 3: return b.value; case let s as any Sized: if s.size() == 2 { return s.size() + 40 }; default: continue } }; return 0 }
@inline(never) public func look<T>(_ t: Table<T>, _ k: Int) -> Int { t[k].size() }
@inline(never) public func look(_ t: Shelf, _ k: Int) -> Int { t[k].value }
public final class Retried { public var last: Box; public var tries = 0
  @inline(never) public init(_ n: Int, _ k: Int) throws { var i = 0; repeat { last = Box(try risky(i, k)); i += 1 } while i < n; for j in 0..<n { if j > k { tries += 1 } } }
}
public struct Span<T> { public var low: Int; public var high: Int; public var note: T?
  @inline(never) public init(_ n: Int, _ k: Int, _ t: T) { low = 0; repeat { high = low + k; low += 1; if low == k { note = t } } while low < n }
}
@inline(never) public func caseRetried(_ n: Int, _ k: Int) -> Int { (try? Retried(n, k)).map { $0.last.value + $0.tries } ?? -1 }
@inline(never) public func caseSpan(_ n: Int, _ k: Int) -> Int { Span(n, k, Box(1)).high }
