; Each function has two rewrites for one pass.
target triple = "x86_64-unknown-linux-gnu"

define void @pairs(ptr noalias %a, ptr noalias %b, ptr noalias %c) {
  %a1 = getelementptr double, ptr %a, i64 1
  %b1 = getelementptr double, ptr %b, i64 1
  %c1 = getelementptr double, ptr %c, i64 1
  %x = load double, ptr %a
  %y = load double, ptr %a1
  store double %x, ptr %b
  store double %y, ptr %b1
  %p = load double, ptr %c
  %q = load double, ptr %c1
  store double %p, ptr %a
  store double %q, ptr %a1
  ret void
}

define void @multiples(i32 %b, i32 %s) {
  %m0 = mul i32 %b, %s
  call void @use(i32 %m0)
  %b1 = add i32 %b, 1
  %m1 = mul i32 %b1, %s
  call void @use(i32 %m1)
  %b2 = add i32 %b, 2
  %m2 = mul i32 %b2, %s
  call void @use(i32 %m2)
  ret void
}

define double @roots(double %x, double %y) {
  %a = call double @sqrt(double %x)
  %b = call double @sqrt(double %y)
  %c = fadd double %a, %b
  ret double %c
}

declare void @use(i32)
declare double @sqrt(double)
