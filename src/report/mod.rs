//! Steps as text, JSON, Markdown, HTML, asciicast and SVG.
