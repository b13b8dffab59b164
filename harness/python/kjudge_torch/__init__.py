"""The Python side of the checker and of the worker. The timer and the verdicts are in C++."""
