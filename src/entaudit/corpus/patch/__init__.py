"""Write a corrected copy of a corpus, in which nothing but the patched concepts differs."""
