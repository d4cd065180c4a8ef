//! Each rule and each reason for declining, on small functions.
