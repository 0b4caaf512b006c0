"""Java: read with tree-sitter, and checked by PMD."""
