"""Relevance by words: BM25 over the postings of a query's terms."""
