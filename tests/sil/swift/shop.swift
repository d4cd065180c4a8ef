// Everyday code, with errors of which a dump shows only some cases.
public enum ShopError: Error { case outOfStock(String), tooMany(Int, limit: Int), closed }
public enum Wrapped: Error { case cause(any CustomStringConvertible & Sendable), none }
public protocol Priced { var cents: Int { get }; var name: String { get } }
public protocol Discount { func apply(to item: any Priced) -> Int }
public protocol Listener: AnyObject { func changed(_ what: Any) }
public struct Book: Priced, Hashable { public var name: String; public var cents: Int }
public struct Bundle<A: Priced, B: Priced>: Priced { var a: A; var b: B
  public var cents: Int { a.cents + b.cents }; public var name: String { "\(a.name)+\(b.name)" } }
public struct Half: Discount { public func apply(to item: any Priced) -> Int { item.cents / 2 } }
public final class Cart {
  var items: [any Priced] = []; weak var listener: (any Listener)?; var discounts: [String: any Discount] = [:]
  public func add(_ item: some Priced) throws { guard items.count < 9 else { throw ShopError.tooMany(items.count, limit: 9) }; items.append(item); listener?.changed(item) }
  public func total() -> Int { var t = 0; for i in items { t += discounts[i.name]?.apply(to: i) ?? i.cents }; return t }
  public func remove(named n: String) throws -> any Priced { guard let i = items.firstIndex(where: { $0.name == n }) else { throw ShopError.outOfStock(n) }; return items.remove(at: i) }
  public func books() -> [Book] { var b: [Book] = []; for case let x as Book in items { b.append(x) }; return b }
}
public func fail(_ s: String) throws { throw Wrapped.cause(s) }
public protocol Repository { associatedtype Key: Hashable; associatedtype Value; func load(_ k: Key) throws -> Value?; mutating func save(_ v: Value, for k: Key) }
public struct Memory<K: Hashable, V>: Repository { var d: [K: V] = [:]
  public func load(_ k: K) -> V? { d[k] }; public mutating func save(_ v: V, for k: K) { d[k] = v } }
public struct Cached<R: Repository>: Repository { var inner: R; var last: (R.Key, R.Value)?
  public func load(_ k: R.Key) throws -> R.Value? { if let (a, b) = last, a == k { return b }; return try inner.load(k) }
  public mutating func save(_ v: R.Value, for k: R.Key) { last = (k, v); inner.save(v, for: k) } }
public func copyAll<A: Repository, B: Repository>(_ ks: [A.Key], _ a: A, _ b: inout B) throws where A.Key == B.Key, A.Value == B.Value { for k in ks { if let v = try a.load(k) { b.save(v, for: k) } } }
public indirect enum Tree<T: Comparable> { case leaf, node(Tree, T, Tree)
  public func inserting(_ x: T) -> Tree { switch self { case .leaf: return .node(.leaf, x, .leaf); case let .node(l, v, r): return x < v ? .node(l.inserting(x), v, r) : .node(l, v, r.inserting(x)) } }
  public var least: T? { guard case let .node(l, v, _) = self else { return nil }; return l.least ?? v } }
public enum Loading<T> { case idle, ready(T), failed(any Error)
  public var value: T? { if case .ready(let t) = self { return t }; return nil } }
public func attempt<T>(_ f: () throws -> T) -> Loading<T> { do { return .ready(try f()) } catch { return .failed(error) } }
public func cheapest<S: Sequence>(_ s: S) -> S.Element? where S.Element: Priced { var best: S.Element?; for x in s { if best == nil || x.cents < best!.cents { best = x } }; return best }
@propertyWrapper public struct Clamped<V: Comparable> { var v: V; let r: ClosedRange<V>
  public init(wrappedValue: V, _ r: ClosedRange<V>) { self.r = r; v = min(max(wrappedValue, r.lowerBound), r.upperBound) }
  public var wrappedValue: V { get { v } set { v = min(max(newValue, r.lowerBound), r.upperBound) } } }
public struct Stock { @Clamped(0...99) var count = 3 }
public func message(_ e: any Error) -> String { switch e { case ShopError.outOfStock(let s): return s; case is CancellationError: return "c"; default: return "\(e)" } }
