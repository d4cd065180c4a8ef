#![no_main]

irstep_fuzz::target!(|text| irstep_fuzz::program(&["ks-2021", "ks-2019"], text));
