"""What the benchmarks stand on. They import it from `benchmarks`."""
