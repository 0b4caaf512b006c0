"""Gets, checks, builds and samples benchmarks, and writes their prompts."""
