"""Gets, checks, builds and samples benchmarks, and gives their prompts."""
