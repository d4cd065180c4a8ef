public func total(_ a: [Int]) -> Int { var t = 0; for x in a { t += x }; return t }
public func longest(_ a: [String]) -> String? { var best: String? = nil; for s in a where s.count > (best?.count ?? 0) { best = s }; return best }
public func pairs<A, B>(_ a: [A], _ b: [B]) -> [(A, B)] { var r: [(A, B)] = []; for (x, y) in zip(a, b) { r.append((x, y)) }; return r }
public func numbered(_ a: [String]) -> [String] { var r = [String](); for (i, s) in a.enumerated() { r.append("\(i): \(s)") }; return r }
public func backwards(_ a: [Double]) -> Double { var t = 0.0; for x in a.reversed() { t = t / 2 + x }; return t }
public func evens(_ n: Int) -> Int { var t = 0; for i in stride(from: 0, to: n, by: 2) { t += i }; for i in stride(from: n, through: 0, by: -3) { t -= i }; return t }
public func histogram(_ s: String) -> [Character: Int] { var h: [Character: Int] = [:]; for c in s { h[c, default: 0] += 1 }; return h }
public func invert<K, V: Hashable>(_ d: [K: V]) -> [V: K] { var r: [V: K] = [:]; for (k, v) in d { r[v] = k }; return r }
public func keysOf(_ d: [String: Int]) -> [String] { var r: [String] = []; for k in d.keys { r.append(k) }; for v in d.values { r.append(String(v)) }; return r.sorted() }
public func unique<T: Hashable>(_ a: [T]) -> [T] { var seen = Set<T>(); return a.filter { seen.insert($0).inserted } }
public func common(_ a: Set<Int>, _ b: Set<Int>) -> Int { var n = 0; for x in a.intersection(b) { n += x }; return n }
public func bytes(_ s: String) -> UInt32 { var h: UInt32 = 5381; for b in s.utf8 { h = h &* 33 &+ UInt32(b) }; for u in s.unicodeScalars { h ^= u.value }; for u in s.utf16 { h ^= UInt32(u) }; return h }
public func search<C: RandomAccessCollection>(_ c: C, _ x: C.Element) -> C.Index? where C.Element: Comparable {
  var lo = c.startIndex, hi = c.endIndex
  while lo < hi { let mid = c.index(lo, offsetBy: c.distance(from: lo, to: hi) / 2); if c[mid] == x { return mid } else if c[mid] < x { lo = c.index(after: mid) } else { hi = mid } }
  return nil
}
public func insertionSort<T: Comparable>(_ a: inout [T]) { for i in a.indices.dropFirst() { var j = i; while j > 0 && a[j] < a[j - 1] { a.swapAt(j, j - 1); j -= 1 } } }
public func mergeSort<T: Comparable>(_ a: [T]) -> [T] {
  guard a.count > 1 else { return a }
  let l = mergeSort(Array(a[..<(a.count / 2)])), r = mergeSort(Array(a[(a.count / 2)...]))
  var out: [T] = []; var i = 0, j = 0
  while i < l.count && j < r.count { if l[i] <= r[j] { out.append(l[i]); i += 1 } else { out.append(r[j]); j += 1 } }
  return out + l[i...] + r[j...]
}
public func lazily(_ a: [Int]) -> Int { var t = 0; for x in a.lazy.filter({ $0 > 0 }).map({ $0 * 2 }) { t += x }; return t }
public func flat(_ a: [[Int]]) -> Int { var t = 0; for x in a.joined() { t += x }; return t }
public func firstThree<S: Sequence>(_ s: S) -> [S.Element] { var r: [S.Element] = []; for x in s.prefix(3) { r.append(x) }; return r }
public func fold<S: Sequence, R>(_ s: S, _ z: R, _ f: (R, S.Element) throws -> R) rethrows -> R { var r = z; for x in s { r = try f(r, x) }; return r }
public func extremes<T: Comparable>(_ a: [T]) -> (min: T, max: T)? { guard var lo = a.first else { return nil }; var hi = lo; for x in a.dropFirst() { lo = min(lo, x); hi = max(hi, x) }; return (lo, hi) }
public func clamp<T: Comparable>(_ x: T, to r: ClosedRange<T>) -> T { x < r.lowerBound ? r.lowerBound : x > r.upperBound ? r.upperBound : x }
public func grade(_ n: Int) -> String { switch n { case ..<0: return "?"; case 0..<50: return "F"; case 50...79: return "B"; case 80...: return "A"; default: return "" } }
public func grouped(_ a: [String]) -> [Int: [String]] { Dictionary(grouping: a, by: { $0.count }) }
public func mean<T: BinaryFloatingPoint>(_ a: [T]) -> T { a.isEmpty ? 0 : a.reduce(0, +) / T(a.count) }
public func gcd<T: BinaryInteger>(_ a: T, _ b: T) -> T { b == 0 ? a : gcd(b, a % b) }
public func matrix(_ n: Int) -> [[Double]] { var m = Array(repeating: Array(repeating: 0.0, count: n), count: n); for i in 0..<n { for j in 0...i { m[i][j] = Double(i * j) } }; return m }
public func powers() -> [Int] { Array(sequence(first: 1) { $0 < 100 ? $0 * 2 : nil }) }
public func repeated(_ n: Int) -> Int { var t = 0; for x in repeatElement(3, count: n) { t += x }; for x in CollectionOfOne(4) { t += x }; return t }
public func palindrome(_ s: String) -> Bool { var i = s.startIndex, j = s.endIndex; while i < j { j = s.index(before: j); if s[i] != s[j] { return false }; i = s.index(after: i) }; return true }
public func raw(_ a: [UInt8]) -> Int { a.withUnsafeBufferPointer { p in var t = 0; for b in p { t += Int(b) }; return t } }
public func rawBytes(_ a: [Int32]) -> Int { a.withUnsafeBytes { p in var t = 0; for b in p { t += Int(b) }; return t } }
public func erased(_ a: [Int]) -> Int { var t = 0; for x in AnySequence(a) { t += x }; for x in AnyCollection(a) { t += x }; return t }
public func report(_ name: String, _ n: Int) { print("hello", name, n, separator: ", "); debugPrint(n); assert(n > 0, "n is \(n)"); precondition(!name.isEmpty) }
public func numbers(_ a: [String]) -> [Int] { a.compactMap { Int($0) }.sorted(by: >) }
public func slices(_ a: ArraySlice<Int>, _ c: ContiguousArray<String>) -> Int { var t = 0; for x in a { t += x }; for s in c { t += s.count }; for i in (0..<t).reversed() { t ^= i }; return t }
public func literal() -> [String: [Int]] { ["a": [1, 2], "b": []] }
public func options(_ p: KeyValuePairs<String, Int>) -> Int { var t = 0; for (_, v) in p { t += v }; return t }
public func difference(_ a: [Int], _ b: [Int]) -> Int { b.difference(from: a).count }
public func vector(_ a: SIMD4<Float>, _ b: SIMD2<Int>) -> Float { (a * a).sum() + Float(b.x) }
public func position<T: Equatable>(_ d: [String: T], _ x: T) -> String? { if let i = d.firstIndex(where: { $0.value == x }) { return d[i].key }; return nil }
public func suffixes(_ s: Substring) -> Int { var n = 0; for c in s.dropFirst().reversed() where c.isLetter { n += 1 }; for i in s.indices where s[i] == "a" { n += 1 }; return n }

// Swift 6.0.3 crashes on these when it uses opaque values.
#if !OPAQUE
public func words(_ s: String) -> [String] { s.split(separator: " ").map { String($0).lowercased() } }
#endif
