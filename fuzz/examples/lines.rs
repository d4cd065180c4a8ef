#![no_main]

irstep_fuzz::target!(|text| irstep_fuzz::exercise::program(
    &["llvm", "llvm-machine", "mlir", "mir"],
    text
));
