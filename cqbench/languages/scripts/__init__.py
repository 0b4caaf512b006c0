"""Scripts that measure code in any language, run by a protocol's own Python (3.10 or 3.12).

Every `scripts` folder imports only from `scripts` folders, and by relative imports.
"""
