"""One audit's life: its store, verdicts, queue, status, exchange and corrections."""
