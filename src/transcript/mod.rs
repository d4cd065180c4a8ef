//! What someone looked at and wrote down.
