"""What LeetGPU and Tensara share: an entry is a function that is handed its outputs, as pointers in
C or as tensors in Python."""
