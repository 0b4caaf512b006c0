"""C: read with tree-sitter, and checked by clang-tidy."""
