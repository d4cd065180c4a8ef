// Ordinary Swift that touches many kinds of SIL instruction.
public enum Problem: Error { case empty, code(Int), named(String) }
public final class Node {
  public var label: String
  public var next: Node?
  public weak var parent: Node?
  public init(_ label: String) { self.label = label }
}
public class Animal {
  public var name: String
  public init(name: String) { self.name = name }
  public func sound() -> String { "..." }
}
public class Dog: Animal {
  public var tricks: [String] = []
  public override init(name: String) { super.init(name: name) }
  public override func sound() -> String { super.sound() + name }
}
public struct Pair { public var left: Node; public var right: String; public var count: Int }
public struct Stack<T> {
  var items: [T] = []
  public mutating func push(_ item: T) { items.append(item) }
  public mutating func pop() throws -> T {
    guard let last = items.popLast() else { throw Problem.empty }
    return last
  }
}
public indirect enum Tree { case leaf(String), fork(Tree, Tree) }
public protocol Shape { func area() -> Double; func title() -> String }
public protocol Listener: AnyObject { func hear(_ text: String) }
public struct Square: Shape {
  public var side: Double
  public func area() -> Double { side * side }
  public func title() -> String { "square" }
}

public func length(_ first: Node?) -> Int {
  var (count, at) = (0, first)
  while let node = at { count += 1; at = node.next }
  return count
}
public func swapped(_ pair: Pair, _ other: Node) -> Pair {
  var copy = pair
  copy.left = other
  copy.right += other.label
  copy.count += 1
  return copy
}
public func leaves(_ tree: Tree) -> [String] {
  switch tree {
  case .leaf(let text): return [text]
  case .fork(let a, let b): return leaves(a) + leaves(b)
  }
}
public func parse(_ text: String) throws -> Int {
  if text.isEmpty { throw Problem.empty }
  guard let number = Int(text) else { throw Problem.named(text) }
  return number
}
public func describe(_ text: String) -> String {
  do { return String(try parse(text)) }
  catch Problem.named(let name) { return name }
  catch { return "other" }
}
public func total(_ shapes: [any Shape]) -> Double {
  var sum = 0.0
  for shape in shapes where shape.title() != "" { sum += shape.area() }
  return sum
}
public func tell(_ listener: any Listener, _ animal: Animal) {
  if let dog = animal as? Dog { listener.hear(dog.tricks.first ?? dog.name) }
  else { listener.hear(animal.sound()) }
}
public func counter(from start: Int) -> () -> Int {
  var count = start
  return { count += 1; return count }
}
public func labels(_ nodes: [Node], _ suffix: String) -> [String] {
  var all: [String] = []
  nodes.forEach { all.append($0.label + suffix) }
  return all
}
public func choose<T>(_ flag: Bool, _ a: T, _ b: T) -> (T, T?) { flag ? (a, nil) : (b, a) }
public func exchange<T>(_ a: inout T, _ b: inout T) { let old = a; a = b; b = old }
public func largest<T: Comparable>(_ items: [T]) -> T? {
  var best: T? = nil
  for item in items { if best == nil || item > best! { best = item } }
  return best
}
public func tally(_ words: [String]) -> [String: Int] {
  var counts: [String: Int] = [:]
  for word in words { counts[word, default: 0] += 1 }
  return counts
}
public func adopt(_ child: Node, _ parent: Node) -> String {
  defer { parent.next = child }
  child.parent = parent
  return child.parent?.label ?? "none"
}
public func keep(_ node: __owned Node, _ text: __owned String) -> Pair { Pair(left: node, right: text, count: 0) }
public func name(of value: Any) -> String {
  switch value {
  case let text as String: return text
  case let node as Node: return node.label
  default: return "\(value)"
  }
}
public func attempt<T>(_ body: () throws -> T) -> Result<T, any Error> {
  do { return .success(try body()) } catch { return .failure(error) }
}
