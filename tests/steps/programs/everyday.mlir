func.func private @square(%x: i32) -> i32 {
  %r = arith.muli %x, %x : i32
  return %r : i32
}
func.func @fold(%x: i32, %c: i1) -> i32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %true = arith.constant true
  %a = arith.addi %x, %c0 : i32
  %b = arith.addi %a, %c1 : i32
  %d = arith.addi %b, %c2 : i32
  %r = scf.if %true -> i32 {
    %m = arith.muli %d, %c1 : i32
    scf.yield %m : i32
  } else {
    scf.yield %c0 : i32
  }
  %q = func.call @square(%r) : (i32) -> i32
  %s = scf.if %c -> i32 {
    scf.yield %q : i32
  } else {
    scf.yield %x : i32
  }
  return %s : i32
}
func.func @sum(%m: memref<16xf32>, %k: f32, %n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %slot = memref.alloca() : memref<f32>
  memref.store %k, %slot[] : memref<f32>
  %j = memref.load %slot[] : memref<f32>
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %zero, %unused = %k) -> (f32, f32) {
    %kk = arith.mulf %j, %k : f32
    %again = arith.mulf %j, %k : f32
    %v = memref.load %m[%i] : memref<16xf32>
    %p = arith.mulf %v, %kk : f32
    %o = arith.addf %p, %again : f32
    %next = arith.addf %acc, %o : f32
    scf.yield %next, %unused : f32, f32
  }
  return %r#0 : f32
}
func.func @product(%a: memref<4x8xf32>, %b: memref<8x4xf32>, %c: memref<4x4xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%c : memref<4x4xf32>)
  linalg.matmul ins(%a, %b : memref<4x8xf32>, memref<8x4xf32>) outs(%c : memref<4x4xf32>)
  return
}
func.func @branches(%x: i32, %y: i32) -> i32 {
  %c7 = arith.constant 7 : i32
  %false = arith.constant false
  %less = arith.cmpi slt, %x, %y : i32
  cf.cond_br %less, ^swap, ^keep(%x : i32)
^swap:
  %d = arith.subi %y, %y : i32
  cf.cond_br %false, ^keep(%c7 : i32), ^join(%d, %c7 : i32, i32)
^keep(%kept: i32):
  %e = arith.xori %kept, %c7 : i32
  cf.br ^join(%e, %c7 : i32, i32)
^join(%p: i32, %q: i32):
  %r = arith.addi %p, %q : i32
  return %r : i32
}
