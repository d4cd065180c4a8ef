// Types that are classes only because some protocol says so.
public protocol Delegate: AnyObject { func ping() -> Int }
public protocol Quiet: AnyObject {}
public protocol Plain { func ping() -> Int }
public protocol Tag {}
public protocol Holder { associatedtype Item: AnyObject; func get() -> Item }
public protocol Giver { associatedtype Item; func give() -> Item }
public protocol Herd: Sequence where Element: Delegate {}
public protocol Linked { associatedtype A; associatedtype Z: Holder where Z.Item == A; func all() -> [A] }
public protocol Deep { associatedtype S: Sequence where S.Element: AnyObject; func s() -> S }
public class Base { public var n = 0 }
public final class Impl: Delegate, Quiet { public func ping() -> Int { 1 } }
public struct Val: Tag, Giver { public func give() -> Int { 1 } }
public func quiet(_ a: [any Quiet]) -> Int { let x = a[0]; return String(describing: x).count }
public func quietG<T: Quiet>(_ a: inout [T]) { var x = a[0]; x = a[1]; a.append(x) }
public func tags<T: Tag>(_ a: inout [T]) { var x = a[0]; x = a[1]; a.append(x) }
public func tagsE(_ a: [any Tag]) -> Int { var n = 0; for _ in a { n += 1 }; return n }
public func pings<T: Delegate>(_ a: [T]) -> Int { var n = 0; for x in a { n += x.ping() }; return n }
public func plains<T: Plain>(_ a: [T]) -> Int { var n = 0; for x in a { n += x.ping() }; return n }
public func held<H: Holder>(_ h: H, _ a: inout [H.Item]) { a.append(h.get()) }
public func heldOnly<H: Holder>(_ h: H, _ a: inout [H.Item]) { a.append(a[0]) }
public func given<G: Giver>(_ h: G, _ a: inout [G.Item]) { a.append(h.give()) }
public func herd<H: Herd>(_ h: H) -> Int { var n = 0; for _ in h { n += 1 }; return n }
public func same<S: Sequence, H: Holder>(_ s: S, _ h: H) -> Int where S.Element == H.Item { var n = 0; for _ in s { n += 1 }; return n }
public func linked<L: Linked>(_ l: L) -> Int { var n = 0; for _ in l.all() { n += 1 }; return n }
public func deep<D: Deep>(_ d: D) -> Int { var n = 0; for _ in d.s() { n += 1 }; return n }
public func based<T: Base>(_ a: inout [T]) { a.append(a[0]) }
public func actors<G: GlobalActor>(_ g: G.Type, _ a: inout [G.ActorType]) { a.append(a[0]) }
public func anyHolder(_ h: any Holder) -> AnyObject { h.get() }
public func both<T: Plain & Quiet>(_ a: inout [T]) { a.swapAt(0, 1); a.append(a[0]) }
public dynamic func hidden() -> some Delegate { Impl() }
public func useHidden() -> Int { let h = hidden(); return [h].count + h.ping() }
public func bits<T: BitwiseCopyable>(_ x: T, _ a: inout [T]) -> T { a.append(x); return a[0] }
public func packs<each T: Delegate>(_ t: repeat each T) -> Int { var n = 0; repeat n += (each t).ping(); return n }
