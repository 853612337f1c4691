"""What the tests share with the benchmarks, which import it from here."""
