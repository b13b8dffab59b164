"""Tensara's form: a subclass of Problem in def.py, and a function solution."""

from .reader import Reader

__all__ = ["Reader"]
