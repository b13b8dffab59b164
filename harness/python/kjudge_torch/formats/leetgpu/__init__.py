"""LeetGPU's form: a class Challenge in challenge.py, and a function solve."""

from .reader import Reader

__all__ = ["Reader"]
