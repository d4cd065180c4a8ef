#![no_main]

use irstep_fuzz::{exercise, is_drawn};

irstep_fuzz::target!(|text| exercise::remarks(text, is_drawn(text)));
