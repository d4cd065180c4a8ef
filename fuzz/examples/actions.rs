#![no_main]

irstep_fuzz::target!(irstep_fuzz::exercise::actions);
