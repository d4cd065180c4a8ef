public enum Token: Equatable { case number(Double), name(String), symbol(Character), end }
public struct Position: Hashable, Comparable { var line: Int; var column: Int; public static func < (a: Position, b: Position) -> Bool { (a.line, a.column) < (b.line, b.column) } }
public struct Located<Value> { let startPosition: Position; let endPosition: Position; var value: Value }
public enum Failure: Error { case unexpected(Token), unbound(String), wrapped(any Error) }
public struct Lexer: IteratorProtocol, Sequence { var rest: Substring; var at = Position(line: 1, column: 1)
  public mutating func next() -> Located<Token>? { while let c = rest.first, c.isWhitespace { rest = rest.dropFirst(); at.column += 1 }; guard let c = rest.first else { return nil }; let start = at; if c.isNumber { let d = rest.prefix { $0.isNumber }; rest.removeFirst(d.count); return Located(startPosition: start, endPosition: at, value: .number(Double(d) ?? 0)) }; rest.removeFirst(); return Located(startPosition: start, endPosition: at, value: .symbol(c)) }
}
public struct Peekable<Base: IteratorProtocol> { private var base: Base; private var ahead: Base.Element?
  public init(_ b: Base) { base = b; ahead = nil }
  public mutating func peek() -> Base.Element? { if ahead == nil { ahead = base.next() }; return ahead }
  public mutating func next() -> Base.Element? { defer { ahead = nil }; return ahead ?? base.next() }
}
public indirect enum Expr { case literal(Double), variable(String), binary(Character, Expr, Expr), call(String, [Expr]) }
public protocol Visitor { associatedtype Output; mutating func visit(_ e: Expr) throws -> Output }
public struct Evaluator: Visitor { var scope: [String: Double]; var functions: [String: ([Double]) -> Double]
  public mutating func visit(_ e: Expr) throws -> Double { switch e { case .literal(let d): return d; case .variable(let n): guard let v = scope[n] else { throw Failure.unbound(n) }; return v; case let .binary(o, l, r): let a = try visit(l), b = try visit(r); return o == "+" ? a + b : a * b; case let .call(f, args): var v: [Double] = []; for a in args { v.append(try visit(a)) }; return functions[f]?(v) ?? .nan } }
}
public func visitAll<V: Visitor>(_ v: inout V, _ es: [Expr]) throws -> [V.Output] { var r: [V.Output] = []; for e in es { r.append(try v.visit(e)) }; return r }
public struct Parser<Output> { let run: (inout Substring) -> Output? }
public func both<A, B>(_ a: Parser<A>, _ b: Parser<B>) -> Parser<(A, B)> { Parser { s in guard let x = a.run(&s), let y = b.run(&s) else { return nil }; return (x, y) } }
public func many<A>(_ a: Parser<A>) -> Parser<[A]> { Parser { s in var r: [A] = []; while let x = a.run(&s) { r.append(x) }; return r } }
public func tokens(_ s: String) -> [Token] { var r: [Token] = []; for t in Lexer(rest: s[...]) { r.append(t.value) }; return r }
public func relocate<T>(_ l: Located<T>, _ p: Position) -> Located<T> { Located(startPosition: p, endPosition: l.endPosition, value: l.value) }
public func made<T>(_ f: () -> Located<T>) -> T { f().value }
public struct Heap<T> { private var a: [T] = []; let less: (T, T) -> Bool
  public mutating func push(_ x: T) { a.append(x); var i = a.count - 1; while i > 0, less(a[i], a[(i - 1) / 2]) { a.swapAt(i, (i - 1) / 2); i = (i - 1) / 2 } }
  public mutating func pop() -> T? { guard !a.isEmpty else { return nil }; a.swapAt(0, a.count - 1); return a.removeLast() }
}
public struct Graph<V: Hashable> { var edges: [V: [(to: V, cost: Int)]] = [:]
  public func reach(_ s: V) -> Set<V> { var seen: Set<V> = [s]; var q = [s]; while let v = q.popLast() { for e in edges[v] ?? [] where !seen.contains(e.to) { seen.insert(e.to); q.append(e.to) } }; return seen }
  public func costs(_ s: V) -> [V: Int] { var d = [s: 0]; for _ in 0..<edges.count { for (u, es) in edges { for (v, c) in es { if let x = d[u], x + c < d[v] ?? .max { d[v] = x + c } } } }; return d }
}
public final class LRU<K: Hashable, V> { final class Entry { let key: K; var value: V; weak var before: Entry?; var after: Entry?; init(_ k: K, _ v: V) { key = k; value = v } }
  var map: [K: Entry] = [:]; var head: Entry?
  public subscript(k: K) -> V? { get { map[k]?.value } set { if let v = newValue { let e = Entry(k, v); e.after = head; head?.before = e; head = e; map[k] = e } else { map.removeValue(forKey: k) } } }
}
public protocol Observer: AnyObject { associatedtype Event; func notify(_ e: Event) }
public struct Subscription<O: Observer> { weak var observer: O?; let identifier: ObjectIdentifier }
public func broadcast<O: Observer>(_ s: [Subscription<O>], _ e: O.Event) { for x in s { x.observer?.notify(e) } }
public protocol Plugin { var name: String { get }; func start(with options: [String: Any]) throws }
public struct Registry { var plugins: [any Plugin] = []; var fallback: (any Plugin)?
  public mutating func add(_ p: some Plugin) { plugins.append(p) }
  public func find<P: Plugin>(_ t: P.Type) -> P? { for p in plugins { if let x = p as? P { return x } }; return fallback as? P }
  public func start() -> [String] { var bad: [String] = []; for p in plugins { do { try p.start(with: ["a": 1, "b": "x"]) } catch { bad.append("\(p.name): \(error)") } }; return bad }
}
public enum JSON { case null, bool(Bool), number(Double), string(String), array([JSON]), object([String: JSON]) }
extension JSON: ExpressibleByStringLiteral, CustomStringConvertible { public init(stringLiteral s: String) { self = .string(s) }
  public var description: String { switch self { case .null: "null"; case .bool(let b): String(b); case .number(let n): String(n); case .string(let s): s.debugDescription; case .array(let a): "\(a)"; case .object(let o): "\(o.keys.sorted())" } }
}
public func convert(_ x: Any?) -> JSON { guard let x else { return .null }; if let d = x as? [String: Any] { return .object(d.mapValues { convert($0) }) }; if let n = x as? any BinaryInteger { return .number(Double(Int(n))) }; return .null }
public struct Matrix<T: Numeric> { var rows: Int, columns: Int; var cells: [T]; var fill: T
  public subscript(r: Int, c: Int) -> T { get { cells[r * columns + c] } set { cells[r * columns + c] = newValue } }
  public static func * (a: Matrix, b: Matrix) -> Matrix { var m = a; for i in 0..<a.rows { for j in 0..<b.columns { var s = T.zero; for k in 0..<a.columns { s += a[i, k] * b[k, j] }; m[i, j] = s } }; return m }
}
public class Vehicle { var wheels: Int; init?(wheels: Int) { guard wheels > 0 else { return nil }; self.wheels = wheels } }
public final class Bike: Vehicle { var rider: Any; init(_ r: Any) { rider = r; super.init(wheels: 2)! } }
public func bikes(_ v: [Vehicle]) -> Int { var n = 0; for case let b as Bike in v { n += b.wheels }; return n }
public func narrow<T: Vehicle>(_ v: Vehicle) -> T? { v as? T }
public func must(_ o: AnyObject) -> Vehicle { o as! Vehicle }
public func chunks<C: Collection>(_ c: C, _ n: Int) -> [C.SubSequence] { var r: [C.SubSequence] = []; var i = c.startIndex; while i != c.endIndex { let j = c.index(i, offsetBy: n, limitedBy: c.endIndex) ?? c.endIndex; r.append(c[i..<j]); i = j }; return r }
extension Sequence where Element: Hashable { public func counted() -> [Element: Int] { reduce(into: [:]) { $0[$1, default: 0] += 1 } } }
extension Array where Element == String { public func widest() -> Int { var w = 0; for s in self { w = Swift.max(w, s.count) }; return w } }
extension Optional { public func orThrow(_ e: any Error) throws -> Wrapped { guard let self else { throw e }; return self } }
extension Collection where Index == Int { public func middle() -> Element? { isEmpty ? nil : self[count / 2] } }
public func letters() -> String { var s = ""; for v in UnicodeScalar("a").value...UnicodeScalar("z").value { s.unicodeScalars.append(UnicodeScalar(v)!) }; return String(s.reversed()) }
public func bitsOf(_ n: UInt64) -> Int { var c = 0; for w in n.words { c += w.nonzeroBitCount }; return c + String(n, radix: 2).count }
public func dropped(_ a: [Int]) -> Int { var t = 0; for x in a.lazy.drop(while: { $0 < 0 }).prefix(while: { $0 < 9 }) { t += x }; for (a, b) in zip(0..., a.suffix(2)) { t += a * b }; return t }
public struct Config: Codable { var retries = 3; var hosts: [String]; enum CodingKeys: String, CodingKey { case retries = "r", hosts } }
public enum State<Value> { case waiting([(Value) -> Void]), ready(Value) }
public final class Promise<Value> { var state = State<Value>.waiting([]); public func fulfil(_ v: Value) { if case .waiting(let w) = state { state = .ready(v); w.forEach { $0(v) } } } }
public func scaled(_ p: Promise<Int>) -> Bool { if case .ready(let n) = p.state { return n > 0 }; return false }
public func swapped<T>(_ a: inout T, _ b: inout T) { (a, b) = (b, a) }
public func choose<T>(_ c: Int, _ a: T, _ b: T) -> T { let r: T; switch c { case 0: r = a; case 1: r = b; default: fatalError("no") }; return r }
public struct Duration { var owner: Any; var ticks: Int }
public func longer(_ d: Duration) -> [Duration] { [d, Duration(owner: d.owner, ticks: d.ticks + 1)] }
public func elements<T>(_ x: T) -> some Collection<T> { [x, x] }
public func firstOf<T>(_ x: T) -> T? { elements(x).first }
