"""Speed against peers in the same run, and what the model and the verdict do on known answers."""
