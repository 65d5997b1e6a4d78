"""Relevance by meaning: embedding models, vectors and cross-encoders."""
