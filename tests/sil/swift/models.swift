public protocol Shape { var area: Double { get }; func scaled(by k: Double) -> Self }
public struct Circle: Shape, Hashable { public var r: Double; public var area: Double { r * r * .pi }; public func scaled(by k: Double) -> Circle { Circle(r: r * k) } }
public struct Rect: Shape, Equatable { public var w, h: Double; public var area: Double { w * h }; public func scaled(by k: Double) -> Rect { Rect(w: w * k, h: h * k) } }
public func areas(_ s: [any Shape]) -> Double { var t = 0.0; for x in s { t += x.area }; return t }
public func largest(_ s: [any Shape]) -> (any Shape)? { s.max { $0.area < $1.area } }
public func doubled(_ s: any Shape) -> any Shape { s.scaled(by: 2) }
public func unit() -> some Shape { Circle(r: 1) }
public func unitArea() -> Double { unit().scaled(by: 3).area }
public func radius(_ s: any Shape) -> Double { if let c = s as? Circle { return c.r }; return s is Rect ? 1 : 0 }
public func describe(_ x: Any) -> String { switch x { case let i as Int: return "int \(i)"; case let s as String: return s; case is Double: return "double"; case let a as [Any]: return "\(a.count)"; default: return "\(type(of: x))" } }
public func forced<T>(_ x: Any) -> T { x as! T }
public enum Suit: String, CaseIterable { case hearts, spades }
public enum Level: Int, Comparable { case low, high; public static func < (a: Level, b: Level) -> Bool { a.rawValue < b.rawValue } }
public func suits() -> [String] { var r: [String] = []; for s in Suit.allCases { r.append(s.rawValue) }; return r }
public struct Flags: OptionSet { public let rawValue: UInt8; public init(rawValue: UInt8) { self.rawValue = rawValue }; static let a = Flags(rawValue: 1), b = Flags(rawValue: 2) }
public func both(_ f: Flags) -> Bool { f.contains([.a, .b]) }
public indirect enum Tree<T> { case leaf, node(Tree<T>, T, Tree<T>) }
public func depth<T>(_ t: Tree<T>) -> Int { switch t { case .leaf: return 0; case let .node(l, _, r): return 1 + max(depth(l), depth(r)) } }
public func insert<T: Comparable>(_ t: Tree<T>, _ x: T) -> Tree<T> { guard case let .node(l, v, r) = t else { return .node(.leaf, x, .leaf) }; return x < v ? .node(insert(l, x), v, r) : .node(l, v, insert(r, x)) }
public enum Either<L, R> { case left(L), right(R), neither }
public func flip<L, R>(_ e: Either<L, R>) -> Either<R, L> { switch e { case .left(let l): return .right(l); case .right(let r): return .left(r); case .neither: return .neither } }
public enum Load<T> { case idle, busy(progress: Double), done(T, at: Int), failed(any Error) }
public func loaded<T>(_ l: Load<T>) throws -> T? { switch l { case .done(let v, _): return v; case .failed(let e): throw e; case .busy(let p) where p > 1: return nil; default: return nil } }
public struct Stack<T> { var items: [T] = []; public mutating func push(_ x: T) { items.append(x) }; public mutating func pop() -> T? { items.popLast() }; public var top: T? { items.last }; public subscript(i: Int) -> T { get { items[i] } set { items[i] = newValue } } }
extension Stack: Sequence { public func makeIterator() -> IndexingIterator<[T]> { items.makeIterator() } }
public struct Countdown: Sequence, IteratorProtocol { var n: Int; public mutating func next() -> Int? { n -= 1; return n < 0 ? nil : n } }
public func liftoff() -> Int { var t = 0; for i in Countdown(n: 3) { t += i }; return t }
public struct Ring<T>: Collection { var a: [T]; public var startIndex: Int { 0 }; public var endIndex: Int { a.count }; public func index(after i: Int) -> Int { i + 1 }; public subscript(i: Int) -> T { a[i] } }
public func around(_ r: Ring<String>) -> Int { var t = 0; for s in r { t += s.count }; for s in r[1..<2] { t += s.count }; return t }
public final class Node<T> { var value: T; var next: Node<T>?; weak var previous: Node<T>?; init(_ v: T) { value = v } }
public func append<T>(_ n: Node<T>, _ x: T) { var at = n; while let next = at.next { at = next }; let new = Node(x); new.previous = at; at.next = new }
public protocol Delegate: AnyObject { func changed(_ n: Int) }
public class Counter { weak var delegate: (any Delegate)?; var n = 0 { didSet { delegate?.changed(n) } }; lazy var label: String = "n\(n)"; public func later() -> () -> Int { { [weak self] in self?.n ?? 0 } }; public func sooner() -> () -> Int { { [unowned self] in self.n } } }
public class Stepper: Counter { public override func later() -> () -> Int { n += 1; return super.later() } }
public func stepper(_ c: Counter) -> Stepper? { c as? Stepper }
public func delegate(_ c: AnyObject) -> (any Delegate)? { c as? any Delegate }
public struct WeakBox<T: AnyObject> { weak var value: T?; var tag = 0 }
public func alive<T>(_ b: [WeakBox<T>]) -> [T] { b.compactMap { $0.value } }
public func boxed<T>(_ x: T) -> WeakBox<T> { WeakBox(value: x) }
public enum ParseError: Error { case empty, bad(Character, at: Int) }
public func parse(_ s: String) throws -> Int { guard let c = s.first else { throw ParseError.empty }; guard let n = c.wholeNumberValue else { throw ParseError.bad(c, at: 0) }; return n }
public func lenient(_ s: String) -> Int { do { return try parse(s) } catch ParseError.empty { return 0 } catch let e as ParseError { print(e); return 1 } catch { return -1 } }
public func attempt<T>(_ f: () throws -> T) -> Result<T, any Error> { do { return .success(try f()) } catch { return .failure(error) } }
public func retry<T>(_ n: Int, _ f: () throws -> T) throws -> T { for _ in 1..<n { if let v = try? f() { return v } }; return try f() }
public func unwrap<T, E>(_ r: Result<T, E>, or d: @autoclosure () -> T) -> T { switch r { case .success(let v): return v; case .failure: return d() } }
public func cancelled(_ e: any Error) -> Bool { e is CancellationError }
public func decoding(_ e: any Error) -> Bool { e is DecodingError }
public struct User: Codable, Hashable, Identifiable { public var id: Int; var name: String; var tags: [String]; var boss: String? }
public func get<R, V>(_ r: R, _ k: KeyPath<R, V>) -> V { r[keyPath: k] }
public func set<R, V>(_ r: inout R, _ k: WritableKeyPath<R, V>, _ v: V) { r[keyPath: k] = v }
@propertyWrapper public struct Clamped<T: Comparable> { var v: T; let r: ClosedRange<T>; public init(wrappedValue: T, _ r: ClosedRange<T>) { self.r = r; v = wrappedValue }; public var wrappedValue: T { get { v } set { v = min(max(newValue, r.lowerBound), r.upperBound) } } }
public struct Volume { @Clamped(0...10) var level = 5 }
public protocol Store { associatedtype Item: AnyObject; associatedtype Key: Hashable; func item(_ k: Key) -> Item? }
public func fetch<S: Store>(_ s: S, _ k: [S.Key]) -> [S.Item] { var r: [S.Item] = []; for x in k { if let i = s.item(x) { r.append(i) } }; return r }
public func same<S: Sequence>(_ s: S) -> Int where S.Element == Int { var t = 0; for x in s { t += x }; return t }
public func objects<S: Sequence>(_ s: S) -> Int where S.Element: Counter { var t = 0; for x in s { t += x.n }; return t }
public struct Pair<A, B> { var a: A; var b: B; func swapped() -> Pair<B, A> { Pair<B, A>(a: b, b: a) } }
extension Pair: Equatable where A: Equatable, B: Equatable {}
extension Pair: CustomStringConvertible { public var description: String { "(\(a), \(b))" } }
public func compose<A, B, C>(_ f: @escaping (A) -> B, _ g: @escaping (B) -> C) -> (A) -> C { { g(f($0)) } }
public func memo<A: Hashable, B>(_ f: @escaping (A) -> B) -> (A) -> B { var c: [A: B] = [:]; return { if let v = c[$0] { return v }; let v = f($0); c[$0] = v; return v } }
public func deferred<T>(_ x: T, _ log: (T) -> Void) -> T { defer { log(x) }; let y: T; y = x; return y }
public func coalesce<T>(_ a: T?, _ b: T?, _ c: T) -> T { a ?? b ?? c }
public func matched<T>(_ a: T?, _ b: T?) -> Int { switch (a, b) { case (nil, nil): return 0; case (_?, nil): return 1; default: return 2 } }
public func fields(_ x: Any) -> [String] { var r: [String] = []; for c in Mirror(reflecting: x).children { r.append(c.label ?? "") }; return r }
public func keyed(_ d: [AnyHashable: Any]) -> Int { d["n"] as? Int ?? 0 }
public struct Task<T> { var payload: T; var done = false }
public func finish<T>(_ t: Task<T>) -> Task<T> { var u = t; u.done = true; return u }
public struct Slice { var owner: Counter; var from: Int }
public func keep(_ s: Slice) -> [Slice] { Array(repeating: s, count: 2) }

// Swift 6.0.3 crashes on these when it uses opaque values.
#if !OPAQUE
public func typed(_ n: Int) throws(ParseError) -> Int { if n < 0 { throw .empty }; return n }
public func mapped<T, E: Error>(_ f: () throws(E) -> T) throws(E) -> [T] { [try f()] }
public func names(_ u: [User]) -> [String] { u.map(\.name) }
public func firstTag(_ i: Int) -> KeyPath<User, String> { \User.tags[i] }
#endif
