"""Takes code out of a model's raw reply. It is cut out, and never rewritten."""
