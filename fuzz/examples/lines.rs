#![no_main]

irstep_fuzz::target!(|text| irstep_fuzz::program(
    &[
        "llvm",
        "llvm-machine",
        "llvm-machine-yaml",
        "mlir",
        "mir",
        "asm"
    ],
    text
));
