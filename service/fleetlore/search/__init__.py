"""Finding records. `pipeline.py` takes a query through `index`, `lexical`, `semantic` and `rank`."""
