#![no_main]

irstep_fuzz::target!(|text| irstep_fuzz::exercise::program(
    &["llvm", "llvm-machine", "llvm-machine-yaml", "mlir", "mir", "asm"],
    text
));
