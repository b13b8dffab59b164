"""The entry's side: it loads, constructs and calls entries, and never learns an answer."""
