public struct Rect {
    var width: Int, height: Int
    var area: Int { width &* height }
}

public final class Counter {
    var count = 0
    func add(_ amount: Int) { if amount > 0 { count &+= amount } }
}

public enum Shape { case square(Int), rect(Rect), empty }

func area(of shape: Shape) -> Int {
    switch shape {
    case .square(let side): return Rect(width: side, height: side).area
    case .rect(let rect): return rect.area
    case .empty: return 0
    }
}

public func total(_ shapes: [Shape], _ counter: Counter) -> Int {
    var sum = 0
    for shape in shapes {
        sum &+= area(of: shape)
        counter.add(sum)
    }
    return sum
}

public func larger(_ a: Int?, _ b: Int) -> Int { max(a ?? 0, b) }
