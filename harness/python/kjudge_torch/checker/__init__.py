"""The trusted side: it draws inputs, runs the reference and compares. It loads no entry."""
