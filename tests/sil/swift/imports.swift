import Foundation
public struct Event { var when: Date; var id: UUID; var link: URL?; var body: Data }
public func fresh() -> Event { Event(when: Date(), id: UUID(), link: URL(string: "a"), body: Data()) }
public func age(_ e: Event) -> TimeInterval { Date().timeIntervalSince(e.when) }
public func latest(_ e: [Event]) -> Event? { e.max { $0.when < $1.when } }
public func checksum(_ d: Data) -> Int { var t = 0; for b in d { t += Int(b) }; return t }
public func decode<T: Decodable>(_ d: Data) throws -> T { try JSONDecoder().decode(T.self, from: d) }
public func trimmed(_ s: String) -> [String] { s.trimmingCharacters(in: .whitespaces).components(separatedBy: ",") }
public func widths(_ a: [CGFloat]) -> CGFloat { a.reduce(0, +) }

// Swift 6.0.3 crashes on these when it uses opaque values.
#if !OPAQUE
public func root(_ a: [Double]) -> [Double] { a.map { sqrt($0) } }
#endif
