"""Links, documents and concepts: one reader per format, and the frozen snapshot."""
