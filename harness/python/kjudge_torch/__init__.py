"""The PyTorch adapter. It runs models; the timer, the checks and the verdicts are in C++."""
