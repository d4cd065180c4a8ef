target triple = "x86_64-pc-linux-gnu"

@limit = global i32 10

define i32 @twice(i32 %x) {
entry:
  %sum = add i32 %x, %x
  ret i32 %sum
}

declare void @use(i32)

define void @main() {
entry:
  %four = call i32 @twice(i32 2)
  call void @use(i32 %four)
  ret void
}
