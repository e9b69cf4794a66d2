"""Reading clinical English by rule: words, sentences and known phrases."""
