"""The numbered steps from each released format to the next. Only these know what an earlier one held."""
