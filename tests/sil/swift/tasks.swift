public actor Cache<K: Hashable & Sendable, V: Sendable> { var d: [K: V] = [:]; public func get(_ k: K) -> V? { d[k] }; public func put(_ k: K, _ v: V) { d[k] = v } }
public func cached<K, V>(_ c: Cache<K, V>, _ k: K, _ make: () async throws -> V) async rethrows -> V { if let v = await c.get(k) { return v }; let v = try await make(); await c.put(k, v); return v }
public func spawn(_ n: Int) async -> Int { let t = Task { n * 2 }; return await t.value }
public func detached<T: Sendable>(_ x: T) async throws -> T { try await Task.detached { try Task.checkCancellation(); return x }.value }
public func gather(_ a: [Int]) async -> Int { await withTaskGroup(of: Int.self) { g in for x in a { g.addTask { x } }; var t = 0; for await x in g { t += x }; return t } }
public func ticks() -> AsyncStream<Int> { AsyncStream { c in c.yield(1); c.finish() } }
public func listen() async -> Int { var t = 0; for await x in ticks() { t += x }; return t }
public func nap() async throws { try await Task.sleep(for: .seconds(1)) }
public func timed(_ f: () -> Void) -> Duration { let c = ContinuousClock(); let s = c.now; f(); return c.now - s }
public func bridged() async -> Int { await withCheckedContinuation { $0.resume(returning: 1) } }
public func concurrently() async -> Int { async let a = spawn(1); async let b = spawn(2); return await a + b }
@MainActor public final class Screen { var title = ""; public func load() async { title = String(await spawn(3)) } }
public func patient(_ f: () async throws -> Void) async -> Bool { do { try await f(); return true } catch is CancellationError { return false } catch { return true } }
public struct File: ~Copyable { var fd: Int32; consuming func close() -> Int32 { fd }; deinit {} }
public func using() -> Int32 { let f = File(fd: 3); return f.close() }
public func taken<T>(_ x: consuming T) -> T { x }
public func count<each T>(_ x: repeat each T) -> Int { var n = 0; for _ in repeat each x { n += 1 }; return n }
@resultBuilder public enum Lines { public static func buildBlock(_ p: String...) -> String { p.joined(separator: "\n") }; public static func buildOptional(_ p: String?) -> String { p ?? "" } }
@Lines public func page(_ b: Bool) -> String { "a"; if b { "b" } }
@dynamicMemberLookup public struct Proxy<T> { var base: T; public subscript<V>(dynamicMember k: KeyPath<T, V>) -> V { base[keyPath: k] } }
public func length(_ p: Proxy<String>) -> Int { p.count }
public func anyCount(_ c: any Collection<Int>) -> Int { c.reduce(0, +) }
public func equal(_ a: any Equatable, _ b: any Equatable) -> Bool { func go<T: Equatable>(_ a: T) -> Bool { a == b as? T }; return go(a) }
public func make<T: ExpressibleByIntegerLiteral>(_ t: T.Type) -> T { 42 }
public func kind(_ t: Any.Type) -> Bool { t is Int.Type || t is any Error.Type }
public func bits<T>(_ x: T) -> Int { MemoryLayout<T>.size == 8 ? unsafeBitCast(x, to: Int.self) : 0 }
public func dice() -> Int { Int.random(in: 1...6) + ([1, 2].shuffled().randomElement() ?? 0) }
public class Base<T> { var x: T; required init(_ x: T) { self.x = x }; func get() -> T { x }; func clone() -> Self { Self(x) } }
public class Derived: Base<Int> { override func get() -> Int { x + 1 } }
public struct Failable<T> { let x: T; let n: Int; init?(_ x: T, _ n: Int) { if n < 0 { return nil }; self.x = x; self.n = n } }
public func triple<T>(_ x: T) -> (T, Int, T) { (x, 1, x) }
public func middle<T>(_ x: T) -> T { let (a, _, _) = triple(x); let t = triple(a); return t.2 }
public func chained<T>(_ b: Base<T>?) -> T? { b?.get() }

// Swift 6.0.3 crashes on these when it uses opaque values.
#if !OPAQUE
public func drain<S: AsyncSequence>(_ s: S) async throws -> [S.Element] { var r: [S.Element] = []; for try await x in s { r.append(x) }; return r }
public func lent<T>(_ x: borrowing T) -> T { copy x }
public func pointer<T>(_ p: UnsafeMutablePointer<T>, _ x: T) -> T { let old = p.pointee; p.pointee = x; p[1] = old; return withExtendedLifetime(x) { p.move() } }
#endif
