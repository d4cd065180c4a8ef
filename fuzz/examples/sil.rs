#![no_main]

irstep_fuzz::target!(|text| irstep_fuzz::program(&["sil"], text));
