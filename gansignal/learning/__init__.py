"""Training. A run takes one lane of a vector register, and a block of runs trains together. No I/O."""
