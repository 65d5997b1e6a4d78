"""The order of the candidates: credit, verdicts on like queries, times, contradictions and reranking."""
