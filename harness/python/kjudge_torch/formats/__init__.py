"""One module for each format of a PyTorch reference, named as its reader in C++ names it."""
