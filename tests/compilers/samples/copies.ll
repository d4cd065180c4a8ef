$"a b" = comdat any
@text = private constant [4 x i8] c"hi\0A\00"

; A quoted name, a comdat, a call of itself, and a rewrite that declares a function.
define linkonce_odr i32 @"a b"(i32 %x, i32 %y) comdat {
  %a = mul i32 %x, 8
  %c = icmp slt i32 %a, %y
  %m = select i1 %c, i32 %a, i32 %y
  %r = call i32 @"a b"(i32 %m, i32 %y)
  %s = sub i32 %r, 3
  ret i32 %s
}

; It has more candidates when it is stopped early than when it is not.
define i32 @shrinks(i32 %x) {
entry:
  %never = icmp ult i32 %x, 0
  br i1 %never, label %dead, label %live

dead:
  %a = mul i32 %x, %x
  %b = mul i32 %a, %a
  %c = mul i32 %b, %b
  %d = mul i32 %c, %c
  %e = mul i32 %d, %d
  ret i32 %e

live:
  %r = udiv i32 %x, 4
  ret i32 %r
}

define i32 @prints(i32 %x) {
  call i32 (ptr, ...) @printf(ptr @text)
  %a = mul i32 %x, 4
  ret i32 %a
}

declare i32 @printf(ptr, ...)
