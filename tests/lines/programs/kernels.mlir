#even = affine_map<(d0) -> (d0 * 2)>
#rows = affine_map<(d0, d1) -> (d0)>
#all = affine_map<(d0, d1) -> (d0, d1)>
#inside = affine_set<(d0) : (d0 - 2 >= 0, 6 - d0 >= 0)>

func.func @sum(%in: tensor<4x8xf32>, %init: tensor<4xf32>) -> (tensor<4xf32>, tensor<2xi32>) {
  %w = arith.constant dense_resource<weights> : tensor<2xi32>
  %s = linalg.generic {indexing_maps = [#all, #rows], iterator_types = ["parallel", "reduction"]}
      ins(%in : tensor<4x8xf32>) outs(%init : tensor<4xf32>) {
  ^bb0(%x: f32, %acc: f32):
    %t = arith.addf %x, %acc fastmath<nnan> : f32
    linalg.yield %t : f32
  } -> tensor<4xf32>
  return %s, %w : tensor<4xf32>, tensor<2xi32>
}

func.func @fill(%m: memref<16xi32>, %v: i32, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  affine.for %i = 0 to 8 {
    %j = affine.apply #even(%i)
    affine.if #inside(%i) {
      memref.store %v, %m[%j] : memref<16xi32>
    } else {
      memref.store %v, %m[%i] : memref<16xi32>
    }
  }
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%r = %v) -> i32 {
    %x = memref.load %m[%i] : memref<16xi32>
    %y = arith.subi %r, %x : i32
    scf.yield %y : i32
  }
  scf.parallel (%a, %b) = (%c0, %c0) to (%n, %n) step (%c1, %c1) {
    %k = arith.subi %a, %b : index
    memref.store %r, %m[%k] : memref<16xi32>
  }
  return %r : i32
}

module @inner {
  func.func @fill(%v: i32, %c: i1) -> i32 {
    cf.switch %v : i32, [
      default: ^exit(%v : i32),
      3: ^loop(%v : i32)
    ]
  ^loop(%x: i32):
    %y = arith.muli %x, %v : i32
    cf.cond_br %c, ^loop(%y : i32), ^exit(%x : i32)
  ^exit(%z: i32):
    return %z : i32
  }
}

{-#
  dialect_resources: {
    builtin: {
      weights: "0x040000000100000002000000"
    }
  }
#-}
